package patchfile

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const noFile = "/dev/null"

func (p *parser) readUnified() error {
	named := false // the last file came from a "diff --git" line, and may get its names again
	for p.more() {
		line := p.peek(0)
		var err error
		switch {
		case strings.HasPrefix(line, "diff --git "):
			named, err = true, p.readGitHeader()
		case p.atNames():
			p.readNames(named)
			named = false
		case strings.HasPrefix(line, "@@") && len(p.files) > 0:
			named, err = false, p.readHunk()
		case strings.HasPrefix(line, "Binary files "), line == "GIT binary patch":
			err = p.fault("is for a binary file, which a patch cannot change")
		case line == "-- ": // git's signature follows
			p.at++
		case len(p.files) > 0 && hasMark(line) && line[0] != ' ':
			err = p.fault(`is in no hunk; start one with "@@", and each of its lines with a space, + or -`)
		default:
			p.at++
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) atNames() bool {
	return strings.HasPrefix(p.peek(0), "--- ") && strings.HasPrefix(p.peek(1), "+++ ")
}

func (p *parser) readGitHeader() error {
	var f File
	f.From, f.To = withoutPrefixes(splitNames(strings.TrimPrefix(p.peek(0), "diff --git ")))
	defer func() { p.files = append(p.files, f) }()
	for p.at++; p.more(); p.at++ {
		words := strings.SplitN(p.peek(0)+"  ", " ", 3)
		value := strings.TrimSpace(words[2])
		switch words[0] + " " + words[1] {
		case "deleted file":
			f.To = ""
		case "rename from", "copy from":
			f.From, f.Copy = unquote(value), words[0] == "copy"
		case "rename to", "copy to":
			f.To = unquote(value)
		case "new file", "new mode":
			mode := strings.TrimPrefix(value, "mode ")
			if !strings.HasPrefix(mode, "100") {
				return p.fault("is the mode of a link or a submodule, which a patch cannot make")
			}
			f.Executable = new(strings.HasPrefix(mode, "1007"))
			if words[1] == "file" {
				f.From = ""
			}
		case "old mode", "similarity index", "dissimilarity index":
		default:
			if words[0] != "index" {
				return nil
			}
			if value == "120000" || value == "160000" {
				return p.fault("is for a link or a submodule, which a patch cannot change")
			}
		}
	}
	return nil
}

// splitNames parts git's two names. With spaces in them, they are alike, or other lines give them.
func splitNames(both string) (from, to string) {
	if half := len(both) / 2; len(both) > 4 && both[half] == ' ' && strings.Replace(both[:half], "a/", "b/", 1) == both[half+1:] {
		return unquote(both[:half]), unquote(both[half+1:])
	}
	from, to, _ = strings.Cut(both, " ")
	return unquote(from), unquote(to)
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// withoutPrefixes drops git's a/ and b/, where both names have theirs.
func withoutPrefixes(from, to string) (string, string) {
	if (from == noFile || strings.HasPrefix(from, "a/")) && (to == noFile || strings.HasPrefix(to, "b/")) {
		return strings.TrimPrefix(from, "a/"), strings.TrimPrefix(to, "b/")
	}
	if from != noFile && to != noFile { // as for "diff -u x.orig x"
		from = to
	}
	return from, to
}

func (p *parser) readNames(again bool) {
	name := func(line string) string {
		text, _, _ := strings.Cut(line[len("--- "):], "\t") // a time may follow
		return unquote(strings.TrimSpace(text))
	}
	from, to := withoutPrefixes(name(p.peek(0)), name(p.peek(1)))
	p.at += 2
	if from == noFile {
		from = ""
	}
	if to == noFile {
		to = ""
	}
	if last := len(p.files) - 1; again && (p.files[last].From == from || p.files[last].To == to) {
		p.files[last].From, p.files[last].To = from, to
		return
	}
	p.files = append(p.files, File{From: from, To: to})
}

var numbers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^@@ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d{1,9}(?:,(\d{1,9}))?`)
})

// readNumbers reads "@@ -3,2 +3,4 @@". The start counts the lines before the hunk.
func readNumbers(heading string) (start, oldLines, newLines int, ok bool) {
	found := numbers().FindStringSubmatch(heading)
	if found == nil {
		return -1, -1, -1, false
	}
	values := []int{0, 1, 1}
	for i, digits := range found[1:] {
		if digits != "" {
			values[i], _ = strconv.Atoi(digits) // it has at most nine
		}
	}
	if values[1] > 0 {
		values[0] = max(values[0]-1, 0)
	}
	return values[0], values[1], values[2], true
}

// readHunk goes by the look of the lines. The counts only decide where that leaves two readings.
func (p *parser) readHunk() error {
	var h Hunk
	var oldLines, newLines int
	h.Start, oldLines, newLines, _ = readNumbers(p.peek(0))
	isBody := func(ahead int) bool {
		return hasMark(p.peek(ahead)) && (!strings.HasPrefix(p.peek(ahead), "--- ") || !strings.HasPrefix(p.peek(ahead+1), "+++ "))
	}
	for p.at++; p.more(); p.at++ {
		line := p.peek(0)
		oldLeft, newLeft := oldLines-len(h.Old), newLines-len(h.New)
		if strings.HasPrefix(line, `\`) {
			h.markUnended(p.lines[p.at-1])
			continue
		}
		lastPair := oldLeft == 1 && newLeft == 1
		nextFile := p.atNames() && !lastPair && strings.HasPrefix(p.peek(2), "@@")
		signature := line == "-- " && oldLeft == 0 && newLeft == 0
		spacing := p.onlyBlanksBefore(isBody) && (oldLeft <= 0 || oldLeft != newLeft)
		if nextFile || signature || spacing || !h.add(line) {
			break
		}
	}
	if len(h.Old)+len(h.New) == 0 {
		return p.fault(noMark)
	}
	f := &p.files[len(p.files)-1]
	f.Hunks = append(f.Hunks, h)
	return nil
}

// markUnended notes "\ No newline at end of file", which is about the line before it.
func (h *Hunk) markUnended(before string) {
	h.AtEnd = true
	h.OldUnended = h.OldUnended || !strings.HasPrefix(before, "+")
	h.NewUnended = h.NewUnended || !strings.HasPrefix(before, "-")
}
