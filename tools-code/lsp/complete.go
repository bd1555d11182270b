package lsp

// A ready server may still leave files out of a search. This file makes it look at them,
// or has the answer say that it did not.

import (
	"context"
	"path"
	"slices"

	"example.com/toolports.git/tools-code/internal/source"
)

// resolveForSearch is resolve for a question whose answer may lie in any file.
func (c *call) resolveForSearch(ctx context.Context, a address) (match, error) {
	m, err := c.resolve(ctx, a)
	if err != nil {
		return match{}, err
	}
	c.noteLimits(m.in)
	return m, c.openMentions(ctx, m.in, a.word)
}

// openMentions has the server look at the files that hold a word, where it otherwise might not.
func (c *call) openMentions(ctx context.Context, in *instance, word string) error {
	files, err := c.mentioning(ctx, &in.Server, word)
	if err != nil {
		return err
	}
	if in.searchesOpenFiles == nil || !in.searchesOpenFiles(in) {
		files = slices.DeleteFunc(files, func(name string) bool { return !in.changed[name] || !in.slowOutlines })
	}
	if len(files) > maxSearchedFiles {
		c.gap("%d files hold %s, and those after the first %d were searched only if the project's settings include them", len(files), word, maxSearchedFiles)
		files = files[:maxSearchedFiles]
	}
	for _, name := range files {
		if err := in.openFile(ctx, name); err != nil {
			return err
		}
		in.refresh(name)
	}
	return in.awaitIndexed(ctx)
}

// awaitIndexed waits until the open files have been compiled, where only that puts them in the index.
func (in *instance) awaitIndexed(ctx context.Context) error {
	if !in.slowOutlines {
		return nil
	}
	for name := range in.documents {
		if _, err := in.awaitPublished(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// missedUses checks a search from the other side: in the files that hold the word and gave no
// place, it returns each use whose definition is among the places. TypeScript's search does
// not follow a CommonJS export, although its definitions do.
func (c *call) missedUses(ctx context.Context, in *instance, word string, places []place) (missed []place, _ error) {
	const maxTried = 200
	if !in.missesUses {
		return nil, nil
	}
	files, err := c.mentioning(ctx, &in.Server, word)
	tried := 0
	for _, name := range files {
		doc := in.documents[name]
		if doc == nil || slices.ContainsFunc(places, func(p place) bool { return p.name == name }) {
			continue
		}
		for offset := range source.Words(doc.text.Body, word) {
			tried++
			if tried > maxTried {
				return missed, nil
			}
			use := match{place: place{name, doc.text.Position(offset)}, in: in}
			if err := c.define(ctx, &use); err != nil {
				return nil, err
			}
			if slices.ContainsFunc(use.definitions, func(p place) bool { return slices.Contains(places, p) }) {
				missed = append(missed, use.place)
			}
		}
	}
	return missed, err
}

// callsElsewhere returns the references that look like calls, in files that have no known
// one. A server may find references in every open file, and callers in only one project.
func (c *call) callsElsewhere(ctx context.Context, m match, word string, known []place) ([]place, error) {
	if !m.in.missesUses {
		return nil, nil
	}
	references, err := m.locations(ctx, "textDocument/references")
	if err != nil {
		return nil, err
	}
	places := c.places(references)
	missed, err := c.missedUses(ctx, m.in, word, places)
	return slices.DeleteFunc(append(places, missed...), func(p place) bool {
		searched := p.name == m.name || slices.ContainsFunc(known, func(call place) bool { return call.name == p.name })
		return searched || !c.snapshot.Has(p.name) || !c.spells(ctx, p, word+"(")
	}), err
}

// noteLimits says what keeps a server from knowing the whole project.
func (c *call) noteLimits(in *instance) {
	protected := 0
	for _, name := range c.snapshot.Protected {
		isOthers := !in.isSource(name) && (c.serverOf(name) != nil || slices.ContainsFunc(c.list, func(s Server) bool { return s.isProjectFile(path.Base(name)) }))
		if !isOthers || in.isProjectFile(name) {
			protected++
		}
	}
	if protected > 0 {
		c.gap("%s cannot read %s that may hold source", in.name(), count(protected, "protected path"))
	}
	c.noteTrouble(in)
}

func (c *call) noteTrouble(in *instance) {
	if trouble := in.reportedTrouble(); trouble != "" {
		c.gap("%s reports: %s", in.name(), trouble)
	}
	if in.caveat != "" {
		c.note("%s", in.caveat)
	}
}

// isBuilt is false for a file of another system's. To open one has the server load the project a second time.
func (c *call) isBuilt(ctx context.Context, in *instance, name string) bool {
	if in.skips == nil {
		return true
	}
	text, err := c.reader.Text(ctx, name)
	return err == nil && !in.skips(c, name, name, text.Body)
}

// noteSkipped names the files that hold a word, gave no place, and lie outside the server's build.
func (c *call) noteSkipped(ctx context.Context, m match, word string, places []place) error {
	c.noteTrouble(m.in) // it may have come only with the answer
	if m.in.skips == nil {
		return nil
	}
	files, err := c.mentioning(ctx, &m.in.Server, word)
	if err != nil {
		return err
	}
	answered := map[string]bool{}
	for _, p := range places {
		answered[p.name] = true
	}
	skipped := slices.DeleteFunc(files, func(name string) bool {
		text, err := c.reader.Text(ctx, name)
		return answered[name] || err != nil || !m.in.skips(c, m.name, name, text.Body)
	})
	if len(skipped) > 0 {
		c.gap("the word is also in %s, outside the build that was searched", some(skipped))
	}
	return nil
}
