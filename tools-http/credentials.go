package httptools

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/internal/weburl"
)

// A Credential is a header that is added to requests for one origin. It is not
// sent once a redirect has left that origin, and where a response repeats its
// value, the tools show "[redacted]".
type Credential struct {
	// Origin is a scheme, a host and perhaps a port: "https://api.example.com".
	Origin string
	// Header is the header's name. The default is Authorization.
	Header string
	Value  string
}

// minSecretBytes keeps a value such as "1" from being hidden all over a page.
const minSecretBytes = 6

type credentials struct {
	byOrigin map[string]http.Header
	secrets  []string // longest first
}

func newCredentials(list []Credential) (credentials, error) {
	c := credentials{byOrigin: map[string]http.Header{}}
	for i, cred := range list {
		u, err := weburl.Parse(cred.Origin)
		name, value := cmp.Or(cred.Header, "Authorization"), strings.TrimSpace(cred.Value)
		switch {
		case err != nil:
		case u.RawPath != "/" || u.RawQuery != "":
			err = errors.New("an origin has no path or query")
		case value == "" || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			err = errors.New("the header's name or value is empty or not valid")
		}
		if err != nil {
			return c, core.Errorf(core.ErrInvalidInput, "credential %d: %w", i+1, err)
		}
		origin := weburl.Origin(u)
		if c.byOrigin[origin] == nil {
			c.byOrigin[origin] = http.Header{}
		}
		c.byOrigin[origin].Set(name, value)
		// The parts of "Bearer token" and of "a=1; b=2" may be repeated alone.
		for _, secret := range append(strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" ;=", r) }), value) {
			if len(secret) >= minSecretBytes && (secret == value || len(secret) > len("Negotiate") || strings.HasSuffix(value, secret)) {
				c.secrets = append(c.secrets, secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`))
			}
		}
	}
	slices.SortFunc(c.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	c.secrets = slices.Compact(c.secrets)
	return c, nil
}
