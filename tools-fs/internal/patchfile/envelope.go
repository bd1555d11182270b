package patchfile

import (
	"strings"

	"example.com/toolports.git/core"
)

// readEnvelope reads the form that starts with "*** Begin Patch".
func (p *parser) readEnvelope() error {
	open := false
	for p.more() {
		line := strings.TrimSpace(p.peek(0))
		verb, name, _ := strings.Cut(strings.TrimPrefix(line, "*** "), ":")
		name = strings.TrimSpace(name)
		switch {
		case line == "*** Begin Patch", line == "*** End Patch":
			open = line == "*** Begin Patch"
		case line == "", !open && !strings.HasPrefix(line, "*** "):
		case verb == "Add File":
			p.files = append(p.files, File{To: name})
		case verb == "Delete File":
			p.files = append(p.files, File{From: name})
		case verb == "Update File":
			p.files = append(p.files, File{From: name, To: name})
		default:
			return p.fault("must be *** Add File:, *** Update File:, *** Delete File: or *** End Patch")
		}
		p.at++
		if verb == "Add File" || verb == "Update File" {
			if err := p.readBody(); err != nil {
				return err
			}
		}
	}
	if open {
		return core.Errorf(core.ErrInvalidInput, `the patch has no "*** End Patch", so it may have been cut short; nothing was changed`)
	}
	return nil
}

// readBody reads up to the next file.
func (p *parser) readBody() error {
	if len(p.files) == 0 {
		return nil
	}
	f := &p.files[len(p.files)-1]
	h := Hunk{Start: -1}
	finish := func() {
		if len(h.Old)+len(h.New) > 0 {
			f.Hunks, h = append(f.Hunks, h), Hunk{Start: -1}
		}
	}
	defer finish()
	for ; p.more(); p.at++ {
		line := p.peek(0)
		target, moves := strings.CutPrefix(line, "*** Move to:")
		switch {
		case moves && f.From != "":
			f.To = strings.TrimSpace(target)
		case strings.TrimSpace(line) == "*** End of File":
			h.AtEnd = true
		case strings.HasPrefix(line, "*** "):
			return nil
		case strings.HasPrefix(line, "@@"):
			finish()
			h.readHeading(line)
		case strings.HasPrefix(line, `\`):
			h.markUnended(p.lines[p.at-1])
		case p.onlyBlanksBefore(func(ahead int) bool { return hasMark(p.peek(ahead)) }):
		case line == "" && f.From == "":
			h.New = append(h.New, "")
		case !h.add(line):
			return p.fault(noMark)
		}
	}
	return nil
}

// readHeading takes the words after "@@", or the numbers that a unified diff has there.
func (h *Hunk) readHeading(line string) {
	if start, _, _, numbered := readNumbers(line); numbered {
		h.Start = start
		return
	}
	if words := strings.TrimSpace(strings.Trim(strings.TrimSpace(line), "@")); words != "" {
		h.After = append(h.After, words)
	}
}
