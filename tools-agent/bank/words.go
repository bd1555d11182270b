package bank

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWord is the most bytes of a word that count. It holds a SHA-256 in hexadecimal.
const maxWord = 64

// stopWords say little about what a question is after.
const stopWords = " a about after all also am an and any are as at be been but by can could d did do does for from had has have he her his how i if in " +
	"into is it its ll m me my of on or our re s say said she should so t than that the their them then there these they this to us ve was we " +
	"were what when where which who whom whose why will with would you your "

// fold returns text in one case and one width, without the accents of the scripts in
// which people often leave them off.
func fold(text string) string {
	var out strings.Builder
	accentsOptional := false
	for _, r := range norm.NFKD.String(text) {
		isMark := unicode.Is(unicode.Mn, r)
		if !isMark {
			accentsOptional = unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Arabic, unicode.Hebrew, unicode.Common, unicode.Han)
		}
		if !isMark || !accentsOptional {
			out.WriteRune(unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return strings.ReplaceAll(norm.NFC.String(out.String()), "ß", "ss")
}

// isUnspaced reports whether a script's words cannot be told apart by spaces. Korean has
// spaces, but joins its particles to the word before.
func isUnspaced(r rune) bool {
	return r == 'ー' || r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// split returns the words of a text. An unspaced run gives each pair of neighbours as a
// word, and in singles each ideograph or Korean syllable, since one can be a whole word.
func split(text string) (words, singles []string) {
	separates := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) }
	for field := range strings.FieldsFuncSeq(fold(text), separates) {
		for rest := []rune(field); len(rest) > 0; {
			unspaced := isUnspaced(rest[0])
			end := slices.IndexFunc(rest, func(r rune) bool { return isUnspaced(r) != unspaced })
			if end < 0 {
				end = len(rest)
			}
			run := rest[:end]
			rest = rest[end:]
			if !unspaced || len(run) == 1 {
				words = append(words, shorten(string(run)))
				continue
			}
			for i, r := range run {
				if i > 0 {
					words = append(words, string(run[i-1:i+1]))
				}
				if unicode.In(r, unicode.Han, unicode.Hangul) {
					singles = append(singles, string(r))
				}
			}
		}
	}
	return words, singles
}

func shorten(word string) string {
	for len(word) > maxWord {
		_, size := utf8.DecodeLastRuneInString(word)
		word = word[:len(word)-size]
	}
	return word
}

// indexWords returns all that a memory is found by.
func indexWords(m Memory) []string {
	words, singles := split(m.Text + " " + strings.Join(m.Tags, " "))
	words = append(words, singles...)
	for _, tag := range m.Tags {
		words = append(words, tagWord(tag))
	}
	return distinct(words)
}

// tagWord stands for a tag in the index. It ends in a digit, so no stemmer changes it.
func tagWord(tag string) string {
	sum := sha256.Sum256([]byte(fold(tag)))
	return fmt.Sprintf("tag%x0", sum[:10])
}

// queryWords returns what to search for, the most telling kinds first.
func queryWords(query string) []string {
	words, singles := split(query)
	telling := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(stopWords, " "+word+" ") })
	if len(telling) == 0 {
		telling = words
	}
	return distinct(append(telling, singles...))
}

// distinct keeps the first of each word.
func distinct(words []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(words, func(word string) bool {
		repeated := seen[word]
		seen[word] = true
		return repeated
	})
}
