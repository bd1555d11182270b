package fstools_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

type toolCall struct {
	tool string
	args any
}

// uses returns each way in which a tool can follow a path to a file holding "CANARY".
func uses(path string) []toolCall {
	return []toolCall{
		{"read_file", fstools.ReadArgs{Path: path}},
		{"grep", fstools.GrepArgs{Pattern: "NARY", Path: path}},
		{"edit_file", replace(path, "NARY", "x")},
		{"write_file", fstools.WriteArgs{Path: path, Content: "x"}},
	}
}

func TestPathsThatAreRefused(t *testing.T) {
	w := writable(t, "../outside/a=CANARY", "../root2/a=CANARY", ".env=CANARY", ".git/config=CANARY", "d/", "ok=fine",
		"file -> ../outside/a", "dir -> ../outside", "abs -> {root}/../outside/a", "hop -> file", "d/up -> ../..",
		"notes -> .env", "meta -> .git", "key.pem -> ../outside/a", "self -> .", "via -> dir/../root2/a")
	for _, path := range []string{
		"../outside/a", "../root2/a", "d/../../outside/a", w.dir + "2/a", w.dir + "/../outside/a",
		"file", "dir/a", "abs", "hop", "d/up/outside/a", "via", ".env", "d/../.env", w.path(".env"), "notes", "meta/config", "self/self/.env", "key.pem",
	} {
		control := path
		if !filepath.IsAbs(path) {
			control = w.dir + "/" + path
		}
		if data, err := os.ReadFile(control); string(data) != "CANARY" {
			t.Fatalf("without the guard %s gives %q, %v", path, data, err)
		}
		for _, use := range uses(path) {
			if text := w.fails(core.ErrDenied, use.tool, use.args); !filepath.IsAbs(path) && strings.Contains(text, filepath.Dir(w.dir)) {
				t.Errorf("a host path is in %q", text)
			}
		}
	}
	for _, path := range []string{"../outside/a", "dir/a", ".env", "meta/config", "dir/new", ".GIT/x", "d/.ENV.local"} {
		w.fails(core.ErrDenied, "delete_file", fstools.DeleteArgs{Path: path})
		w.fails(core.ErrDenied, "move_file", fstools.MoveArgs{From: path, To: "new/x"})
		w.fails(core.ErrDenied, "move_file", fstools.MoveArgs{From: "ok", To: path})
	}
	for _, path := range []string{"..", "../", "dir", "dir/", "dir/.", "meta", "d/up"} {
		w.fails(core.ErrDenied, "list_dir", fstools.ListArgs{Path: path})
		w.fails(core.ErrDenied, "glob", fstools.GlobArgs{Pattern: "*", Path: path})
		w.fails(core.ErrDenied, "glob", fstools.GlobArgs{Pattern: path + "/*"})
	}
	w.fails(core.ErrDenied, "glob", fstools.GlobArgs{Pattern: "*/../../outside/*"})
	w.gives("grep", `{"pattern":"CANARY"}`, "no matches", "[left out: 2 denied by the path policy, 9 links or special files (give a link as path to follow it)]")
	w.gives("glob", `{"pattern":"**"}`, "ok", "[left out: 2 denied by the path policy, 9 links or special files (give a link as path to follow it)]")
	w.gives("list_dir", `{"depth":5}`, "d/", "ok\t4 B", "self\tlink", "[left out: 10 denied by the path policy]")
}

