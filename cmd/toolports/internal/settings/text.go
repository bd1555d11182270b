package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxConfigBytes = 1 << 20

// ReadText returns a small file as UTF-8, with line feeds. Its error leaves out the name.
func ReadText(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, maxConfigBytes+1))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if len(raw) > maxConfigBytes {
		return nil, fmt.Errorf("the file is over %d MiB", maxConfigBytes>>20)
	}
	// A byte that is not UTF-8 becomes U+FFFD, which does no harm in a comment.
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), err
}

// ReadTOML is [ReadText], and refuses a value that did not decode: as a path rule it would deny nothing.
func ReadTOML(file string) ([]byte, error) {
	text, err := ReadText(file)
	var parser unstable.Parser
	parser.Reset(text)
	for parser.NextExpression() { // the decoder reports what does not parse
		if value := undecoded(parser.Expression()); value != nil {
			return nil, fmt.Errorf("line %d has a character that is not UTF-8; save the file as UTF-8", parser.Shape(value.Raw).Start.Line)
		}
	}
	return text, err
}

func undecoded(node *unstable.Node) *unstable.Node {
	if bytes.Contains(node.Data, []byte("\uFFFD")) {
		return node
	}
	for children := node.Children(); children.Next(); {
		if found := undecoded(children.Node()); found != nil {
			return found
		}
	}
	return nil
}
