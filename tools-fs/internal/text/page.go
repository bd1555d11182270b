package text

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// MaxLineBytes is how much of a line a page shows, unless it is the only one.
const MaxLineBytes = 2000

// A Line is one line of a file, without its ending.
type Line struct {
	// Number counts from 1.
	Number int    `json:"number"`
	Text   string `json:"text"`
	// Clipped is how many bytes were left off the end of Text.
	Clipped int64 `json:"clipped,omitempty"`
}

// A Request chooses the lines of a page.
type Request struct {
	// Offset is the first line, from 1; negative counts from the end. With
	// neither Offset nor Limit, a file that does not fit gives its head and tail.
	Offset, Limit int
	// Budget is the room in bytes, and Cost is what a line takes of it.
	Budget int
	Cost   func(Line) int
	// SkipTotal spares reading to the end only to count the lines.
	SkipTotal bool
	// WholeLines is for a program. It clips a line only if that is longer than the budget,
	// and gives no tail, which a loop over pages would count twice.
	WholeLines bool
}

// A Page is the lines that were asked for and that fit.
type Page struct {
	// Lines are in order, with at most one gap.
	Lines []Line
	// Total is the number of lines in the file, or -1 if they were not counted.
	Total int
	// Legacy says that some line held 8-bit characters, and Shifts that some line
	// had an escape of ISO-2022-JP.
	Legacy, Shifts bool
	// CRLF and LF say how the lines that were read end.
	CRLF, LF bool
}

// ReadPage reads a page in constant memory. Each call of open starts the text
// again, as [Format.Reader] gives it.
func ReadPage(ctx context.Context, open func() (io.Reader, error), req Request) (Page, error) {
	in, _ := readers.Get().(*bufio.Reader)
	defer func() { in.Reset(nil); readers.Put(in) }()
	p := &pager{ctx: ctx, open: open, req: req, in: in, page: Page{Total: -1}}
	err := p.read()
	return p.page, err
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

type pager struct {
	ctx  context.Context
	open func() (io.Reader, error)
	req  Request
	page Page

	in   *bufio.Reader
	done int // the number of lines that in has passed
	raw  []byte
}

func (p *pager) read() error {
	if err := p.restart(); err != nil {
		return err
	}
	first := max(p.req.Offset, 1)
	if p.req.Offset < 0 {
		if err := errors.Join(p.skipTo(math.MaxInt), p.restart()); err != nil {
			return err
		}
		first = max(p.page.Total+p.req.Offset+1, 1)
	}
	if err := p.skipTo(first); err != nil {
		return err
	}
	full, err := p.readHead()
	if err != nil {
		return err
	}
	wantTail := full && p.req.Offset == 0 && p.req.Limit == 0 && !p.req.WholeLines
	if p.page.Total < 0 && (wantTail || !p.req.SkipTotal) {
		err = p.skipTo(math.MaxInt)
	}
	if err != nil || !wantTail {
		return err
	}
	return p.readTail()
}

// readHead takes lines until the limit, and reports whether room ran out first.
func (p *pager) readHead() (full bool, err error) {
	width := MaxLineBytes
	if p.req.Limit == 1 || p.req.WholeLines {
		width = max(width, p.req.Budget-p.req.Cost(Line{Number: p.done + 1, Clipped: math.MaxInt64}))
	}
	for used := 0; p.req.Limit == 0 || len(p.page.Lines) < p.req.Limit; {
		line, ok, err := p.next(width)
		if !ok {
			return false, err
		}
		used += p.req.Cost(line)
		if used > p.req.Budget && len(p.page.Lines) > 0 {
			return true, nil
		}
		p.page.Lines = append(p.page.Lines, line)
	}
	return false, nil
}

// readTail gives a quarter of the room to the last lines.
func (p *pager) readTail() error {
	room, head := p.req.Budget, 0
	for ; head < len(p.page.Lines); head++ {
		cost := p.req.Cost(p.page.Lines[head])
		if head > 0 && room-cost < p.req.Budget/4 {
			break
		}
		room -= cost
	}
	p.page.Lines = p.page.Lines[:head]
	mostLines := max(room, 0) / max(p.req.Cost(Line{}), 1)
	if err := p.restart(); err != nil {
		return err
	}
	if err := p.skipTo(max(p.page.Total-mostLines, head) + 1); err != nil {
		return err
	}
	var tail []Line
	for {
		line, ok, err := p.next(MaxLineBytes)
		if !ok {
			p.page.Lines = append(p.page.Lines, tail...)
			return err
		}
		for tail, room = append(tail, line), room-p.req.Cost(line); room < 0 && len(tail) > 0; tail = tail[1:] {
			room += p.req.Cost(tail[0])
		}
	}
}

func (p *pager) restart() error {
	r, err := p.open()
	p.in.Reset(contextReader{p.ctx, r})
	p.done = 0
	return err
}

// skipTo passes the lines before number, a buffer at a time.
func (p *pager) skipTo(number int) error {
	for midLine := false; p.done < number-1; {
		if _, err := p.in.Peek(1); errors.Is(err, io.EOF) {
			if midLine {
				p.done++
			}
			p.page.Total = p.done
			return nil
		} else if err != nil {
			return err
		}
		block, _ := p.in.Peek(p.in.Buffered()) // it is buffered
		if ends := bytes.Count(block, []byte{'\n'}); ends < number-1-p.done {
			p.done += ends
		} else {
			size := 0
			for ; p.done < number-1; p.done++ {
				size += bytes.IndexByte(block[size:], '\n') + 1
			}
			block = block[:size]
		}
		midLine = block[len(block)-1] != '\n'
		_, _ = p.in.Discard(len(block)) // it is buffered
	}
	return nil
}

// next reads one line, and keeps at most width bytes of it.
func (p *pager) next(width int) (line Line, ok bool, err error) {
	var size int64
	var ending [2]byte
	p.raw = p.raw[:0]
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = p.in.ReadSlice('\n')
		size += int64(len(part))
		p.raw = append(p.raw, part[:min(len(part), width+utf8.UTFMax-len(p.raw))]...)
		for _, b := range part[max(len(part)-2, 0):] {
			ending = [2]byte{ending[1], b}
		}
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return Line{}, false, err
	case size == 0:
		p.page.Total = p.done
		return Line{}, false, nil
	case ending == [2]byte{'\r', '\n'}:
		size -= 2
		p.page.CRLF = true
	case ending[1] == '\n':
		size--
		p.page.LF = true
	}
	p.done++
	text, used := Clip(p.raw[:min(int64(len(p.raw)), size)], width)
	p.page.Legacy = p.page.Legacy || len(text) != used
	p.page.Shifts = p.page.Shifts || Shifts(p.raw)
	return Line{Number: p.done, Text: text, Clipped: size - int64(used)}, true, nil
}

// Clip returns as much of the start of 8-bit text as fits in width bytes of
// UTF-8, and how many bytes of raw that is.
func Clip(raw []byte, width int) (text string, used int) {
	if len(raw) <= width && utf8.Valid(raw) {
		return string(raw), len(raw)
	}
	var out []byte
	for used < len(raw) {
		r, size := Format{Encoding: UTF8}.char(raw[used:])
		if len(out)+utf8.RuneLen(r) > width {
			break
		}
		out, used = utf8.AppendRune(out, r), used+size
	}
	return string(out), used
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := core.ContextError(c.ctx); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
