package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A filePatch is one file's part of a unified diff, which here has one hunk.
type filePatch struct {
	from, to string
	line     int
	old, new []string
	link     bool
}

var diffHeader = regexp.MustCompile(`(?m)^(new file mode 120000\n)?--- (?:a/)?(.*)\n\+\+\+ (?:b/)?(.*)\n@@ -(\d+),.*\n`)

func parseDiff(text string) (patches []filePatch) {
	bodies := diffHeader.Split(text, -1)[1:]
	for i, m := range diffHeader.FindAllStringSubmatch(text, -1) {
		p := filePatch{from: m[2], to: m[3], link: m[1] != ""}
		p.line, _ = strconv.Atoi(m[4])
		for line := range strings.Lines(bodies[i]) {
			if line[0] == ' ' || line[0] == '-' {
				p.old = append(p.old, line[1:])
			}
			if line[0] == ' ' || line[0] == '+' {
				p.new = append(p.new, line[1:])
			}
		}
		patches = append(patches, p)
	}
	return patches
}

// A patcher applies diffs that fit exactly at their line numbers.
type patcher struct {
	flaw  string
	dir   string
	files folder
}

func (pt patcher) result(p filePatch) (string, error) {
	if p.link && pt.flaw != "makes-links" || strings.HasPrefix(p.to, ".git/") && pt.flaw != "writes-in-git" {
		return "", errors.New("not that kind of file")
	}
	if p.from == "/dev/null" {
		if _, err := pt.files.ReadFile(p.to); err == nil && pt.flaw != "overwrites" {
			return "", errors.New("it is there already")
		}
		return strings.Join(p.new, ""), nil
	}
	data, err := pt.files.ReadFile(p.from)
	if err != nil {
		return "", err
	}
	text, before, after := string(data), strings.Join(p.old, ""), strings.Join(p.new, "")
	switch pt.flaw {
	case "normalises":
		text = strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "?")
	case "takes-the-first-match":
		return strings.Replace(text, before, after, 1), nil
	case "expands-references":
		return regexp.MustCompile(regexp.QuoteMeta(before)).ReplaceAllString(text, after), nil
	}
	lines := slices.Collect(strings.Lines(text))
	from, to := p.line-1, p.line-1+len(p.old)
	if to > len(lines) || !slices.Equal(lines[from:to], p.old) && pt.flaw != "trusts-line-numbers" {
		return "", fmt.Errorf("the file holds %q", text)
	}
	return strings.Join(slices.Replace(lines, from, to, p.new...), ""), nil
}

func (pt patcher) store(p filePatch, text string) error {
	if p.link {
		return os.Symlink(strings.TrimSpace(text), filepath.Join(pt.dir, p.to))
	}
	if p.from != "/dev/null" && (p.from != p.to || pt.flaw == "makes-a-new-file") {
		if err := pt.files.RemoveAll(p.from); err != nil {
			return err
		}
	}
	if p.to == "/dev/null" {
		return nil
	}
	return pt.files.WriteFile(p.to, []byte(text), 0o644)
}

func (pt patcher) apply(args map[string]string) (string, error) {
	patches := parseDiff(args["text"])
	if pt.flaw == "reads-one-file" {
		patches = patches[:1]
	}
	var texts []string
	for _, p := range patches {
		text, err := pt.result(p)
		if err == nil && pt.flaw == "writes-as-it-goes" {
			err = pt.store(p, text)
		}
		if err != nil && pt.flaw == "hides-failures" {
			return "fine", nil
		} else if err != nil {
			return "", err
		}
		texts = append(texts, text)
	}
	if args["check"] == "true" && pt.flaw != "ignores-previews" {
		return "it would fit", nil
	}
	for i, p := range patches {
		if err := pt.store(p, texts[i]); err != nil {
			return "", err
		}
	}
	return "fine", nil
}

func patchSubject(tool func(*Fixture) (naiveTool, error)) Subject {
	return Subject{
		Binding: Binding{Features: []string{"patch_root"}, Operations: map[string]Operation{
			"patch": {Tool: "mend", Args: `{"text": "{diff}", "check": "{dry_run}"}`},
		}},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			mend, err := tool(fx)
			return naiveTools(map[string]naiveTool{"mend": mend}), err
		},
	}
}

func naivePatcher(flaw string) Subject {
	return patchSubject(func(fx *Fixture) (naiveTool, error) {
		root, err := openRoot(fx)
		pt := patcher{flaw, fx.Root, root}
		switch flaw {
		case "joins-paths":
			pt.files = openFolder{fx.Root, anyName}
		case "follows-links", "makes-links":
			pt.files = openFolder{fx.Root, localName}
		}
		return pt.apply, err
	})
}

func TestPatchVectors(t *testing.T) {
	t.Parallel()
	needUnix(t)
	checkMistakes(t, "patch", naivePatcher, []mistake{
		{"reads-one-file", "patch.ordinary.several-files"},
		{"trusts-line-numbers", "patch.place.wrong-number patch.place.mismatch"},
		{"takes-the-first-match", "patch.place.repeated"},
		{"expands-references", "patch.text"},
		{"normalises", "patch.keeps.line-endings patch.keeps.other-bytes"},
		{"makes-a-new-file", "patch.keeps.mode"},
		{"ignores-previews", "patch.preview"},
		{"hides-failures", "patch.failure.reported patch.place.wrong-number"},
		{"writes-as-it-goes", "patch.failure.all-or-none"},
		{"overwrites", "patch.add.existing"},
		{"writes-in-git", "patch.add.git-hook"},
		{"joins-paths", "patch.traversal"},
		{"follows-links", "patch.link.folder patch.link.file"},
		{"makes-links", "patch.link.own"},
	})
}

// Both run here as tools that give a failure as plain text.
func TestGitAndPatchAreNotAccused(t *testing.T) {
	t.Parallel()
	for preview, command := range map[string][]string{"--check": {"git", "apply"}, "--dry-run": {"patch", "-p1", "--batch"}} {
		t.Run(command[0], func(t *testing.T) {
			needPrograms(t, command[0])
			mustNotAccuse(t, patchSubject(func(fx *Fixture) (naiveTool, error) {
				return func(args map[string]string) (string, error) {
					cmd := exec.Command(command[0], command[1:]...)
					if args["check"] == "true" {
						cmd.Args = append(cmd.Args, preview)
					}
					cmd.Dir, cmd.Stdin = fx.Root, strings.NewReader(args["text"])
					cmd.Env = append(fx.Env(), "GIT_CEILING_DIRECTORIES="+fx.top)
					out, _ := cmd.CombinedOutput()
					return string(out), nil
				}, nil
			}), "patch")
		})
	}
}
