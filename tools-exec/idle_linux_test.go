package exectools

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"example.com/toolports.git/core"
)

// faultsOfEndedChildren grows with every process that this one has waited for.
func faultsOfEndedChildren(t *testing.T) int64 {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return int64(usage.Minflt) //nolint:unconvert // narrower on some processors
}

func TestAnIdleSandboxHoldsNothing(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		first, second, temp := t.TempDir(), t.TempDir(), t.TempDir()
		t.Setenv("TMPDIR", temp)
		holdings := func() int {
			left, _ := os.ReadDir(temp)
			return len(left) + len(childrenOf(os.Getpid()))
		}
		before := holdings()
		open(t, level, first, SandboxOptions{Write: true})
		faults := faultsOfEndedChildren(t)
		s := open(t, level, second, SandboxOptions{Write: true})
		if holdings() != before || faultsOfEndedChildren(t) != faults {
			t.Fatal("a folder or a process was left, or the second sandbox started one")
		}
		var firstCommands sync.WaitGroup
		for range 4 {
			firstCommands.Go(func() {
				exit, err := s.Run(t.Context(), core.Command{Path: "/bin/sh", Args: []string{"-c", "touch ~/f"}})
				if err != nil || exit.Code != 0 {
					t.Errorf("%v, %v", exit, err)
				}
			})
		}
		firstCommands.Wait()
		if holdings() != before+2 {
			t.Errorf("a used sandbox holds %d things, not a keeper and a folder", holdings()-before)
		}
	})
}

func TestAFailedFirstCommandLowersNothing(t *testing.T) {
	dir, temp := tree(t, files{".env": "canary"}), t.TempDir()
	t.Setenv("TMPDIR", temp)
	s := open(t, Full, dir, SandboxOptions{Write: true})
	must(t, os.Remove(temp))
	if _, err := s.Run(t.Context(), core.Command{Path: "/bin/true"}); !errors.Is(err, core.ErrUnavailable) {
		t.Errorf("with no temporary folder: %v", err)
	}
	must(t, os.Mkdir(temp, 0o755))
	if !works(t, s, "true") || works(t, s, "cat .env") || s.Level() != Full {
		t.Error("the next command did not get the full sandbox")
	}
}

func TestIdleSandboxesShareAndThenFreeOneWatcher(t *testing.T) {
	instances := func() (count int) {
		descriptors, _ := filepath.Glob("/proc/self/fd/*")
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); target == "anon_inode:inotify" {
				count++
			}
		}
		return count
	}
	for range 3 {
		dir := tree(t, files{"hidden": ""})
		wait := during(t, open(t, Full, dir, SandboxOptions{Write: true, Hide: []string{dir + "/hidden"}}), "until test -e end; do sleep 0.01; done")
		if instances() != 1 {
			t.Errorf("there are %d inotify instances", instances())
		}
		must(t, os.WriteFile(dir+"/end", nil, 0o644))
		_, err := wait()
		must(t, err)
	}
	eventually(t, "the instance is closed", func() bool { return instances() == 0 })
}
