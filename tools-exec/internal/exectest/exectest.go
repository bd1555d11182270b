// Package exectest holds what this module's tests share.
package exectest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Need returns a program's path. Without the program it skips the test, or in CI
// fails it.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}

// ExamplesNeed is [Need] for a package's examples, which cannot skip themselves.
// Call it from TestMain.
func ExamplesNeed(program string) {
	flag.Parse()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" && flag.Lookup("test.skip").Value.String() == "" {
		fmt.Println("SKIP: the examples:", err)
		_ = flag.Set("test.skip", "^Example") // it takes any text
	}
}

// Tree returns a new folder with these files. A name that ends in a slash is a
// folder, and a text that starts with "=> " makes a link.
func Tree(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	for name, text := range files {
		path := filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		target, isLink := strings.CutPrefix(text, "=> ")
		switch {
		case isLink:
			Must(t, os.Symlink(target, path))
		case strings.HasSuffix(name, "/"):
			Must(t, os.MkdirAll(path, 0o755))
		case strings.HasPrefix(text, "#!"):
			Must(t, os.WriteFile(path, []byte(text), 0o755))
		default:
			Must(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return dir
}

// Read returns a file's text, or "" if there is none.
func Read(parts ...string) string {
	data, _ := os.ReadFile(filepath.Join(parts...))
	return string(data)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Has fails the test for each part that the text lacks.
func Has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}
