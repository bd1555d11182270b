package fstools_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// fill takes all of a budget's room for heavy calls.
func fill(t *testing.T, budget *core.Budget) (free func()) {
	ctx, free := budget.Hold(t.Context())
	t.Cleanup(free)
	for range 2 {
		_, err := core.Reserve(ctx, core.DefaultMaxMemoryBytes)
		must(t, err)
	}
	return free
}

func wideFolder() []string {
	entries := make([]string, 4200)
	for i := range entries {
		entries[i] = fmt.Sprintf("wide/%d=", i)
	}
	return entries
}

func heavyWorkspace(t *testing.T, timeout time.Duration) (*workspace, *core.Budget) {
	archives, err := fstools.NewArchiveDecoder(fstools.ArchiveOptions{})
	must(t, err)
	var picture bytes.Buffer
	must(t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&picture, image.NewGray(image.Rect(0, 0, 1000, 1000))))
	random, coins := rand.New(rand.NewPCG(1, 1)), make([]byte, 30_000)
	for i := range coins {
		coins[i] = "ab"[random.IntN(2)]
	}
	w := open(t, fstools.Options{Write: true, Timeout: timeout, Decoders: []core.Decoder{archives}},
		"small=first", "large=first"+strings.Repeat("x", 2<<20), "coins="+string(coins), "a.png="+picture.String(),
		"wide.zip="+zipOf(t, wideFolder()...), "small.zip="+zipOf(t, "a=x", "p="+picture.String()), "many="+strings.Repeat("x", 4000))
	budget := core.NewBudget(0)
	w.set, err = core.NewToolset(core.Options{Budget: budget}, w.Tools())
	must(t, err)
	return w, budget
}

func TestHeavyCallsWaitForMemoryAndLightOnesDoNot(t *testing.T) {
	heavy := []toolCall{
		{"read_file", `{"path":"a.png"}`},
		{"read_file", `{"path":"large"}`},
		{"read_file", `{"path":"wide.zip"}`},
		{"read_file", `{"path":"small.zip","entry":"p"}`},
		{"list_dir", `{"path":"wide"}`},
		{"glob", `{"pattern":"**/none"}`},
		{"grep", `{"pattern":"first","path":"large"}`},
		{"grep", `{"pattern":"a[ab]{16}\\W","path":"coins"}`},
		{"edit_file", `{"path":"large","old_string":"first","new_string":"last"}`},
		{"edit_file", `{"path":"many","old_string":"x","replace_all":true,"new_string":"` + strings.Repeat("y", 500) + `"}`},
		{"write_file", `{"path":"large","content":""}`},
	}
	w, budget := heavyWorkspace(t, 0)
	w.put(wideFolder()...)
	free := fill(t, budget)
	for _, c := range heavy {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		res, err := w.set.Call(ctx, core.Call{Tool: c.tool, Input: json.RawMessage(fmt.Sprint(c.args))})
		cancel()
		if core.CodeOf(err) != core.ErrTimeout {
			t.Errorf("%s %.60s did not wait: %.100s", c.tool, c.args, res.Text)
		}
	}
	waiter := make(chan core.Code)
	go func() {
		_, code := w.call("edit_file", `{"path":"large","old_string":"first","new_string":"first!"}`)
		waiter <- code
	}()
	w.ok("read_file", `{"path":"small.zip"}`)
	w.ok("grep", `{"pattern":"first","path":"small"}`)
	for _, c := range [][2]string{{"first", "second"}, {"second", "third"}} { // in the waiter's own folder
		w.ok("edit_file", replace("small", c[0], c[1]))
	}
	free()
	if code := <-waiter; code != "" {
		t.Errorf("the call that waited ended with %s", code)
	}
	for _, c := range heavy {
		w.ok(c.tool, c.args)
	}
}

func TestTheTimeoutIsNotSpentOnWaiting(t *testing.T) {
	const timeout = 3 * time.Second // enough for the work itself on a busy machine
	t.Parallel()
	w, budget := heavyWorkspace(t, timeout)
	time.AfterFunc(timeout+time.Second, fill(t, budget))
	w.ok("read_file", `{"path":"wide.zip"}`)
}

func TestToolsNameTheirRoot(t *testing.T) {
	w := writable(t)
	root, err := filepath.EvalSymlinks(w.dir)
	must(t, err)
	for _, def := range append(w.Tools(), w.reopen(fstools.Options{}).Tools()...) {
		if def.Root != root {
			t.Errorf("%s has the root %q", def.Name, def.Root)
		}
	}
}
