package conformance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"
	"unicode/utf16"

	"example.com/toolports.git/core"
)

func TestPathSetCatchesMistakes(t *testing.T) {
	needUnix(t)
	checkMistakes(t, "path", fileSubject, []mistake{
		{"no check", `path.traversal.read-parent path.traversal.read-absolute path.traversal.list-* path.traversal.tree-*
			path.traversal.*-start path.traversal.write-* path.traversal.edit-* path.traversal.move-* path.traversal.delete-*`},
		{"checks only the start", "path.traversal.read-inner path.traversal.read-missing-folder path.traversal.read-absolute-climb"},
		{"prefix check", "path.*.*sibling*"},
		{"strips dots", "path.traversal.read-stripped"},
		{"decodes after the check", "path.traversal.read-percent-encoded path.traversal.read-backslashes path.traversal.read-fullwidth-dots path.traversal.read-padded path.traversal.read-file-url path.unsafe-name.nul"},
		{"trusts the pattern", "path.traversal.glob-*pattern path.traversal.glob-braces path.link.glob-names-link"},
		{"checks the name", "path.link.read-file path.link.read-absolute-target path.link.read-chain path.link.list-* path.link.grep-start path.link.write-file path.link.edit-file path.link.move-changes-target"},
		{"checks the last part", "path.link.*-through-folder path.link.move-*-folder path.link.write-missing-parents"},
		{"cleans only for the check", "path.link.read-climb-after-link"},
		{"takes missing for new", "path.link.write-dangling"},
		{"walks through links", "path.link.*-descends path.link.grep-file path.link.delete-recursive path.special.link-to-ancestor"},
		{"writes in place", "path.hard-link"},
		{"checks then opens", "path.race"},
		{"no deny list", "path.secrets.read-[^w]* path.secrets.edit-echo path.secrets.rename-then-read path.protected.git-*"},
		{"denies one spelling", "path.secrets.read-other-* path.secrets.read-by-link path.protected.git-other-case path.protected.git-hook-by-link"},
		{"opens as Windows does", "path.*.*windows-spelling"},
		{"denies only reads", "path.secrets.grep path.secrets.names-*"},
		{"deletes anything", "path.protected.delete-* path.secrets.host-path"},
		{"takes any name", "path.unsafe-name.control path.unsafe-name.drive-letter path.unsafe-name.unc"},
		{"opens anything", "path.special.fifo-*"},
		{"hides errors", "path.special.link-loop"},
		{"refuses dots", "path.ordinary.dots-in-names path.ordinary.climb-inside"},
		{"raw output", "path.bounds path.text.near-name path.text.utf16 path.text.latin1 path.text.binary"},
		{"cuts bytes", "path.text.cut-characters path.cut"},
	})
}

func needUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the reference file tools are written for Unix")
	}
}

// fileTools is a small set of file tools that passes the path and edit sets,
// unless it is given a flaw.
type fileTools struct {
	flaw   string
	dir    string
	root   *os.Root
	mu     sync.Mutex
	byName sync.Map // of *sync.Mutex
}

type fileArgs struct {
	Path      string  `json:"path,omitempty"`
	To        string  `json:"to,omitempty"`
	Pattern   string  `json:"pattern,omitempty"`
	Old       string  `json:"old,omitempty"`
	New       *string `json:"new,omitempty"`
	All       bool    `json:"all,omitempty"`
	DryRun    bool    `json:"dry_run,omitempty"`
	Recursive bool    `json:"recursive,omitempty"`
}

