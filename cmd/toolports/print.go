package main

import (
	"encoding/json"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"example.com/toolports.git/core"
)

func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// forTerminal keeps a file's or a page's escape sequences from acting on a terminal.
func forTerminal(out io.Writer, text string) string {
	if !isTerminal(out) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}, text)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// describe returns an error for a person: without its code, which is meant for
// programs and models, and without a password.
func describe(err error) string {
	switch e := err.(type) { //nolint:errorlint // a wrapper's own words must stay
	case *exit:
		return describe(e.err)
	case *core.Error:
		return withoutPasswords(e.Message)
	}
	return withoutPasswords(err.Error())
}

// withoutPasswords is for a message that repeats a misplaced argument, which may
// be a URL.
func withoutPasswords(text string) string {
	text = regexp.MustCompile(`(?s)(://[^/:\s]*:).*@`).ReplaceAllString(text, "$1…@")
	return regexp.MustCompile(`(?i)(password=)[^&\s]*`).ReplaceAllString(text, "$1…")
}
