package debug

import (
	"path"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// A target is what a session runs.
type target struct {
	language string
	// name is a file or a folder, or for Python perhaps a module.
	name               string
	isFolder, isModule bool
	// isTest says that the model wrote "::" after the name, and test is what followed that.
	isTest bool
	test   string
	args   []string
}

var languageOfExtension = map[string]string{".go": "go", ".py": "python", ".rs": "rust", ".c": "c", ".cc": "c", ".cpp": "c", ".cxx": "c"}

func (d *Debugger) parseTarget(program string, args []string) (target, error) {
	t := target{args: append([]string{}, args...)}
	if slices.ContainsFunc(append([]string{program}, args...), func(text string) bool { return strings.ContainsRune(text, 0) }) {
		return t, core.Errorf(core.ErrInvalidInput, "program and args cannot hold a NUL character")
	}
	module, isModule := strings.CutPrefix(program, "-m ")
	switch {
	case program == "":
		return t, core.Errorf(core.ErrInvalidInput, "start needs program")
	case isModule:
		t.language, t.name, t.isModule = "python", strings.TrimSpace(module), true
	default:
		t.name, t.test, t.isTest = strings.Cut(program, "::")
		t.name = d.reader.Name(t.name)
		if err := d.checkProgram(t.name); err != nil {
			return t, err
		}
		t.isFolder = d.reader.IsFolder(t.name)
		t.language = d.languageOf(t)
	}
	if t.isFolder && t.language == "" {
		return t, core.Errorf(core.ErrInvalidInput, "the folder %q is no package in the granted languages: %s; name a source file", core.Clip(t.name, 200), strings.Join(d.languages, ", "))
	}
	if !slices.Contains(d.languages, t.language) {
		return t, core.Errorf(core.ErrInvalidInput, "%q is no program in the granted languages: %s", core.Clip(program, 200), strings.Join(d.languages, ", "))
	}
	return t, nil
}

// languageOf takes a file of no known kind for one that is compiled already.
func (d *Debugger) languageOf(t target) string {
	switch {
	case t.isFolder && d.has(path.Join(t.name, "Cargo.toml")) && slices.Contains(d.languages, "rust"):
		return "rust"
	case t.isFolder && d.enclosing(t.name, "go.mod") != "" && slices.Contains(d.languages, "go"):
		return "go"
	case t.isFolder && t.isTest:
		return "python"
	case t.isFolder:
		return ""
	case t.isSource():
		return languageOfExtension[path.Ext(t.name)]
	}
	if info, err := d.reader.Lstat(t.name); err == nil && info.Mode()&0o111 == 0 {
		return ""
	}
	for _, language := range []string{"rust", "c", "go"} { // the first can show all that the second can
		if slices.Contains(d.languages, language) {
			return language
		}
	}
	return ""
}

func (t target) isSource() bool { return t.isFolder || languageOfExtension[path.Ext(t.name)] != "" }

// folder returns the target if it is one, and else the one that it lies in.
func (t target) folder() string {
	if t.isFolder {
		return t.name
	}
	return path.Dir(t.name)
}

func (d *Debugger) has(name string) bool {
	_, err := d.reader.Lstat(name)
	return err == nil
}

// enclosing returns dir or the nearest folder above it that has a file, or "".
func (d *Debugger) enclosing(dir, file string) string {
	for ; !d.has(path.Join(dir, file)); dir = path.Dir(dir) {
		if dir == path.Dir(dir) {
			return ""
		}
	}
	return dir
}
