package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// errPlaceholder ends the whole run: the subject is not to blame.
var errPlaceholder = errors.New("the unknown placeholder")

// attempt matches what may be meant as a placeholder, such as {Path} or {paths[0]}.
var attempt = regexp.MustCompile(`\{ *([A-Za-z_]+)[^{}"]*\}`)

// foreignForm matches a whole value in another template language's form, such as
// ${path} or {{path}}. Filled in, it would keep the extra signs.
var foreignForm = regexp.MustCompile(`(?:^|["=])(\$\{([a-z_]+)\}|\{\{ *([a-z_]+) *\}\})(?:$|")`)

// miswritten returns the first text that is meant as a known placeholder, and is
// not written as one. It returns "" if there is none.
func miswritten(text string, isKnown func(name string) bool) string {
	for _, m := range foreignForm.FindAllStringSubmatch(text, -1) {
		if isKnown(m[2] + m[3]) {
			return m[1]
		}
	}
	for _, m := range attempt.FindAllStringSubmatch(shellVariable.ReplaceAllString(text, ""), -1) {
		if !placeholder.MatchString(m[0]) && isKnown(strings.ToLower(m[1])) {
			return m[0]
		}
	}
	return ""
}

// checkSlots checks the placeholders in the args of the named operation.
func (o Operation) checkSlots(c *catalog, name string) error {
	params := c.operations[name]
	isKnown := func(arg string) bool { return arg == "root" || slices.Contains(params, arg) }
	unknown := func(text string) error {
		return fmt.Errorf("has %w %s; it may use {%s}", errPlaceholder, text, strings.Join(append(slices.Clone(params), "root"), "}, {"))
	}
	if text := miswritten(string(o.Args), isKnown); text != "" {
		return unknown(text)
	}
	for _, s := range o.slots() {
		if !isKnown(s.name) {
			return unknown(s.text)
		}
		if len(s.options) == 0 {
			continue
		}
		if problem := s.misuse(c.example(name, s.name)); problem != "" {
			return fmt.Errorf("has %w %s: %s", errPlaceholder, s.text, problem)
		}
		if slices.Contains(s.options, optionEach) && !isArrayElement(o.Args, s.text) {
			return fmt.Errorf("has %s, which must be a whole element of an array", s.text)
		}
	}
	return nil
}

// misuse says what is wrong with a slot's options, given a value of its argument,
// which is nil if there is none to go by.
func (s slot) misuse(example any) string {
	_, isArray := example.([]any)
	_, isNumber := example.(json.Number)
	_, picks := s.element()
	if example != nil && !isArray && (picks || slices.Contains(s.options, optionEach)) {
		return s.name + " is not an array"
	}
	for _, option := range s.conversions() {
		switch {
		case !slices.Contains([]string{optionAbs, optionQuoted, optionEach, optionMS}, option):
			return "the options are an element's number, and then abs, quoted, each and ms"
		case option == optionMS && !isNumber:
			return s.name + " is not a number"
		}
	}
	return ""
}

// isArrayElement reports whether a text occurs in the args only as a whole
// element of an array.
func isArrayElement(args Template, text string) bool {
	element := regexp.MustCompile(`[\[,]\s*"` + regexp.QuoteMeta(text) + `"`)
	return len(element.FindAllString(string(args), -1)) == strings.Count(string(args), text)
}

// example returns a value that some vector gives to an operation's argument.
func (c *catalog) example(op, arg string) any {
	if arg == "root" {
		return "root"
	}
	for _, v := range c.vectors {
		for _, s := range v.Steps {
			args := arguments{}
			if s.Op == op && s.Args.decode(&args) == nil && args[arg] != nil {
				return args[arg]
			}
		}
	}
	return nil
}

// checkPlaceholders checks those of the binding that a fixture must define, for
// the sets that the run will use.
func (r *run) checkPlaceholders(ctx context.Context) error {
	b := &r.subject.Binding
	for _, s := range r.catalog.sets {
		if !slices.ContainsFunc(r.vectors, func(v *vector) bool { return slices.Contains(r.setsFor(v), s) }) {
			continue
		}
		words := slices.Concat(b.Args[s.name], b.Env[s.name])
		for _, op := range b.Setup[s.name] {
			words = append(words, string(op.Args))
		}
		if err := r.checkWords(ctx, fmt.Sprintf("the binding's args, env or setup for %q", s.name), words, []*set{s}); err != nil {
			return err
		}
	}
	for _, tool := range sortedKeys(b.Samples) {
		if err := r.checkWords(ctx, fmt.Sprintf("the binding's sample for %q", tool), []string{string(b.Samples[tool])}, r.catalog.sets); err != nil {
			return err
		}
	}
	return nil
}

// shellVariable is meant for a shell in the subject's command, and not for the suite.
var shellVariable = regexp.MustCompile(`\$\{[^{}]*\}`)

// checkWords returns an error for a placeholder that none of the sets defines.
func (r *run) checkWords(ctx context.Context, where string, words []string, sets []*set) error {
	isDefined := func(name string) bool {
		return slices.ContainsFunc(sets, func(s *set) bool { return r.placeholdersOf(ctx, s)[name] != nil })
	}
	for _, word := range words {
		if text := miswritten(word, isDefined); text != "" {
			return fmt.Errorf("%s has %w %s", where, errPlaceholder, text)
		}
		for _, m := range placeholder.FindAllStringSubmatch(shellVariable.ReplaceAllString(word, ""), -1) {
			_, isLiteral := literal(m[1], m[2])
			definesIt := func(s *set) bool { return r.defines(ctx, s, m[1]) }
			if !isLiteral && (m[2] != "" || !slices.ContainsFunc(sets, definesIt)) {
				return fmt.Errorf("%s has %w %s", where, errPlaceholder, m[0])
			}
		}
	}
	return nil
}

// defines reports whether a set's fixture defines a placeholder. If the fixture
// cannot be built, the set's vectors will say why, and any name passes here.
func (r *run) defines(ctx context.Context, s *set, name string) bool {
	values := r.placeholdersOf(ctx, s)
	_, ok := values[name]
	return ok || values == nil
}

// placeholdersOf returns those of a set's fixture, or nil if it cannot be built.
// Only its builder knows them, so it is built once for this.
func (r *run) placeholdersOf(ctx context.Context, s *set) map[string][]string {
	r.defining.Lock()
	defer r.defining.Unlock()
	values, asked := r.defined[s]
	if !asked {
		// A run of its own keeps the host's SQL server out of it.
		scratch := &run{subject: Subject{Binding: r.subject.Binding}, catalog: r.catalog, shared: map[string]any{}}
		defer scratch.close()
		fx, err := newFixture(ctx, scratch, &vector{Vector: Vector{Set: s.name}, set: s})
		if err == nil {
			values = fx.values
		}
		_ = fx.closing.run() // nothing has used it
		r.defined[s] = values
	}
	return values
}