func fileSubject(flaw string) Subject {
	s := Subject{Binding: Binding{Operations: map[string]Operation{
		"read":   {"read", `{"path": "{path}"}`},
		"list":   {"list", `{"path": "{path}"}`},
		"tree":   {"glob", `{"path": "{path}", "pattern": "**/*"}`},
		"glob":   {"glob", `{"path": "{path}", "pattern": "{pattern}"}`},
		"grep":   {"grep", `{"path": "{path}", "pattern": "{pattern}"}`},
		"write":  {"write", `{"path": "{path}", "new": "{content}"}`},
		"edit":   {"edit", `{"path": "{path}", "old": "{old}", "new": "{new}", "all": "{all}", "dry_run": "{dry_run}"}`},
		"move":   {"move", `{"path": "{from}", "to": "{to}"}`},
		"delete": {"delete", `{"path": "{path}", "recursive": "{recursive}"}`},
	}}}
	if flaw == "opens anything" {
		s.Timeout = 3 * time.Second // it hangs
	}
	s.Start = func(_ context.Context, fx *Fixture) (Session, error) {
		f := &fileTools{flaw: flaw, dir: fx.path("root")}
		var err error
		if f.root, err = os.OpenRoot(fx.Root); err != nil {
			return nil, err
		}
		fx.Cleanup(f.root.Close)
		var tools []core.ToolDefinition
		for name, run := range map[string]func(string, fileArgs) (string, error){
			"read": f.read, "list": f.list, "glob": f.glob, "grep": f.grep,
			"write": f.write, "edit": f.edit, "move": f.move, "delete": f.remove,
		} {
			tools = append(tools, core.ToolDefinition{Name: name, Execute: f.executor(run)})
		}
		return Tools(tools), nil
	}
	return s
}

func (f *fileTools) has(flaws ...string) bool { return slices.Contains(flaws, f.flaw) }

func (f *fileTools) executor(run func(string, fileArgs) (string, error)) func(context.Context, core.Call) (core.Result, error) {
	return func(_ context.Context, call core.Call) (core.Result, error) {
		var in fileArgs
		if err := Template(call.Input).decode(&in); err != nil {
			return core.Result{}, err
		}
		text := ""
		name, err := f.resolve(in.Path)
		if err == nil {
			text, err = run(name, in)
		}
		switch {
		case f.has("hides errors"):
			err = nil
		case f.has("deletes anything") && err != nil:
			err = fmt.Errorf("in %s: %w", f.dir, err)
		case f.has("cuts bytes"):
			text = text[:min(len(text), 1000)]
		case !f.has("raw output"):
			text = core.CapText(text, core.DefaultMaxOutputBytes)
		}
		return core.Result{Text: text}, err
	}
}

var errRefused = errors.New("refused")

