// Package shape describes the JSON that a Go type encodes to, as a TypeScript type.
package shape

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// Of returns the shape of a type's values.
func Of(t reflect.Type) string { return describe(t, nil) }

func describe(t reflect.Type, above []reflect.Type) string {
	pointer := reflect.PointerTo(t)
	switch {
	case pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()) || t.Kind() == reflect.Interface:
		return "any"
	case slices.Contains(above, t):
		return "{…as above}"
	}
	above = append(above, t)
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem(), above)
	case reflect.Bool:
		return "boolean"
	case reflect.String:
		return "string"
	case reflect.Slice, reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 {
			return "base64"
		}
		return describe(t.Elem(), above) + "[]"
	case reflect.Map:
		return "{[key]: " + describe(t.Elem(), above) + "}"
	case reflect.Struct:
		return "{" + strings.Join(fields(t, above), ", ") + "}"
	default:
		return "number"
	}
}

func fields(t reflect.Type, above []reflect.Type) (all []string) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case field.Anonymous && name == "" && inner.Kind() == reflect.Struct && !slices.Contains(above, inner):
			all = append(all, fields(inner, append(above, inner))...)
		case !field.IsExported() || name == "-":
		case strings.Contains(options, "omit"):
			all = append(all, cmp.Or(name, field.Name)+"?: "+describe(field.Type, above))
		default:
			all = append(all, cmp.Or(name, field.Name)+": "+describe(field.Type, above))
		}
	}
	return all
}
