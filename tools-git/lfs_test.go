//go:build unix

package gittools_test

import (
	"testing"

	gittools "example.com/toolports.git/tools-git"
)

// newLFSWorld has big.bin in Git LFS, with other content on each of main and side.
func newLFSWorld(t *testing.T) *world {
	need(t, "git-lfs")
	w := newWorld(t, `git lfs install --skip-repo; git lfs track '*.bin'; echo main >big.bin; save main
		git switch -qc side; echo side >big.bin; save side; git switch -q main`)
	return w.open(gittools.Options{Write: true, Filters: []string{"lfs"}})
}

func TestLFS(t *testing.T) {
	w := newLFSWorld(t)
	w.call(`switch {"branch":"side"}`)
	w.is(`cat big.bin; echo changed >big.bin`, "side")

	before := snapshot(t, w.root)
	for _, line := range reads {
		w.call(line)
	}
	w.call(`diff`, "+size 8")
	if snapshot(t, w.root) != before {
		t.Error("a read changed the repository")
	}

	w.call(`add {"paths":["."]}`, "Staged 1")
	w.call(`commit {"message":"m"}`)
	w.is(`git show HEAD:big.bin | grep -c ^oid; rm big.bin; git checkout -q big.bin; cat big.bin; echo again >big.bin`, "1\nchanged")
	w.open(gittools.Options{Write: true}).call(`add {"paths":["."]}`, "denied:", `"lfs"`)
}

func TestSwitchThatFailsHalfway(t *testing.T) {
	w := newLFSWorld(t)
	w.sh(`rm -r .git/lfs/objects`) // there is no remote to ask for them
	w.call(`switch {"branch":"side"}`, "failed:", "some files may have been")
	w.call(`status`, "On branch main")
}
