// Package wire speaks to a child process in the frames that the language server and
// debug adapter protocols share. The child is not trusted, so all that it sends is bounded.
package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
)

const (
	// MaxFrameBytes holds some 200,000 references.
	MaxFrameBytes = 32 << 20
	// maxHeaderBytes is for all of a frame's headers. Real ones have under 100.
	maxHeaderBytes = 1 << 10
)

// ReadFrame returns the next frame's body, or [io.EOF] if the stream ends before one starts.
// It gives the length to expect before it reads the body.
func ReadFrame(r *bufio.Reader, expect func(length int)) ([]byte, error) {
	length, err := readHeaders(r)
	if err != nil {
		return nil, err
	}
	expect(length)
	// Memory follows the bytes that arrive, and not the length that is claimed.
	var body bytes.Buffer
	if _, err := io.CopyN(&body, r, int64(length)); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	return body.Bytes(), nil
}

func readHeaders(r *bufio.Reader) (length int, _ error) {
	length = -1
	for total := 0; ; {
		line, err := r.ReadSlice('\n')
		total += len(line)
		switch {
		case total > maxHeaderBytes, errors.Is(err, bufio.ErrBufferFull):
			return 0, errors.New("it sent headers of more than 1 KiB")
		case err != nil && total == 0:
			return 0, io.EOF
		case err != nil:
			return 0, io.ErrUnexpectedEOF
		}
		header := strings.TrimRight(string(line), "\r\n")
		if header == "" && length >= 0 {
			return length, nil
		}
		name, value, isHeader := strings.Cut(header, ":")
		if !isHeader {
			return 0, fmt.Errorf("it sent %q in place of a frame", core.Clip(header, 100))
		}
		if strings.EqualFold(name, "Content-Length") {
			length, err = parseLength(value, length)
		}
		if err != nil {
			return 0, err
		}
	}
}

func parseLength(text string, earlier int) (int, error) {
	length, err := strconv.ParseUint(strings.TrimSpace(text), 10, 63)
	switch {
	case err != nil, earlier >= 0:
		return 0, errors.New("it sent a frame with no clear length")
	case length > MaxFrameBytes:
		return 0, fmt.Errorf("it sent a frame of %d bytes, and the limit is 32 MiB", length)
	}
	return int(length), nil
}

// Frame returns a body with its header.
func Frame(body []byte) []byte {
	return append(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(body)), body...)
}
