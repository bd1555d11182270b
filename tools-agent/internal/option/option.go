// Package option checks what a host gives to a constructor.
package option

import (
	"cmp"
	"time"

	"example.com/toolports.git/core"
)

// Limit gives a zero limit its default, and refuses a negative one by name.
func Limit[T int | time.Duration](name string, limit *T, standard T) error {
	if *limit < 0 {
		return core.Errorf(core.ErrInvalidInput, "%s cannot be negative", name)
	}
	*limit = cmp.Or(*limit, standard)
	return nil
}

// Required refuses something that is missing, by name.
func Required(name string, given bool) error {
	if !given {
		return core.Errorf(core.ErrInvalidInput, "%s is required", name)
	}
	return nil
}
