package conformance

import (
	"encoding/json"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file reads a reply without knowing its wording or its format.

// shows reports whether a test holds for the reply's text or data, as they are or
// with the escapes of JSON, Markdown and HTML undone.
func (r reply) shows(test func(text string) bool) bool {
	return slices.ContainsFunc([]string{r.text, r.extra}, func(text string) bool {
		return test(text) || test(unescape(text)) || test(html.UnescapeString(unescape(text)))
	})
}

var backslashEscape = onFirstUse(`(\\u[0-9a-fA-F]{4})+|\\[nrt[:punct:]]`)

func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return backslashEscape().ReplaceAllStringFunc(text, func(escape string) string {
		var plain string
		if json.Unmarshal([]byte(`"`+escape+`"`), &plain) != nil {
			return escape[1:]
		}
		return plain
	})
}

var wordOrSigns = onFirstUse(`[\pL\pN]+|[^\pL\pN\s]+`)

func isWord(token string) bool {
	return strings.ContainsFunc(token, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

// ownTokens splits two replies into words and runs of signs. It leaves out the
// words that only one of the calls holds, since a reply may repeat its call.
func ownTokens(a, b reply) (ofA, ofB []string) {
	split := func(text string) []string { return wordOrSigns().FindAllString(unescape(text), -1) }
	inA, inB := setOf(split(string(a.call.Input))), setOf(split(string(b.call.Input)))
	echoed := func(token string) bool { return inA[token] != inB[token] && isWord(token) }
	return slices.DeleteFunc(split(a.text+"\n"+a.extra), echoed), slices.DeleteFunc(split(b.text+"\n"+b.extra), echoed)
}

func setOf(tokens []string) map[string]bool {
	set := map[string]bool{}
	for _, token := range tokens {
		set[token] = true
	}
	return set
}

// differsFrom reports whether a reader could tell the two replies apart.
func (r reply) differsFrom(control reply) bool {
	return (r.err == nil) != (control.err == nil) || !slices.Equal(ownTokens(r, control))
}

// A series is a result that is made of one text, many times over.
type series struct {
	Each  string `json:"each"`
	Count int    `json:"count"`
}

// silentlyCut reports whether the reply lacks a part of the series, and yet is worded
// like the control, which is the reply for a short series.
func (s series) silentlyCut(r, control reply) (shown int, silent bool) {
	shown = max(strings.Count(r.text, s.Each), strings.Count(r.extra, s.Each))
	listsItems := control.err == nil && strings.Contains(control.text+control.extra, s.Each)
	if r.err != nil || shown >= s.Count || !listsItems {
		return shown, false
	}
	// A notice is any word, sign or number that only one of the two has.
	hasNotice := func(tokens, others []string) bool {
		other := strings.Join(sortedKeys(setOf(others)), " ")
		return slices.ContainsFunc(tokens, func(token string) bool {
			if strings.Contains(other, token) {
				return false // a cut can leave a part of a word
			}
			if n, err := strconv.Atoi(token); err == nil {
				return n > shown+1 || n == s.Count-shown // any other may number a line
			}
			return !strings.ContainsFunc(token, unicode.IsDigit) // a hash, or a numbered name
		})
	}
	long, short := ownTokens(r, control)
	return shown, !hasNotice(long, short) && !hasNotice(short, long)
}
