package workday

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A block is an "sh" block of the manual, and the "text" block that shows its output.
// A block that shows none must only succeed.
type block struct {
	section, commands, shown string
}

var fenceOrHeading = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$|^## (.*?)$")

// blocksOf reads a page, by its path in the repository.
func blocksOf(t testing.TB, page string) (blocks []block) {
	t.Helper()
	text, err := os.ReadFile("../../" + page)
	must(t, err)
	section := ""
	for _, found := range fenceOrHeading.FindAllStringSubmatch(string(text), -1) {
		language, body, heading := found[1], found[2], found[3]
		switch {
		case heading != "":
			section = heading
		case language == "sh":
			blocks = append(blocks, block{section: section, commands: body})
		case language == "text":
			blocks[len(blocks)-1].shown = body
		}
	}
	return blocks
}

// fits reports whether the output is the one shown, where … stands for a part of a line or,
// on a line of its own, for any lines.
func fits(output, shown string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(shown) {
		if line == "…\n" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(output)
}

// follow types the blocks into one shell, which the words of wrapper start, and checks each.
func (u *user) follow(blocks []block, wrapper ...string) {
	u.t.Helper()
	const divider = "--- the block has ended ---\n"
	var script strings.Builder
	for _, b := range blocks {
		stopAtFailure := "+e"
		if b.shown == "" {
			stopAtFailure = "-e"
		}
		fmt.Fprintf(&script, "set %s\n%sprintf -- '%s'\n", stopAtFailure, b.commands, divider)
	}
	line := slices.Concat(wrapper, []string{program(u.t, "bash"), "-c", script.String()})
	all, _ := u.command(line[0], line[1:]...).CombinedOutput() // a failure leaves out a divider
	lacks(u.t, string(all), canary)
	rest := string(all)
	for _, b := range blocks {
		output, after, ended := strings.Cut(rest, divider)
		switch {
		case !ended:
			u.t.Fatalf("%sfailed:\n%s", b.commands, output)
		case b.shown != "" && !fits(output, b.shown):
			u.t.Errorf("%sprinted:\n%s\nand the manual shows:\n%s", b.commands, output, b.shown)
		}
		rest = after
	}
}

func TestShownOutputMustFit(t *testing.T) {
	const shown = "ok in …\n…\nend\n"
	for output, want := range map[string]bool{
		"ok in 1s\nend\n": true, "ok in 1s\na\nb\nend\n": true,
		"not ok in 1s\nend\n": false, "ok in 1s\n": false, "ok in 1s\nend\nmore\n": false,
	} {
		if fits(output, shown) != want {
			t.Errorf("fits(%q) is not %v", output, want)
		}
	}
}
