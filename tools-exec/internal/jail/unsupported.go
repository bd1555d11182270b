package jail

import "errors"

// ErrUnsupported marks a refusal that lasts: the system lacks something, or
// forbids it. Only such an error may lead to less confinement.
var ErrUnsupported = errors.New("this system has no such sandbox")

type unsupportedError struct{ error }

func (unsupportedError) Is(target error) bool { return target == ErrUnsupported }

func (e unsupportedError) Unwrap() error { return e.error }

// unsupported marks the reason, and keeps its text.
func unsupported(reason error) error { return unsupportedError{reason} }
