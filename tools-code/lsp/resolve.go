package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

const (
	// maxSearchedFiles is how many files one question opens.
	maxSearchedFiles = 500
	// maxSlowOutlines is how many it compiles for their outlines, before it turns to an index.
	maxSlowOutlines = 4
	// maxTriedUses is how many uses are followed, for a name that the project does not declare.
	maxTriedUses = 40
	// maxCompared is how many declarations are tested for being the same symbol.
	maxCompared = 20
)

// A place is a position in a named file.
type place struct {
	name     string
	position source.Position
}

// An address is how the model names a symbol.
type address struct {
	// word is its own name, and qualifiers those before it.
	word       string
	qualifiers []string
	path       string
	line       int
}

// A match is a place where an address's word stands for a symbol.
type match struct {
	place
	in *instance
	// declaration is nil if the place is a use.
	declaration *declaration
	// definitions are where the server says that it is defined, once it has been asked.
	definitions []place
}

func parseAddress(symbol, path string, line int) (address, error) {
	const maxBytes = 500
	names := strings.FieldsFunc(symbol, func(r rune) bool { return strings.ContainsRune(".:()*& \t", r) })
	switch {
	case len(names) == 0:
		return address{}, core.Errorf(core.ErrInvalidInput, "symbol is required, as Name or Type.Name")
	case len(symbol) > maxBytes:
		return address{}, core.Errorf(core.ErrInvalidInput, "symbol is longer than %d bytes", maxBytes)
	case line != 0 && path == "":
		return address{}, core.Errorf(core.ErrInvalidInput, "line needs path")
	}
	last := len(names) - 1
	return address{word: names[last], qualifiers: names[:last], path: path, line: line}, nil
}

func (a address) String() string {
	return strings.Join(append(slices.Clone(a.qualifiers), a.word), ".")
}

// find returns the declarations that an address names, or if there are none, its uses.
func (c *call) find(ctx context.Context, a address) (matches []match, err error) {
	scopes, err := c.scopes(ctx, a)
	if err != nil {
		return nil, err
	}
	for _, look := range []func(context.Context, *instance, address, []string) ([]match, error){c.declarations, c.uses} {
		for _, scope := range scopes {
			in, err := c.use(ctx, scope.server)
			if errors.Is(err, core.ErrUnavailable) && len(scopes) > 1 {
				c.gap("%s was not searched: %s", scope.server.Language, source.Reason(err))
				continue
			}
			if err != nil {
				return nil, err
			}
			found, err := look(ctx, in, a, scope.files)
			if err != nil {
				return nil, err
			}
			matches = append(matches, found...)
		}
		if len(matches) > 0 {
			return matches, nil
		}
	}
	return nil, c.notFound(ctx, a)
}

// A scope is the files of one language in which to look.
type scope struct {
	server *Server
	files  []string
}

func (c *call) scopes(ctx context.Context, a address) (scopes []scope, _ error) {
	dir := c.reader.Name(a.path)
	if !c.reader.IsFolder(dir) || a.line != 0 {
		name, server, err := c.sourceFile(ctx, a.path)
		return []scope{{server, []string{name}}}, err
	}
	for i := range c.list {
		files, err := c.mentioning(ctx, &c.list[i], a.word)
		if err != nil {
			return nil, err
		}
		files = slices.DeleteFunc(files, func(name string) bool { return !isBelow(dir, name) })
		if len(files) > 0 {
			scopes = append(scopes, scope{&c.list[i], files})
		}
	}
	return scopes, nil
}

func (c *call) notFound(ctx context.Context, a address) error {
	where := "the project's source files"
	if a.path != "" {
		where = core.Clip(c.reader.Name(a.path), 200)
	}
	why := fmt.Sprintf("%s is no symbol in %s", a, where)
	if text, err := c.text(ctx, c.reader.Name(a.path)); err == nil && a.line != 0 {
		why = fmt.Sprintf("%s is no symbol on line %d of %s, which reads: %s", a, a.line, where, strings.TrimSpace(text.Shown(a.line-1)))
	} else if holders := c.mentions[a.word]; len(holders) > 0 {
		why += fmt.Sprintf(", although the word is in %s; diagnostics shows whether an import is missing", some(holders))
	} else {
		why += "; the action symbols searches by part of a name"
	}
	for _, in := range c.used {
		c.noteLimits(in)
	}
	for _, gap := range c.gaps {
		why += ". But " + gap
	}
	return core.Errorf(core.ErrNotFound, "%s", why)
}

