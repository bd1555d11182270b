package fstools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/budget"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// A Binary describes a file that is not text.
type Binary struct {
	Path     string `json:"path"`
	MIMEType string `json:"mime_type"`
	// Size is -1 for the content of a gzip file, which does not state it.
	Size int64 `json:"size"`
}

// mediaTypes gives each format's offset and first bytes, where "?" is any byte.
var mediaTypes = []struct {
	offset      int
	magic, name string
}{
	{0, "\x89PNG\r\n\x1a\n", "image/png"},
	{0, "\xff\xd8\xff", "image/jpeg"},
	{0, "GIF8?a", "image/gif"},
	{0, "RIFF????WEBPVP8", "image/webp"},
	{0, "RIFF????WAVE", "audio/wav"},
	{0, "ID3", "audio/mpeg"},
	{0, "OggS", "application/ogg"},
	{4, "ftyp", "video/mp4"},
	{0, "%PDF-", "application/pdf"},
	{0, "PK\x03\x04", "application/zip"},
	{0, "\x1f\x8b", "application/gzip"},
	{0, "\x28\xb5\x2f\xfd", "application/zstd"},
	{0, "\xfd7zXZ", "application/x-xz"},
	{257, "ustar", "application/x-tar"},
	{0, "SQLite format 3\x00", "application/vnd.sqlite3"},
	{0, "\x7fELF", "application/x-elf"},
	{0, "\xcf\xfa\xed\xfe", "application/x-mach-binary"},
	{0, "MZ", "application/vnd.microsoft.portable-executable"},
	{0, "\x00asm", "application/wasm"},
	{0, "wOF2", "font/woff2"},
}

func mediaType(head []byte) string {
	for _, t := range mediaTypes {
		fits := len(head) >= t.offset+len(t.magic)
		for i := 0; fits && i < len(t.magic); i++ {
			fits = t.magic[i] == '?' || t.magic[i] == head[t.offset+i]
		}
		if fits {
			return t.name
		}
	}
	return "application/octet-stream"
}

// show returns an image as an image, and anything else as its type and size.
func (b *Binary) show(ctx context.Context, readAll func(limit int64) (raw []byte, fits bool, err error), maxImageBytes int64) (core.Result, error) {
	res := core.Result{Data: b, Text: fmt.Sprintf("%s (%s, %d bytes)", display(b.Path), b.MIMEType, b.Size)}
	if b.Size < 0 {
		res.Text = fmt.Sprintf("%s (%s)", display(b.Path), b.MIMEType)
	}
	if !strings.HasPrefix(b.MIMEType, "image/") {
		res.Text += " is a binary file, and its content is not shown"
		return res, nil
	}
	size := b.Size
	if size < 0 {
		size = maxImageBytes
	}
	if size <= maxImageBytes {
		if _, err := budget.Reserve(ctx, imageCopies*size); err != nil { // for as long as the result is held
			return core.Result{}, err
		}
	}
	raw, fits, err := readAll(maxImageBytes)
	if err != nil {
		return core.Result{}, err
	}
	if !fits {
		res.Text += " is not shown: the limit for an image is " + byteSize(maxImageBytes)
		return res, nil
	}
	// A provider that refuses an image refuses the rest of the conversation too.
	img := core.Image{MIMEType: b.MIMEType, Data: raw}
	width, height, err := img.Check(ctx)
	if refusal, ok := errors.AsType[*core.Error](err); ok && (refusal.Code == core.ErrTooLarge || refusal.Code == core.ErrInvalidInput) {
		res.Text += " is not shown: " + refusal.Message
		return res, nil
	}
	if err != nil {
		return core.Result{}, err
	}
	res.Text = fmt.Sprintf("%s, %d×%d pixels)", strings.TrimSuffix(res.Text, ")"), width, height)
	res.Images = []core.Image{img}
	return res, nil
}

// maxEntryImageBytes is the largest image that is unpacked from an archive for a decoder.
const maxEntryImageBytes = 32 << 20

// decodeImage gives an archive's entry to a decoder for images, which needs it in memory.
func (b *Binary) decodeImage(ctx context.Context, images core.Decoder, content io.Reader, region string) (core.Result, error) {
	tooLarge := core.Errorf(core.ErrTooLarge, "%s is over %s, the limit for an image in an archive", confine.Quote(b.Path), byteSize(maxEntryImageBytes))
	size := b.Size
	if size > maxEntryImageBytes {
		return core.Result{}, tooLarge
	}
	if size < 0 {
		size = maxEntryImageBytes
	}
	release, err := budget.Reserve(ctx, imageCopies*size) // reading it whole copies it once
	if err != nil {
		return core.Result{}, err
	}
	defer release()
	raw, err := io.ReadAll(io.LimitReader(content, size+1))
	if err != nil {
		return core.Result{}, err
	}
	if int64(len(raw)) > size {
		return core.Result{}, tooLarge
	}
	return images.Decode(ctx, core.Document{Name: b.Path, Content: bytes.NewReader(raw), Size: int64(len(raw)), Region: region})
}
