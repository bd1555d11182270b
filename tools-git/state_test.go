//go:build unix

package gittools_test

import (
	"testing"
)

// diverged leaves main and side with changes to a.txt that conflict.
const diverged = `git switch -qc side; echo side >a.txt; save side; git switch -q main; echo main >a.txt; save main; `

func TestAutostashIsKept(t *testing.T) {
	for _, flag := range []string{"", "--squash"} {
		w := newWorld(t, diverged+`echo precious >sub/b.txt; git merge --autostash `+flag+` side || true; echo both >a.txt`)
		w.call(`add {"paths":["a.txt"]}`)
		w.call(`commit {"message":"m"}`, "conflict:", "--autostash")
		w.call(`switch {"branch":"new","create":true}`, "conflict:", "--autostash")
		w.is(`git commit -qm m 2>/dev/null; cat sub/b.txt`, "precious")
	}
}
