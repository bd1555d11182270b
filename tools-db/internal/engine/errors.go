package engine

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"os"
	"strings"

	"example.com/toolports.git/core"
)

// ErrNotRead is the cause of [NotRead].
var ErrNotRead = errors.New("this call only reads, and the statement is not a plain query")

// NotRead refuses a statement that would do more than read.
func NotRead() error { return core.Errorf(core.ErrDenied, "%w", ErrNotRead) }

// Several refuses a second statement.
func Several() error {
	return core.Errorf(core.ErrDenied, "only one statement can be run in a call; send them one at a time")
}

// Failure passes on an engine's message, which may repeat a long value.
func Failure(code core.Code, message string) error {
	return core.Errorf(code, "%s", core.Clip(message, 1000))
}

// A Missing is the cause of an error about an unknown table or column.
type Missing struct {
	Column bool
	Name   string // may be qualified
}

func (m *Missing) Error() string { return m.Name + " does not exist" }

// NotFound returns an error whose cause is m.
func (m *Missing) NotFound(message string) error {
	return &core.Error{Code: core.ErrNotFound, Message: core.Clip(message, 300), Cause: m}
}

// ParamCount refuses too many or too few parameters.
func ParamCount(want, got int) error {
	return core.Errorf(core.ErrInvalidInput, "the statement has %d placeholders, and params has %d values", want, got)
}

// RowTooLarge refuses a row over [Config.MaxRowBytes].
func (c Config) RowTooLarge() error {
	return core.Errorf(core.ErrTooLarge, "one row is over %d bytes; select length() or substr() of its large columns", c.MaxRowBytes())
}

// UnknownOutcome reports a write whose answer never came.
func UnknownOutcome() error {
	return core.Errorf(core.ErrInterrupted, "the server did not confirm the change, which may or may not have been made; check before trying again")
}

// Privileged refuses an account, and gives the statements that make a safe one.
func Privileged(reason, statements string) error {
	return core.Errorf(core.ErrDenied, "the database account %s, so SQL could reach beyond the database. "+
		"The host must connect with a plain account, which an administrator can make with:\n%s\n"+
		"or accept the risk with --db-unsafe-allow-privileged-account (in Go, UnsafeAllowPrivilegedAccount).", reason, statements)
}

// ParseURL parses a server's URL. Its error repeats nothing, since any part of a
// broken URL may be the password. An @ past the host is refused for that reason:
// the "host" would be the start of a password that holds a slash.
func ParseURL(raw string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err == nil && !strings.Contains(raw, "#") && !strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		for _, scheme := range schemes {
			if strings.HasPrefix(raw, scheme+"://") {
				return u, nil
			}
		}
	}
	return nil, core.Errorf(core.ErrInvalidInput, "the URL is not valid; check its scheme and port, and percent-encode any @ / ? # %% or space in the password and the parameters")
}

// LoginRefused passes on a server's answer to a login.
func LoginRefused(message, password string) error {
	if password != "" {
		message = strings.ReplaceAll(message, password, "***")
	}
	return Failure(core.ErrUnavailable, "the server refused the connection: "+message)
}

// Unreachable names the kind of a failure to connect. It drops the client
// library's own text, which holds addresses and host paths.
func Unreachable(err error) error {
	cause := "the connection was lost, or the server's answer was not understood; check the port and the TLS settings"
	if e, ok := errors.AsType[*os.SyscallError](err); ok {
		cause = e.Err.Error()
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "its host name was not found"
	} else if errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(x509.UnknownAuthorityError)) {
		cause = "its TLS certificate could not be verified"
	} else if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		cause = "it did not answer in time"
	}
	return core.Errorf(core.ErrUnavailable, "the database server cannot be reached: %s", cause)
}