// declarations reads the files' outlines. A server's own search is fuzzy, and cut off at
// some number of results.
func (c *call) declarations(ctx context.Context, in *instance, a address, files []string) (matches []match, err error) {
	files, err = c.declaring(ctx, in, a.word, files)
	if err != nil {
		return nil, err
	}
	for _, name := range files {
		found, err := c.declaredIn(ctx, in, a, name)
		if protocol.IsRefusal(err) { // it is no part of the project
			continue
		}
		if err != nil {
			return nil, err
		}
		matches = append(matches, found...)
	}
	if in.outlinesImports {
		matches, err = c.withoutImports(ctx, matches)
	}
	const constructor = 9 // in C++ it has its class's name
	matches = prefer(matches, func(m match) bool { return !m.declaration.local && !m.declaration.inValue })
	matches = prefer(matches, func(m match) bool { return m.declaration.kind != constructor })
	return prefer(matches, func(m match) bool { return qualifies(a, m.declaration, "") }), err
}

func (c *call) declaredIn(ctx context.Context, in *instance, a address, name string) (matches []match, _ error) {
	outline, err := in.outline(ctx, name)
	if err != nil {
		return nil, err
	}
	for i, d := range outline {
		if bareName(d.label) != a.word || !qualifies(a, &d, name) {
			continue
		}
		text, err := c.text(ctx, name)
		if err != nil {
			return nil, err
		}
		position, ok := d.namePosition(text, a.word)
		if ok && (a.line == 0 || a.line == position.Line+1) {
			matches = append(matches, match{place: place{name, position}, in: in, declaration: &outline[i]})
		}
	}
	return matches, nil
}

// declaring narrows the files that hold a word to those whose outlines are read.
func (c *call) declaring(ctx context.Context, in *instance, word string, files []string) ([]string, error) {
	if in.slowOutlines && len(files) > maxSlowOutlines {
		var symbols []protocol.Symbol
		if err := c.openMentions(ctx, in, word); err != nil {
			return nil, err
		}
		if err := in.client.Call(ctx, "workspace/symbol", protocol.Object{"query": word}, &symbols); err != nil {
			return nil, err
		}
		indexed := map[string]bool{}
		for _, symbol := range symbols {
			if path, ok := protocol.Path(symbol.Location.URI); ok && bareName(symbol.Name) == word {
				indexed[c.reader.Name(path)] = true
			}
		}
		return slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !indexed[name] }), nil
	}
	if len(files) > maxSearchedFiles && !in.readsDisk {
		c.gap("%d files hold %s, and only the first %d were searched for its declaration; give path", len(files), word, maxSearchedFiles)
		return files[:maxSearchedFiles], nil
	}
	return files, nil
}

// qualifies reports whether each qualifier names a container of the declaration, or a part of its file's path.
func qualifies(a address, d *declaration, file string) bool {
	context := strings.Join(d.containers, " ") + " " + strings.TrimSuffix(d.label, a.word) + " " + file
	return !slices.ContainsFunc(a.qualifiers, func(qualifier string) bool { return !source.HasWord(context, qualifier) })
}

// prefer keeps the better matches, if there are any.
func prefer[T any](matches []T, better func(T) bool) []T {
	if !slices.ContainsFunc(matches, better) {
		return matches
	}
	return slices.DeleteFunc(matches, func(m T) bool { return !better(m) })
}

func (c *call) withoutImports(ctx context.Context, matches []match) (kept []match, _ error) {
	for _, m := range matches {
		if err := c.define(ctx, &m); err != nil {
			return nil, err
		}
		if len(m.definitions) == 0 || slices.ContainsFunc(m.definitions, func(p place) bool { return p.name == m.name }) {
			kept = append(kept, m)
		}
	}
	return kept, nil
}

