package notebook

import (
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/ipynb"
	"example.com/toolports.git/tools-fs/internal/text"
)

const (
	// A cell's outputs keep their start and their end, within outputBytes, so that a
	// log does not crowd out the code. A cell that is asked for alone keeps far more.
	outputBytes      = 2000
	aloneOutputBytes = 1 << 20
	// notesBytes is kept free on a page, for its heading and closing notes.
	notesBytes = 600
)

// A cellWriter turns cells into lines, and keeps those of one page.
type cellWriter struct {
	cells        selection
	first, limit int
	room         int
	outputRoom   int

	text        strings.Builder
	seen, taken int
	next        int // the first line that did not fit, or zero
	// What the closing notes have to explain.
	capped, clipped, hasImages bool

	// The outputs of the cell that is being read.
	outputs    *core.HeadTail
	outputSize int
	heading    string
	unended    string // the last line, which the next output may go on with or overwrite
	images     int
}

func (j *job) showCells(ctx context.Context) error {
	outputRoom := outputBytes
	if j.cells.isOneCell() {
		outputRoom = aloneOutputBytes
	}
	write := func(first int) (*cellWriter, error) {
		w := &cellWriter{cells: j.cells, first: first, limit: j.doc.Limit, outputRoom: outputRoom}
		w.room = core.OutputLimit(ctx) - notesBytes - len(j.doc.Name)
		return w, j.read(ctx, ipynb.Visitor{Wants: w.wants, Cell: w.cell, Output: w.output, Image: w.image})
	}
	first, err := j.first(func() (int, error) {
		w, err := write(math.MaxInt)
		return w.seen, err
	})
	if err != nil {
		return err
	}
	w, err := write(first)
	if err != nil {
		return err
	}
	if w.taken == 0 && first > 1 {
		return core.Errorf(core.ErrInvalidInput, "offset %d is past the end: the cells of %s make %s. For a line of its JSON, as grep counts them, add view=raw",
			first, confine.Quote(j.doc.Name), plural(w.seen, "line"))
	}
	j.page.Text = w.text.String()
	if w.capped && !j.cells.isOneCell() {
		j.note("long outputs are cut; pages with one cell's number gives more")
	}
	if w.clipped {
		j.note("long lines are clipped; view=raw gives the JSON")
	}
	if w.hasImages {
		j.note("view=image shows the images, and pages chooses cells")
	}
	if w.next > 0 {
		j.more("lines", w.next)
	}
	return nil
}

func (w *cellWriter) wants(cell int) bool { return w.next == 0 && w.cells.has(cell) }

func (w *cellWriter) image(int, string, string) { w.images++ }

func (w *cellWriter) output(out ipynb.Output) {
	heading := "[output]"
	if out.Type == "error" {
		heading = "[error]"
	}
	if heading != w.heading || out.Type != "stream" {
		w.endLine()
	}
	if heading != w.heading && (out.Text != "" || out.Error != "" || out.Others != nil) {
		w.heading = heading
		w.write(heading + "\n")
	}
	named := false
	name, _, _ := strings.Cut(out.Error, ":")
	for line := range strings.Lines(out.Text) {
		named = named || strings.Contains(line, name)
		w.print(line)
	}
	if out.Type != "stream" {
		w.endLine()
	}
	if out.Error != "" && !named { // some kernels leave it out of the traceback
		w.write(asOnTerminal(out.Error) + "\n")
	}
	if out.Others != nil {
		w.write("[not shown: " + strings.Join(out.Others, ", ") + "]\n")
	}
}

func (w *cellWriter) write(text string) {
	if text == "" {
		return
	}
	if w.outputs == nil {
		w.outputs = core.NewHeadTail(w.outputRoom)
	}
	_, _ = io.WriteString(w.outputs, text) // it never fails
	w.outputSize += len(text)
}

// print takes a line, or a part of one.
func (w *cellWriter) print(part string) {
	line := w.unended + part
	w.unended = ""
	if strings.HasSuffix(line, "\n") {
		w.write(asOnTerminal(line))
		return
	}
	lastFrame := line[strings.LastIndexByte(strings.TrimRight(line, "\r"), '\r')+1:]
	if len(lastFrame) > text.MaxLineBytes { // too long for a progress bar, so only its last byte waits
		w.write(asOnTerminal(lastFrame[:len(lastFrame)-1]))
		lastFrame = lastFrame[len(lastFrame)-1:]
	}
	w.unended = lastFrame
}

func (w *cellWriter) endLine() {
	if w.unended != "" {
		w.print("\n")
	}
}

// escapes matches a terminal's control sequences, and its commands, such as links.
var escapes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)|[ -/]*[0-~])`)

// asOnTerminal drops a line's colours, and all but the last frame of a progress bar.
func asOnTerminal(line string) string {
	if !strings.ContainsAny(line, "\x1b\r\b") {
		return line
	}
	body, ended := strings.CutSuffix(escapes.ReplaceAllString(line, ""), "\n")
	body = strings.TrimRight(body, "\r\b")
	body = strings.ReplaceAll(body[strings.LastIndexByte(body, '\r')+1:], "\b", "")
	if ended {
		return body + "\n"
	}
	return body
}

func (w *cellWriter) cell(c ipynb.Cell) {
	if w.wants(c.Number) {
		w.lines(fmt.Sprintf("[cell %d: %s]", c.Number, core.Clip(c.Type, 20)))
		w.lines(c.Source)
		w.endLine()
		if w.outputs != nil && w.lines(w.outputs.String()) {
			w.capped = w.capped || w.outputSize > w.outputRoom
		}
		if w.images > 0 && w.lines("["+plural(w.images, "image")+"]") {
			w.hasImages = true
		}
	}
	w.outputs, w.outputSize, w.heading, w.unended, w.images = nil, 0, "", "", 0
}

// lines offers text to the page, and reports whether any of it was taken.
func (w *cellWriter) lines(all string) bool {
	before := w.taken
	for line := range strings.Lines(all) {
		w.seen++
		if w.next > 0 {
			break
		}
		if w.seen >= w.first {
			w.take(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		}
	}
	return w.taken > before
}

func (w *cellWriter) take(line string) {
	width := text.MaxLineBytes
	if w.limit == 1 {
		width = max(width, w.room)
	}
	shown, used := text.Clip([]byte(line[:min(len(line), 2*width)]), width)
	if used < len(line) {
		shown += fmt.Sprintf("… [+%d bytes]", len(line)-used)
	}
	if w.taken > 0 && (w.taken == w.limit || w.text.Len()+len(shown) >= w.room) {
		w.next = w.seen
		return
	}
	w.text.WriteString(shown + "\n")
	w.taken++
	w.clipped = w.clipped || used < len(line)
}