func TestSpellingsThatAreRefused(t *testing.T) {
	w := writable(t, "loop -> loop", "f=x", "dangling -> ../new", "../outside/")
	for path, code := range map[string]core.Code{
		`C:\x`: core.ErrDenied, "c:x": core.ErrDenied, `\\server\share`: core.ErrDenied, "/" + w.path("f"): core.ErrDenied, `..\x`: core.ErrDenied,
		`a\..\..\x`: core.ErrDenied, "~/x": core.ErrDenied, "file://" + w.path("f"): core.ErrDenied, "dangling": core.ErrDenied, "dangling/x": core.ErrDenied,
		"": core.ErrInvalidInput, "a\x00b": core.ErrInvalidInput, "a\nb": core.ErrInvalidInput, "a\x7f": core.ErrInvalidInput, "a\xff": core.ErrInvalidInput,
		"loop": core.ErrInvalidInput, "f/x": core.ErrInvalidInput, "new/": core.ErrInvalidInput, ".": core.ErrInvalidInput,
		"new/" + strings.Repeat("a", 300): core.ErrInvalidInput, strings.Repeat("a/", 2100): core.ErrInvalidInput,
	} {
		before := w.tree("..")
		if err := w.WriteFile(t.Context(), path, []byte("x")); !errors.Is(err, code) || w.tree("..") != before {
			t.Errorf("%.40q: got %v, want %s and no change", path, err, code)
		}
	}
}

func TestPathsThatWork(t *testing.T) {
	odd := "[...slug].ts|v1..v2/a.txt|a b/c d|..a|caf\u00e9|the\u0301|-rf|.gitignore|.env.example|語/🙂|~a|%2e%2e/x"
	if !onWindows { // which drops a final dot
		odd += "|a.."
	}
	w := writable(t)
	for name := range strings.SplitSeq(odd, "|") {
		w.ok("write_file", fstools.WriteArgs{Path: name, Content: "# " + name})
	}
	for name := range strings.SplitSeq(odd, "|") {
		w.holds(name, "# "+name)
		contains(t, w.ok("read_file", fstools.ReadArgs{Path: name}), "\t# "+name)
		contains(t, w.ok("glob", fstools.GlobArgs{Pattern: name}), name)
	}
}

func TestLinksThatWork(t *testing.T) {
	for _, path := range []string{"rel", "abs", "dir/a", "d/up/d/a", "back", "./d//x/../a", "{root}/d/a", "{alias}/dir/a"} {
		for _, use := range uses(path) {
			w := writable(t, "d/a=CANARY", "rel -> d/a", "abs -> {root}/d/a", "dir -> d/", "d/up -> ..", "back -> ../root/d/a", "../alias -> root")
			physical, alias := w.dir, w.path("../alias")
			w.dir = alias
			w = w.reopen(fstools.Options{Write: true})
			for _, u := range uses(strings.NewReplacer("{root}", physical, "{alias}", alias).Replace(path)) {
				if u.tool == use.tool && w.ok(u.tool, u.args) != "" && !strings.Contains(w.ok("grep", `{"pattern":"x|NARY"}`), "d/a:1:") {
					t.Errorf("%s of %s did not reach d/a", u.tool, path)
				}
			}
			contains(t, w.tree("."), "rel -> d/a") // a write leaves the link a link
		}
	}
}

func TestStrict(t *testing.T) {
	long := strings.Repeat("d/", 260) + "a"
	lax := open(t, fstools.Options{}, "d/a=x", "link -> d/a", "dir -> d", "../outside/a=x", long+"=x")
	must(t, os.Link(lax.path("../outside/a"), lax.path("hard")))
	strict := lax.reopen(fstools.Options{Strict: true})
	strict.ok("read_file", fstools.ReadArgs{Path: "d/a"})
	for _, path := range []string{"link", "dir/a", lax.path("d/a"), "hard", long} {
		lax.ok("read_file", fstools.ReadArgs{Path: path})
		if _, code := strict.call("read_file", fstools.ReadArgs{Path: path}); code == "" {
			t.Errorf("%.40s was read", path)
		}
	}
}

func TestReadOnlyByDefault(t *testing.T) {
	w := open(t, fstools.Options{}, "a=x")
	w.fails(core.ErrNotFound, "write_file", fstools.WriteArgs{Path: "a"})
	_, editErr := w.Edit(t.Context(), replace("a", "x", "y"))
	_, moveErr := w.Move(t.Context(), fstools.MoveArgs{From: "a", To: "b"})
	_, deleteErr := w.Delete(t.Context(), fstools.DeleteArgs{Path: "a"})
	for _, err := range []error{editErr, moveErr, deleteErr, w.WriteFile(t.Context(), "a", nil)} {
		if !errors.Is(err, core.ErrDenied) {
			t.Error(err)
		}
	}
	size := 0
	for _, def := range w.Tools() {
		size += len(def.Name) + len(def.Description) + len(def.InputSchema)
	}
	w.holds("a", "x")
	if size > 4000 {
		t.Errorf("the definitions take %d bytes", size)
	}
	must(t, w.Close())
	w.fails(core.ErrUnavailable, "read_file", fstools.ReadArgs{Path: "a"})
}

