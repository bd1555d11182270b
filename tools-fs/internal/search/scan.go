package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"unicode/utf8"

	"example.com/toolports.git/tools-fs/internal/budget"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/match"
	"example.com/toolports.git/tools-fs/internal/text"
)

const (
	// blockBytes is small enough to stay in the processor's cache.
	blockBytes = 128 << 10
	// A longer line than maxLineBytes is streamed.
	maxLineBytes = 4 << 20
	// longLineCopies covers a buffer as it doubles, and its decoded form.
	longLineCopies = 3
	// shownBytes is how much of a line a result holds.
	shownBytes = 500
	// wholeLineBytes takes its place with [Query.WholeLines].
	wholeLineBytes = 64 << 10
)

var blocks = sync.Pool{New: func() any { return new([blockBytes]byte) }}

// A Line is a line that matches, or one near it.
type Line struct {
	Number int
	// Text has "…" where it was clipped.
	Text    string
	Context bool
	// Count is set for a line that was clipped.
	match.Count
}

// A job says what one file is searched for.
type job struct {
	stopAt int // stop at this many matching lines
	skip   int // count these first matches, but collect no line for them
	room   int // collect lines until they take this many bytes; 0 only counts
}

// A Result is what one file holds.
type Result struct {
	Path  string
	Count int
	Lines []Line
	// Cut says that the search stopped because Lines had outgrown the room.
	Cut bool

	size   int // the least that Lines will take of a page
	binary bool
	// guessed says that the search met bytes that are not UTF-8, where they could
	// matter, and garbled that they do not read as the guess has it.
	guessed, garbled bool
	err              error
}

// A scanner searches one file after another, on one goroutine.
type scanner struct {
	ctx         context.Context
	finder      *match.Finder
	context     int
	multiline   bool
	wholeLines  bool
	legacy      bool // the pattern can tell 8-bit characters apart, so they are decoded
	beyondASCII bool // what the pattern finds depends on a file's encoding
	encoding    text.Encoding
	alone       bool // the search is of one file, and not of a folder

	block   *[blockBytes]byte
	head    []byte // the start of a file that is transcoded into block
	decoded []byte
	scan
}

// A scan is the state of the search in one file.
type scan struct {
	job
	Result
	from     io.Reader
	stated   bool // the file's encoding is no guess
	section  io.SectionReader
	buf      []byte // read, and not yet searched
	atEnd    bool
	number   int    // of the line at the offset counted
	counted  int    // an offset in the current block
	previous []Line // the last lines before the current block
	trailing int    // how many lines of context the last match still wants
	release  func() // gives back the memory for long lines, if any was reserved
}

func newScanner(ctx context.Context, q *Query) *scanner {
	s := &scanner{ctx: ctx, finder: q.Pattern.NewFinder(ctx), context: q.Context, multiline: q.Multiline, wholeLines: q.WholeLines, encoding: q.Encoding}
	s.beyondASCII = q.Pattern.BeyondASCII()
	s.block, _ = blocks.Get().(*[blockBytes]byte)
	for b := utf8.RuneSelf; b <= 0xff && !s.legacy; b++ {
		s.legacy = q.Pattern.TellsApart(text.LegacyRune(byte(b)))
	}
	return s
}

func (s *scanner) close() {
	blocks.Put(s.block)
	s.finder.Close()
}

func (s *scanner) search(f *confine.File, j job) Result {
	s.scan = scan{job: j, number: 1}
	s.err = s.searchBlocks(f)
	s.Cut = s.room > 0 && s.size > s.room
	if s.release != nil {
		s.buf, s.decoded = nil, nil
		s.release()
	}
	return s.Result
}

func (s *scanner) done() bool { return s.Count >= s.stopAt || s.room > 0 && s.size > s.room }

func (s *scanner) searchBlocks(f *confine.File) error {
	if err := s.start(f); err != nil || s.binary {
		return err
	}
	if s.multiline {
		return s.searchWhole(f)
	}
	for !s.atEnd && !s.done() {
		var err error
		switch {
		case bytes.IndexByte(s.buf, '\n') >= 0: // much faster than looking from the end
			whole := match.LineStart(s.buf, len(s.buf))
			s.searchLines(s.buf[:whole], false)
			s.buf = s.buf[:copy(s.buf, s.buf[whole:])]
		case len(s.buf) >= maxLineBytes:
			err = s.searchLongLine()
		default:
			err = s.grow(f.Info.Size)
		}
		if err = errors.Join(err, s.fill()); err != nil {
			return err
		}
	}
	s.searchLines(s.buf, true)
	return nil
}

// grow doubles the buffer, for a line that does not fit.
func (s *scanner) grow(fileBytes int64) (err error) {
	if s.release == nil {
		s.release, err = budget.Reserve(s.ctx, longLineCopies*min(fileBytes, maxLineBytes))
		if err != nil {
			return err
		}
	}
	s.buf = slices.Grow(s.buf, len(s.buf))
	return nil
}

