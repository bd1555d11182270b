package fstools

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/ipynb"
	"example.com/toolports.git/tools-fs/internal/text"
)

func mayBeNotebook(content string) bool {
	return ipynb.Sniff([]byte(content[:min(len(content), core.SniffBytes)]))
}

// planText finds old_string, and returns the splices and the number of places. In a
// notebook it looks in the cells' sources first, since that is the text which was shown.
func (f *Files) planText(ctx context.Context, d *draft, args EditArgs) ([]text.Splice, int, error) {
	old := text.Normalize(args.OldString)
	cells, isNotebook := cellsWith(ctx, d.Text, old)
	if len(cells) > 0 {
		splices, err := planCells(d, cells, old, args)
		return splices, len(splices), err
	}
	splices, err := f.planReplace(d, args)
	if isNotebook && errors.Is(err, core.ErrNotFound) {
		err = core.Errorf(core.ErrNotFound, "no one cell's source has old_string; to change anything else, read the JSON with view=raw. There, %s",
			strings.TrimPrefix(err.Error(), string(core.ErrNotFound)+": "))
	}
	return splices, len(splices), err
}

// cellsWith returns the cells whose source has old, if the content is a notebook that can be read.
func cellsWith(ctx context.Context, content, old string) (cells []ipynb.Cell, isNotebook bool) {
	if !mayBeNotebook(content) {
		return nil, false
	}
	_, err := ipynb.Read(ctx, strings.NewReader(content), ipynb.Visitor{Cell: func(c ipynb.Cell) {
		if len(cells) <= maxEditPlaces && strings.Contains(c.Source, old) {
			cells = append(cells, c)
		}
	}})
	if err != nil {
		return nil, false
	}
	return cells, true
}

func planCells(d *draft, cells []ipynb.Cell, old string, args EditArgs) ([]text.Splice, error) {
	replacement := text.Normalize(*args.NewString)
	if err := checkPasted("new_string", replacement, d.lines); err != nil {
		return nil, err
	}
	count, first := 0, cells[0].Source
	for _, c := range cells {
		count += strings.Count(c.Source, old)
	}
	repeats := len(cells) > 1 || strings.Index(first, old) != strings.LastIndex(first, old)
	if repeats && !args.ReplaceAll {
		return nil, core.Errorf(core.ErrConflict, "old_string matches %d times in %s, in %s; nothing was changed. Add the text around it, or pass replace_all",
			max(count, 2), d.name(), cellNumbers(cells))
	}
	// Text that is the same in the JSON may have been copied from there, with a new_string to suit.
	meant, isJSON := ipynb.Unescape(replacement)
	switch {
	case !isJSON || meant == replacement || !strings.Contains(d.Text, old):
	case ownBackslash.MatchString(strings.ReplaceAll(replacement, `\\`, "")) || breaksAQuote(meant):
		d.notes = append(d.notes, `each \ in new_string was kept as a backslash in the cell`)
	default:
		replacement = meant
		d.notes = append(d.notes, `each \ in new_string was taken as a JSON escape; write \\ for a backslash in the cell`)
	}
	var splices []text.Splice
	size := int64(0)
	for _, c := range cells {
		// An escape takes up to six bytes, and a new line the indent of the first.
		indent := strings.IndexByte(d.Text[c.Start:], '"')
		each := int64(6*len(replacement)) + int64(strings.Count(replacement, "\n"))*int64(indent)
		size += int64(strings.Count(c.Source, old)) * each
		if count > maxEditPlaces || size > 3*MaxFileBytes {
			return nil, d.tooLarge()
		}
		splices = append(splices, c.Replace(d.Text, old, replacement)...)
	}
	note := "changed the source of " + cellNumbers(cells) + ", and no output"
	if others := strings.Count(d.Text, old) - count; others > 0 && args.ReplaceAll {
		note += "; the JSON has " + strconv.Itoa(others) + " more of old_string, which replace_text would change"
	}
	d.notes = append(d.notes, note)
	return splices, nil
}

// ownBackslash finds escapes that are valid in JSON but far more likely to be LaTeX or a
// string's own, as in \beta, \frac, \rho, \theta and '\t'. A tab that indents a line is not one.
var ownBackslash = regexp.MustCompile(`\\[bf]|\\r[^\\]|(?:[^nt]|[^\\][nt])\\t[a-z']`)

// breaksAQuote reports whether a line ends inside '…' or $…$ and the next one closes it,
// as when the \n of print('a\nb') or $\nu$ is taken for a line break.
func breaksAQuote(source string) bool {
	previous := ""
	for line := range strings.Lines(source) {
		for _, quote := range []string{"'", "$"} {
			isOpen := strings.Count(strings.ReplaceAll(previous, "'''", ""), quote)%2 == 1
			if isOpen && (strings.Count(line, quote)%2 == 1 || line == "\n") {
				return true
			}
		}
		previous = line
	}
	return false
}

func cellNumbers(cells []ipynb.Cell) string {
	const most = 20
	var numbers []string
	for _, c := range cells[:min(len(cells), most)] {
		numbers = append(numbers, strconv.Itoa(c.Number))
	}
	if len(cells) > most {
		numbers = append(numbers, "…")
	}
	if len(cells) == 1 {
		return "cell " + numbers[0]
	}
	return "cells " + strings.Join(numbers, ", ")
}

// notebookNotes says so if a change leaves a notebook invalid, or has reached into the
// base64 of its images, as the replacement of a short name does.
func notebookNotes(ctx context.Context, path, before, after string) []string {
	named := strings.HasSuffix(strings.ToLower(path), ".ipynb")
	if !named && !mayBeNotebook(before) {
		return nil
	}
	oldImages, _, oldErr := inspectNotebook(ctx, before)
	if !named && errors.Is(oldErr, ipynb.ErrOther) {
		return nil
	}
	images, fault, err := inspectNotebook(ctx, after)
	if _, damaged := errors.AsType[*ipynb.Damage](err); damaged || errors.Is(err, ipynb.ErrOther) {
		fault = err.Error()
	}
	switch {
	case fault != "":
		return []string{"this leaves the notebook invalid: " + fault + "; read_file with view=raw shows its JSON"}
	case err == nil && oldErr == nil && len(images) == len(oldImages) && !slices.Equal(images, oldImages):
		return []string{"this changes the data of an image in the notebook; edit_file changes only the cells' sources"}
	}
	return nil
}

// inspectNotebook returns the sorted checksums of a notebook's images, and its first fault.
func inspectNotebook(ctx context.Context, content string) (images []uint32, fault string, err error) {
	summary, err := ipynb.Read(ctx, strings.NewReader(content), ipynb.Visitor{Image: func(_ int, _, data string) {
		images = append(images, crc32.ChecksumIEEE([]byte(data)))
	}})
	slices.Sort(images)
	return images, summary.Fault, err
}

// whyNoCells explains a notebook that is read as text because it is damaged.
func whyNoCells(ctx context.Context, doc core.Document, head []byte) ([]string, error) {
	if doc.View == core.ViewRaw || !ipynb.Sniff(head) {
		return nil, nil
	}
	source, err := text.OpenSource(doc)
	if err != nil {
		return nil, err
	}
	release, err := budget.Reserve(ctx, ipynb.Cost(doc.Size))
	if err != nil {
		return nil, err
	}
	defer release()
	_, err = ipynb.Read(ctx, source.Reader(), ipynb.Visitor{})
	if damage, ok := errors.AsType[*ipynb.Damage](err); ok {
		return []string{fmt.Sprintf("this notebook cannot be read as cells: %s", damage)}, nil
	}
	return nil, nil // reading it as text meets any other failure again
}
