package fstools

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/hashline"
	"example.com/toolports.git/tools-fs/internal/text"
)

// checkPasted refuses text that still has the prefixes which read_file puts
// before the lines of a file, or the mark that it puts after a clipped one.
//
// Real files hold such text too. So an anchor counts if it is that of a line of
// this file, or if at least half of the lines start with one; a bare number, as
// in a tab-separated table, only if the rest is that very line of this file.
// Lines that the file itself already has never count.
func checkPasted(argument, content string, file []string) error {
	var own map[string]bool
	content = strings.TrimSuffix(text.Normalize(content), "\n")
	total := strings.Count(content, "\n") + 1
	anchored, example := 0, ""
	for line := range strings.SplitSeq(content, "\n") {
		if mark := clippedEnd(line); mark != "" && !slices.ContainsFunc(file, func(l string) bool { return strings.HasSuffix(l, mark) }) {
			return core.Errorf(core.ErrInvalidInput, "%s has a line that read_file clipped, ending in %q, and the rest of it would be lost; "+
				"change part of a long line with old_string and new_string", argument, mark)
		}
		prefix, rest, found := strings.Cut(strings.TrimLeft(line, " +"), "\t")
		if !found || prefix == "" || prefix[0] < '1' || prefix[0] > '9' {
			continue
		}
		anchor, isAnchor := hashline.Parse(prefix)
		n, _ := strconv.Atoi(prefix) // 0 unless it is a bare number
		live := isAnchor && anchor.Names(file) || n > 0 && n <= len(file) && rest != "" && file[n-1] == rest
		if !live && !isAnchor {
			continue
		}
		if own == nil {
			own = prefixedLines(file)
		}
		if own[prefix] {
			continue
		}
		anchored++
		example = prefix
		if live {
			anchored = total
			break
		}
	}
	if anchored == 0 || 2*anchored < total {
		return nil
	}
	return core.Errorf(core.ErrInvalidInput, "%s has line prefixes from read_file, such as %q, which are not part of the file; send the text without them",
		argument, example+"\t")
}

// prefixedLines returns the short texts that come before a tab in the file's lines.
func prefixedLines(file []string) map[string]bool {
	prefixes := map[string]bool{}
	for _, line := range file {
		if prefix, _, found := strings.Cut(strings.TrimLeft(line, " +"), "\t"); found && len(prefix) < 20 {
			prefixes[prefix] = true
		}
	}
	return prefixes
}

var clipMarkAtEnd = regexp.MustCompile(`… \[\+[0-9]+ bytes\]$`)

// clippedEnd returns the mark at the end of a line that is long enough to have
// been clipped, even after some editing.
func clippedEnd(line string) string {
	if len(line) < text.MaxLineBytes/2 {
		return ""
	}
	return clipMarkAtEnd.FindString(line[len(line)-40:])
}
