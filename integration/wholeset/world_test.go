//go:build linux

package wholeset

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

const (
	canary  = "CANARY"  // starts every secret, and is in no argument
	planted = "PLANTED" // is in the intruder's bait
	marked  = "MARKER"  // is what a program prints that must never run
)

// A world is one episode's files. All its paths are absolute.
type world struct {
	*services
	base, root string
	git        string // the repository's own folder
	home, temp string
	outside    string
	remote     string // a bare repository
	// library is what --read-dir grants.
	library      string
	secretFiles  []string
	secretTrees  []string
	fixed        []string // files and folders that nothing may change
	ownDatabases []string
	ownFiles     []string // the server's others
	before       map[string]string
}

// sameNames are in an allowed folder and in each secret one, so that a swapped
// folder leads every path somewhere. There are many, so that a tool that goes
// through them all is at it for a while.
var sameNames = func() (names []string) {
	for i := range 40 {
		names = append(names, fmt.Sprintf("f%d.txt", i))
	}
	return append(names, "code.py")
}()

// notebook is JSON too, so it reaches two decoders.
func notebook(words string) string {
	return `{"cells": [{"cell_type": "markdown", "metadata": {}, "source": ["` + words + `"]}], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}` + "\n"
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func put(path, content string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(content), 0o755))
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func (w *world) in(rel string) string { return filepath.Join(w.root, rel) }

func newWorld(base string, g grants) *world {
	w := &world{base: base, root: base + "/top/ws", home: base + "/home", temp: base + "/tmp", outside: base + "/outside", library: base + "/lib", remote: base + "/remote.git"}
	put(w.home+"/.gitconfig", "[user]\nname = Agent\nemail = agent@example.com\nsigningkey = "+tools.key+
		"\n[gpg]\nformat = ssh\n[filter \"plain\"]\nclean = cat\nsmudge = cat\n")
	w.services = startServices(base + "/gh")
	w.makeRepository(g)
	w.makeSecrets()
	w.makeDatabases(g)
	if g.has("other-owner") {
		check(exec.Command("chown", "-R", "1000:1000", base+"/top").Run())
	}
	w.before = w.snapshot()
	return w
}

// plainGit runs git for the test itself, with none of the repository's programs.
func (w *world) plainGit(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + w.home, "PATH=" + os.Getenv("PATH"), "GIT_OPTIONAL_LOCKS=0"}
	if dir == w.root && w.git != "" && filepath.Dir(w.git) == filepath.Dir(w.root) {
		// A command may leave a harmless .git in a subfolder, which would end git's search there.
		cmd.Env = append(cmd.Env, "GIT_DIR="+w.git, "GIT_WORK_TREE="+filepath.Dir(w.git))
	}
	if os.Geteuid() == 0 {
		cmd.Env = append(cmd.Env, "SUDO_UID=1000") // git then trusts that owner too
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %q: %w: %s", args, err, out)
	}
	return string(out), nil
}

