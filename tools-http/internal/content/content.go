// Package content reads a response's body and works out what it holds.
package content

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"strings"

	"example.com/toolports.git/core"
)

// Read returns at most limit bytes of a body, decompressed, and whether there
// was more. Before it holds much more, it tells reserve by how many bytes.
func Read(resp *http.Response, limit int64, reserve func(more int64) error) (body []byte, cut bool, err error) {
	r, err := decompressed(resp)
	if errors.Is(err, io.EOF) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	expected := int64(-1)
	if r == resp.Body {
		expected = resp.ContentLength
	}
	body, err = readAll(io.LimitReader(r, limit), expected, limit, reserve)
	if err == nil && int64(len(body)) == limit {
		if _, err = io.ReadFull(r, make([]byte, 1)); !errors.Is(err, io.EOF) {
			return body, true, nil
		}
		return body, false, nil
	}
	if errors.Is(err, core.ErrTooLarge) {
		return body, true, nil
	}
	return body, false, err
}

// readAll is [io.ReadAll] in a few steps. The first is not reserved, so that an
// ordinary page never waits behind a large one.
func readAll(r io.Reader, expected, limit int64, reserve func(more int64) error) ([]byte, error) {
	const firstStep, growth = 256 << 10, 32
	size := min(firstStep, limit)
	body, err := io.ReadAll(io.LimitReader(r, size))
	for err == nil && int64(len(body)) == size && size < limit && size != expected {
		held := size
		size = min(size*growth, limit)
		if expected > held {
			size = min(size, expected)
		}
		if err := reserve(size - held); err != nil {
			return nil, err
		}
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), io.LimitReader(r, size-held)))
	}
	return body, err
}

// decompressed undoes an encoding that net/http left, not having asked for it.
func decompressed(resp *http.Response) (io.Reader, error) {
	switch coding := strings.ToLower(resp.Header.Get("Content-Encoding")); coding {
	case "gzip", "x-gzip":
		return gzip.NewReader(resp.Body)
	case "deflate":
		r := bufio.NewReader(resp.Body)
		head, err := r.Peek(2)
		if err != nil {
			return nil, err
		}
		if head[0]&0x0f == 8 && binary.BigEndian.Uint16(head)%31 == 0 {
			return zlib.NewReader(r)
		}
		return flate.NewReader(r), nil // as some servers send it
	case "br", "zstd":
		return nil, core.Errorf(core.ErrFailed, "the server used the compression %s, which was not offered", coding)
	}
	return resp.Body, nil
}

// A Kind is a way to show a body.
type Kind int

// The kinds.
const (
	Binary Kind = iota
	Text
	HTML
	Image
)

// Sniff returns a body's kind and media type. The bytes decide whether it is
// text at all, since servers are often wrong about that.
func Sniff(contentType string, body []byte) (Kind, string) {
	declared, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	declared = strings.TrimSpace(declared)
	if strings.ContainsFunc(declared, func(r rune) bool { return r <= ' ' || r > '~' }) || declared == "application/octet-stream" {
		declared = ""
	}
	sniffed, _, _ := strings.Cut(http.DetectContentType(body), ";")
	if declared == "" {
		declared = sniffed
	}
	head := body[:min(len(body), 8<<10)]
	switch {
	case sniffed == "application/pdf":
		return Binary, sniffed
	case IsWide(contentType, body):
	case sniffed == "image/png", sniffed == "image/jpeg", sniffed == "image/webp", sniffed == "image/gif" && !looksLikeText(head):
		return Image, sniffed
	case declared == "application/pdf" && sniffed != "text/html":
		return Binary, declared
	case !looksLikeText(head):
		if strings.HasPrefix(declared, "text/") {
			return Binary, sniffed
		}
		return Binary, declared
	}
	if declared == "text/html" || declared == "application/xhtml+xml" {
		return HTML, declared
	}
	return Text, declared
}

// looksLikeText allows a stray control character, as real pages have.
func looksLikeText(head []byte) bool {
	controls := 0
	for _, c := range head {
		if c < '\t' || '\r' < c && c < ' ' && c != 0x1b {
			controls++
		}
	}
	return controls <= len(head)/50
}
