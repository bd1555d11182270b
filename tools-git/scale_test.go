//go:build unix

package gittools_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

// replaceFiles is a script with one commit that deletes n files and a key, and adds
// n unlike them and an edited copy of the key. A small commit follows.
func replaceFiles(n int) string {
	return fmt.Sprintf(`files() { mkdir $1; awk -v d=$1 'BEGIN { srand('$2'); for (i = 0; i < %d; i++) { f = d "/" i d; for (j = 0; j < 20; j++) print rand(), rand() >f; close(f) } }'; }
		git config gc.auto 0; files old 1; { seq 50; echo "$SECRET"; } >site.pem; seq 900 950 >notes; save before
		rm -r old; files new 2; mv site.pem moved; echo edit >>moved; mv notes later.pem; echo edit >>later.pem; save replace
		echo small >a.txt; save small`, n)
}

func TestRenamesInALargeCommit(t *testing.T) {
	w := newWorld(t, replaceFiles(110))
	w.beforeEachProcess(func(c core.Command) {
		if slices.Contains(c.Args, "-l0") && slices.Contains(c.Args, "-r") {
			t.Errorf("git compared every pair of files: %q", c.Args)
		}
	})
	w.call(`show {"ref":"HEAD","path":"moved"}`, "denied:", "renamed")
	w.call(`show {"ref":"HEAD~2","path":"notes"}`, "denied:", "renamed")
	w.call(`show {"ref":"HEAD","path":"new/1new"}`, "0.")
	w.call(`show {"ref":"HEAD~2","path":"old/1old"}`, "0.")
	w.call(`diff {"from":"HEAD~2","to":"HEAD","paths":["moved"]}`, "1 protected path")
}

func TestUnstageEqualsReset(t *testing.T) {
	w := newWorld(t, `echo 2 >a.txt; chmod +x a.txt; rm -r sub; echo file >sub; echo new >"new	file"; ln -s a.txt link; git add -A`)
	want := w.sh(`cp .git/index ../index; export GIT_INDEX_FILE=$HOME/index; git reset -q; git ls-files -stv; git status --short`)
	w.beforeEachProcess(func(c core.Command) {
		if c.Args[0] == "reset" {
			t.Error("git reset matches each file against every path")
		}
	})
	w.call(`add {"paths":["."],"unstage":true}`, "Unstaged 5")
	w.is(`git ls-files -stv; git status --short`, want)
}

func TestLargeReadsWaitForMemory(t *testing.T) {
	w := newWorld(t, `seq 200000 >big.txt; save big; mkdir new; cd new; seq -f '%0200g' 2000 | xargs touch`)
	budget := core.NewBudget(64 << 20)
	for name, call := range map[string]func(context.Context) error{
		"blame": func(ctx context.Context) error {
			_, err := w.repo.Blame(ctx, gittools.BlameArgs{Path: "big.txt", Limit: 1})
			return err
		},
		"long output": func(ctx context.Context) error {
			_, err := w.repo.Add(ctx, gittools.AddArgs{Paths: []string{"new"}, Unstage: true})
			return err
		},
	} {
		other, release := budget.Hold(t.Context())
		for _, bytes := range []int64{18 << 20, 6 << 20} { // all that heavy calls may have
			if _, err := core.Reserve(other, bytes); err != nil {
				t.Fatal(err)
			}
		}
		ctx, done := budget.Hold(t.Context())
		brief, cancel := context.WithTimeout(ctx, time.Second)
		if err := call(brief); core.CodeOf(err) != core.ErrTimeout {
			t.Errorf("%s did not wait: %v", name, err)
		}
		cancel()
		release()
		if err := call(ctx); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		done()
	}
}

func BenchmarkUnstage(b *testing.B) {
	for _, n := range []int{5000, 20000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			w := newWorld(b, fmt.Sprintf(`mkdir many; (cd many; seq %d | xargs touch); git add many; cp .git/index ../index`, n))
			for b.Loop() {
				if err := exec.Command("cp", w.dir+"/index", w.root+"/.git/index").Run(); err != nil {
					b.Fatal(err)
				}
				w.call(`add {"paths":["many"],"unstage":true}`, fmt.Sprint("Unstaged ", n))
			}
		})
	}
}

func BenchmarkShowAfterLargeCommit(b *testing.B) {
	for _, n := range []int{1000, 4000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			w := newWorld(b, replaceFiles(n))
			for b.Loop() {
				w.open(gittools.Options{}).call(`show {"ref":"HEAD"}`, "+small") // a new Repo remembers no renames
			}
		})
	}
}

func TestAWaitForMemoryIsOutsideTheTimeout(t *testing.T) {
	const limit = 2 * time.Second
	w := newWorld(t, `seq 200000 >big.txt; save big`).open(gittools.Options{Timeout: limit})
	budget := core.NewBudget(64 << 20)
	other, release := budget.Hold(t.Context())
	for _, bytes := range []int64{18 << 20, 6 << 20} { // all that heavy calls may have
		if _, err := core.Reserve(other, bytes); err != nil {
			t.Fatal(err)
		}
	}
	var released atomic.Bool
	time.AfterFunc(limit+time.Second/2, func() {
		released.Store(true)
		release()
	})
	ctx, done := budget.Hold(t.Context())
	defer done()
	// The offset is refused once the file has been read, so that git has little to do.
	_, err := w.repo.Blame(ctx, gittools.BlameArgs{Path: "big.txt", Offset: 800000})
	if core.CodeOf(err) != core.ErrInvalidInput || !released.Load() {
		t.Errorf("got %v, and the memory was released: %t", err, released.Load())
	}
}
