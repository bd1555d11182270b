package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

const (
	// maxBodies is how many definitions come with their bodies. More are only listed.
	maxBodies = 3
	// maxCommentLines is how much of the comment above a definition is shown.
	maxCommentLines = 15
)

// definition gives a body as one item for each line, so that a long one is paged.
func (c *call) definition(ctx context.Context, a address) (*Answer, error) {
	matches, err := c.find(ctx, a)
	if err != nil {
		return nil, err
	}
	var places []place
	servers := map[place]*instance{}
	for _, m := range matches {
		found := m.definitions
		if m.declaration != nil {
			found = []place{m.place}
		}
		for _, p := range found {
			places, servers[p] = append(places, p), m.in
		}
	}
	places = sortPlaces(places)
	answer := &Answer{Summary: fmt.Sprintf("%s of %s", count(len(places), "definition"), a)}
	if len(places) > maxBodies {
		c.note("For a body, choose one as Type.Name, or with path and line.")
		answer.Items = c.items(ctx, places)
		return answer, nil
	}
	for _, p := range places {
		answer.Items = append(answer.Items, c.body(ctx, servers[p], p)...)
	}
	return answer, nil
}

// body returns the lines of the declaration whose name is at a place, or else that line.
func (c *call) body(ctx context.Context, in *instance, p place) (items []Item) {
	text, err := c.text(ctx, p.name)
	if err != nil || p.position.Line < 0 || p.position.Line >= text.Lines() {
		return c.items(ctx, []place{p})
	}
	first, last := p.position.Line, p.position.Line
	outline, _ := in.outline(ctx, p.name) // without it there is still the line
	for _, d := range outline {
		if d.start.Line > p.position.Line || d.whole.End.Line < p.position.Line {
			continue
		}
		if position, ok := d.namePosition(text, bareName(d.label)); ok && position == p.position {
			first, last = max(min(d.whole.Start.Line, first), 0), min(d.whole.End.Line, text.Lines()-1)
		}
	}
	for top := max(first-maxCommentLines, 0); first > top && isComment(text.Line(first-1)); {
		first--
	}
	for n := first; n <= last; n++ {
		items = append(items, Item{Path: p.name, Line: n + 1, Text: text.Shown(n)})
	}
	return items
}

func isComment(line string) bool {
	line = strings.TrimSpace(line) + " "
	return slices.ContainsFunc([]string{"//", "/*", "* ", "*/", "# "}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

// symbols gives a file's outline, or searches a folder for the names that hold a text.
func (c *call) symbols(ctx context.Context, path, part string) (*Answer, error) {
	dir := c.reader.Name(path)
	if c.reader.IsFolder(dir) {
		return c.searchSymbols(ctx, dir, part)
	}
	name, server, err := c.sourceFile(ctx, path)
	if err != nil {
		return nil, err
	}
	in, err := c.use(ctx, server)
	if err != nil {
		return nil, err
	}
	outline, err := in.outline(ctx, name)
	if err != nil {
		return nil, err
	}
	answer := new(Answer)
	for _, d := range outline {
		listed := len(answer.Items) > 0 && answer.Items[len(answer.Items)-1].Line == d.start.Line+1
		if !d.local && !listed && holdsFolded(d.label, part) {
			text := strings.Repeat(" ", len(d.containers)) + c.texts[name].Excerpt(source.Position{Line: d.start.Line})
			answer.Items = append(answer.Items, Item{Path: name, Line: d.start.Line + 1, Text: text})
		}
	}
	answer.Summary = count(len(answer.Items), "symbol")
	return answer, nil
}

func (c *call) searchSymbols(ctx context.Context, dir, part string) (*Answer, error) {
	if part == "" {
		return nil, core.Errorf(core.ErrInvalidInput, "symbols needs a file as path, or part of a name as symbol")
	}
	part = bareName(part)
	var places []place
	for i := range c.list {
		server := &c.list[i]
		files := slices.DeleteFunc(c.sources(dir), func(name string) bool {
			if !server.isSource(name) {
				return true
			}
			text, err := c.reader.Text(ctx, name)
			return err != nil || !holdsFolded(text.Body, part)
		})
		if len(files) == 0 {
			continue
		}
		in, err := c.use(ctx, server)
		if err != nil {
			return nil, err
		}
		c.noteLimits(in)
		found, err := c.symbolsIn(ctx, in, files, part)
		if err != nil {
			return nil, err
		}
		places = append(places, found...)
	}
	items := c.items(ctx, places)
	return &Answer{Summary: fmt.Sprintf("%s with %q in the name", count(len(items), "symbol"), core.Clip(part, 100)), Items: items}, nil
}

func (c *call) symbolsIn(ctx context.Context, in *instance, files []string, part string) (places []place, _ error) {
	if in.slowOutlines && len(files) > maxSlowOutlines {
		c.gap("%s matches only from the start of a word in a name", in.name())
		return c.indexedSymbols(ctx, in, files, part)
	}
	if len(files) > maxSearchedFiles && !in.readsDisk {
		c.gap("%d files hold that text, and only the first %d were searched; give path", len(files), maxSearchedFiles)
		files = files[:maxSearchedFiles]
	}
	var matches []match
	for _, name := range files {
		outline, err := in.outline(ctx, name)
		if err != nil && !protocol.IsRefusal(err) {
			return nil, err
		}
		for _, d := range outline {
			if !d.local && holdsFolded(bareName(d.label), part) {
				matches = append(matches, match{place: place{name, d.start}, in: in})
			}
		}
	}
	var err error
	if in.outlinesImports {
		matches, err = c.withoutImports(ctx, matches)
	}
	for _, m := range matches {
		places = append(places, m.place)
	}
	return places, err
}

func (c *call) indexedSymbols(ctx context.Context, in *instance, files []string, part string) (places []place, _ error) {
	if err := in.awaitIndexed(ctx); err != nil {
		return nil, err
	}
	var symbols []protocol.Symbol
	err := in.client.Call(ctx, "workspace/symbol", protocol.Object{"query": part}, &symbols)
	for _, symbol := range symbols {
		path, _ := protocol.Path(symbol.Location.URI) // with none it is not among the files
		name := c.reader.Name(path)
		if _, among := slices.BinarySearch(files, name); among && holdsFolded(symbol.Name, part) {
			places = append(places, place{name, symbol.Location.Range.Start})
		}
	}
	return places, err
}

func holdsFolded(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
