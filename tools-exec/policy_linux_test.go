package exectools

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

const composed, decomposed = "donn\u00e9es", "donne\u0301es"

func denying(t testing.TB, globs ...string) core.PathPolicy {
	policy, err := core.NewPathPolicy(core.PathRules{Deny: globs})
	must(t, err)
	return policy
}

func writingOnly(may func(rel string) bool) core.PathPolicy {
	return core.PathPolicyFunc(func(rel string, access core.Access) bool { return access != core.WriteAccess || may(rel) })
}

func TestMasksHoldHoweverAccentsAreStored(t *testing.T) {
	for rule, stored := range map[string]string{composed: decomposed, decomposed: composed, "other": decomposed} {
		s := open(t, Full, tree(t, files{stored + "/f": "canary"}), SandboxOptions{Paths: denying(t, rule)})
		out := sh(t, s, `cat "$1"/f`, stored).String()
		_, err := s.Capture(t.Context(), Job{Path: "/bin/true", Dir: stored})
		denied := rule != "other"
		if strings.Contains(out, "canary") == denied || strings.Contains(out, "policy denies") != denied || (err != nil) != denied {
			t.Errorf("%+q on %+q: %v: %s", rule, stored, err, out)
		}
	}
	owned := core.OwnedPaths(func(rel string) bool { return strings.HasPrefix(rel, composed+"/") })
	has(t, sh(t, open(t, Full, tree(t, files{composed + "/f": "mine"}), SandboxOptions{Paths: owned}), "cat */f").Text, "mine")
}

func TestMasksPreventForbiddenNewPaths(t *testing.T) {
	dir := tree(t, files{"docs/r.md": "r", "src/a.go": "a", "src/mine.go": "m", "src/gen/": ""})
	s := open(t, Full, dir, SandboxOptions{Write: true, Paths: writingOnly(func(rel string) bool {
		return strings.HasPrefix(rel, "docs/") || strings.HasPrefix(rel, "src/gen/") || rel == "src/mine.go"
	})})
	for _, script := range []string{"cp docs/r.md Makefile", "mkdir lib", "touch src/b.go", "echo x >src/a.go", "mv docs other"} {
		if out := sh(t, s, script); out.Exit.Code == 0 || !strings.Contains(out.String(), "path policy keeps") {
			t.Errorf("%s gave %s", script, out)
		}
	}
	if out := sh(t, s, "cp docs/r.md docs/s.md && echo x >src/mine.go && mkdir src/gen/x"); out.Exit.Code != 0 || len(out.Notes) > 0 {
		t.Error(out)
	}
}

func TestMasksSetForbiddenNewPathsAside(t *testing.T) {
	markdown := writingOnly(func(rel string) bool { return strings.HasSuffix(rel, ".md") })
	eachConfinedLevel(t, func(t *testing.T, level Level) {
		for _, policy := range []core.PathPolicy{markdown, denying(t, "Makefile", "*.c")} {
			dir := tree(t, files{"r.md": "r", "sub/only.md": "", "sub/old.c": "old"})
			out := sh(t, open(t, level, dir, SandboxOptions{Write: true, Paths: policy}), "cp r.md Makefile && cp r.md s.md && rm sub/only.md")
			aside, _ := filepath.Glob(dir + "/.toolports-untrusted-*")
			if len(aside) != 1 || exectest.Read(aside...)+exectest.Read(dir, "Makefile")+exectest.Read(dir, "s.md")+exectest.Read(dir, "sub/old.c") != "rrold" {
				t.Errorf("%q were set aside: %s", aside, out)
			}
			has(t, out.String(), `"Makefile" appeared, which the path policy forbids`)
		}
	})
}

func TestHintsNameRealPaths(t *testing.T) {
	owned := core.OwnedPaths(func(rel string) bool { return strings.HasPrefix(rel, "docs/") })
	s := open(t, Full, tree(t, files{"docs/r.md": "r", "Makefile": "m"}), SandboxOptions{Write: true, Paths: owned})
	has(t, sh(t, s, "cp docs/r.md Makefile").String(), `denies "Makefile"`)
	has(t, sh(t, s, "cat Makefile").String(), `denies "Makefile"`)
}