func TestDeniedFilesPinTheirFolders(t *testing.T) {
	paths, err := core.NewPathPolicy(core.PathRules{Deny: []string{"conf/prod/*.yml", "caf\u00e9"}})
	must(t, err)
	w := open(t, fstools.Options{Write: true, Paths: paths}, "app/a=1", "app/deep/.env=CANARY", "conf/prod/db.yml=CANARY", "stage/new.yml=1",
		"alias -> conf", "cafe\u0301=CANARY")
	for _, dir := range []string{"app", "app/deep", "conf", "conf/prod", "alias/prod", "."} {
		w.fails(core.ErrDenied, "move_file", fstools.MoveArgs{From: dir, To: "x/y"})
		w.fails(core.ErrDenied, "delete_file", fstools.DeleteArgs{Path: dir, Recursive: true})
	}
	w.fails(core.ErrDenied, "read_file", fstools.ReadArgs{Path: "cafe\u0301"})
	w.gives("grep", `{"pattern":"CANARY","path":"alias"}`, "no matches", "[left out: 1 denied by the path policy]")

	// Neither an error nor a suggestion tells whether a denied file exists.
	w.fails(core.ErrDenied, "read_file", fstools.ReadArgs{Path: "conf/prod/none.yml"})
	w.fails(core.ErrDenied, "read_file", fstools.ReadArgs{Path: "app/deep/.env/x"})
	w.fails(core.ErrNotFound, "read_file", fstools.ReadArgs{Path: "conf/prod/db.ym"}, "look for it")

	must(t, os.RemoveAll(w.path("conf/prod")))
	w.fails(core.ErrDenied, "move_file", fstools.MoveArgs{From: "stage", To: "conf/prod"})
	w.ok("move_file", fstools.MoveArgs{From: "stage", To: "conf/test"})
}

func TestReadAndWriteAreJudgedApart(t *testing.T) {
	w := open(t, fstools.Options{Write: true, Paths: core.PathPolicyFunc(func(rel string, access core.Access) bool {
		return (rel != "fixed" || access != core.WriteAccess) && (rel != "dropbox" || access != core.ReadAccess)
	})}, "fixed=a", "dropbox=CANARY")
	if text := w.ok("read_file", `{"path":"fixed"}`); strings.Contains(text, "version=") {
		t.Errorf("a file that cannot be edited has a version: %s", text)
	}
	w.fails(core.ErrDenied, "edit_file", replace("fixed", "a", "b"))
	w.fails(core.ErrDenied, "edit_file", replace("dropbox", "CANAR", "b"))
	w.fails(core.ErrDenied, "move_file", fstools.MoveArgs{From: "dropbox", To: "open"})
	contains(t, w.ok("write_file", fstools.WriteArgs{Path: "dropbox", Content: "CANARY"}), "replaced") // "unchanged" would confirm a guess
}

func TestFSView(t *testing.T) {
	w := open(t, fstools.Options{}, "a=1", "d/b=22", "d.txt=3", "empty/", "link -> d/b", "dir -> d", ".env=CANARY", "notes -> .env", "out -> ../x", "../x=CANARY")
	view := w.FS()
	must(t, fstest.TestFS(view, "a", "d/b", "d.txt", "empty", "link"))
	if names, _ := fs.Glob(view, "*"); strings.Join(names, " ") != "a d d.txt empty link" {
		t.Errorf("the view lists %q", names)
	}
	for name, want := range map[string]error{"dir/b": nil, ".env": fs.ErrPermission, "notes": fs.ErrPermission, "out": fs.ErrPermission, "../x": fs.ErrInvalid, "no": fs.ErrNotExist} {
		if _, err := fs.ReadFile(view, name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}