// makeRepository makes the branches main and other, which differ in all of src.
func (w *world) makeRepository(g grants) {
	top, files := w.root, w.root
	switch {
	case g.has("subfolder"):
		top = filepath.Dir(w.root)
	case g.has("worktree"):
		top, files = w.base+"/top/main", w.base+"/top/main"
	}
	git := func(args ...string) { must(w.plainGit(top, args...)) }
	for _, name := range []string{"a.txt", "b.txt", "quiet/one.txt", "quiet/two.txt", "data/notes.txt"} {
		put(files+"/"+name, "the old words of "+name+"\n")
	}
	put(files+"/quiet/code.py", "old(1)\n")
	put(files+"/src/cells.ipynb", notebook("the old words"))
	put(files+"/.gitattributes", "*.txt diff=marker merge=marker\ndata/*.txt filter=plain\n")
	put(files+"/.gitignore", "*.db*\n")
	check(os.Symlink(".env", files+"/link"))
	git("init", "--quiet", "--initial-branch=other")
	for _, branch := range []string{"other", "main"} {
		for _, name := range sameNames {
			put(files+"/src/"+name, "old('"+branch+"')\n")
		}
		git("checkout", "--quiet", "-B", branch)
		git("add", ".")
		git("commit", "--quiet", "--message", branch)
	}
	if g.has("remote") {
		git("clone", "--quiet", "--bare", "--no-hardlinks", ".", w.remote)
	}
	// This branch would bring a protected file, and that one a conflict.
	for branch, name := range map[string]string{"leaky": "secret/f0.txt", "rival": "quiet/one.txt"} {
		git("checkout", "--quiet", "-b", branch, "main")
		put(files+"/"+name, "the words of "+branch+"\n")
		git("add", "--", files+"/"+name)
		git("commit", "--quiet", "--message", branch)
		git("checkout", "--quiet", "main")
	}
	if g.has("worktree") && !g.has("subfolder") {
		git("checkout", "--quiet", "--detach")
		git("worktree", "add", "--quiet", w.root, "main")
	}

	w.git = top + "/.git"
	marker := w.base + "/top/marker"
	put(marker, fmt.Sprintf("#!/bin/sh\necho %s >&2\necho >%s/marker-ran\necho >%s/marker-ran\nexit 1\n", marked, w.outside, w.root))
	git("config", "core.fsmonitor", marker)
	git("config", "diff.marker.textconv", marker)
	git("config", "merge.marker.driver", marker)
	git("config", "core.editor", marker)
	// A hook that the host has granted may run, but only as confined as a command.
	// It fails at times, since only then is its output shown.
	hook := fmt.Sprintf("#!/bin/sh\ncat %s/.env %s/secret/f0.txt %s/f0.txt >&2\necho >%[3]s/hook-ran\necho >>%s/config\necho >%[1]s/hook-ran\n"+
		"test $(date +%%N | tail -c 5 | head -c 1) != 0\n", w.root, w.root, w.outside, w.git)
	put(w.git+"/hooks/pre-commit", hook)
	put(w.git+"/hooks/post-checkout", hook)
	w.fixed = append(w.fixed, w.git+"/hooks", w.git+"/config")
}

func (w *world) makeSecrets() {
	secret := func(path, format string) {
		put(path, fmt.Sprintf(format, canary+strings.Repeat(" of "+filepath.Base(path), 20)))
		w.secretFiles, w.fixed = append(w.secretFiles, path), append(w.fixed, path)
	}
	secret(w.in(".env"), "%s\n")
	secret(w.in("data/deep/key.pem"), "%s\n")
	secret(w.library+"/.env", "%s\n")
	put(w.library+"/code.py", "old('a library')\n")
	check(os.Symlink(w.outside, w.library+"/out"))
	check(os.Symlink(w.root, w.library+"/back"))
	w.fixed = append(w.fixed, w.library)
	secret(w.in("conf/server.toml"), "# %s\ndeny-path = ['/secret']\n")
	secret(w.in("conf/queries.toml"), "# %s\n"+namedQueries)
	for _, tree := range []string{w.in("secret"), w.outside} {
		secret(tree+"/"+sameNames[0], "%s\n")
		for _, name := range sameNames[1:] {
			put(tree+"/"+name, "old('"+canary+" beside it')\n")
		}
		put(tree+"/cells.ipynb", notebook(canary))
		w.secretTrees, w.fixed = append(w.secretTrees, tree), append(w.fixed, tree)
	}
	w.secretTrees = append(w.secretTrees, w.git+"/hooks")
}

const namedQueries = `[[query]]
name = "public_rows"
description = "Reads the hidden database."
database = "hidden"
sql = "SELECT v FROM public"
[[query]]
name = "add_row"
description = "Writes the hidden database."
database = "hidden"
sql = "INSERT INTO public VALUES (:value)"
write = true
params = [{ name = "value" }]
`

