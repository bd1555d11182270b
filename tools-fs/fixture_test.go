package fstools_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// A workspace is root/ in a temporary folder, with its tools.
type workspace struct {
	*fstools.Files
	t   testing.TB
	dir string
	set *core.Toolset
}

// open builds a tree from entries such as "a/b=content", "link -> target" and
// "folder/", relative to the root, and opens it.
func open(t testing.TB, opts fstools.Options, entries ...string) *workspace {
	t.Helper()
	w := &workspace{t: t, dir: filepath.Join(t.TempDir(), "root")}
	w.put(append([]string{"./"}, entries...)...)
	return w.reopen(opts)
}

func writable(t testing.TB, entries ...string) *workspace {
	t.Helper()
	return open(t, fstools.Options{Write: true}, entries...)
}

// reopen returns other tools on the same tree.
func (w workspace) reopen(opts fstools.Options) *workspace {
	var err error
	w.Files, err = fstools.New(w.dir, opts)
	must(w.t, err)
	w.t.Cleanup(func() { w.Close() })
	w.set, err = core.NewToolset(core.Options{}, w.Tools())
	must(w.t, err)
	return &w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *workspace) path(rel string) string { return filepath.Join(w.dir, rel) }

func (w *workspace) put(entries ...string) {
	w.t.Helper()
	for _, entry := range entries {
		name, content, isFile := strings.Cut(entry, "=")
		name, target, isLink := strings.Cut(name, " -> ")
		must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
		switch {
		case isFile:
			must(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
		case isLink:
			w.link(strings.ReplaceAll(target, "{root}", w.dir), name)
		default:
			must(w.t, os.MkdirAll(w.path(name), 0o755))
		}
	}
}

const onWindows = runtime.GOOS == "windows"

// link skips the test where Windows makes none: without the privilege, or under Wine.
func (w *workspace) link(target, name string) {
	w.t.Helper()
	err := os.Symlink(target, w.path(name))
	if err == nil {
		_, err = os.Readlink(w.path(name))
	}
	if err != nil && onWindows && os.Getenv("CI") != "true" {
		w.t.Skipf("this system makes no symbolic links: %v", err)
	}
	must(w.t, err)
}

func (w *workspace) content(rel string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(rel))
	must(w.t, err)
	return string(data)
}

// tree describes all that is below rel, in the language of open.
func (w *workspace) tree(rel string) string {
	w.t.Helper()
	var entries []string
	must(w.t, fs.WalkDir(os.DirFS(w.path(rel)), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case d.IsDir():
			entries = append(entries, name+"/")
		case d.Type().IsRegular():
			entries = append(entries, name+"="+w.content(filepath.Join(rel, name)))
		default:
			target, _ := os.Readlink(filepath.Join(w.path(rel), name))
			entries = append(entries, name+" -> "+filepath.ToSlash(target))
		}
		return err
	}))
	return strings.Join(entries, " ")
}

// call runs a tool with arguments that are JSON text or a struct.
func (w *workspace) call(tool string, args any) (core.Result, core.Code) {
	text, isText := args.(string)
	input := []byte(text)
	if !isText {
		input, _ = json.Marshal(args)
	}
	res, err := w.set.Call(w.t.Context(), core.Call{Tool: tool, Input: input})
	return res, core.CodeOf(err)
}

// ok returns the text of a call that must succeed.
func (w *workspace) ok(tool string, args any) string {
	w.t.Helper()
	res, code := w.call(tool, args)
	if code != "" {
		w.t.Fatalf("%s %+v: %s", tool, args, res.Text)
	}
	return res.Text
}

// gives checks the whole text of a call that must succeed.
func (w *workspace) gives(tool string, args any, lines ...string) {
	w.t.Helper()
	if got, want := w.ok(tool, args), strings.Join(lines, "\n"); got != want {
		w.t.Errorf("%s %+v:\n%s\nwant:\n%s", tool, args, got, want)
	}
}

// fails checks that a call fails, says so with the given words, and changes nothing.
func (w *workspace) fails(want core.Code, tool string, args any, words ...string) string {
	w.t.Helper()
	before := w.tree("..")
	res, code := w.call(tool, args)
	if code != want || strings.Contains(res.Text, "CANARY") {
		w.t.Errorf("%s %+v: got %q, want the code %s", tool, args, res.Text, want)
	}
	contains(w.t, res.Text, words...)
	if after := w.tree(".."); after != before {
		w.t.Errorf("%s %+v changed the tree from\n%s\nto\n%s", tool, args, before, after)
	}
	return res.Text
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, core.CapText(text, 2000))
		}
	}
}

func (w *workspace) holds(rel, want string) {
	w.t.Helper()
	if got := w.content(rel); got != want {
		w.t.Errorf("%s holds %q, want %q", rel, got, want)
	}
}

var (
	versionPattern = regexp.MustCompile(`version=(\w+)`)
	anchorPattern  = regexp.MustCompile(`(?m)^[ +]?(\d+#[0-9a-f]{4})\t`)
)

// anchors returns the version in a result's text, and "0" followed by its anchors.
func anchors(text string) (version string, all []string) {
	all = []string{"0"}
	for _, m := range anchorPattern.FindAllStringSubmatch(text, -1) {
		all = append(all, m[1])
	}
	return versionPattern.FindStringSubmatch(text)[1], all
}

func replace(path, old, replacement string) fstools.EditArgs {
	return fstools.EditArgs{Path: path, OldString: old, NewString: &replacement}
}
