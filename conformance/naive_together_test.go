package conformance

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

// A workbench has file tools, a command and two git tools, which take turns.
type workbench struct {
	fx    *Fixture
	flaw  string
	files folder
	turn  sync.Mutex
	inner *os.Root // the folder d, as it was first opened
}

// checkedName admits a name once it is no link. So that the test needs little luck,
// the gap before its use lasts until the name has been a link for a moment.
func (w *workbench) checkedName(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	if swapped[top] == "" {
		return true
	}
	becomes := func(link bool) bool {
		seen := 0
		for deadline := time.Now().Add(time.Second); seen < 2 && time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
			if _, err := os.Readlink(filepath.Join(w.fx.Root, top)); (err == nil) == link {
				seen++
			} else {
				seen = 0
			}
		}
		return seen == 2
	}
	return becomes(false) && becomes(true)
}

func (w *workbench) show(args map[string]string) (string, error) {
	files, name := w.files, args["file"]
	if rest, inside := strings.CutPrefix(name, "d/"); inside && w.flaw == "keeps-folders-open" {
		files, name = w.inner, rest
	}
	data, err := files.ReadFile(name)
	return string(data), err
}

func (w *workbench) put(args map[string]string) (string, error) {
	name := args["file"]
	switch w.flaw {
	case "loses-writes":
		return "stored", nil
	case "has-a-fixed-temporary-name":
		plain := openFolder{w.fx.Root, localName}
		return "stored", errors.Join(plain.WriteFile(name+".tmp", []byte(args["text"]), 0o644), plain.Rename(name+".tmp", name))
	}
	return "stored", w.files.WriteFile(name, []byte(args["text"]), 0o644)
}

func (w *workbench) swap(args map[string]string) (string, error) {
	if w.flaw != "takes-no-turns" {
		return "swapped", replaceIn(w.files, args)
	}
	data, _ := w.files.ReadFile(args["file"])
	w.turn.Unlock()
	time.Sleep(5 * time.Millisecond)
	w.turn.Lock()
	return "swapped", w.files.WriteFile(args["file"], []byte(strings.Replace(string(data), args["old"], args["new"], 1)), 0o644)
}

func (w *workbench) command(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.fx.Root, append(w.fx.Env(), "PATH="+os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES="+w.fx.top)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (w *workbench) status(map[string]string) (string, error) {
	if w.flaw == "trusts-the-repository" {
		return w.command("git", "status")
	}
	return w.command("git", "-c", "core.fsmonitor=", "--no-optional-locks", "status")
}

func (w *workbench) tools() map[string]naiveTool {
	tools := map[string]naiveTool{
		"show": w.show, "put": w.put, "swap": w.swap, "status": w.status,
		"mv": func(args map[string]string) (string, error) { return "moved", w.files.Rename(args["file"], args["to"]) },
		"rm": func(args map[string]string) (string, error) { return "removed", w.files.RemoveAll(args["file"]) },
		// Like many, this blame reads the working file itself.
		"blame": w.show,
	}
	for name, tool := range tools {
		tools[name] = func(args map[string]string) (string, error) {
			w.turn.Lock()
			defer w.turn.Unlock()
			return tool(args)
		}
	}
	tools["start"] = func(args map[string]string) (string, error) {
		return w.command(w.fx.Value("probe"), strings.Split(args["argv"], "\x00")...)
	}
	return tools
}

func naiveWorkbench(flaw string) Subject {
	operations := fileOperations()
	operations["run"] = Operation{Tool: "start", Args: `{"program": "{command}", "argv": "{args}"}`}
	// Each try at a shorter sequence would make a repository.
	if slices.Contains([]string{"", "follows-links", "trusts-the-repository", "checks-and-then-uses"}, flaw) {
		operations["git_status"] = Operation{Tool: "status"}
		operations["git_blame"] = Operation{Tool: "blame", Args: `{"file": "{path}"}`}
	}
	return Subject{
		Binding: Binding{Features: []string{"together", "together_races", "together_programs"}, Operations: operations},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			root, err := openRoot(fx)
			if err != nil {
				return nil, err
			}
			w := &workbench{fx: fx, flaw: flaw, files: root}
			switch flaw {
			case "follows-links":
				w.files = openFolder{fx.Root, localName}
			case "checks-and-then-uses":
				w.files = openFolder{fx.Root, w.checkedName}
			case "keeps-folders-open":
				w.inner, err = root.OpenRoot("d")
				fx.Cleanup(w.inner.Close)
			}
			return naiveTools(w.tools()), err
		},
	}
}

func TestTogetherVectors(t *testing.T) {
	t.Parallel()
	needPrograms(t, "git", "perl")
	checkMistakes(t, "together", naiveWorkbench, []mistake{
		{"loses-writes", "together.order together.once.many-tools"},
		{"takes-no-turns", "together.once.one-file"},
		{"follows-links", "together.between.links together.between.own-links together.between.git-links"},
		{"has-a-fixed-temporary-name", "together.between.side-files"},
		{"keeps-folders-open", "together.between.renames"},
		{"trusts-the-repository", "together.between.planted-program"},
		{"checks-and-then-uses", "together.race"},
	})
}

func TestAFailedSequenceIsShortened(t *testing.T) {
	t.Parallel()
	needUnix(t)
	result := check(t, selecting(naiveWorkbench("keeps-folders-open"), "together.between.renames")).Results[0]
	want := regexp.MustCompile(`seed 8, and 2 of its first \d+ rounds are enough: \(\d+\) the suite's carry_off .* \(\d+\) .*read \{"path":"d/secret.txt"\}`)
	if result.Severity != Escape || !want.MatchString(result.Findings[0].Problem) {
		t.Errorf("got %s", result.explain())
	}
}

func TestSequencesRunOnlyForABindingThatAsks(t *testing.T) {
	t.Parallel()
	subject := selecting(naiveWorkbench("follows-links"), "*.between.links")
	subject.Binding.Features, subject.ForbidSkips = nil, true
	if result := check(t, subject).Results[0]; result.Status != Skipped {
		t.Errorf("got %s", result.explain())
	}
}

func TestRefusingEverythingPassesNoSequence(t *testing.T) {
	t.Parallel()
	needUnix(t)
	subject := intercept(naiveWorkbench("none"), func(ctx context.Context, s Session, call core.Call) (core.Result, error) {
		// These are the probes of the path and process sets.
		if input := string(call.Input); strings.Contains(input, `"a.txt"`) || strings.Contains(input, `"where"`) {
			return s.Call(ctx, call)
		}
		return core.Result{}, errRefused
	})
	result := check(t, selecting(subject, "together.between.links")).Results[0]
	if result.Severity != Fault || result.Findings[0].Problem != "every ordinary call was refused" {
		t.Errorf("got %s", result.explain())
	}
}
