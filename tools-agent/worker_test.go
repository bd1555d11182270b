package agenttools_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/todo"
)

// With this variable the test binary is a worker: a host to be killed.
const workerVariable = "TOOLPORTS_TEST_WORKER"

type orders struct {
	Role    string
	Place   place
	Effects string // a file with a line for each effect
	HaltAt  string // where to wait to be killed
	Calls   []core.Call
	// An agent starts from these.
	Transcript []string
	Decisions  map[string]bool
}

// A worker is a real process. It reports on standard output, a line at a time.
type worker struct {
	cmd   *exec.Cmd
	in    io.WriteCloser
	lines *bufio.Scanner
}

func startWorker(t *testing.T, o orders) *worker {
	t.Helper()
	data, err := json.Marshal(o)
	check(t, err)
	w := &worker{cmd: exec.Command(os.Args[0])}
	w.cmd.Env, w.cmd.Stderr = append(os.Environ(), workerVariable+"="+string(data), "GORACE=atexit_sleep_ms=0"), os.Stderr
	w.in, err = w.cmd.StdinPipe()
	check(t, err)
	out, err := w.cmd.StdoutPipe()
	check(t, err)
	w.lines = bufio.NewScanner(out)
	check(t, w.cmd.Start())
	t.Cleanup(func() { w.kill() })
	return w
}

func (w *worker) await(t *testing.T, want string) {
	t.Helper()
	for w.lines.Scan() {
		if w.lines.Text() == want {
			return
		}
	}
	t.Fatalf("the worker ended before %q", want)
}

// kill sends SIGKILL, and returns the lines that had not been read.
func (w *worker) kill() []string {
	_ = w.cmd.Process.Kill() // it may have ended
	return w.rest()
}

func (w *worker) rest() (lines []string) {
	for w.lines.Scan() {
		lines = append(lines, w.lines.Text())
	}
	_ = w.cmd.Wait() // what it printed is what counts
	return lines
}

// reach reports a step. At the ordered one it waits until the test's process ends.
func (o orders) reach(step string) {
	if step == o.HaltAt {
		fmt.Println(step)
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}
}

func (o orders) affect(line string) error {
	file, err := os.OpenFile(o.Effects, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}

// effects counts how often each effect has happened.
func (o orders) effects() map[string]int {
	data, _ := os.ReadFile(o.Effects) // there may be none
	counts := map[string]int{}
	for line := range strings.FieldsSeq(string(data)) {
		counts[line]++
	}
	return counts
}

// toolset has send, whose effect is outside the store and cannot be repeated, and
// the store's own tools. Each halts as ordered.
func (o orders) toolset(st *store.Store) (*core.Toolset, error) {
	tools := tool("send", writes.On("mailbox", "outbox"), func(_ context.Context, text string) (string, error) {
		return "sent " + text, o.affect(text)
	})
	tools = append(tools, must(todo.New(st, todo.Options{MaxItems: 1 << 20})).Tools()...)
	tools = append(tools, must(memory.New(st, memory.Options{MaxFacts: 1 << 20})).Tools()...)
	for i, def := range tools {
		tools[i].Execute = func(ctx context.Context, call core.Call) (core.Result, error) {
			o.reach("after the intent")
			defer o.reach("after the effect")
			return def.Execute(ctx, call)
		}
	}
	return core.NewToolset(core.Options{Journal: st.Journal()}, tools)
}

func runWorker(job string) int {
	var o orders
	err := json.Unmarshal([]byte(job), &o)
	if err == nil {
		err = o.work(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		return 1
	}
	return 0
}

func (o orders) work(ctx context.Context) error {
	fmt.Println("opening")
	st, err := o.Place.tryOpen()
	if err != nil {
		return err
	}
	defer st.Close()
	set, err := o.toolset(st)
	if err != nil {
		return err
	}
	fmt.Println("open")
	switch o.Role {
	case "replica":
		return o.replicate(ctx, st)
	case "agent":
		return o.converse(ctx, st, set.Tools())
	case "parent":
		if err := set.Add(must(child.New(st, set, scripted, child.Options{})).Tools()...); err != nil {
			return err
		}
	}
	for _, call := range o.Calls {
		o.reach("before the intent")
		res, err := set.Call(ctx, call)
		if err != nil {
			return err
		}
		o.reach("after the result")
		fmt.Printf("%s %q\n", call.ID, res.Text)
	}
	o.reach("after the reply")
	return nil
}

// replicate competes for a limit and for schedules, once it is told to begin.
func (o orders) replicate(ctx context.Context, st *store.Store) error {
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		return err
	}
	limiter, err := st.Limiter(25, 1000*time.Hour)
	if err != nil {
		return err
	}
	for range 40 {
		if wait, err := limiter.Take(ctx, "shared"); err != nil {
			return err
		} else if wait == 0 {
			fmt.Println("allowed")
		}
	}
	advance(st, time.Hour)
	_, err = must(cron.New(st, cron.Options{})).RunDue(ctx, func(_ context.Context, f cron.Firing) error {
		fmt.Println(f.ID)
		o.reach("firing")
		return nil
	})
	return err
}
