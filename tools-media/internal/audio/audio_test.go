package audio

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestATextIsCutAtItsPauses(t *testing.T) {
	for text, want := range map[string]string{
		"Short.":                         "Short.",
		"One two three. Four, five six.": "One two three.|Four, five six.",
		"One two three\n\nA. Four five":  "One two three|A. Four five",
		"これは一つ目の長い文です。これは二つ目の文です。": "これは一つ目の長い文です。|これは二つ目の文です。",
		strings.Repeat("é", 25): strings.Repeat("é", 20) + "|ééééé",
	} {
		if got := strings.Join(Split(text, 20), "|"); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("One. Two, three\n\n四。 five     six")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		parts := Split(text, 7)
		letters := func(text string) string { return strings.Join(strings.Fields(text), "") }
		tooLong := slices.ContainsFunc(parts, func(part string) bool { return utf8.RuneCountInString(part) > 7 })
		if tooLong || letters(strings.Join(parts, "")) != letters(text) {
			t.Errorf("%q gave %q", text, parts)
		}
	})
}

// What is joined can be read again, and is as long as its parts.
func FuzzJoin(f *testing.F) {
	f.Add([]byte("RIFF\xff\xff\xff\xffWAVELIST\x01\x00\x00\x00x\x00fmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00data\x00\x00\x00\x00abcde"))
	f.Add(slices.Concat([]byte("ID3\x04\x00\x00\x00\x00\x00\x01x\xff\xf3\x14\xc0"), make([]byte, 20)))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, format := range []string{"wav", "mp3"} {
			twice, again := New(format), New(format)
			if twice.Add(file) != nil {
				continue
			}
			once := twice.Seconds()
			if twice.Add(file) != nil || again.Add(twice.File()) != nil || again.Seconds() != 2*once {
				t.Errorf("as %s, %v seconds were not doubled", format, once)
			}
		}
	})
}
