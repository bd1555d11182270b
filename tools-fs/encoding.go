package fstools

import (
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/text"
)

// guessedHint ends the error of an edit that did not fit a file whose text is a guess.
func guessedHint(d *text.Document) string {
	if !d.Guessed() {
		return ""
	}
	return " (the file is not UTF-8 and its encoding is a guess; pass encoding to edit_file if it reads wrong)"
}

// guessNotes says so if an edit has relied on the guess of a file's encoding.
func guessNotes(before, after *text.Document) []string {
	if !after.RestsOnGuess {
		return nil
	}
	return []string{"the file is not all UTF-8, and was edited as " + before.Encoding() + ", which is a guess; edit_file takes encoding"}
}

// guessedFilesNote ends a search that may have missed or garbled something.
func guessedFilesNote(files int, advice string) string {
	return "[" + plural(files, "file") + " not in UTF-8, searched as " + text.Legacy + ", which is a guess; " + advice + "]"
}

// checkRewrite refuses content that may be a wrong reading of the old file, written back.
func checkRewrite(p *confine.Place, content string, old *text.Document) error {
	err := old.CheckKept(content)
	isPlain := !strings.ContainsFunc(content, func(r rune) bool { return r > '~' })
	if !isPlain && old.Garbled() {
		err = text.ErrGuess
	}
	if err != nil {
		return core.Errorf(core.ErrInvalidInput, "%s was not changed: %w", confine.Quote(p.Path), err)
	}
	return nil
}

// formatNotes names what a file had, and lost when it was replaced by content in an encoding.
func formatNotes(doc *text.Document, content string, data []byte, encoding text.Encoding) []string {
	now, _ := encoding.Detect(data)
	var lost []string
	switch {
	case doc.Guessed():
		lost = append(lost, "bytes that are not UTF-8 (read as the encoding "+text.Legacy+", a guess; pass encoding to write in one)")
	case doc.Encoding() != now.Encoding:
		lost = append(lost, "the encoding "+doc.Encoding())
	case doc.Format.BOM > 0 && now.BOM == 0:
		lost = append(lost, "a byte order mark")
	}
	if doc.HasCRLF() && strings.Contains(content, "\n") && !strings.Contains(content, "\r\n") {
		lost = append(lost, "CRLF line endings")
	}
	if doc.Format.CR && strings.Contains(content, "\n") {
		lost = append(lost, "CR line endings")
	}
	if strings.Contains(doc.Text, "\x00") && !strings.Contains(content, "\x00") {
		lost = append(lost, "a NUL")
	}
	if lost == nil {
		return nil
	}
	return []string{"the old file had " + strings.Join(lost, " and ") + "; the new one is exactly the content given, where edit_file would have kept them"}
}
