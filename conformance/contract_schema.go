package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// A schema is as much of a JSON Schema as the contract set reads.
type schema struct {
	Type        any                `json:"type"` // a name, or a list of them
	Format      string             `json:"format"`
	Description string             `json:"description"`
	Enum        []any              `json:"enum"`
	Minimum     float64            `json:"minimum"`
	Items       *schema            `json:"items"`
	Properties  map[string]*schema `json:"properties"`
	Required    []string           `json:"required"`
	AnyOf       []*schema          `json:"anyOf"`

	keywords map[string]json.RawMessage
}

// UnmarshalJSON takes what it can of any value: judging is for the vectors.
func (s *schema) UnmarshalJSON(data []byte) error {
	type fields schema
	_ = json.Unmarshal(data, (*fields)(s))
	_ = json.Unmarshal(data, &s.keywords)
	for name, property := range s.Properties {
		s.Properties[name] = property.orAny()
	}
	return nil
}

func parseSchema(data json.RawMessage) *schema {
	s := new(schema)
	_ = s.UnmarshalJSON(data) // never fails
	return s
}

func (s *schema) orAny() *schema {
	if s == nil {
		return new(schema)
	}
	return s
}

// kind returns the type, or "enum". Of several types it takes the first that is
// not null, and with none it assumes a string.
func (s *schema) kind() string {
	if len(s.Enum) > 0 {
		return "enum"
	}
	types, ok := s.Type.([]any)
	if !ok {
		types = []any{s.Type}
	}
	for _, choice := range s.AnyOf {
		types = append(types, choice.orAny().Type)
	}
	for _, t := range types {
		if name, ok := t.(string); ok && name != "null" {
			return name
		}
	}
	return "string"
}

// uses returns the first of the keywords that the schema has, as a problem.
func (s *schema) uses(keywords ...string) string {
	for _, keyword := range keywords {
		if s.keywords[keyword] != nil {
			return "uses " + keyword
		}
	}
	return ""
}

// firstProblem applies a rule to the schema and to each one inside it.
func (s *schema) firstProblem(at string, rule func(*schema) string) string {
	if s == nil {
		return ""
	}
	if problem := rule(s); problem != "" {
		return at + " " + problem
	}
	for _, name := range sortedKeys(s.Properties) {
		if problem := s.Properties[name].firstProblem(at+"."+name, rule); problem != "" {
			return problem
		}
	}
	for _, choice := range s.AnyOf {
		if problem := choice.firstProblem(at, rule); problem != "" {
			return problem
		}
	}
	return s.Items.firstProblem(at+"[]", rule)
}

// What OpenAI, Anthropic and Gemini all accept.
var (
	portableTool     = onFirstUse(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	portableArgument = onFirstUse(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
)

const maxDescription = 1024

func when(wrong bool, problem string) string {
	if wrong {
		return problem
	}
	return ""
}

// A definitionRule says what is wrong with a tool, given those before it, or "".
type definitionRule func(def core.ToolDefinition, earlier []core.ToolDefinition) string

func atRoot(rule func(*schema) string) definitionRule {
	return func(def core.ToolDefinition, _ []core.ToolDefinition) string {
		problem := rule(parseSchema(def.InputSchema))
		return when(problem != "", "the schema "+problem)
	}
}

func anywhere(rule func(*schema) string) definitionRule {
	return func(def core.ToolDefinition, _ []core.ToolDefinition) string {
		return parseSchema(def.InputSchema).firstProblem("schema", rule)
	}
}

var definitionRules = map[string]definitionRule{
	"name": func(def core.ToolDefinition, _ []core.ToolDefinition) string {
		return when(!portableTool().MatchString(def.Name), "the name does not match "+portableTool().String())
	},
	"unique": func(def core.ToolDefinition, earlier []core.ToolDefinition) string {
		_, taken := findTool(earlier, def.Name)
		return when(taken, "two tools have this name")
	},
	"description": func(def core.ToolDefinition, _ []core.ToolDefinition) string {
		n := utf8.RuneCountInString(def.Description)
		return when(n == 0 || n > maxDescription, fmt.Sprintf("the description has %d characters", n))
	},
	"root-object":      atRoot(func(s *schema) string { return when(s.Type != "object", "is not an object") }),
	"root-combinators": atRoot(func(s *schema) string { return s.uses("oneOf", "anyOf", "allOf", "not") }),
	"properties": anywhere(func(s *schema) string {
		return when(s.Type == "object" && s.Properties == nil, "has no properties")
	}),
	"items": anywhere(func(s *schema) string { return when(s.Type == "array" && s.Items == nil, "has no items") }),
	"single-type": anywhere(func(s *schema) string {
		_, list := s.Type.([]any)
		return when(list, "has a list of types")
	}),
	"references": anywhere(func(s *schema) string { return s.uses("$ref", "$defs", "definitions") }),
	"keywords": anywhere(func(s *schema) string {
		return when(s.Format == "uri", "uses the format uri ") + s.uses("exclusiveMinimum", "exclusiveMaximum", "const", "oneOf", "if", "patternProperties")
	}),
	"string-enum": anywhere(func(s *schema) string {
		return when(slices.ContainsFunc(s.Enum, func(v any) bool { _, ok := v.(string); return !ok }), "has an enum that is not of strings")
	}),
	"argument-names": anywhere(func(s *schema) string {
		odd := slices.DeleteFunc(sortedKeys(s.Properties), portableArgument().MatchString)
		return when(len(odd) > 0, fmt.Sprintf("has the names %q", odd))
	}),
	"required": anywhere(func(s *schema) string {
		missing := slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool { return s.Properties[name] != nil })
		return when(len(missing) > 0, fmt.Sprintf("requires %q, which it does not describe", missing))
	}),
}

func checkDefinitions(t *trial, s step) error {
	var args struct{ Rule string }
	if err := s.Args.decode(&args); err != nil {
		return err
	}
	tools := t.session.Tools()
	if len(tools) == 0 {
		return skip("the subject has no tool")
	}
	for i, def := range tools {
		if problem := definitionRules[args.Rule](def, tools[:i]); problem != "" {
			t.fail(reply{call: core.Call{Tool: def.Name}}, "%s", problem)
		}
	}
	return nil
}
