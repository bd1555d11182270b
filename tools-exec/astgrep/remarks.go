package astgrep

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// skipReasons are those that can hide a match, by the program's names for them.
var skipReasons = map[string]string{"invalidUtf8": "not UTF-8", "fileTooLarge": "too large", "permissionDenied": "unreadable"}

// remarks are what the program says on standard error when asked to name each file.
type remarks struct {
	messages  *core.HeadTail // all but the lines about files
	languages map[string]bool
	skipped   []string // the first few, each with its reason
	more      int
}

func (r *remarks) read(from io.Reader, policy core.PathPolicy) {
	const shown = 5
	r.messages, r.languages = core.NewHeadTail(4<<10), map[string]bool{}
	for lines := bufio.NewScanner(from); lines.Scan(); {
		about, isFile := strings.CutPrefix(lines.Text(), "sg: entity|file|")
		at := strings.LastIndex(about, ": ")
		if !isFile || at < 0 {
			fmt.Fprintln(r.messages, lines.Text())
			continue
		}
		file := path.Clean(filepath.ToSlash(about[:at]))
		key, value, _ := strings.Cut(about[at+len(": "):], "=")
		switch {
		case !filepath.IsLocal(file) || !policy.Allows(file, core.ReadAccess):
		case key == "language" && len(r.languages) < 100:
			r.languages[value] = true
		case key == "skipped" && skipReasons[value] != "":
			r.skipped = append(r.skipped, fmt.Sprintf("%q (%s)", core.Clip(file, 80), skipReasons[value]))
			slices.Sort(r.skipped)
			if len(r.skipped) > shown {
				r.skipped, r.more = r.skipped[:shown], r.more+1
			}
		}
	}
	_, _ = io.Copy(io.Discard, from) // what follows an overlong line
}

// notes say why a search may have missed something.
func (r *remarks) notes(query GrepArgs, isFile, matched bool) []string {
	var all []string
	switch {
	case !matched && strings.Contains(r.messages.String(), "ERROR node"):
		all = append(all, "The pattern is not valid code in this language.")
	case !matched && len(r.languages) == 0 && len(r.skipped) == 0:
		all = append(all, "No file was searched; the language goes by a file's extension.")
	case query.Lang == "" && !isFile && (r.languages["Go"] || r.languages["C"]) && isCall(query.Pattern):
		all = append(all, "To find every such call in Go or C, give lang.")
	}
	if r.more > 0 {
		r.skipped = append(r.skipped, fmt.Sprint(r.more, " more"))
	}
	if len(r.skipped) > 0 {
		all = append(all, "Not searched: "+strings.Join(r.skipped, ", ")+".")
	}
	return all
}
