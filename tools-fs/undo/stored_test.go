//go:build unix

package undo_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/toolports.git/tools-fs/undo"
)

// testdata/history-1 is a store of format 1, and never changes. In the project below, a
// command made the first step, a second the next, and a background process the third.
const (
	storedProject = "umask 022; " + project + "; echo '*.log' >.gitignore; echo log >a.log; echo CANARY >.env; echo old >shared/note"
	storedFirst   = "umask 022; rm -r src empty; ln -sfn tool link; chmod 700 tool; mv a.log kept"
	storedSecond  = "umask 022; mkdir made; echo new >made/file; echo changed >nested/file"
	storedThird   = "echo someone >shared/note"
)

func TestAStoreOfFormat1Opens(t *testing.T) {
	w := newWorld(t, undo.Options{}, storedProject)
	want := w.picture()
	for _, script := range []string{storedFirst, storedSecond, storedThird} {
		w.user(script)
	}
	// The name of a workspace's folder is part of the format.
	physical, err := filepath.EvalSymlinks(w.root)
	must(t, err)
	sum := sha256.Sum256([]byte(physical))
	store := fmt.Sprintf("%s/store/root-%x", w.dir, sum[:8])
	stored, err := os.ReadFile("testdata/history-1")
	must(t, err)
	must(t, os.MkdirAll(store, 0o700))
	must(t, os.WriteFile(store+"/history", stored, 0o600))

	w.call("changes", `{}`, "3 ", "while a background process ran: changed shared/note", "2 ", "made/file", "1 ", "src/deep/bin")
	w.call("changes", `{"step": 2}`, "-inner\n+changed")
	w.call("undo", `{"to": 0}`, "This is step 4", "only copy): kept", "name it in paths): shared/note")
	w.call("undo", `{"to": 0, "paths": ["shared/note"]}`, "restored 1: shared/note")
	w.user("mv kept a.log")
	w.looks(want)
}