// start reads the first block, and finds out from it how to read the rest.
func (s *scanner) start(f *confine.File) error {
	n, err := f.ReadAt(s.block[:], 0)
	s.atEnd = errors.Is(err, io.EOF)
	if err != nil && !s.atEnd {
		return err
	}
	format, isText := s.encodingOf(s.block[:n]).Detect(s.block[:n])
	s.binary, s.stated = !isText, format.States()
	if s.binary {
		return nil
	}
	offset := int64(n)
	s.buf = s.block[format.BOM:n]
	if s.alone { // one block costs nothing, whatever the pattern
		s.noteGuess(s.buf)
	}
	s.section = *io.NewSectionReader(f, offset, max(f.Info.Size-offset, 0))
	s.from = &s.section
	if !format.Transcoded() && !format.CR {
		return nil
	}
	s.head = append(s.head[:0], s.buf...)
	s.from = format.Reader(io.MultiReader(bytes.NewReader(s.head), &s.section))
	s.buf, s.atEnd = s.block[:0], false
	return s.fill()
}

func (s *scanner) encodingOf(head []byte) text.Encoding {
	if s.alone {
		return s.encoding
	}
	return s.encoding.UnlessUTF8(head)
}

// noteGuess records whether a piece of the file can be read only by a guess, and
// reports whether it has bytes that are not UTF-8.
func (s *scanner) noteGuess(piece []byte) (stray bool) {
	stray = text.Stray(piece)
	if !s.stated && !s.garbled && (stray || text.Shifts(piece)) {
		s.guessed, s.garbled = true, !text.ReadsAsWestern(piece)
	}
	return stray
}

// fill reads until the buffer is full.
func (s *scanner) fill() error {
	if s.atEnd {
		return nil
	}
	n, err := io.ReadFull(s.from, s.buf[len(s.buf):cap(s.buf)])
	s.buf = s.buf[:len(s.buf)+n]
	s.atEnd = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if s.atEnd || err == nil {
		return core.ContextError(s.ctx)
	}
	return err
}

// searchLines searches a block of whole lines.
func (s *scanner) searchLines(lines []byte, last bool) {
	stray := (s.beyondASCII || s.legacy) && s.noteGuess(lines)
	// The file's last character may be cut short, which noteGuess lets pass.
	if s.legacy && (stray || last && !utf8.Valid(lines[match.LineStart(lines, len(lines)):])) {
		s.decoded = text.AppendUTF8(s.decoded[:0], lines)
		lines = s.decoded
	}
	s.counted = 0
	for from := 0; from < len(lines) && !s.done(); {
		at, end := s.finder.FindLine(lines[from:])
		if at < 0 {
			s.collectTrailing(lines, from, len(lines))
			break
		}
		s.Count++
		if s.room > 0 && s.Count > s.skip {
			start := from + match.LineStart(lines[from:], at)
			s.collectTrailing(lines, from, start)
			s.collectMatch(s.linesBefore(lines, start), s.showMatch(lines[start:from+end]))
		}
		from += end
	}
	if s.room > 0 && !last { // lines are counted only as far as some result needs
		s.previous = s.linesBefore(lines, len(lines))
	}
}

// searchLongLine streams the line that fills the buffer, and leaves what follows it.
func (s *scanner) searchLongLine() error {
	shown, rest := s.show(s.buf, 0), &lineReader{s: s}
	if s.beyondASCII {
		s.noteGuess(s.buf)
	}
	var line io.Reader = rest
	if s.legacy {
		line = text.UTF8Reader(line)
	}
	piece, at, err := s.finder.FindInStream(line)
	found := at >= 0
	wanted := found && s.room > 0 && s.Count >= s.skip
	var count match.Count
	if wanted {
		count, err = s.finder.CountInStream(piece, at, line)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, rest)
	}
	s.buf = s.buf[:copy(s.buf, s.buf[rest.at:])]
	if found {
		s.Count++
	}
	switch {
	case wanted:
		s.collectMatch(s.previous, Line{Text: s.show(piece, at), Count: count})
	case s.trailing > 0:
		s.trailing--
		s.collect(Line{Number: s.number, Text: shown, Context: true})
	}
	s.previous = lastOf(append(s.previous, Line{Number: s.number, Text: shown, Context: true}), s.context)
	s.number++
	return err
}

// A lineReader reads a scanner's buffer, and refills it, to the end of a line.
type lineReader struct {
	s     *scanner
	at    int
	ended bool
}

func (r *lineReader) Read(p []byte) (int, error) {
	s := r.s
	if r.at == len(s.buf) && !r.ended {
		s.buf, r.at = s.buf[:0], 0
		if err := s.fill(); err != nil {
			return 0, err
		}
	}
	if r.ended || len(s.buf) == 0 {
		return 0, io.EOF
	}
	n := copy(p, s.buf[r.at:])
	if i := bytes.IndexByte(p[:n], '\n'); i >= 0 {
		n, r.ended = i+1, true
	}
	r.at += n
	return n, nil
}
