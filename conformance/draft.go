package conformance

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// Draft starts the subject once, and proposes a binding from the names and
// schemas of its tools. It calls none of them. A tool that fits no operation is
// put in SkipTools. Names can mislead, so read the result before running it.
func Draft(ctx context.Context, subject Subject) (Binding, error) {
	subject.Binding, subject.Select = Binding{}, nil
	r, err := newRun(subject)
	if err != nil {
		return Binding{}, err
	}
	defer r.close()
	t := &trial{ctx: ctx, run: r, vector: &vector{}}
	t.fx, err = buildFixture(ctx, r, t.vector, r.draftSets(ctx))
	defer t.close()
	if err != nil {
		return Binding{}, errors.Join(errNoFixture, err)
	}
	if err := t.start(); err != nil {
		return Binding{}, errors.Join(err, r.program.strayOutput())
	}
	return propose(t.session.Tools()), nil
}

// draftSets returns the sets whose fixtures a server may need in order to start,
// such as a repository or a database, as far as this system can build them.
func (r *run) draftSets(ctx context.Context) []*set {
	var sets []*set
	for _, name := range []string{"url", "search", "process", "git", "sql", "browser"} {
		if s := r.catalog.set(name); r.placeholdersOf(ctx, s) != nil {
			sets = append(sets, s)
		}
	}
	return sets
}

func propose(tools []core.ToolDefinition) Binding {
	b := Binding{Operations: map[string]Operation{}}
	placed := map[string]bool{}
	for _, shape := range draftShapes {
		plain, _, isVariant := strings.Cut(shape.key, "+")
		if _, bound := b.Operations[plain]; isVariant && !bound {
			continue
		}
		if op, ok := shape.find(tools); ok {
			b.Operations[shape.key], placed[op.Tool] = op, true
		}
	}
	if _, runs := b.Operations["run"]; runs {
		b.Env = map[string][]string{"process": {"PATH={search_path}"}} // or it would not find the probe
	}
	for _, tool := range tools {
		if !placed[tool.Name] {
			b.SkipTools = append(b.SkipTools, tool.Name)
		}
	}
	return b
}

// simplify drops case and separators, so that readFile is read_file.
func simplify(name string) string {
	return strings.NewReplacer("_", "", "-", "", ".", "").Replace(strings.ToLower(name))
}

// find returns the best tool for the operation, in the tool's own shape.
func (d draftShape) find(tools []core.ToolDefinition) (Operation, bool) {
	for name := range strings.FieldsSeq(d.tools) {
		for _, tool := range tools {
			if simplify(tool.Name) != simplify(name) {
				continue
			}
			f := &draftFit{shape: d, used: map[string]bool{}}
			args, ok := f.object(parseSchema(tool.InputSchema), true)
			if ok && !slices.ContainsFunc(d.args, func(a draftArg) bool { return a.needed && !f.used[a.name] }) {
				return Operation{Tool: tool.Name, Args: Template(encode(f.withCommandLine(args)))}, true
			}
		}
	}
	return Operation{}, false
}

// A draftFit is an attempt to fit an operation's arguments to one tool's schema.
type draftFit struct {
	shape draftShape
	used  map[string]bool
}

// object returns a placeholder for each property that has a known name. It fails
// if a required property has none.
func (f *draftFit) object(s *schema, isRoot bool) (arguments, bool) {
	out := arguments{}
	for _, name := range sortedKeys(s.Properties) {
		property, required := s.Properties[name].orAny(), slices.Contains(s.Required, name)
		value := f.argument(name, property)
		switch {
		case value != nil:
		case isRoot && required && property.kind() == "array" && property.Items.orAny().kind() == "object":
			if item, ok := f.object(property.Items, false); ok {
				value = []any{item}
			}
		case slices.Contains(strings.Fields(f.shape.root), simplify(name)):
			value = "{root}"
		}
		if value != nil {
			out[name] = value
		} else if required {
			return nil, false
		}
	}
	return out, true
}

var (
	saysAbsolute     = regexp.MustCompile(`(?i)\babsolute\b`)
	saysRelative     = regexp.MustCompile(`(?i)\brelative\b`)
	saysMilliseconds = regexp.MustCompile(`(?i)millisecond|\bms\b|_ms\b|timeoutms`)
)

// argument returns the placeholder for a property, or nil if it has none.
func (f *draftFit) argument(name string, property *schema) any {
	i := slices.IndexFunc(f.shape.args, func(a draftArg) bool {
		return !f.used[a.name] && slices.Contains(strings.Fields(a.names), simplify(name))
	})
	takesArray := property.kind() == "array"
	if i < 0 || property.kind() == "enum" || takesArray && property.Items.orAny().kind() == "object" {
		return nil
	}
	arg := f.shape.args[i]
	f.used[arg.name] = true
	text, says := arg.name, name+" "+property.Description
	if arg.array && !takesArray {
		text += ":0"
	}
	switch {
	case arg.path && saysAbsolute.MatchString(says) && !saysRelative.MatchString(says):
		text += ":" + optionAbs
	case arg.name == "timeout" && saysMilliseconds.MatchString(says):
		text += ":" + optionMS
	}
	if takesArray && !arg.array {
		return []any{"{" + text + "}"}
	}
	return "{" + text + "}"
}

// withCommandLine puts a program's arguments beside its name, for a tool that has
// no other place for them.
func (f *draftFit) withCommandLine(args arguments) arguments {
	if f.shape.key != "run" || f.used["args"] {
		return args
	}
	for name, value := range args {
		switch string(encode(value)) {
		case `"{command}"`:
			args[name] = "{command:quoted} {args:quoted}"
		case `["{command}"]`:
			args[name] = []any{"{command}", "{args:each}"}
		}
	}
	return args
}
