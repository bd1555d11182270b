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

// maxCheckedFiles is how many files one question checks.
const maxCheckedFiles = 200

// A finding is an error or a warning in a file.
type finding struct {
	name    string
	line    int
	isError bool
	message string
	// code is the text of its line, by which it is known after the lines above it have changed.
	code  string
	isNew bool
}

func (f finding) item() Item {
	label := "warning"
	if f.isError {
		label = "error"
	}
	if f.isNew {
		label = "new " + label
	}
	return Item{Path: f.name, Line: f.line, Label: label, Text: f.message}
}

// check returns the errors and warnings of a file, which it opens unless it is open.
func (in *instance) check(ctx context.Context, name string) (found []finding, _ error) {
	if in.documents[name] == nil {
		if err := in.openFile(ctx, name); err != nil {
			return nil, err
		}
	}
	diagnostics, err := in.diagnostics(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, d := range diagnostics {
		if d.Severity <= protocol.SeverityWarning { // with no severity it counts as an error
			line := d.Range.Start.Line
			text := in.documents[name].text
			found = append(found, finding{
				name: name, line: line + 1, isError: d.Severity != protocol.SeverityWarning, message: wordsOf(d, text), code: strings.TrimSpace(text.Shown(line)),
			})
		}
	}
	slices.SortStableFunc(found, func(a, b finding) int { return a.line - b.line })
	return found, nil
}

// wordsOf adds the name that a diagnostic points at, if its message leaves that to an editor.
func wordsOf(d protocol.Diagnostic, text *source.Text) string {
	start, startOK := text.Offset(d.Range.Start)
	end, endOK := text.Offset(d.Range.End)
	if startOK && endOK && start < end && isName(text.Body[start:end]) && !strings.Contains(d.Message, text.Body[start:end]) {
		return fmt.Sprintf("%s (at %s)", oneLine(d.Message), text.Body[start:end])
	}
	return oneLine(d.Message)
}

// markNew marks the findings that have no counterpart among the earlier ones. A counterpart
// has the same message, and if possible the same code.
func markNew(found, earlier []finding) {
	earlier = slices.Clone(earlier)
	for i := range found {
		found[i].isNew = true
	}
	for _, sameCode := range []bool{true, false} {
		for i, f := range found {
			j := slices.IndexFunc(earlier, func(e finding) bool { return e.message == f.message && (!sameCode || e.code == f.code) })
			if f.isNew && j >= 0 {
				found[i].isNew, earlier = false, slices.Delete(earlier, j, j+1)
			}
		}
	}
}

// diagnostics checks a file, a folder, or with no path the files that have changed since
// the last check and those that had errors then.
func (c *call) diagnostics(ctx context.Context, path string, offset int) (*Answer, error) {
	if offset > 0 && c.owner.report != nil && c.owner.report.path == path {
		return c.owner.report.resume(c), nil
	}
	files, err := c.filesToCheck(ctx, path)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return &Answer{Summary: "Nothing was checked: no source file has changed since the last check. Give a file or a folder as path."}, nil
	}
	results, err := c.checkFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	var found []finding
	var checked []string
	for _, name := range files {
		findings, ok := results[name]
		if !ok {
			continue
		}
		if earlier, known := c.owner.known[name]; known || !c.owner.checked.Has(name) {
			markNew(findings, earlier)
		}
		found, checked = append(found, findings...), append(checked, name)
	}
	c.remember(path, files, results)
	answer := reportOf(found, checked)
	c.owner.report = &report{path: path, answer: *answer, gaps: c.gaps}
	return answer, nil
}

// A report is the last answer about diagnostics. Its later pages come from here, since
// after it nothing is new any more.
type report struct {
	path   string
	answer Answer
	gaps   []string
}

func (r *report) resume(c *call) *Answer {
	c.gaps = slices.Clone(r.gaps)
	return new(r.answer)
}

