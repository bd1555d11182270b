package pdf

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"
	"golang.org/x/text/unicode/norm"
)

// A page holds right-to-left text in the order of its glyphs, from the left. The engine
// reverses it letter by letter, and so also reverses the letters of one glyph, which were
// in order already. That turns سلام, peace, into سالم, a name.

func isRightToLeft(r rune) bool {
	return 0x590 <= r && r <= 0x8ff && (unicode.IsLetter(r) || unicode.IsMark(r))
}

// orderLigatures corrects the text of a page that has this many characters.
func (b *openPDF) orderLigatures(text string, page references.FPDF_TEXTPAGE, count int) (string, error) {
	if !strings.ContainsFunc(text, isRightToLeft) {
		return text, nil
	}
	glyphs, err := b.rightToLeftGlyphs(page, count)
	if err != nil {
		return "", err
	}
	given := slices.Concat(glyphs...)
	for _, letters := range glyphs {
		if len(letters) > 1 && isReversed(letters) {
			slices.Reverse(letters)
		}
	}
	ordered := slices.Concat(glyphs...)
	// The text lacks some of the page's characters, so places in the two differ. The
	// right-to-left letters come in the same order in both.
	next := 0
	return strings.Map(func(r rune) rune {
		if next == len(given) || r != given[next] {
			return r
		}
		next++
		return ordered[next-1]
	}, text), nil
}

// rightToLeftGlyphs groups a page's right-to-left letters by the box that they share.
func (b *openPDF) rightToLeftGlyphs(page references.FPDF_TEXTPAGE, count int) ([][]rune, error) {
	var glyphs [][]rune
	var previous responses.FPDFText_GetCharBox
	for i := range count {
		char, err := b.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: page, Index: i})
		if err != nil {
			return nil, err
		}
		letter := rune(char.Unicode)
		if !isRightToLeft(letter) {
			continue
		}
		box, err := b.engine.FPDFText_GetCharBox(&requests.FPDFText_GetCharBox{TextPage: page, Index: i})
		if err != nil {
			return nil, err
		}
		previous.Index++ // so that the two are equal if this is its neighbour, in the same box
		if len(glyphs) == 0 || *box != previous {
			glyphs = append(glyphs, nil)
		}
		glyphs[len(glyphs)-1] = append(glyphs[len(glyphs)-1], letter)
		previous = *box
	}
	return glyphs, nil
}

// isReversed is false for a glyph that the file names by one of Unicode's presentation
// forms. The engine spells those out after it has reversed the line.
func isReversed(letters []rune) bool {
	backwards := slices.Clone(letters)
	slices.Reverse(backwards)
	return !presentationForms()[string(letters)] || presentationForms()[string(backwards)]
}

// presentationForms holds the spellings of the Hebrew and Arabic ones.
var presentationForms = sync.OnceValue(func() map[string]bool {
	const first, last = 0xfb1d, 0xfefc
	spellings := map[string]bool{}
	for r := rune(first); r <= last; r++ {
		spellings[strings.TrimSpace(norm.NFKC.String(string(r)))] = true
	}
	return spellings
})
