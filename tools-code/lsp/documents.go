package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

const (
	// keptOpen is how many documents stay open between calls.
	keptOpen = 50
	// maxOpenedChanges is how many changed files are opened. After more, a restart is quicker.
	maxOpenedChanges = 40
	// retryLoadAfter is when a server that could not load the project is started again, since
	// what it lacked may have been downloaded.
	retryLoadAfter = 30 * time.Second
	// maxDiagnostics bounds what is kept of one file's.
	maxDiagnostics = 1000
)

// A document is a file whose text the server takes from us, and not from the disk.
type document struct {
	text *source.Text
	// outdated says that the text is not, or may not be, the file's.
	outdated bool
	// used and opened are readings of the instance's clock.
	used, opened int

	// The client's lock guards these. Published says that diagnostics are this version's.
	version     int
	published   bool
	diagnostics []protocol.Diagnostic
}

// lastChanges tells, by an instance's clock, when a file other than a given one last changed.
type lastChanges struct {
	// name changed last, at latest. The last change to any other was at earlier.
	name            string
	latest, earlier int
}

func (l *lastChanges) note(name string, at int) {
	if name != l.name {
		l.name, l.earlier = name, l.latest
	}
	l.latest = at
}

func (l *lastChanges) besides(name string) int {
	if name == l.name {
		return l.earlier
	}
	return l.latest
}

// whyRestart returns why the server cannot follow the changes up to a snapshot, or "".
func (in *instance) whyRestart(now *source.Snapshot, fixedView bool) string {
	changes := in.changesUpTo(now)
	for _, name := range changes {
		created, removed := !in.snapshot.Has(name), !now.Has(name)
		switch {
		case fixedView && in.isBesideDenied(name):
			return name + " changed, beside a protected path"
		case in.isProjectFile(name):
			return name + " changed"
		case created != removed && in.restartsFor != nil && in.restartsFor(name, created):
			return name + " was made or removed"
		}
	}
	switch {
	case in.checkLoaded() != nil && time.Since(in.since) > retryLoadAfter:
		return "it had not loaded the project"
	case in.followsChanges:
	case len(changes) > maxOpenedChanges:
		return fmt.Sprint(len(changes), " files changed")
	case in.searchesOpenFiles != nil && !maps.Equal(in.snapshot.Packages, now.Packages):
		return "the installed packages changed"
	}
	return ""
}

// isBesideDenied reports whether a file, or a new folder above it, lies in a folder that has a denied path below it.
func (in *instance) isBesideDenied(name string) bool {
	dir := path.Dir(name)
	hadFiles := func(dir string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(in.snapshot.Files)), func(old string) bool { return isBelow(dir, old) })
	}
	for dir != "." && !hadFiles(dir) {
		dir = path.Dir(dir)
	}
	return slices.ContainsFunc(in.denied, func(denied string) bool { return isBelow(dir, denied) })
}

func (in *instance) changesUpTo(now *source.Snapshot) []string {
	return slices.DeleteFunc(source.Differences(in.snapshot.Files, now.Files), func(name string) bool {
		return !in.isSource(name) && !in.isProjectFile(name)
	})
}

// catchUp tells the server of the changes up to a snapshot. It can be repeated after a failure.
func (in *instance) catchUp(ctx context.Context, now *source.Snapshot) error {
	const created, changed, removed = 1, 2, 3
	changes := in.changesUpTo(now)
	var events []protocol.Object
	for _, name := range changes {
		kind := changed
		if !in.snapshot.Has(name) {
			kind = created
		} else if !now.Has(name) {
			kind = removed
		}
		events = append(events, protocol.Object{"uri": in.uri(name), "type": kind})
		in.changed[name] = true
		in.last.note(name, in.tick())
		if doc := in.documents[name]; doc != nil {
			doc.outdated = true
		}
	}
	in.closeSome(now)
	if len(events) > 0 {
		in.client.Notify("workspace/didChangeWatchedFiles", protocol.Object{"changes": events})
	}
	// Most servers read a changed file some time after its notice, and an open one at once.
	due := slices.DeleteFunc(changes, func(name string) bool { return in.followsChanges || !now.Has(name) || !in.isSource(name) })
	for name, doc := range in.documents {
		if doc.outdated {
			due = append(due, name)
		}
	}
	for _, name := range due {
		if in.openFile(ctx, name) != nil {
			in.closeFile(name) // it is no longer a text that can be read
		}
	}
	if err := core.ContextError(ctx); err != nil {
		return err
	}
	in.snapshot = now
	return nil
}

// closeSome closes the documents whose files are not watched, and the least used of the rest.
func (in *instance) closeSome(now *source.Snapshot) {
	names := slices.SortedFunc(maps.Keys(in.documents), func(a, b string) int { return cmp.Compare(in.documents[b].used, in.documents[a].used) })
	for i, name := range names {
		if i >= keptOpen || !now.Has(name) {
			in.closeFile(name)
		}
	}
}

