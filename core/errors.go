package core

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// A Code is the stable class of an [Error]. Codes are errors themselves, to be
// used as the target of [errors.Is].
type Code string

// The error codes.
const (
	ErrInvalidInput Code = "invalid_input" // the arguments are wrong
	ErrDenied       Code = "denied"        // a guard, a policy or a person refused
	ErrNotFound     Code = "not_found"     // the thing named does not exist
	ErrConflict     Code = "conflict"      // the state is not what the call assumed
	ErrTooLarge     Code = "too_large"     // a limit on size was passed
	ErrTimeout      Code = "timeout"       // a limit on time was passed
	ErrCanceled     Code = "canceled"      // the caller gave up
	ErrRateLimited  Code = "rate_limited"  // the call may be repeated later
	ErrUnavailable  Code = "unavailable"   // a program, service or guard is missing
	ErrInterrupted  Code = "interrupted"   // an earlier attempt has an unknown outcome
	ErrPending      Code = "pending"       // the call waits for a person, and has not run
	ErrFailed       Code = "failed"        // anything else
)

func (c Code) Error() string { return string(c) }

// An Error is a failure that the model is meant to read.
type Error struct {
	Code Code
	// Message says what went wrong and what to try. It must hold no secret
	// and no host path outside the workspace.
	Message string
	// RetryAfter is how long to wait before trying again, or zero if unknown.
	RetryAfter time.Duration
	// Cause is for the host. The model never sees it.
	Cause error
}

// Errorf returns an [*Error] with a formatted message. Each error given to %w
// becomes part of the message and can be found with [errors.As].
func Errorf(code Code, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	cause := errors.Unwrap(err)
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		cause = errors.Join(several.Unwrap()...)
	}
	return &Error{Code: code, Message: err.Error(), Cause: cause}
}

// Error returns "code: message".
func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// Is reports whether target is the error's code, or the standard library's
// error of the same meaning, such as [fs.ErrNotExist] for [ErrNotFound].
func (e *Error) Is(target error) bool {
	if code, ok := target.(Code); ok {
		return code == e.Code
	}
	for _, s := range standardErrors {
		if s.code == e.Code {
			return errors.Is(s.err, target)
		}
	}
	return false
}

var standardErrors = []struct {
	code Code
	err  error
}{
	{ErrCanceled, context.Canceled},
	{ErrTimeout, context.DeadlineExceeded},
	{ErrNotFound, fs.ErrNotExist},
	{ErrDenied, fs.ErrPermission},
}

// CodeOf returns the code of err: "" for nil, and [ErrFailed] for an error
// that has no code and is not one of the standard library's equivalents.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return asError(err).Code
}

// ContextError returns nil while ctx is live, and then an [*Error] with the
// code [ErrCanceled] or [ErrTimeout].
func ContextError(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return asError(err)
	}
	return nil
}

// asError gives any error a code. An *Error in the chain speaks for the whole
// of it, because only its message was written for the model.
func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	e := &Error{Code: ErrFailed, Message: err.Error(), Cause: err}
	if code, ok := errors.AsType[Code](err); ok {
		e.Code = code
		return e
	}
	for _, s := range standardErrors {
		if errors.Is(err, s.err) {
			e.Code = s.code
			break
		}
	}
	switch e.Code {
	case ErrCanceled:
		e.Message = "the call was canceled"
	case ErrTimeout:
		e.Message = "the call ran out of time; ask for less at once"
	}
	return e
}
