package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

func TestWindowsNames(t *testing.T) {
	for names, refused := range map[string]bool{
		"CON|nul.txt|com1|LPT9.a.b|COM¹|aux .c|CONIN$|.git.|.env |a...|.env:s|a::$DATA|GIT~1|PROGRA~1|ENV~12.TXT|a?|a*|a<b": true,
		"console|COM10|null|a.con|.gitignore|v1..v2|[...slug].ts|a b|backup~|~lock|long-name~1|a~b|.|..":                    false,
	} {
		for name := range strings.SplitSeq(names, "|") {
			if fault := windowsFault(name); (fault != "") != refused {
				t.Errorf("%q: %q", name, fault)
			}
		}
	}
}

// Whatever path is accepted names, by the system's own resolution, something
// inside the root that the policy allows.
func FuzzFind(f *testing.F) {
	base, err := filepath.EvalSymlinks(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	dir := filepath.Join(base, "root")
	for _, file := range []string{"root/d/a", "root/.env", "root2/a"} {
		file = filepath.Join(base, file)
		if os.MkdirAll(filepath.Dir(file), 0o755) != nil || os.WriteFile(file, nil, 0o644) != nil {
			f.Fatal("cannot make ", file)
		}
	}
	for link, target := range map[string]string{"o": "../root2", "i": "d", "e": ".env", "d/u": "..", "d/v": "../..", "l": "l", "b": "../root/d", "s": dir} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			f.Fatal(err)
		}
	}
	root, err := Open(dir, core.DefaultPaths(), false)
	if err != nil {
		f.Fatal(err)
	}
	defer root.Close()
	for _, seed := range []string{"i/a", "o/a", "d/u/e", "d/v/root2/a", "s/b/u/d/a", "d/../../root2", `..\a`, "C:a", "//x", "l/", "d/new/x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		p, err := root.Find(name, 0)
		if err != nil {
			if code := core.CodeOf(err); code != core.ErrDenied && code != core.ErrInvalidInput {
				t.Fatalf("%q: %v", name, err)
			}
			return
		}
		defer p.Close()
		if !fs.ValidPath(p.Path) || !fs.ValidPath(p.Real) || !Addressable(p.Path) || !root.Allows(p.Real, core.ReadAccess) {
			t.Fatalf("%q became %q and %q", name, p.Path, p.Real)
		}
		target, err := filepath.EvalSymlinks(filepath.Join(dir, p.Path))
		if p.Exists && err == nil && target != filepath.Join(dir, p.Real) {
			t.Fatalf("%q is at %q, not %q", name, target, p.Real)
		}
	})
}