func (in *instance) tick() int {
	in.clock++
	return in.clock
}

// openFile gives the server a file's text as it is on the disk.
func (in *instance) openFile(ctx context.Context, name string) error {
	if doc := in.documents[name]; doc != nil && !doc.outdated {
		doc.used = in.tick()
		return nil
	}
	text, err := in.reader.Text(ctx, name)
	if err == nil {
		in.setText(name, text, false)
	}
	return err
}

// setText gives the server a text for a file, which need not be the one on the disk.
func (in *instance) setText(name string, text *source.Text, outdated bool) {
	doc := in.documents[name]
	isNew := doc == nil
	if isNew {
		doc = &document{opened: in.clock + 1}
	}
	same := !isNew && doc.text.Body == text.Body
	doc.text, doc.outdated, doc.used = text, outdated, in.tick()
	if same {
		return
	}
	if !isNew || outdated {
		in.last.note(name, in.clock)
	}
	in.client.Update(func() { in.documents[name], doc.version, doc.published = doc, in.clock, false })
	about := protocol.Object{"uri": in.uri(name), "version": in.clock}
	if !isNew {
		change := protocol.Object{"textDocument": about, "contentChanges": []protocol.Object{{"text": text.Body}}}
		if in.slowOutlines { // or clangd may skip a version, and then take the next for one that it has reported on
			change["wantDiagnostics"] = true
		}
		in.client.Notify("textDocument/didChange", change)
		return
	}
	about["languageId"], about["text"] = cmp.Or(in.Extensions[path.Ext(name)], in.Language), text.Body
	in.client.Notify("textDocument/didOpen", protocol.Object{"textDocument": about})
}

func (in *instance) closeFile(name string) {
	if in.documents[name] != nil {
		in.client.Update(func() { delete(in.documents, name) })
		in.client.Notify("textDocument/didClose", in.about(name))
	}
}

// onlyPublishes reports whether the server looks at a document when it is sent, and not when it is asked.
func (in *instance) onlyPublishes() bool { return !in.pulls && in.diagnose == nil }

// refresh has such a server look at an open document again, if another file has changed since.
func (in *instance) refresh(name string) {
	doc := in.documents[name]
	if in.onlyPublishes() && doc.opened < in.last.besides(name) {
		last := in.last
		in.closeFile(name)
		in.setText(name, doc.text, doc.outdated)
		in.last = last // the text is the same
	}
}

// awaitPublished waits until such a server has looked at the current version of an open document.
func (in *instance) awaitPublished(ctx context.Context, name string) (found []protocol.Diagnostic, _ error) {
	doc := in.documents[name]
	err := in.client.Await(ctx, func() bool {
		found = doc.diagnostics
		return doc.published
	})
	return found, err
}

// notePublished drops a report that names no version, since it may be of any.
func (in *instance) notePublished(params json.RawMessage) {
	var report struct {
		URI         string
		Version     int
		Diagnostics []protocol.Diagnostic
	}
	if json.Unmarshal(params, &report) != nil {
		return
	}
	file, _ := protocol.Path(report.URI) // with none it is no document
	if doc := in.documents[in.reader.Name(file)]; doc != nil && doc.version == report.Version {
		doc.published, doc.diagnostics = true, slices.Clone(report.Diagnostics[:min(len(report.Diagnostics), maxDiagnostics)])
	}
}

// diagnostics returns those of an open document's current text.
func (in *instance) diagnostics(ctx context.Context, name string) ([]protocol.Diagnostic, error) {
	if in.diagnose != nil {
		return in.diagnose(ctx, in, name)
	}
	if !in.pulls {
		in.refresh(name)
		return in.awaitPublished(ctx, name)
	}
	found, err := in.pullDiagnostics(ctx, name)
	if err != nil || !in.mendImports(ctx, name, found) {
		return found, err
	}
	return in.pullDiagnostics(ctx, name)
}

// mendImports reports whether it has given the server an import that an open document lacked.
func (in *instance) mendImports(ctx context.Context, name string, found []protocol.Diagnostic) bool {
	if in.fetchImports == nil || !in.fetchImports(ctx, in, name, found) {
		return false
	}
	// The server looks for a file's imports again only when they change.
	text, outdated := in.documents[name].text, in.documents[name].outdated
	in.setText(name, source.NewText(nil), true)
	in.setText(name, text, outdated)
	return true
}

func (in *instance) pullDiagnostics(ctx context.Context, name string) ([]protocol.Diagnostic, error) {
	var report *struct{ Items []protocol.Diagnostic }
	if err := in.client.Call(ctx, "textDocument/diagnostic", in.about(name), &report); err != nil {
		return nil, err
	}
	if report == nil {
		return nil, core.Errorf(core.ErrFailed, "%s gave no report", in.name())
	}
	return report.Items[:min(len(report.Items), maxDiagnostics)], nil
}
