package httptools

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

// Redaction finds a credential as it is written. A query, another encoding or a picture
// of a page would give it in a form that is not found. So text is redacted before a
// decoder sees it, and a file that cannot be changed is refused those selectors.

const redacted = "[redacted]"

var errRepeatsCredential = core.Errorf(core.ErrDenied, "the response repeats a credential, which could not be redacted with query, encoding or view=image; read it without them")

func (c credentials) redact(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return text
}

func (c credentials) foundIn(text string) bool {
	return slices.ContainsFunc(c.secrets, func(secret string) bool { return strings.Contains(text, secret) })
}

// foundInValue looks in a decoder's typed result, as a host would serialise it.
func (c credentials) foundInValue(value any) bool {
	if len(c.secrets) == 0 {
		return false
	}
	encoded, err := json.Marshal(value)
	return err != nil || c.redactEscaped(string(encoded)) != string(encoded)
}

// redactEscaped also finds a secret with some characters escaped as in JSON or CSV,
// which a decoder would undo. Many JSON writers escape "=", "+" or "&".
func (c credentials) redactEscaped(text string) string {
	for _, secret := range c.secrets {
		var out strings.Builder
		kept := 0
		for i := 0; i < len(text); i++ {
			if text[i] != secret[0] && text[i] != '\\' {
				continue
			}
			if rest, found := cutEscaped(text[i:], secret); found {
				out.WriteString(text[kept:i] + redacted)
				kept = len(text) - len(rest)
				i = kept - 1
			}
		}
		if kept > 0 {
			text = out.String() + text[kept:]
		}
	}
	return text
}

// cutEscaped is [strings.CutPrefix] where any character of the prefix may be escaped.
func cutEscaped(text, prefix string) (rest string, found bool) {
	for _, want := range prefix {
		got, size := utf8.DecodeRuneInString(text)
		if code, ok := strings.CutPrefix(text, `\u`); ok && len(code) >= 4 {
			number, _ := strconv.ParseUint(code[:4], 16, 16) // zero, which no header holds, if it is none
			got, size = rune(number), len(`\u0000`)
		} else if len(text) > 1 && rune(text[1]) == want && (got == '\\' || got == '"' && want == '"') {
			got, size = want, 2
		}
		if size == 0 || got != want {
			return "", false
		}
		text = text[size:]
	}
	return text, true
}

// checkRedactable refuses a selector that would show a file's credential in another form.
func (w *Web) checkRedactable(ctx context.Context, raw []byte, doc core.Document) error {
	secrets := w.transport.credentials
	if len(secrets.secrets) == 0 {
		return nil
	}
	if doc.Query != "" || doc.Encoding != "" {
		if err := secrets.checkFile(ctx, raw); err != nil {
			return err
		}
	}
	if doc.View != core.ViewImage {
		return nil
	}
	doc.View, doc.Region, doc.Offset, doc.Limit = "", "", 0, 0
	asText, _, _ := core.Decode(ctx, w.opts.Decoders, raw, doc) // the real call reports any failure
	if secrets.foundIn(asText.Text) {
		return errRepeatsCredential
	}
	return nil
}

// checkFile looks through a file, and through what it holds if it is a zip or gzip
// file, as a workbook is. What is damaged here is damaged for a decoder too.
func (c credentials) checkFile(ctx context.Context, raw []byte) error {
	if err := c.checkStream(ctx, bytes.NewReader(raw)); err != nil {
		return err
	}
	if unpacked, err := gzip.NewReader(bytes.NewReader(raw)); err == nil {
		return c.checkStream(ctx, unpacked)
	}
	archive, _ := zip.NewReader(bytes.NewReader(raw), int64(len(raw)))
	if archive == nil {
		return nil
	}
	for _, file := range archive.File {
		entry, err := file.Open()
		if err != nil {
			continue
		}
		err = c.checkStream(ctx, entry)
		entry.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// checkStream reads in constant memory, and for as long as the call's deadline allows.
func (c credentials) checkStream(ctx context.Context, r io.Reader) error {
	const step = 32 << 10
	longest := len(c.secrets[0])
	var window bytes.Buffer
	for ctx.Err() == nil {
		_, ended := io.CopyN(&window, r, step)
		if c.foundIn(window.String()) {
			return errRepeatsCredential
		}
		if ended != nil {
			break
		}
		window.Next(max(window.Len()-longest, 0))
	}
	return core.ContextError(ctx)
}
