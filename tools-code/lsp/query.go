package lsp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

// QueryArgs are the arguments of lsp.
type QueryArgs struct {
	Action string `json:"action" enum:"definition,references,implementations,callers,hover,symbols,diagnostics"`
	Symbol string `json:"symbol,omitempty" desc:"Name or Type.Name"`
	Path   string `json:"path,omitempty" desc:"File or folder to look in"`
	Line   int    `json:"line,omitempty" min:"0" desc:"A line of path that holds the symbol; reaches locals"`
	Offset int    `json:"offset,omitempty" min:"0"`
}

// Query answers one question about the code.
func (s *Servers) Query(ctx context.Context, args QueryArgs) (answer *Answer, err error) {
	question, err := questionOf(args)
	if err != nil {
		return nil, err
	}
	err = s.ask(ctx, func(ctx context.Context, c *call) (err error) {
		answer, err = question(ctx, c)
		if err != nil {
			return err
		}
		if c.denied > 0 {
			c.gap("%s in protected paths left out", count(c.denied, "place"))
		}
		answer.Incomplete, answer.Notes, answer.Denied = c.gaps, c.notes, c.denied
		return cmp.Or(core.ContextError(ctx), answer.page(ctx, args.Offset))
	})
	if err != nil {
		return nil, err
	}
	return answer, nil
}

type question func(context.Context, *call) (*Answer, error)

func questionOf(args QueryArgs) (question, error) {
	if args.Line < 0 || args.Offset < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "line and offset cannot be negative")
	}
	aboutSymbol := map[string]func(*call, context.Context, address) (*Answer, error){
		"definition": (*call).definition, "references": (*call).references, "implementations": (*call).implementations,
		"callers": (*call).callers, "hover": (*call).hover,
	}[args.Action]
	switch {
	case args.Action == "symbols":
		return func(ctx context.Context, c *call) (*Answer, error) { return c.symbols(ctx, args.Path, args.Symbol) }, nil
	case args.Action == "diagnostics":
		return func(ctx context.Context, c *call) (*Answer, error) { return c.diagnostics(ctx, args.Path, args.Offset) }, nil
	case aboutSymbol == nil:
		return nil, core.Errorf(core.ErrInvalidInput, "there is no action %q", core.Clip(args.Action, 40))
	}
	a, err := parseAddress(args.Symbol, args.Path, args.Line)
	return func(ctx context.Context, c *call) (*Answer, error) { return aboutSymbol(c, ctx, a) }, err
}

func (c *call) references(ctx context.Context, a address) (*Answer, error) {
	m, places, err := c.locations(ctx, a, "textDocument/references")
	if err != nil {
		return nil, err
	}
	missed, err := c.missedUses(ctx, m.in, a.word, places)
	if err != nil {
		return nil, err
	}
	places = append(places, missed...)
	items := c.items(ctx, places)
	if len(items) == 0 {
		c.gap("%s does not even list the place that it was asked about, so that file may be no part of the project", m.in.name())
	}
	others, err := c.otherMatches(ctx, m.in, a.word, places)
	if others > 0 {
		c.note("The word is on %s too: another symbol, a comment, or code that is not built.", count(others, "other line"))
	}
	return &Answer{Summary: summarize(items, "reference", "to", a, m), Items: items}, err
}

func (c *call) implementations(ctx context.Context, a address) (*Answer, error) {
	m, places, err := c.locations(ctx, a, "textDocument/implementation")
	if core.CodeOf(err) == core.ErrUnavailable && protocol.IsRefusal(err) {
		return nil, core.Errorf(core.ErrUnavailable, "this language's server finds no implementations; references lists subclasses, and definition each method of a name")
	}
	if err != nil {
		return nil, err
	}
	items := c.items(ctx, places)
	return &Answer{Summary: summarize(items, "implementation", "of", a, m), Items: items}, nil
}

// locations makes a request that searches the whole project.
func (c *call) locations(ctx context.Context, a address, method string) (match, []place, error) {
	m, err := c.resolveForSearch(ctx, a)
	if err != nil {
		return match{}, nil, err
	}
	locations, err := m.locations(ctx, method)
	if err != nil {
		return match{}, nil, err
	}
	places := c.places(locations)
	return m, places, c.noteSkipped(ctx, m, a.word, places)
}

func (m match) locations(ctx context.Context, method string) (locations protocol.Locations, _ error) {
	params := m.in.at(m.place)
	params["context"] = protocol.Object{"includeDeclaration": true}
	err := m.in.client.Call(ctx, method, params, &locations)
	return locations, err
}

func (c *call) callers(ctx context.Context, a address) (*Answer, error) {
	m, err := c.resolveForSearch(ctx, a)
	if err != nil {
		return nil, err
	}
	var functions []protocol.Object
	if err := m.in.client.Call(ctx, "textDocument/prepareCallHierarchy", m.in.at(m.place), &functions); err != nil {
		return nil, err
	}
	if len(functions) == 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "%s is not a function; ask for its references", a)
	}
	var calls []protocol.IncomingCall
	if err := m.in.client.Call(ctx, "callHierarchy/incomingCalls", protocol.Object{"item": functions[0]}, &calls); err != nil {
		return nil, err
	}
	var places []place
	callers := map[place]string{}
	for _, call := range calls {
		name, ok := c.locate(call.From.URI)
		if !ok {
			continue
		}
		for _, site := range call.FromRanges {
			p := place{name, site.Start}
			// For a call outside any function, some servers give the file's path.
			places, callers[p] = append(places, p), "in "+core.Clip(oneLine(strings.TrimPrefix(call.From.Name, c.reader.Root+"/")), 100)
		}
	}
	more, err := c.callsElsewhere(ctx, m, a.word, places)
	if err != nil {
		return nil, err
	}
	places = append(places, more...)
	items := c.labelledItems(ctx, places, callers)
	return &Answer{Summary: summarize(items, "call", "of", a, m), Items: items}, c.noteSkipped(ctx, m, a.word, append(places, m.place))
}

func (c *call) hover(ctx context.Context, a address) (*Answer, error) {
	const maxBytes = 4 << 10
	m, err := c.resolve(ctx, a)
	if err != nil {
		return nil, err
	}
	var hover struct{ Contents protocol.Markup }
	if err := m.in.client.Call(ctx, "textDocument/hover", m.in.at(m.place), &hover); err != nil {
		return nil, err
	}
	text := cmp.Or(strings.TrimSpace(string(hover.Contents)), fmt.Sprintf("%s has nothing to say of %s.", m.in.name(), a))
	return &Answer{Summary: core.Clip(text, maxBytes)}, nil
}

func summarize(items []Item, noun, preposition string, a address, m match) string {
	summary := fmt.Sprintf("%s %s %s (%s:%d)", count(len(items), noun), preposition, a, shownPath(m.name), m.position.Line+1)
	if files := countFiles(items); files > 1 {
		summary += fmt.Sprintf(" in %d files", files)
	}
	return summary
}

// otherMatches counts the lines that hold a word and are not among the places.
func (c *call) otherMatches(ctx context.Context, in *instance, word string, places []place) (others int, _ error) {
	listed := map[place]bool{}
	for _, p := range places {
		listed[place{p.name, source.Position{Line: p.position.Line}}] = true
	}
	files, err := c.mentioning(ctx, &in.Server, word)
	for _, name := range files {
		text, err := c.reader.Text(ctx, name)
		if err != nil {
			return 0, err
		}
		for n := range text.Lines() {
			if source.HasWord(text.Line(n), word) && !listed[place{name, source.Position{Line: n}}] {
				others++
			}
		}
	}
	return others, err
}