func TestMasksLeaveOnlyTheTemporaryNames(t *testing.T) {
	s := open(t, Full, tree(t, files{".toolports-tmp-12": "", ".toolports-tmp-x": ""}), SandboxOptions{})
	if !works(t, s, "cat .toolports-tmp-12") || works(t, s, "cat .toolports-tmp-x") {
		t.Error("only a numbered name may be open")
	}
}

func TestMasksDoNotFollowAWrite(t *testing.T) {
	dir := tree(t, files{"f.txt": "old", ".toolports-tmp": "new", ".toolports.toml": "canary"})
	s := open(t, Full, dir, SandboxOptions{Write: true})
	wait := during(t, s, "while test -e .toolports-tmp; do sleep 0.01; done; cat f.txt; ! cat .toolports.toml 2>/dev/null; until test -e .toolports-tmp; do sleep 0.01; done")
	must(t, os.Rename(dir+"/.toolports-tmp", dir+"/f.txt"))
	next := filepath.Join(dir, ".toolports-tmp")
	sh(t, s, "sleep 0.2")
	must(t, os.WriteFile(next, nil, 0o644))
	out, err := wait()
	if err != nil || out.String() != "exit code 0\nnew" {
		t.Errorf("%v: %s", err, out)
	}
}

func TestReplacedRootIsRefused(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		dir := tree(t, files{"ws/": ""})
		s := open(t, level, dir+"/ws", SandboxOptions{Write: true})
		must(t, os.Rename(dir+"/ws", dir+"/ws.old"))
		must(t, os.Mkdir(dir+"/ws", 0o755))
		_, err := s.Capture(t.Context(), Job{Path: "/bin/true"})
		has(t, fmt.Sprint(err), "conflict", "root was moved or replaced")
		_, err = s.Run(t.Context(), core.Command{Path: "/bin/true"})
		has(t, fmt.Sprint(err), "root was moved or replaced")
		must(t, os.Remove(dir+"/ws"))
		must(t, os.Rename(dir+"/ws.old", dir+"/ws"))
		has(t, sh(t, s, "echo back").Text, "back")
	})
}

func TestMasksOnManyScatteredFiles(t *testing.T) {
	layout := files{}
	for i := range 200 {
		layout[fmt.Sprintf("d%d/e/x.pem", i)] = "canary"
	}
	s := open(t, Full, tree(t, layout), SandboxOptions{Write: true})
	if out := sh(t, s, "cat d*/e/x.pem 2>/dev/null; for d in d1 d1/e d199/e; do mv $d moved 2>/dev/null && echo moved; done; touch d1/e/new"); out.String() != "exit code 0" {
		t.Error(out)
	}
}

// One command closes folders and plants repositories while another swaps them for
// links, so that the sweep might change what the links lead to.
func TestGitSweepFollowsNoLink(t *testing.T) {
	dir := tree(t, files{".git/HEAD": "head", "vault/.git/HEAD": "head", "link": "=> vault", "sub/": ""})
	s := open(t, Full, dir, SandboxOptions{Write: true, ReadDirs: []string{self(t)}})
	must(t, os.Chmod(dir+"/vault", 0o555))
	defer os.Chmod(dir+"/vault", 0o755) //nolint:errcheck // so that it can be removed
	wait := during(t, s, self(t)+" act swap sub link stop")
	var sweeps sync.WaitGroup
	for range 2 {
		sweeps.Go(func() {
			for range 40 {
				_, _ = s.Capture(t.Context(), Job{Path: "/bin/sh", Args: []string{"-c", "mkdir sub/.git link/.git"}}) // its folder may have moved
			}
		})
	}
	sweeps.Wait()
	must(t, os.WriteFile(dir+"/stop", nil, 0o644))
	out, err := wait()
	must(t, err)
	if info, _ := os.Stat(dir + "/vault"); exectest.Read(dir, "vault/.git/HEAD") != "head" || info.Mode().Perm() != 0o555 {
		t.Errorf("the sweep went through the link: %v: %s", info.Mode(), out)
	}
}