// uses finds a local, or a dependency's symbol: each place where the word leads to a definition.
func (c *call) uses(ctx context.Context, in *instance, a address, files []string) (matches []match, _ error) {
	tried := 0
	for _, name := range prefer(slices.Clone(files), func(name string) bool { return c.isBuilt(ctx, in, name) }) {
		text, err := c.text(ctx, name)
		if err != nil {
			return nil, err
		}
		for offset := range source.Words(text.Body, a.word) {
			m := match{place: place{name, text.Position(offset)}, in: in}
			if a.line != 0 && a.line != m.position.Line+1 || a.line == 0 && !follows(text.Body[:offset], a.qualifiers) {
				continue
			}
			tried++
			if tried > maxTriedUses {
				return matches, nil
			}
			if err := c.define(ctx, &m); err != nil {
				return nil, err
			}
			if len(m.definitions) > 0 {
				matches = append(matches, m)
			}
		}
	}
	if a.line == 0 || len(matches) == 0 {
		return matches, nil
	}
	// No address is finer than a line and a qualifier, so the first is taken.
	return prefer(matches, func(m match) bool {
		text := c.texts[m.name]
		offset, _ := text.Offset(m.position) // it came from there
		return follows(text.Body[:offset], a.qualifiers)
	})[:1], nil
}

// follows reports whether a text ends with the last qualifier and a separator.
func follows(before string, qualifiers []string) bool {
	if len(qualifiers) == 0 {
		return true
	}
	trimmed := strings.TrimRight(before, ".:->")
	return trimmed != before && strings.HasSuffix(trimmed, qualifiers[len(qualifiers)-1])
}

// define sets a match's definitions.
func (c *call) define(ctx context.Context, m *match) error {
	if m.definitions != nil {
		return nil
	}
	if err := m.in.openFile(ctx, m.name); err != nil {
		return err
	}
	m.in.refresh(m.name)
	locations, err := m.in.definitions(ctx, m.place)
	if err == nil && len(locations) == 0 && m.in.fetchImports != nil {
		found, _ := m.in.pullDiagnostics(ctx, m.name) // with none, the first answer stands
		if m.in.mendImports(ctx, m.name, found) {
			locations, err = m.in.definitions(ctx, m.place)
		}
	}
	if err != nil {
		return err
	}
	m.definitions = c.places(locations)
	return nil
}

func (in *instance) definitions(ctx context.Context, p place) (locations protocol.Locations, _ error) {
	err := in.client.Call(ctx, "textDocument/definition", in.at(p), &locations)
	if protocol.IsRefusal(err) {
		return nil, nil
	}
	return locations, err
}

// places returns those of the locations that an answer may hold. It is never nil.
func (c *call) places(locations []protocol.Location) []place {
	places := []place{}
	for _, location := range locations {
		if name, ok := c.locate(location.URI); ok {
			places = append(places, place{name, location.Range.Start})
		}
	}
	return places
}

// resolve returns the one symbol that an address names, with its file open, or lists the several.
func (c *call) resolve(ctx context.Context, a address) (match, error) {
	matches, err := c.find(ctx, a)
	if err != nil {
		return match{}, err
	}
	if len(matches) > 1 && (len(matches) <= maxCompared || matches[0].declaration == nil) {
		matches = prefer(matches, func(m match) bool { return c.isBuilt(ctx, m.in, m.name) })
		matches, err = c.distinct(ctx, matches)
	}
	if err != nil {
		return match{}, err
	}
	if len(matches) == 1 {
		m := matches[0]
		if err := m.in.openFile(ctx, m.name); err != nil {
			return match{}, err
		}
		m.in.refresh(m.name)
		return m, nil
	}
	var places []place
	for _, m := range matches[:min(len(matches), maxCompared)] {
		places = append(places, m.place)
	}
	if len(matches) > len(places) {
		c.note("These are the first %d.", len(places))
	}
	listing := &Answer{Items: c.items(ctx, places), Notes: c.notes}
	return match{}, core.Errorf(core.ErrInvalidInput, "%d symbols are called %s; choose one as Type.Name, or with path and line:\n%s", len(matches), a, listing)
}

// distinct keeps one match of each symbol, where a prototype, an overload or a use leads to another.
func (c *call) distinct(ctx context.Context, matches []match) (kept []match, _ error) {
	for _, m := range matches {
		if m.declaration != nil && m.in.declaresOnce {
			kept = append(kept, m)
			continue
		}
		if err := c.define(ctx, &m); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(kept, func(other match) bool {
			return slices.Contains(other.definitions, m.place) || slices.ContainsFunc(m.definitions, func(p place) bool {
				return p == other.place || slices.Contains(other.definitions, p)
			})
		})
		switch {
		case i < 0:
			kept = append(kept, m)
		case slices.Contains(m.definitions, m.place) && !slices.Contains(kept[i].definitions, kept[i].place):
			kept[i] = m
		}
	}
	return kept, nil
}
