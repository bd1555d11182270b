package jschild

import (
	"regexp"
	"strings"
	"sync"
)

// A script's top-level let, const and class can be declared only once, and a let whose
// value throws ruins its name for good. So a cell's become var. Telling them from the
// same words in a string, a regular expression or a function takes a parser, and the
// engine is asked: a word starts a top-level statement if what precedes it is a script.

var (
	keywords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:(?:let|const)(?:\s+[\pL_$]|\s*[\[{/])|class\s+([\pL_$][\pL\pN_$]*)|return\b)`)
	})
	names  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^let\s|,)\s*([\pL_$][\pL\pN_$]*)\s*(=?)`) })
	loops  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:for|while)\b`) })
	braces = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(?:^|;)[ \t]*\{`) })
)

// A rewriter adapts one cell. Each line stays where it is.
type rewriter struct {
	// parses reports whether a source is a whole script.
	parses func(source string) bool
	// cleared are the names that let declares with no value. A var would keep the old one.
	cleared []string
}

func (r *rewriter) rewrite(code string) string {
	var out strings.Builder
	start := 0 // of the statements that have not been written
	flush := func(end int) {
		out.WriteString(r.adapt(code[start:end]))
		start = end
	}
	for _, match := range keywords().FindAllStringIndex(code, -1) {
		if r.endsStatement(code[start:match[0]]) {
			flush(match[0])
		}
	}
	flush(len(code))
	return r.silenceLastLoop(r.wrapLastObject(out.String()))
}

// endsStatement is false in a line comment, where anything may follow.
func (r *rewriter) endsStatement(source string) bool {
	if strings.TrimSpace(source) == "" {
		return true
	}
	lastLine := source[strings.LastIndexByte(source, '\n')+1:]
	return r.parses(source) && (!strings.Contains(lastLine, "//") || !r.parses(source+" @"))
}

// adapt changes the first of some statements, if it starts with a keyword.
func (r *rewriter) adapt(statements string) string {
	match := keywords().FindStringSubmatchIndex(statements)
	if match == nil || match[0] != 0 {
		return statements
	}
	// A declaration has no value, and the cell's would be that of the statement before it.
	const declare = "void 0;var"
	if rest, ok := strings.CutPrefix(statements, "const"); ok {
		return declare + rest
	}
	if rest, ok := strings.CutPrefix(statements, "let"); ok {
		if !r.parses(declare + rest) { // let can also be a variable's name
			return statements
		}
		r.noteCleared(statements)
		return declare + rest
	}
	if rest, ok := strings.CutPrefix(statements, "return"); ok {
		return r.lastValue(rest)
	}
	for end, c := range statements {
		if c == '}' && r.parses(statements[:end+1]) {
			return declare + " " + statements[match[2]:match[3]] + "=" + statements[:end+1] + ";" + statements[end+1:]
		}
	}
	return statements
}

// lastValue turns a closing return, which models often write, into the cell's value.
func (r *rewriter) lastValue(rest string) string {
	if r.parses("0," + rest) {
		return "0," + rest
	}
	return "return" + rest
}

// noteCleared tries another name in the place of each candidate. If var then cannot
// declare that name, let has.
func (r *rewriter) noteCleared(statements string) {
	for _, match := range names().FindAllStringSubmatchIndex(statements, -1) {
		hasValue := match[5] > match[4]
		trial := statements[:match[2]] + "$trial$"
		if !hasValue && r.parses(trial) && !r.parses(trial+";var $trial$") {
			r.cleared = append(r.cleared, statements[match[2]:match[3]])
		}
	}
}

// wrapLastObject makes a closing {a, b} an object, which as a statement would be a block.
func (r *rewriter) wrapLastObject(code string) string {
	trimmed := strings.TrimRight(code, "; \t\r\n")
	if !strings.HasSuffix(trimmed, "}") {
		return code
	}
	for _, match := range braces().FindAllStringIndex(trimmed, -1) {
		before, object := trimmed[:match[1]-1], trimmed[match[1]-1:]
		if r.parses("("+object+")") && r.endsStatement(before) {
			return before + ";(" + object + ")"
		}
	}
	return code
}

// silenceLastLoop keeps a closing loop from having its last round's value, which is often a
// whole result that the model meant not to read.
func (r *rewriter) silenceLastLoop(code string) string {
	trimmed := strings.TrimRight(code, "; \t\r\n")
	for _, match := range loops().FindAllStringIndex(trimmed, -1) {
		isOneStatement := r.parses("do " + trimmed[match[0]:] + "\nwhile (0)")
		if isOneStatement && r.endsStatement(trimmed[:match[0]]) {
			return code + "\n;void 0"
		}
	}
	return code
}
