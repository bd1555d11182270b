//go:build unix

package undo_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/undo"
)

func randomPath(random *rand.Rand) string {
	names := make([]string, 1+random.IntN(3))
	for i := range names {
		names[i] = string(rune('a' + random.IntN(3)))
	}
	return strings.Join(names, "/")
}

// scramble makes one change, as a command or a person might. Many fail, which does no harm.
func (w *world) scramble(random *rand.Rand) {
	root, err := os.OpenRoot(w.root)
	must(w.t, err)
	defer root.Close()
	path, other := randomPath(random), randomPath(random)
	switch random.IntN(9) {
	case 0:
		_ = root.RemoveAll(path)
	case 1:
		_ = root.Rename(path, other)
	case 2:
		_ = root.Symlink(other, path)
	case 3:
		_ = root.Chmod(path, []os.FileMode{0o700, 0o755, 0o750}[random.IntN(3)])
	case 4:
		_ = root.MkdirAll(path, 0o755)
	default:
		_ = root.MkdirAll(filepath.Dir(path), 0o755)
		old, err := root.Stat(path)
		_ = root.WriteFile(path, fmt.Appendf(nil, "%d\r\n", random.IntN(10)), 0o644)
		if err == nil {
			_ = root.Chtimes(path, time.Time{}, old.ModTime())
		}
	}
}

func (w *world) randomCall(random *rand.Rand) {
	path, other := randomPath(random), randomPath(random)
	switch random.IntN(8) {
	case 0:
		w.call("write_file", fmt.Sprintf(`{"path": %q, "content": "%d\n"}`, path, random.IntN(10)))
	case 1:
		w.call("delete_file", fmt.Sprintf(`{"path": %q, "recursive": true}`, path))
	case 2:
		w.call("move_file", fmt.Sprintf(`{"from": %q, "to": %q}`, path, other))
	case 3:
		w.call("replace_text", fmt.Sprintf(`{"pattern": "[0-4]", "replacement": "%d", "apply": true}`, random.IntN(10)))
	case 4:
		w.call("apply_patch", fmt.Sprintf(`{"patch": "*** Begin Patch\n*** Delete File: %s\n*** Add File: %s\n+1\n*** End Patch"}`, path, other))
	default:
		_, err := w.Record(w.t.Context(), core.Request{Call: core.Call{Tool: "command"}}, func(context.Context) (core.Result, error) {
			for range 1 + random.IntN(5) {
				w.scramble(random)
			}
			return core.Result{}, nil
		})
		must(w.t, err)
	}
}

// A model is the workspace before and after each step, as the test itself saw it.
type model struct{ before, after []picture }

func (m *model) watch(w *world, do func()) {
	before := w.picture()
	do()
	if after := w.picture(); len(after.differences(before)) > 0 {
		m.before, m.after = append(m.before, before), append(m.after, after)
	}
}

// check undoes to a step, and compares every path.
func (m *model) check(w *world, to int) {
	now := w.picture()
	want := maps.Clone(now)
	var users []string // what the user has changed since the step
	for step := len(m.after) - 1; step >= to; step-- {
		later := now
		if step+1 < len(m.before) {
			later = m.before[step+1]
		}
		users = append(users, later.differences(m.after[step])...)
	}
	// Going backwards, each step must find the path as it left it.
	conflicts := map[string]bool{}
	for step := len(m.after) - 1; step >= to; step-- {
		for _, path := range m.after[step].differences(m.before[step]) {
			conflicts[path] = conflicts[path] || want[path] != m.after[step][path]
			want[path] = m.before[step][path]
			if conflicts[path] {
				want[path] = now[path]
			}
		}
	}
	var text string
	m.watch(w, func() { text = w.call("undo", fmt.Sprintf(`{"to": %d}`, to), "!failed", "!not_found") })
	got := w.picture()
	for _, path := range got.differences(want) {
		// A path may have to stay for the sake of one of the user's above or below it.
		entangled := slices.ContainsFunc(users, func(other string) bool {
			return other != path && strings.SplitN(other, "/", 2)[0] == strings.SplitN(path, "/", 2)[0]
		})
		if !entangled || got[path] != now[path] || !strings.Contains(text, "left alone") {
			w.t.Fatalf("after undo to %d, %s is %q, was %q and should be %q:\n%s", to, path, got[path], now[path], want[path], text)
		}
	}
}

func TestAgainstAModel(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, w, m := rand.New(rand.NewPCG(seed, 0)), newWorld(t, undo.Options{}, ""), new(model)
			for range 60 {
				switch random.IntN(12) {
				case 0:
					m.check(w, random.IntN(len(m.after)+1))
				case 1, 2:
					if seed%3 > 0 {
						w.scramble(random)
					}
				case 3:
					w = openWorld(t, w.dir, undo.Options{})
				case 4:
					time.Sleep(25 * time.Millisecond) // so that stamps are relied on
				default:
					m.watch(w, func() { w.randomCall(random) })
				}
			}
			m.check(w, 0)
		})
	}
}

func (w *world) lastStep() int {
	page, err := w.Changes(w.t.Context(), undo.ChangesArgs{})
	must(w.t, err)
	if len(page.Steps) == 0 {
		return 0
	}
	return page.Steps[0].Number
}

// The child makes calls and undoes some, until it is killed.
func TestAgainstKills(t *testing.T) {
	if dir := os.Getenv("UNDO_WORLD"); dir != "" {
		seed, _ := strconv.ParseUint(os.Getenv("UNDO_SEED"), 10, 64)
		random, w := rand.New(rand.NewPCG(seed, 1)), openWorld(t, dir, undo.Options{})
		first := w.lastStep()
		fmt.Println("ready")
		for {
			w.randomCall(random)
			if random.IntN(5) == 0 {
				w.call("undo", fmt.Sprintf(`{"to": %d}`, first+random.IntN(w.lastStep()-first+1)))
			}
		}
	}
	random, w, interrupted := rand.New(rand.NewPCG(7, 0)), newWorld(t, undo.Options{}, ""), 0
	for round := range 30 {
		for range 4 {
			w.scramble(random)
		}
		before, step := w.picture(), w.lastStep()
		child := exec.Command(os.Args[0], "-test.run=^TestAgainstKills$")
		child.Env = append(os.Environ(), "UNDO_WORLD="+w.dir, fmt.Sprint("UNDO_SEED=", round))
		out, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		_, _ = out.Read(make([]byte, 1))
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		must(t, child.Process.Kill())
		_ = child.Wait()

		if _, err := os.Lstat(w.root + "/.toolports-tmp-2"); err == nil { // the batch is finished long after the death
			time.Sleep(1200 * time.Millisecond)
		}
		if round%2 == 0 {
			w = openWorld(t, w.dir, undo.Options{})
		}
		interrupted += strings.Count(w.call("changes", `{}`), "(interrupted)")
		w.user("echo mine >user-" + fmt.Sprint(round))
		before[fmt.Sprint("user-", round)] = w.picture()[fmt.Sprint("user-", round)]
		w.call("undo", fmt.Sprintf(`{"to": %d}`, step), "!left alone")
		w.user("find . -name .toolports-tmp -delete") // the next write in its folder would
		w.looks(before)
	}
	if interrupted == 0 {
		t.Error("no kill fell within a call")
	}
}
