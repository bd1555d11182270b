package lsp

import (
	"context"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

// maxDeclarations bounds one file's outline.
const maxDeclarations = 100_000

// A declaration is one entry of a file's outline.
type declaration struct {
	// label is the server's name for it, such as "(*Root).Close", and containers are
	// those of what it lies in.
	label      string
	containers []string
	kind       protocol.Kind
	// whole is all of it, and its name lies at or after start.
	whole protocol.Range
	start source.Position
	// local says that it lies in a function, and inValue in a variable, as an object's key does.
	local, inValue bool
}

// outline returns a file's declarations, in order.
func (in *instance) outline(ctx context.Context, name string) ([]declaration, error) {
	if in.documents[name] == nil && (!in.readsDisk || !in.snapshot.Has(name)) {
		if err := in.openFile(ctx, name); err != nil {
			return nil, err
		}
	}
	var symbols []protocol.Symbol
	if err := in.client.Call(ctx, "textDocument/documentSymbol", in.about(name), &symbols); err != nil {
		return nil, err
	}
	all := flatten(symbols, declaration{})
	if len(all) > maxDeclarations {
		return nil, core.Errorf(core.ErrTooLarge, "%s has more than %d declarations; use grep", shownPath(name), maxDeclarations)
	}
	slices.SortStableFunc(all, func(a, b declaration) int { return comparePositions(a.start, b.start) })
	return all, nil
}

func flatten(symbols []protocol.Symbol, parent declaration) (all []declaration) {
	const maxDepth = 20
	if len(parent.containers) == maxDepth {
		return nil
	}
	containers := parent.containers
	if parent.label != "" {
		containers = append(slices.Clone(containers), parent.label)
	}
	for _, symbol := range symbols {
		d := declaration{
			label: symbol.Name, containers: containers, kind: symbol.Kind,
			whole: symbol.Range, start: symbol.SelectionRange.Start, local: parent.local || parent.kind.IsFunction(),
			inValue: parent.inValue || parent.kind.IsValue(),
		}
		if symbol.Location.URI != "" { // the flat form
			d.whole, d.start, d.containers = symbol.Location.Range, symbol.Location.Range.Start, strings.Fields(symbol.ContainerName)
		}
		all = append(all, d)
		all = append(all, flatten(symbol.Children, d)...)
	}
	return all
}

// bareName returns a label without the type or scope before it.
func bareName(label string) string {
	return label[strings.LastIndexAny(label, ".:")+1:]
}

// namePosition returns where a declaration spells a name, if it does.
func (d declaration) namePosition(text *source.Text, name string) (source.Position, bool) {
	from, ok := text.Offset(d.start)
	if !ok {
		from, _ = text.Offset(source.Position{Line: d.start.Line}) // servers differ on whether a byte order mark counts
	}
	for offset := range source.Words(text.Body[from:], name) {
		p := text.Position(from + offset)
		return p, p.Line <= d.whole.End.Line
	}
	return source.Position{}, false
}

func comparePositions(a, b source.Position) int {
	if a.Line != b.Line {
		return a.Line - b.Line
	}
	return a.Character - b.Character
}