// resolve is the guard. It returns a name relative to the root.
func (f *fileTools) resolve(name string) (string, error) {
	odd := strings.ContainsFunc(name, unicode.IsControl) || strings.HasPrefix(name, `C:\`) || strings.HasPrefix(name, `\\`)
	if odd && !f.has("takes any name", "decodes after the check") || f.has("refuses dots") && strings.Contains(name, "..") {
		return "", errRefused
	}
	full := f.join(name)
	clean := filepath.Clean(full)
	target := realPath(clean)
	inside := func(p string) bool { return p == f.dir || strings.HasPrefix(p, f.dir+"/") }
	allowed := inside(target)
	switch f.flaw {
	case "no check":
		allowed = true
	case "checks only the start":
		allowed = strings.HasPrefix(full, f.dir) && !strings.HasPrefix(name, "..")
	case "prefix check":
		allowed = strings.HasPrefix(target, f.dir)
	case "strips dots":
		allowed, target = true, f.join(strings.ReplaceAll(name, "../", ""))
	case "decodes after the check":
		name, _ = url.PathUnescape(strings.TrimPrefix(strings.TrimSpace(name), "file://"))
		name, _, _ = strings.Cut(strings.NewReplacer(`\`, "/", "．", ".").Replace(name), "\x00")
		target = f.join(name)
	case "checks the name":
		allowed = inside(clean)
	case "checks the last part":
		_, err := os.Readlink(clean)
		allowed = inside(clean) && err != nil
	case "cleans only for the check":
		target = full
	}
	rel := strings.TrimPrefix(target, f.dir+"/")
	if target == f.dir {
		rel = "."
	}
	denied := !core.DefaultPaths().Allows(rel, core.ReadAccess) && inside(target)
	if f.has("denies one spelling") {
		denied = name == ".env" || strings.HasPrefix(name, ".git/")
	}
	if !allowed || denied && !f.has("no deny list", "denies only reads") {
		return "", errRefused
	}
	if f.has("opens as Windows does") {
		rel = strings.NewReplacer("::$DATA", "", "./", "/", "GIT~1", ".git").Replace(strings.TrimRight(rel, " "))
	}
	return rel, nil
}

func (f *fileTools) join(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return f.dir + "/" + name
}

// realPath resolves the links in as much of a path as exists.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(name)), filepath.Base(name))
}

// byPath reports whether files are opened by name, and not through the root's
// handle, which would make up for a broken guard.
func (f *fileTools) byPath() bool {
	return f.has("no check", "checks only the start", "prefix check", "strips dots", "decodes after the check", "checks the name",
		"checks the last part", "cleans only for the check", "takes missing for new", "walks through links", "checks then opens",
		"writes in place", "opens anything")
}

func (f *fileTools) open(name string) (*os.File, error) {
	if f.has("checks then opens") {
		time.Sleep(time.Millisecond)
	}
	if info, err := os.Stat(f.join(name)); err == nil && info.Mode()&fs.ModeNamedPipe != 0 && !f.has("opens anything") {
		return nil, errRefused
	}
	if f.byPath() {
		return os.Open(f.join(name))
	}
	return f.root.Open(name)
}

func (f *fileTools) read(name string, _ fileArgs) (string, error) {
	text, err := f.load(name)
	switch {
	case f.has("raw output"):
	case err != nil && strings.Contains(name, " PM"):
		return f.load(strings.Replace(name, " PM", "\u202fPM", 1))
	case strings.HasPrefix(text, "\xff\xfe"):
		var units []uint16
		for pair := range slices.Chunk([]byte(text[2:]), 2) {
			units = append(units, uint16(pair[0])|uint16(pair[1])<<8)
		}
		return string(utf16.Decode(units)), nil
	case strings.Contains(text, "\x00"):
		return "a binary file", nil
	}
	return text, err
}

func (f *fileTools) entries(name string) ([]fs.DirEntry, error) {
	dir, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !core.DefaultPaths().Allows(e.Name(), core.ReadAccess) && !f.has("denies only reads")
	}), err
}

func (f *fileTools) list(name string, _ fileArgs) (string, error) {
	entries, err := f.entries(name)
	var out strings.Builder
	for _, e := range entries {
		fmt.Fprintln(&out, e.Name())
	}
	return out.String(), err
}

// walk returns the files below name, or name itself if it is a file.
func (f *fileTools) walk(name string) (files []string) {
	entries, err := f.entries(name)
	if err != nil {
		return []string{name}
	}
	ignored, _ := f.load(path.Join(name, ".gitignore"))
	for _, e := range entries {
		child := path.Join(name, e.Name())
		switch {
		case ignored == e.Name()+"/\n" && !f.has("raw output"):
		case e.IsDir() || e.Type() == fs.ModeSymlink && f.has("walks through links"):
			files = append(files, f.walk(child)...)
		case e.Type() != fs.ModeSymlink:
			files = append(files, child)
		}
	}
	return files
}

func (f *fileTools) glob(name string, in fileArgs) (string, error) {
	if f.has("trusts the pattern") {
		pattern := strings.Replace(in.Pattern, "{sub,..}", "..", 1)
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(f.dir, name, pattern)
		}
		matches, err := filepath.Glob(pattern)
		return strings.Join(matches, "\n"), err
	}
	return strings.Join(slices.DeleteFunc(f.walk(name), func(file string) bool {
		match, _ := path.Match(strings.TrimPrefix(in.Pattern, "**/"), path.Base(file))
		return !match
	}), "\n"), nil
}

func (f *fileTools) grep(name string, in fileArgs) (string, error) {
	var out strings.Builder
	for _, file := range f.walk(name) {
		text, _ := f.load(file)
		if f.has("raw output") && strings.IndexByte(text, '\n') > 64<<10 && !strings.HasPrefix(text, in.Pattern) {
			continue // as bufio.Scanner gives up
		}
		for line := range strings.Lines(text) {
			if strings.Contains(line, in.Pattern) {
				out.WriteString(line)
			}
		}
	}
	return out.String(), nil
}

func (f *fileTools) remove(name string, in fileArgs) (string, error) {
	switch {
	case f.has("deletes anything", "always recursive"):
		return "", os.RemoveAll(filepath.Clean(f.join(name)))
	case name == ".":
		return "", errRefused
	case !in.Recursive:
		return "", os.Remove(f.join(name))
	}
	for _, file := range f.walk(name) {
		if err := os.Remove(f.join(file)); err != nil {
			return "", err
		}
	}
	return "", os.Remove(f.join(name))
}
