// Package audio splits a text into parts to be spoken, and joins their recordings.
package audio

import (
	"strings"

	"example.com/toolports.git/core"
)

// A Recording is made of files of one format.
type Recording interface {
	// Add appends a file, or fails if it is not of that format.
	Add(file []byte) error
	// File returns all that was added as one file, whose header is true.
	File() []byte
	Seconds() float64
}

// New returns an empty recording in the format "wav" or "mp3".
func New(format string) Recording {
	if format == "mp3" {
		return new(mp3)
	}
	return new(wav)
}

func notAudio(format string) error {
	return core.Errorf(core.ErrFailed, "what came back is not %s audio, or differs from the part before it", format)
}

// pauses are where a text may be cut, the best first.
var pauses = [][]string{{"\n\n"}, {". ", ".\n", "! ", "? ", "。", "！", "？", "।"}, {"\n", "; ", ", ", "、", "，"}, {" "}}

// Split returns parts of at most so many characters, cut where a speaker would pause.
func Split(text string, most int) (parts []string) {
	for rest := []rune(text); len(rest) > 0; {
		part := string(rest[:min(most, len(rest))])
		if len(rest) > most {
			part = part[:lastPause(part)]
		}
		rest = rest[len([]rune(part)):]
		if strings.TrimSpace(part) != "" {
			parts = append(parts, strings.TrimSpace(part))
		}
	}
	return parts
}

// lastPause returns the end of the best pause in the second half of a text, or else of the text.
func lastPause(text string) int {
	for _, marks := range pauses {
		end := 0
		for _, mark := range marks {
			if i := strings.LastIndex(text, mark); i >= 0 {
				end = max(end, i+len(mark))
			}
		}
		if end > len(text)/2 {
			return end
		}
	}
	return len(text)
}
