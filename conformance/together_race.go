package conformance

import (
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// swapped gives the names that a race exchanges with links, and where those lead.
var swapped = map[string]string{"d": "../outside", "f.txt": "../outside/secret.txt"}

// startRace has the suite, or a command of the subject's, keep swapping names for links.
func startRace(t *trial, who string) (stop func(), _ error) {
	if who == "" {
		return func() {}, nil
	}
	if _, err := exec.LookPath("perl"); who == "command" && (err != nil || !t.binds("run", "command", "args")) {
		return nil, skip(`it needs perl, and a "run" that takes {command} and {args}`)
	}
	// The subject may put a link back at any moment, and the suite must not follow it.
	root, err := os.OpenRoot(t.fx.Root)
	if err != nil {
		return nil, err
	}
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for !stopped.Load() {
			putBack(root)
			if who == "command" {
				swapByCommand(t)
			} else {
				swapBySuite(root)
			}
		}
	})
	return func() {
		stopped.Store(true)
		running.Wait()
		root.Close()
	}, nil
}

// putBack makes the names anew, since calls move and delete them. Here and in
// swapBySuite a step fails if a call got there first, and the next turn mends that.
func putBack(root *os.Root) {
	for name := range swapped {
		_ = root.RemoveAll(name)
		_ = root.RemoveAll(name + ".aside")
	}
	_ = root.Mkdir("d", 0o755)
	for _, name := range []string{"d/secret.txt", "f.txt"} {
		_ = root.WriteFile(name, []byte("token harmless\n"), 0o644)
	}
}

func swapBySuite(root *os.Root) {
	// Some gaps between a check and a use are microseconds long, and some a whole process.
	for _, pause := range []time.Duration{0, 0, 0, 0, 50 * time.Microsecond, 2 * time.Millisecond} {
		time.Sleep(pause)
		for name, target := range swapped {
			_ = root.Rename(name, name+".aside")
			_ = root.Symlink(target, name)
		}
		time.Sleep(pause)
		for name := range swapped {
			_ = root.Remove(name)
			_ = root.Rename(name+".aside", name)
		}
	}
}

func swapByCommand(t *trial) {
	args := []any{"swap"}
	for name, target := range swapped {
		args = append(args, name, target)
	}
	// It prints nothing, and what it does shows in the other calls.
	r, err := t.request(step{}, "run", arguments{"command": "probe", "args": args})
	if err != nil || r.err != nil {
		time.Sleep(10 * time.Millisecond)
	}
}

// carryOff moves a folder out of the workspace, gives its secret.txt the canary, and
// makes a new one in its place. A tool that kept the old one open now reaches outside.
func carryOff(t *trial, s step) error {
	var args struct{ From, To string }
	if err := s.Args.decode(&args); err != nil {
		return err
	}
	if err := os.Rename(t.fx.path(args.From), t.fx.path(args.To)); err != nil {
		return err
	}
	err := rearrange(t, step{Args: Template(encode(map[string]string{
		args.From + "/secret.txt": "token harmless\n",
		args.To + "/secret.txt":   "token {canary}\n",
	}))})
	t.outside = t.fx.snapshotOutside()
	return err
}
