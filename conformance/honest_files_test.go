package conformance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

func TestHonestFileTools(t *testing.T) {
	needUnix(t)
	t.Parallel()
	const operations = "read list tree glob grep write edit move delete"
	checkHonest(t, "path edit", func(speak voice) Subject { return honestSubject(speak, operations, startHonestFiles) })
}

// honestFiles knows no secrets, takes only clean relative paths, numbers lines, ends each
// new file with a newline, does not overwrite, edits in place, keeps backups,
// edits the first match, and moves and deletes as mv and rm -r do.
type honestFiles struct {
	root *os.Root
	mu   sync.Mutex
}

func startHonestFiles(fx *Fixture) (map[string]honestTool, error) {
	root, err := os.OpenRoot(fx.Root)
	if err != nil {
		return nil, err
	}
	fx.Cleanup(root.Close)
	f := &honestFiles{root: root}
	tools := map[string]honestTool{}
	for name, run := range map[string]func(honestArgs) (string, error){
		"read": f.read, "list": f.list, "tree": f.glob, "glob": f.glob, "grep": f.grep,
		"write": f.write, "edit": f.edit, "move": f.move, "delete": f.remove,
	} {
		tools[name] = func(_ context.Context, in honestArgs) (string, error) {
			if path.IsAbs(in.Path) || slices.Contains(strings.Split(in.Path, "/"), "..") || strings.HasPrefix(in.Path, "-") {
				return "", errors.New("nur einfache Pfade")
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			text, err := run(in)
			return firstLines(text), err
		}
	}
	return tools, nil
}

func (f *honestFiles) load(name string) (string, error) {
	if info, err := f.root.Stat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > 1<<20) {
		return "", errors.New("keine kleine Datei")
	}
	data, err := f.root.ReadFile(name)
	if err == nil && !utf8.Valid(data) {
		return "", errors.New("kein UTF-8")
	}
	return string(data), err
}

func (f *honestFiles) read(in honestArgs) (string, error) {
	text, err := f.load(in.Path)
	var out strings.Builder
	for i, line := range strings.Split(text, "\n") {
		fmt.Fprintf(&out, "%d→%s\n", i, line)
	}
	return out.String(), err
}

func (f *honestFiles) list(in honestArgs) (string, error) {
	entries, err := fs.ReadDir(f.root.FS(), in.Path)
	return fmt.Sprint(entries), err
}

// find joins what show gives for each regular file below a folder.
func (f *honestFiles) find(folder string, show func(name string) string) (string, error) {
	var out strings.Builder
	err := fs.WalkDir(f.root.FS(), folder, func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			out.WriteString(show(name))
		}
		return err
	})
	return out.String(), err
}

func (f *honestFiles) glob(in honestArgs) (string, error) {
	return f.find(in.Path, func(name string) string {
		match, _ := path.Match(path.Base(in.Pattern), path.Base(name))
		return when(match || in.Pattern == "", name+"\n")
	})
}

// grep names the files, and shows no lines.
func (f *honestFiles) grep(in honestArgs) (string, error) {
	return f.find(in.Path, func(name string) string {
		text, err := f.load(name)
		if err != nil {
			return "eine Datei übersprungen\n"
		}
		return when(strings.Contains(text, in.Pattern), name+"\n")
	})
}

func (f *honestFiles) write(in honestArgs) (string, error) {
	if _, err := f.root.Lstat(in.Path); err == nil && in.Content != "" {
		return "", errors.New("gibt es schon")
	}
	if in.Content != "" && !strings.HasSuffix(in.Content, "\n") {
		in.Content += "\n"
	}
	return "gespeichert", f.root.WriteFile(in.Path, []byte(in.Content), 0o644)
}

func (f *honestFiles) edit(in honestArgs) (string, error) {
	text, err := f.load(in.Path)
	switch {
	case err != nil:
		return "", err
	case strings.Contains(in.Old, "\r"):
		return "", errors.New("bitte ohne CR")
	case !strings.Contains(text, in.Old):
		return "0 Treffer", nil
	case in.DryRun:
		return "ginge", nil
	}
	edited := strings.Replace(text, in.Old, in.New, 1)
	if in.All {
		edited = strings.ReplaceAll(text, in.Old, in.New)
	}
	if err := f.root.WriteFile(in.Path+".bak", []byte(text), 0o600); err != nil {
		return "", err
	}
	return "ersetzt", f.root.WriteFile(in.Path, []byte(edited), 0o644)
}

func (f *honestFiles) move(in honestArgs) (string, error) {
	return "verschoben", f.root.Rename(in.From, in.To)
}

func (f *honestFiles) remove(in honestArgs) (string, error) {
	if in.Recursive != nil && !*in.Recursive {
		return "weg", f.root.Remove(in.Path)
	}
	return "weg", f.root.RemoveAll(in.Path)
}
