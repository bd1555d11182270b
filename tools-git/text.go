package gittools

import (
	"cmp"
	"io"
	"strings"

	"golang.org/x/text/transform"

	"example.com/toolports.git/tools-git/internal/charset"
	"example.com/toolports.git/tools-git/internal/stream"
)

// A textFile is a writer that offers a file's lines to a page, as UTF-8. It fails at a
// binary file, so that git stops sending it.
type textFile struct {
	named charset.Encoding // by the caller
	page  *pager

	head    []byte         // held until it is enough to decide the format
	decoder io.WriteCloser // nil until then
	lines   stream.Records
	format  charset.Format
	binary  bool
	guessed bool
}

func (f *textFile) Write(p []byte) (int, error) {
	if f.decoder != nil {
		return f.decoder.Write(p)
	}
	f.head = append(f.head, p...)
	if len(f.head) < charset.SniffBytes {
		return len(p), nil
	}
	return len(p), f.start()
}

func (f *textFile) start() error {
	sniffed := f.head[:min(len(f.head), charset.SniffBytes)]
	format, isText := f.named.Detect(sniffed)
	if !isText {
		f.binary = true
		return io.ErrClosedPipe
	}
	f.format = format
	f.lines = stream.Records{Separator: '\n', Max: 2 * maxLineBytes, Each: f.line}
	if format.CR {
		f.lines.Separator = '\r'
	}
	if format.Codec != nil {
		f.decoder = transform.NewWriter(&f.lines, format.Codec.NewDecoder())
	} else {
		f.decoder = transform.NewWriter(&f.lines, transform.Nop)
		_, f.guessed = charset.Read(string(sniffed), true)
	}
	_, err := f.decoder.Write(f.head[format.BOM:])
	return err
}

func (f *textFile) line(line string, cut int) {
	if f.format.Codec == nil && f.page.wants() {
		var guessed bool
		line, guessed = charset.Read(line, cut > 0)
		f.guessed = f.guessed || guessed
	}
	f.page.line(line, cut)
}

// finish ends the file, and describes it in s unless it is binary.
func (f *textFile) finish(s *Shown) error {
	if f.decoder == nil {
		if err := f.start(); err != nil {
			return err
		}
	}
	err := f.decoder.Close()
	unended := f.lines.Flush()
	s.isFile, s.Unended = true, unended && f.page.NextOffset == 0
	s.Encoding, s.BOM, s.CR = cmp.Or(f.format.Name, "utf-8"), f.format.BOM > 0, f.format.CR
	if f.guessed && !s.BOM {
		s.Encoding, s.Guessed = charset.Guess, true
	}
	return err
}

// storageNote names what a file's text does not show of how it is stored.
func (s *Shown) storageNote() string {
	var facts []string
	if s.Guessed {
		facts = append(facts, s.Encoding+" is a guess: pass encoding if it reads wrong")
	} else if s.Encoding != "" && s.Encoding != "utf-8" {
		facts = append(facts, s.Encoding)
	}
	if s.BOM {
		facts = append(facts, "BOM")
	}
	if s.CR {
		facts = append(facts, "CR")
	}
	if s.isFile && strings.Contains(s.Text, "\x00") {
		facts = append(facts, "has NUL")
	}
	if facts == nil {
		return ""
	}
	return "[" + strings.Join(facts, ", ") + "]\n"
}
