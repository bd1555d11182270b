// Package plaintext turns what a program writes for a terminal into text for a
// reader: escape sequences go, and of a line that is drawn again and again only the
// last frame stays.
package plaintext

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"unicode/utf8"
)

const (
	// windowBytes is how much recent text a program can still redraw.
	windowBytes = 16 << 10
	// maxSequenceBytes ends a sequence that has no end, as in binary output.
	maxSequenceBytes = 4 << 10

	bell, escape = '\a', '\x1b'
)

// A Writer holds back recent text until it is flushed. It is safe for concurrent use.
type Writer struct {
	out io.Writer
	// keepsReturns leaves the carriage return of a CRLF, which a terminal adds by itself.
	keepsReturns bool

	mu      sync.Mutex
	recent  []byte
	start   int  // where in recent the cursor's line starts
	end     int  // and where it ends, before its line feed
	atStart bool // the cursor went back, so the next text replaces the line
	// returned says that the last byte was a carriage return.
	returned bool
	// broken says that the start of the first line in recent has been passed on.
	broken   bool
	sequence []byte // an escape sequence that has not ended
	dropped  int
}

// New returns a writer to out, which must not fail.
func New(out io.Writer, fromTerminal bool) *Writer {
	return &Writer{out: out, keepsReturns: !fromTerminal}
}

// Write never fails.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for rest := p; len(rest) > 0; {
		rest = rest[w.step(rest):]
		if len(w.recent) > 2*windowBytes {
			w.passOnOldest()
		}
	}
	return len(p), nil
}

// step deals with the start of p, and returns how many bytes that was.
func (w *Writer) step(p []byte) int {
	returned := w.returned
	w.returned = p[0] == '\r'
	switch {
	case len(w.sequence) > 0 && p[0] != '\n':
		w.continueSequence(p[0])
	case p[0] == escape:
		w.sequence = append(w.sequence, escape)
	case p[0] == '\r':
		w.atStart = true
	case p[0] == '\n':
		w.sequence = w.sequence[:0]
		w.lineFeed(returned)
	case p[0] == '\b':
		_, size := utf8.DecodeLastRune(w.recent[w.start:w.end])
		w.replace(w.end-size, nil)
	case p[0] == bell:
	default:
		return w.text(p)
	}
	return 1
}

// text adds the ordinary bytes at the start of p. In the last line that can be many
// lines at once, which keeps plain output quick.
func (w *Writer) text(p []byte) int {
	if w.atStart {
		w.clearLine()
	}
	stops := "\x1b\r\b\a"
	if w.end < len(w.recent) {
		stops += "\n"
	}
	const stride = 1 << 10 // so that text with many stops is not searched to its end for each
	n := min(len(p), stride)
	for _, stop := range []byte(stops) {
		if i := bytes.IndexByte(p[:n], stop); i >= 0 {
			n = i
		}
	}
	w.replace(w.end, p[:n])
	if i := bytes.LastIndexByte(p[:n], '\n'); i >= 0 {
		w.start = w.end - n + i + 1
	}
	return n
}

// replace puts text in place of the cursor's line from an index on.
func (w *Writer) replace(from int, text []byte) {
	w.recent = slices.Replace(w.recent, from, w.end, text...)
	w.end = from + len(text)
}

func (w *Writer) clearLine() {
	w.atStart = false
	if len(bytes.TrimSpace(w.recent[w.start:w.end])) > 0 {
		w.dropped++
	}
	w.replace(w.start, nil)
	if w.broken && w.start == 0 { // what the reader has seen cannot be taken back
		w.broken = false
		_, _ = io.WriteString(w.out, "\n")
	}
}

func (w *Writer) lineFeed(afterReturn bool) {
	if w.end < len(w.recent) {
		w.down()
		return
	}
	if afterReturn && w.keepsReturns {
		w.recent = append(w.recent, '\r')
	}
	w.recent = append(w.recent, '\n')
	w.start, w.end, w.atStart = len(w.recent), len(w.recent), false
}

func (w *Writer) up() {
	w.end = w.start - 1
	w.start = bytes.LastIndexByte(w.recent[:w.end], '\n') + 1
	w.atStart = true
}

func (w *Writer) down() {
	w.start = w.end + 1
	line, _, _ := bytes.Cut(w.recent[w.start:], []byte{'\n'})
	w.end, w.atStart = w.start+len(line), true
}

// continueSequence follows ECMA-48: "ESC [" runs to a letter, the strings such as
// "ESC ]" to a bell or "ESC \", and the rest to the first byte past "/".
func (w *Writer) continueSequence(c byte) {
	w.sequence = append(w.sequence, c)
	seq := w.sequence
	ended := c > '/'
	switch seq[1] {
	case '[':
		ended = len(seq) > 2 && c >= '@'
		if ended {
			w.control(seq[2:len(seq)-1], c)
		}
	case ']', 'P', 'X', '^', '_':
		ended = c == bell || c == '\\' && seq[len(seq)-2] == escape
	}
	if ended || len(seq) > maxSequenceBytes {
		w.sequence = seq[:0]
	}
}

// control carries out the sequences with which progress is redrawn.
func (w *Writer) control(parameters []byte, command byte) {
	n := 0
	for _, digit := range parameters {
		if digit < '0' || digit > '9' {
			return
		}
		n = min(n*10+int(digit-'0'), windowBytes)
	}
	switch {
	case command == 'A' || command == 'F':
		for n = max(n, 1); n > 0 && w.start > 0; n-- {
			w.up()
		}
	case command == 'B' || command == 'E':
		for n = max(n, 1); n > 0 && w.end < len(w.recent); n-- {
			w.down()
		}
	case command == 'G' && n <= 1:
		w.atStart = true
	case command == 'K' && (w.atStart || n > 0):
		w.clearLine()
	case command == 'J' && n == 0:
		if w.atStart {
			w.clearLine()
		}
		w.recent = w.recent[:w.end]
	}
}

// passOnOldest keeps the whole lines of the last window.
func (w *Writer) passOnOldest() {
	cut := len(w.recent) - windowBytes
	i := bytes.IndexByte(w.recent[cut:], '\n')
	if i < 0 || cut+i >= w.start {
		w.flush()
		return
	}
	cut += i + 1
	_, _ = w.out.Write(w.recent[:cut])
	w.recent = slices.Delete(w.recent, 0, cut)
	w.start, w.end, w.broken = w.start-cut, w.end-cut, false
}

// Flush passes on all the text so far. A line that is redrawn afterwards starts a new one.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
}

func (w *Writer) flush() {
	if len(w.recent) == 0 {
		return
	}
	_, _ = w.out.Write(w.recent)
	w.broken = w.recent[len(w.recent)-1] != '\n'
	w.recent, w.start, w.end = w.recent[:0], 0, 0
}

// Look calls see with the text that is held back. Meanwhile nothing is passed on.
func (w *Writer) Look(see func(held []byte)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	see(w.recent)
}

// Dropped returns how many frames were left out since it was last called.
func (w *Writer) Dropped() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := w.dropped
	w.dropped = 0
	return n
}

// Close is Flush at the end of the output. It frees the window.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	w.recent = nil
}
