package parts

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/archive"
)

const (
	// MaxDepth bounds the nesting of elements, and so the readers' recursion.
	MaxDepth = 256
	// MaxTokenBytes bounds one tag or one run of text. A cell holds 32,767 characters.
	MaxTokenBytes = 4 << 20
	// tokenGrowth is how much larger a tag of empty attributes is once it is parsed.
	tokenGrowth = 24
	// stepBytes is how often the limits are checked.
	stepBytes = 4 << 10
	// skipDiscount is how much cheaper it is to skip bytes than to parse them.
	skipDiscount = 8

	// leastTagBytes is what a shorter start tag counts as, since it is no quicker to parse.
	leastTagBytes = 16

	nodeBytes = 128
	attrBytes = 64
	// textCopies is a text in its node, its paragraph, its cell and its line.
	textCopies = 4
)

// A scanner reads one part. It compares local names only: that makes the strict and
// the transitional forms of OOXML alike, and an element's place tells what it is.
type scanner struct {
	pkg     *Package
	part    string
	input   *bufio.Reader
	decoder *xml.Decoder
	open    []openElement

	unspent      int     // bytes read since the limits were checked
	lastBytes    [2]byte // to tell <a/> from <a>
	tokenBytes   int     // read for the current token
	longestToken int
	loaded       int // memory of the trees that were loaded since the last child began
}

type openElement struct {
	name  xml.Name
	bytes int // of memory
}

func newScanner(p *Package, part string, content io.Reader) *scanner {
	s := &scanner{pkg: p, part: part}
	s.input = bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), 16<<10)
	s.decoder = xml.NewDecoder(s)
	// The formats allow UTF-8 and UTF-16, and the mark has already told which.
	s.decoder.CharsetReader = func(_ string, same io.Reader) (io.Reader, error) { return same, nil }
	return s
}

func (s *scanner) close() {
	for len(s.open) > 0 {
		s.pop()
	}
	s.pkg.used -= int64(s.loaded + tokenGrowth*s.longestToken)
	s.loaded, s.longestToken = 0, 0
}

// Read is never called, since the decoder prefers ReadByte.
func (s *scanner) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// ReadByte feeds the decoder, and stops it within a token that passes a limit.
func (s *scanner) ReadByte() (byte, error) {
	s.unspent++
	s.tokenBytes++
	if s.unspent >= stepBytes && !s.checkLimits() {
		return 0, s.pkg.err
	}
	b, err := s.input.ReadByte()
	s.lastBytes = [2]byte{s.lastBytes[1], b}
	return b, err
}

func (s *scanner) checkLimits() bool {
	if s.tokenBytes > MaxTokenBytes {
		s.pkg.Fail(LimitError(fmt.Sprintf("has a tag or an unbroken text of over %d MiB", MaxTokenBytes>>20)))
	}
	if s.tokenBytes > s.longestToken {
		s.pkg.Keep(tokenGrowth * (s.tokenBytes - s.longestToken))
		s.longestToken = s.tokenBytes
	}
	spent := s.unspent
	s.unspent = 0
	return s.pkg.Spend(spent)
}

func (s *scanner) fail(err error) {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if _, explained := errors.AsType[*core.Error](err); !explained && !errors.Is(err, archive.ErrBudget) {
		err = fmt.Errorf("in %q: %s", core.Clip(s.part, 100), core.Clip(err.Error(), 200))
	}
	s.pkg.Fail(err)
}

// next returns the next token, or nil after an error.
func (s *scanner) next() xml.Token {
	if s.pkg.err != nil {
		return nil
	}
	s.tokenBytes = 0
	token, err := s.decoder.RawToken()
	if err != nil {
		s.fail(err)
		return nil
	}
	switch t := token.(type) {
	case xml.StartElement:
		s.push(t)
	case xml.EndElement:
		if len(s.open) == 0 || s.open[len(s.open)-1].name != t.Name {
			s.fail(fmt.Errorf("</%s> closes nothing", t.Name.Local))
			return nil
		}
		s.pop()
		if len(s.open) == 0 {
			s.finish()
		}
	case xml.Directive:
		if bytes.Contains(t, []byte("ENTITY")) { // the decoder expands none; this names the cause
			s.fail(errors.New("it declares XML entities, which no office program writes"))
		}
	}
	return token
}

func (s *scanner) push(t xml.StartElement) {
	if len(s.open) == MaxDepth {
		s.pkg.Fail(LimitError(fmt.Sprintf("nests its XML over %d levels deep", MaxDepth)))
	}
	s.unspent += max(leastTagBytes-s.tokenBytes, 0)
	size := nodeBytes + attrBytes*cap(t.Attr) + s.tokenBytes
	s.open = append(s.open, openElement{t.Name, size})
	s.pkg.Keep(size)
}

func (s *scanner) pop() {
	s.pkg.used -= int64(s.open[len(s.open)-1].bytes)
	s.open = s.open[:len(s.open)-1]
}

// finish reads to the part's end, which is where its checksum is compared.
func (s *scanner) finish() {
	_, err := s.input.Discard(stepBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		s.fail(err)
	}
	s.checkLimits()
}

// nextChild returns the next element inside the one that is open at this depth, and
// nil at that one's end. The child before it is no longer counted as held.
func (s *scanner) nextChild(depth int) *Node {
	s.pkg.used -= int64(s.loaded)
	s.loaded = 0
	for len(s.open) >= depth {
		token := s.next()
		if s.pkg.err != nil {
			return nil
		}
		if start, ok := token.(xml.StartElement); ok && len(s.open) == depth+1 {
			return &Node{Name: start.Name.Local, attrs: start.Attr, unread: s, depth: depth + 1}
		}
	}
	return nil
}

// load reads the content of the element that has just begun.
func (s *scanner) load(n *Node) {
	for {
		switch t := s.next().(type) {
		case nil, xml.EndElement:
			return
		case xml.StartElement:
			child := &Node{Name: t.Name.Local, attrs: t.Attr}
			n.Content = append(n.Content, child)
			s.hold(s.open[len(s.open)-1].bytes)
			s.load(child)
		case xml.CharData:
			n.Content = append(n.Content, &Node{Data: string(t)})
			breaks := bytes.Count(t, []byte("\n")) * len("<br>") // as a cell has them
			s.hold(nodeBytes + textCopies*(len(t)+breaks))
		}
	}
}

func (s *scanner) hold(bytes int) {
	s.loaded += bytes
	s.pkg.Keep(bytes)
}

// skip passes the element that has just begun, by searching for its end tag.
func (s *scanner) skip() {
	if string(s.lastBytes[:]) == "/>" || s.pkg.err != nil {
		return // the decoder still has the end tag to give
	}
	name := s.open[len(s.open)-1].name
	end := "/" + strings.TrimPrefix(name.Space+":"+name.Local, ":")
	for skipped := 0; ; {
		passed, err := s.input.ReadSlice('<')
		skipped += len(passed) + skipDiscount // or a run of empty tags would be too cheap
		if skipped >= stepBytes {
			if !s.pkg.Spend(skipped / skipDiscount) {
				return
			}
			skipped = 0
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			s.fail(err)
			return
		}
		tag, _ := s.input.Peek(len(end) + 1) // the next read meets any error again
		if len(tag) > len(end) && string(tag[:len(end)]) == end && (tag[len(end)] == '>' || tag[len(end)] <= ' ') {
			s.pop() // the rest of the tag passes as text between elements
			return
		}
	}
}