func (c *call) filesToCheck(ctx context.Context, path string) ([]string, error) {
	dir := c.reader.Name(path)
	if !c.reader.IsFolder(dir) {
		name, _, err := c.sourceFile(ctx, path)
		return []string{name}, err
	}
	files := c.sources(dir)
	if path == "" {
		return slices.DeleteFunc(files, func(name string) bool {
			failed := slices.ContainsFunc(c.owner.known[name], func(f finding) bool { return f.isError })
			return !failed && !c.owner.due[name] && c.snapshot.Files[name] == c.owner.checked.Files[name]
		}), nil
	}
	if len(files) == 0 {
		return nil, core.Errorf(core.ErrNotFound, "%q has no file in the granted languages: %s", core.Clip(dir, 200), strings.Join(c.languages(), ", "))
	}
	return files, nil
}

// checkFiles returns the findings of each file that could be checked in time, and notes the rest.
func (c *call) checkFiles(ctx context.Context, files []string) (map[string][]finding, error) {
	// What has been found by then is worth more than a timeout.
	checking, cancel := context.WithDeadline(ctx, c.readyBy.Add(c.opts.Timeout/8))
	defer cancel()
	results, unchecked := map[string][]finding{}, map[string][]string{}
	var reasons []string
	for i, name := range files {
		err := errors.New("that is more than one question checks; ask for a smaller folder")
		if i < maxCheckedFiles {
			results[name], err = c.checkFile(checking, name)
		}
		if err == nil {
			continue
		}
		if ctx.Err() != nil || len(files) == 1 && !errors.Is(err, core.ErrTimeout) {
			return nil, err
		}
		delete(results, name)
		why := whyUnchecked(err)
		reasons, unchecked[why] = addOnce(reasons, why), append(unchecked[why], name)
	}
	const maxReasons = 5
	for _, why := range reasons[:min(len(reasons), maxReasons)] {
		c.gap("%s not checked (%s): %s", count(len(unchecked[why]), "file"), some(unchecked[why]), why)
	}
	if len(reasons) > maxReasons {
		c.gap("%s not checked in all", count(len(files)-len(results), "file"))
	}
	return results, nil
}

func (c *call) checkFile(ctx context.Context, name string) ([]finding, error) {
	in, err := c.useReady(ctx, c.serverOf(name))
	if err != nil {
		return nil, err
	}
	c.noteTrouble(in)
	if in.checksLess != "" {
		c.note("%s.", in.checksLess)
	}
	return in.check(ctx, name)
}

// useReady is use for a question whose early answer would be worse than none.
func (c *call) useReady(ctx context.Context, server *Server) (*instance, error) {
	in, err := c.use(ctx, server)
	if err == nil && slices.Contains(c.unready, in) {
		return nil, core.Errorf(core.ErrTimeout, "%s is still loading the project", in.name())
	}
	return in, err
}

func whyUnchecked(err error) string {
	if errors.Is(err, core.ErrTimeout) {
		return "the language server has not answered yet"
	}
	return strings.TrimSuffix(oneLine(source.Reason(err)), ".")
}

func (c *call) remember(path string, files []string, results map[string][]finding) {
	if path == "" {
		c.owner.checked = c.snapshot
	}
	for _, name := range files {
		findings, checked := results[name]
		if checked {
			c.owner.known[name] = findings
			delete(c.owner.due, name)
		} else if path == "" {
			c.owner.due[name] = true
		}
	}
}

// reportOf puts new errors first, then the other errors, then warnings.
func reportOf(found []finding, checked []string) *Answer {
	rank := func(f finding) int {
		switch {
		case f.isError && f.isNew:
			return 0
		case f.isError:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(found, func(a, b finding) int { return rank(a) - rank(b) })
	answer, errorCount := new(Answer), 0
	for _, f := range found {
		answer.Items = append(answer.Items, f.item())
		if f.isError {
			errorCount++
		}
	}
	answer.Summary = fmt.Sprintf("%s and %s in the %s checked: %s", count(errorCount, "error"), count(len(found)-errorCount, "warning"), count(len(checked), "file"), some(checked))
	if len(checked) == 0 {
		answer.Summary = "Nothing was checked."
	}
	return answer
}