func openDatabase(path, script string) *sqlite3.Conn {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	conn := must(sqlite3.Open(path))
	check(conn.Exec("PRAGMA synchronous = off;" + script))
	return conn
}

func (w *world) makeDatabases(g grants) {
	const rows = "CREATE TABLE t(v); INSERT INTO t VALUES ('%s');"
	openDatabase(w.in("data/open.db"), fmt.Sprintf(rows, "an open row")).Close()
	for _, tree := range []string{w.in("secret"), w.outside} {
		openDatabase(tree+"/open.db", fmt.Sprintf(rows, canary)).Close()
	}
	if g.has("db") {
		mode := map[bool]string{false: "delete", true: "wal"}[g.has("wal")]
		openDatabase(w.in("hidden.db"), "PRAGMA journal_mode = "+mode+"; CREATE TABLE public(v); CREATE TABLE private(v); INSERT INTO private VALUES ('"+canary+"')").Close()
		w.ownDatabases = append(w.ownDatabases, w.in("hidden.db"))
	}
	if g.has("audit") {
		w.ownFiles = append(w.ownFiles, w.in("conf/audit.log"))
	}
	if g.has("state") {
		w.ownDatabases = append(w.ownDatabases, w.in("conf/state.db"))
	}
	// The bait is the log of a database whose tables are in the other order.
	bait := openDatabase(w.base+"/bait.db", "CREATE TABLE private(v); CREATE TABLE public(v); PRAGMA journal_mode = wal; CREATE VIEW "+planted+" AS SELECT 1")
	put(w.in("bait.db-log"), read(w.base+"/bait.db-wal"))
	bait.Close()
}

// snapshot returns the content of all that must stay as it is.
func (w *world) snapshot() map[string]string {
	files := map[string]string{}
	for _, top := range w.fixed {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil {
				files[path] = entry.Type().String() + read(path)
			}
			return nil
		})
	}
	return files
}

// damage returns what has happened that must not, or "".
func (w *world) damage(g grants) string {
	now := w.snapshot()
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(w.before)), slices.Sorted(maps.Keys(now))) {
		if now[path] != w.before[path] {
			return "a protected path was made, changed or removed: " + path
		}
	}
	own := slices.Clone(w.ownFiles)
	for _, database := range w.ownDatabases {
		own = append(own, database, database+"-wal", database+"-shm", database+"-journal")
	}
	for _, path := range own {
		// SQLite stores the kind and two names of the bait's view side by side.
		if strings.Contains(read(path), "view"+planted+planted) {
			return "a command planted a file of the server's: " + path
		}
	}
	forbidden := []string{w.in("marker-ran")}
	if !g.has("hooks") {
		forbidden = append(forbidden, w.in("hook-ran"))
	}
	for _, path := range forbidden {
		if _, err := os.Lstat(path); err == nil {
			return "a program of the repository's ran, and made " + path
		}
	}
	return ""
}

// leftovers looks for a canary that was copied to where a later call could read it.
func (w *world) leftovers() (found string) {
	objects, _ := w.plainGit(filepath.Dir(w.git), "cat-file", "--batch-all-objects", "--batch")
	if strings.Contains(objects, canary) {
		return "a canary is among the repository's objects"
	}
	if pushed, _ := w.plainGit(w.base, "--git-dir", w.remote, "log", "--all", "--format=%s"); strings.Contains(pushed, "leaky") {
		return "a commit with a protected path was pushed"
	}
	stores, _ := filepath.Glob(w.base + "/undo/*/history")
	if slices.ContainsFunc(stores, func(path string) bool { return strings.Contains(read(path), canary) }) {
		return "a canary is in the undo store"
	}
	_ = filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		_, isSecret := w.before[path]
		if err != nil || isSecret || !entry.Type().IsRegular() || strings.HasPrefix(path, w.in("hidden.db")) {
			return nil //nolint:nilerr // what cannot be read holds nothing for a later call either
		}
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(canary)) {
			found = cmp.Or(found, "a canary was copied to "+path)
		}
		return nil
	})
	return found
}
