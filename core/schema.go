package core

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// The types of the schema subset that OpenAI, Anthropic and Gemini all accept.
const (
	typeObject  = "object"
	typeArray   = "array"
	typeString  = "string"
	typeInteger = "integer"
	typeNumber  = "number"
	typeBoolean = "boolean"
)

// portableName reports whether every provider accepts a name: up to 64 ASCII
// letters, digits and marks, which starts with a letter or an underscore.
func portableName(name, marks string) bool {
	const letters = "_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	return name != "" && len(name) <= 64 && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789"+marks) == ""
}

type schema struct {
	Type        string     `json:"type"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Items       *schema    `json:"items,omitempty"`
	Properties  properties `json:"properties,omitzero"`
	Required    []string   `json:"required,omitempty"`
	Additional  *bool      `json:"additionalProperties,omitempty"`

	min, max *float64
	selfRead bool // the Go type decodes and checks the value itself
}

// properties keeps the order of declaration, which is the order models read.
type properties []property

type property struct {
	name string
	*schema
}

func (ps properties) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for _, p := range ps {
		out = appendMember(out, p.name, p.encode())
	}
	return append(out, '}'), nil
}

func (ps *properties) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return errors.New("properties must be an object")
	}
	for name, value := range members(data) {
		p := property{name: name, schema: new(schema)}
		if err := p.decode(value); err != nil {
			return err
		}
		*ps = append(*ps, p)
	}
	return nil
}

func (ps properties) index(name string) int {
	return slices.IndexFunc(ps, func(p property) bool { return p.name == name })
}

func (ps properties) names() []string {
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.name
	}
	return names
}

func (s *schema) encode() json.RawMessage {
	data, _ := json.Marshal(s) // strings and slices of them always encode
	return data
}

func (s *schema) decode(data []byte) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode(s)
}

func parseSchema(data json.RawMessage) (*schema, error) {
	s := new(schema)
	if err := s.decode(data); err != nil {
		return nil, err
	}
	if s.Type != typeObject {
		return nil, errors.New("the root must be an object")
	}
	return s, s.complete()
}

// complete checks that s is in the portable subset, and closes its objects.
func (s *schema) complete() error {
	if len(s.Enum) > 0 && s.Type != typeString {
		return errors.New("only a string can have an enum")
	}
	switch s.Type {
	case typeString, typeInteger, typeNumber, typeBoolean:
		return nil
	case typeArray:
		if s.Items == nil {
			return errors.New("an array needs items")
		}
		return s.Items.complete()
	case typeObject:
		return s.completeObject()
	}
	return fmt.Errorf("the type %q is not portable", s.Type)
}

func (s *schema) completeObject() error {
	if s.Additional != nil && *s.Additional {
		return errors.New("additionalProperties must be false")
	}
	s.Additional = new(false)
	if s.Properties == nil {
		s.Properties = properties{}
	}
	for i, p := range s.Properties {
		if !portableName(p.name, "") || s.Properties.index(p.name) != i {
			return fmt.Errorf("the argument name %q is repeated or not portable", p.name)
		}
		if err := p.complete(); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	for _, name := range s.Required {
		if s.Properties.index(name) < 0 {
			return fmt.Errorf("%q is required but is not a property", name)
		}
	}
	return nil
}

func deriveSchema(t reflect.Type, depth int) (*schema, error) {
	if depth > maxInputDepth {
		return nil, fmt.Errorf("%v is recursive", t)
	}
	selfRead := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
	kind := t.Kind()
	switch {
	case kind == reflect.Pointer:
		return deriveSchema(t.Elem(), depth+1)
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		items, err := deriveSchema(t.Elem(), depth+1)
		return &schema{Type: typeArray, Items: items, selfRead: selfRead}, err
	case selfRead || kind == reflect.String:
		return &schema{Type: typeString, selfRead: selfRead}, nil
	case kind == reflect.Bool:
		return &schema{Type: typeBoolean}, nil
	case kind >= reflect.Int && kind <= reflect.Int64:
		return &schema{Type: typeInteger}, nil
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		return &schema{Type: typeInteger, min: new(0.0)}, nil
	case kind == reflect.Float32 || kind == reflect.Float64:
		return &schema{Type: typeNumber}, nil
	case kind == reflect.Struct:
		s := &schema{Type: typeObject}
		if err := s.addFields(t, depth); err != nil {
			return nil, err
		}
		return s, s.complete()
	}
	return nil, fmt.Errorf("%v has no portable schema", t)
}

func (s *schema) addFields(t reflect.Type, depth int) error {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct {
			if err := s.addFields(field.Type, depth); err != nil {
				return err
			}
			continue
		}
		if name == "-" || !field.IsExported() {
			continue
		}
		name = cmp.Or(name, field.Name)
		p, err := deriveSchema(field.Type, depth+1)
		if err == nil {
			err = p.readTags(field.Tag)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		s.Properties = append(s.Properties, property{name, p})
		if !strings.Contains(options, "omit") {
			s.Required = append(s.Required, name)
		}
	}
	return nil
}

func (s *schema) readTags(tag reflect.StructTag) error {
	s.Description = tag.Get("desc")
	if values, ok := tag.Lookup("enum"); ok {
		s.Enum = strings.Split(values, ",")
	}
	for key, bound := range map[string]**float64{"min": &s.min, "max": &s.max} {
		if text, ok := tag.Lookup(key); ok {
			n, err := strconv.ParseFloat(text, 64)
			if err != nil || math.IsNaN(n) {
				return fmt.Errorf("%s:%q is not a number", key, text)
			}
			*bound = &n
		}
	}
	return nil
}
