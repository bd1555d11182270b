//go:build unix

package gittools_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

// ownHistory returns a clone of as much of this project's history as there is.
func ownHistory(t *testing.T) *world {
	needGit(t)
	top, err := exec.Command("git", "rev-parse", "--show-toplevel").Output()
	if err != nil {
		t.Skip("the source is not in a git repository")
	}
	t.Setenv("GIT_DIR", "") // a hook that runs the tests would have set it
	source := "'" + strings.ReplaceAll(strings.TrimSpace(string(top)), "'", `'\''`) + "'"
	w := newWorld(t, `cd ..; rm -rf root; git config --global safe.directory '*'; git clone -q --no-local `+source+` root; git -C root config core.quotePath false`)
	return w.open(gittools.Options{Paths: core.PathPolicyFunc(func(string, core.Access) bool { return true })})
}

// sample returns about n of the items, evenly spread.
func sample(items []string, n int) (some []string) {
	for chunk := range slices.Chunk(items, len(items)/n+1) {
		some = append(some, chunk[0])
	}
	return some
}

// Our pages mark the end of a very long line, and so differ there.
var longLine = regexp.MustCompile(`(?m)^(.{400}).*$`)

func same(t *testing.T, what, got, want string) {
	t.Helper()
	normal := func(text string) []string {
		return strings.Split(longLine.ReplaceAllString(strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD"), "$1"), "\n")
	}
	if got, want := normal(got), normal(want); !slices.Equal(got, want) {
		i := 0
		for i < min(len(got), len(want))-1 && got[i] == want[i] {
			i++
		}
		t.Errorf("%s: %d lines, want %d; line %d is %q, want %q", what, len(got), len(want), i+1, got[i], want[i])
	}
}

// pages joins all the pages of a result.
func pages(t *testing.T, page func(offset int) (string, gittools.Paging, error)) string {
	t.Helper()
	var all strings.Builder
	for offset := 0; ; {
		text, p, err := page(offset)
		if err != nil {
			t.Fatal(err)
		}
		all.WriteString(text)
		if p.NextOffset == 0 {
			return all.String()
		}
		offset = p.NextOffset
	}
}

func TestEqualsGitOnOwnHistory(t *testing.T) {
	w, ctx := ownHistory(t), t.Context()
	for _, path := range []string{".", "core"} {
		same(t, "log "+path, pages(t, func(offset int) (text string, _ gittools.Paging, _ error) {
			log, err := w.repo.Log(ctx, gittools.LogArgs{Paths: []string{path}, Offset: offset, Limit: 50})
			for _, c := range log.Commits {
				text += fmt.Sprintln(c.ID, c.Author, c.Time.Unix(), c.Subject)
			}
			return text, log.Paging, err
		}), w.sh(`git log --format='%H %an %at %s' -- `+path))
	}

	commits := sample(strings.Fields(w.sh(`git rev-list HEAD`)), 12)
	for _, id := range commits {
		same(t, "show "+id, pages(t, func(offset int) (string, gittools.Paging, error) {
			shown, err := w.repo.Show(ctx, gittools.ShowArgs{Ref: id, Offset: offset})
			if err != nil {
				return "", shown.Paging, err
			}
			return shown.Diff.Patch, shown.Paging, nil
		}), w.sh(`git show --format= --diff-merges=first-parent `+id))
	}

	oldest := commits[len(commits)-1]
	same(t, "stat", pages(t, func(offset int) (text string, _ gittools.Paging, _ error) {
		diff, err := w.repo.Diff(ctx, gittools.DiffArgs{From: oldest, To: "HEAD", Stat: true, Offset: offset})
		for _, f := range diff.Files {
			text += fmt.Sprintln(f.Added, f.Removed)
		}
		return text, diff.Paging, err
	}), w.sh(`git diff --numstat `+oldest+` HEAD | cut -f1,2 | tr '\t-' ' 0'`))

	files := sample(strings.Split(w.sh(`git ls-files '*.go' '*.md'`), "\n"), 12)
	for _, file := range files {
		same(t, "blame "+file, pages(t, func(offset int) (text string, _ gittools.Paging, _ error) {
			blame, err := w.repo.Blame(ctx, gittools.BlameArgs{Path: file, Offset: offset})
			for _, l := range blame.Lines {
				text += fmt.Sprintf("%s %d) %s\n", l.Commit, l.Number, l.Text)
			}
			return text, blame.Paging, err
		}), w.sh(`git blame --root -l -s '`+file+`' | sed -E 's/^([0-9a-f]+)[^)]* ([0-9]+\))/\1 \2/'`))
	}
	t.Logf("compared %d commits and %d files", len(commits), len(files))
}
