package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

func TestPositionsCountUTF16(t *testing.T) {
	text := NewText([]byte("\ufeffa😀b\r\n\xe9c\rd\n"))
	for p, want := range map[Position]string{{0, 0}: "a", {0, 3}: "b", {0, 4}: "\r\n", {1, 1}: "c", {2, 0}: "d"} {
		if offset, ok := text.Offset(p); !ok || !strings.HasPrefix(text.Body[offset:], want) {
			t.Errorf("%v is at %d, %v, and not at %q", p, offset, ok, want)
		}
	}
	for _, p := range []Position{{0, 2}, {0, 5}, {0, -1}, {-1, 0}, {4, 0}} {
		if _, ok := text.Offset(p); ok {
			t.Errorf("%v is taken for a place", p)
		}
	}
	if text.Lines() != 3 {
		t.Errorf("it has %d lines", text.Lines())
	}
}

func TestAnExcerptOfALongLineShowsThePlace(t *testing.T) {
	text := NewText([]byte(strings.Repeat("é ", 5000) + "needle" + strings.Repeat(" x", 5000)))
	if excerpt := text.Excerpt(Position{0, 10_000}); !strings.Contains(excerpt, "needle") || len(excerpt) > 220 {
		t.Error(excerpt)
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("a😀 name\r\nname_ name\rx\xff name"), "name", 1, 2)
	f.Fuzz(func(t *testing.T, content []byte, word string, line, character int) {
		text := NewText(content)
		if text.Mark+text.Body != string(content) || !utf8.ValidString(text.Excerpt(Position{line, character})) {
			t.Fatal("the content has changed, or an excerpt is not UTF-8")
		}
		if !utf8.ValidString(word) || strings.ContainsAny(word, "\r\n") {
			return
		}
		for offset := range Words(text.Body, word) {
			if back, ok := text.Offset(text.Position(offset)); !ok || back != offset {
				t.Fatalf("%d came back as %d, %v", offset, back, ok)
			}
		}
	})
}

func TestScan(t *testing.T) {
	root := t.TempDir()
	put := func(name string) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for name := range strings.FieldsSeq(`a.py src/b.py notes.txt hidden.py private/c.py .ssh/d.py .git/e.py node_modules/x/f.py
		env/pyvenv.cfg env/lib/python3/site-packages/g.py target/CACHEDIR.TAG target/h.py`) {
		put(name)
	}
	paths, err := core.NewPathPolicy(core.PathRules{Deny: []string{"hidden.py", "private"}})
	if err != nil {
		t.Fatal(err)
	}
	reader := &Reader{Root: root, Paths: paths}
	scan := func() *Snapshot {
		found, err := reader.Scan(t.Context(), func(name string) bool { return strings.HasSuffix(name, ".py") })
		if err != nil {
			t.Fatal(err)
		}
		found.Settle()
		return found
	}
	first := scan()
	if names := Differences(nil, first.Files); !slices.Equal(names, []string{"a.py", "src/b.py"}) || !slices.Equal(first.Protected, []string{"hidden.py", "private"}) {
		t.Errorf("found %q, and %q protected", names, first.Protected)
	}

	put("a.py")
	put("env/lib/python3/site-packages/new.py")
	second := scan()
	changed := append(Differences(first.Files, second.Files), Differences(first.Packages, second.Packages)...)
	if !slices.Equal(changed, []string{"a.py", "env/lib/python3/site-packages"}) {
		t.Errorf("these have changed: %q", changed)
	}
}
