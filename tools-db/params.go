package dbtools

import (
	"bytes"
	"database/sql/driver"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"example.com/toolports.git/core"
)

// A Param is a value for one placeholder. It reaches the engine apart from the
// statement, so it is never read as SQL.
type Param struct {
	// Value is nil, a bool, a number, a [json.Number], a string, a []byte, a
	// [time.Time] or a [driver.Valuer].
	Value any
}

// Params wraps each value in a [Param].
func Params(values ...any) []Param {
	params := make([]Param, len(values))
	for i, v := range values {
		params[i].Value = v
	}
	return params
}

// UnmarshalJSON keeps every digit of a number. An array or an object becomes its
// JSON text.
func (p *Param) UnmarshalJSON(data []byte) error {
	data = bytes.TrimSpace(data)
	if bytes.HasPrefix(data, []byte("[")) || bytes.HasPrefix(data, []byte("{")) {
		p.Value = string(data)
		return nil
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	p.Value = nil
	return d.Decode(&p.Value)
}

// MarshalJSON writes the value alone.
func (p Param) MarshalJSON() ([]byte, error) { return json.Marshal(p.Value) }

// plain returns the value as one of the few types that the drivers take.
func (p Param) plain() (any, error) {
	if n, ok := p.Value.(json.Number); ok {
		if whole, err := n.Int64(); err == nil {
			return whole, nil
		}
		_, err := n.Float64()
		return n, err
	}
	value, err := driver.DefaultParameterConverter.ConvertValue(p.Value)
	switch v := value.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, strconv.ErrRange
		}
		return json.Number(strconv.FormatFloat(v, 'g', -1, 64)), nil
	case time.Time:
		return v.Format(time.RFC3339Nano), nil
	}
	return value, err
}

func plainValues(params []Param) (values []any, err error) {
	values = make([]any, len(params))
	for i, p := range params {
		if values[i], err = p.plain(); err != nil {
			return nil, core.Errorf(core.ErrInvalidInput, "parameter %d cannot be bound: %s", i+1, core.Clip(err.Error(), 200))
		}
	}
	return values, nil
}
