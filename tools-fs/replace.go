package fstools

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/text"
)

// planReplace finds old_string exactly. Near matches are only ever shown.
func (f *Files) planReplace(d *draft, args EditArgs) ([]text.Splice, error) {
	old, replacement := text.Normalize(args.OldString), text.Normalize(*args.NewString)
	first := strings.Index(d.Text, old)
	if first < 0 {
		if err := checkPasted("old_string", old, d.lines); err != nil {
			return nil, err
		}
		return nil, f.noMatch(d, "old_string", old)
	}
	if err := checkPasted("new_string", replacement, d.lines); err != nil {
		return nil, err
	}
	// Matches that overlap, as "aa" does in "aaa", are ambiguous too.
	if !args.ReplaceAll && strings.Contains(d.Text[first+1:], old) {
		return nil, ambiguous(d, old)
	}
	count := strings.Count(d.Text, old)
	if count > maxEditPlaces {
		return nil, core.Errorf(core.ErrTooLarge, "old_string matches %d times in %s, and one edit may change %d places; nothing was changed", count, d.name(), maxEditPlaces)
	}
	size := int64(len(d.Text)) + int64(count)*int64(len(replacement)-len(old))
	if size > 3*MaxFileBytes || int64(count)*int64(strings.Count(replacement, "\n")) > maxEditLines { // 8-bit text grows when decoded
		return nil, d.tooLarge()
	}
	splices := make([]text.Splice, count)
	for i, at := 0, 0; i < count; i, at = i+1, at+len(old) {
		at += strings.Index(d.Text[at:], old)
		splices[i] = text.Splice{Start: at, End: at + len(old), Text: replacement}
	}
	return splices, nil
}

func ambiguous(d *draft, old string) error {
	const most = 20
	var numbers []string
	for at, line := 0, 1; len(numbers) < most; at++ {
		i := strings.Index(d.Text[at:], old)
		if i < 0 {
			break
		}
		line += strings.Count(d.Text[max(at-1, 0):at+i], "\n")
		numbers, at = append(numbers, strconv.Itoa(line)), at+i
	}
	count, lines := max(strings.Count(d.Text, old), len(numbers)), strings.Join(numbers, ", ")
	if count > most {
		lines += ", …"
	}
	return core.Errorf(core.ErrConflict, "old_string matches %d times in %s, at lines %s; nothing was changed. Add the text around it, or pass replace_all",
		count, d.name(), lines)
}

func (f *Files) noMatch(d *draft, what, old string) error {
	why := what + " is not in " + d.name()
	want := text.Lines(old)
	at, ok := nearestLines(d.lines, want)
	if !ok {
		return core.Errorf(core.ErrNotFound, "%s, and nothing there is like it%s; nothing was changed", why, guessedHint(d.Document))
	}
	why = fmt.Sprintf("%s; the nearest text is at line %d", why, at+1)
	near := withoutSpace(strings.Join(d.lines[at:min(at+len(want), len(d.lines))], ""))
	switch {
	case strings.Contains(near, withoutSpace(old)):
		why += " and differs only in white space"
	case strings.Contains(norm.NFC.String(near), norm.NFC.String(withoutSpace(old))):
		why += " and looks the same, but stores its accents another way, so edit those lines by their anchors"
	}
	return f.refuse(d, core.ErrNotFound, why, at, at+len(want))
}

func withoutSpace(s string) string { return strings.Join(strings.Fields(s), "") }

// nearestLines returns where in lines the wanted ones fit best. Each line votes
// for the start that would put it in place, by the words that it shares.
func nearestLines(lines, want []string) (start int, ok bool) {
	const maxWanted, maxUses = 200, 8
	uses, total := map[string][]int{}, 0
	for i, line := range want[:min(len(want), maxWanted)] {
		for _, word := range words(line) {
			total += len(word)
			if len(uses[word]) < maxUses {
				uses[word] = append(uses[word], i)
			}
		}
	}
	votes, best, seen := map[int]int{}, 0, map[string]bool{}
	for i, line := range lines {
		clear(seen)
		for _, word := range words(line) {
			if uses[word] == nil || seen[word] {
				continue
			}
			seen[word] = true
			for _, offset := range uses[word] {
				votes[i-offset] += len(word)
				if votes[i-offset] > best {
					start, best = max(i-offset, 0), votes[i-offset]
				}
			}
		}
		delete(votes, i-maxWanted)
	}
	return start, best > 0 && 4*best >= total
}

// words splits a line at white space and common punctuation, in lower case.
func words(line string) []string {
	return strings.FieldsFunc(strings.ToLower(norm.NFC.String(line)), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`.,;:()[]<>"'=/-`, r)
	})
}
