package engine

import "example.com/toolports.git/tools-db/internal/sqltext"

// An Opener is the inside of a dbtools.Source, which embeds it. It exports no
// field or method, so only this module can fill a Source or open one. It holds
// the address in a closure, so that printing it cannot show a password.
type Opener[Table any] struct {
	dialect sqltext.Dialect
	open    func(Config) (Driver[Table], error)
}

func (o *Opener[Table]) inside() *Opener[Table] { return o }

// A holder is a pointer to a Source.
type holder[Table any] interface{ inside() *Opener[Table] }

// Fill gives a source its driver's constructor, which must not connect.
func Fill[Table any](source holder[Table], dialect sqltext.Dialect, open func(Config) (Driver[Table], error)) {
	*source.inside() = Opener[Table]{dialect, open}
}

// DialectOf returns "" for the zero Source.
func DialectOf[Table any](source holder[Table]) sqltext.Dialect { return source.inside().dialect }

// Open returns the driver, or nil for the zero Source.
func Open[Table any](source holder[Table], config Config) (Driver[Table], error) {
	o := source.inside()
	if o.open == nil {
		return nil, nil
	}
	return o.open(config)
}
