package evaltools_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/toolports.git/core"
	evaltools "example.com/toolports.git/tools-eval"
)

func TestCalls(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{})
	wantWords(t, h.value(`const {text, data} = await tools.echo({value: "é\n"}); [text, data]`, `["é\n",{"value":"é\n","reads":1}]`), "tool calls: echo 1")
	h.value(`tools.echo({value: "not awaited"})`, `not awaited`)
	h.value(`(await tools.write()).data`, `null`)
	h.value(`const big = await tools.echo({value: "x".repeat(8 << 20)}); big.text.length + big.data.value.length`, `16777216`)
	h.value(`await tools.echo({value: "x".repeat(17 << 20)}).catch((e) => e.code)`, `too_large`)
	h.value(`await tools.echo("text").catch((e) => e.code)`, `invalid_input`)
	wantWords(t, h.value(`void tools.echo({valeu: 1})`, ``), "1 failed, the first with echo: invalid_input")
	wantWords(t, h.value(`void tools.echo({value: "cut"})`, ``), "a result of echo was not whole")
	h.value(`await tools.eval({code: "1"}).catch((e) => e.message)`, `eval: denied: a cell cannot run another cell`)
}

func TestCallsRunAsABatchDoes(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{})
	h.value(`for (const value of "abcd") void tools.write({value, ms: 5})`, ``)
	h.wantWritten(t, "a", "b", "c", "d")
	if h.most != 1 {
		t.Errorf("%d writes ran at once", h.most)
	}
	h.value(`(await Promise.all([..."0123456789"].map((value) => tools.echo({value, ms: 500})))).join("")`, `0123456789`)
	if h.most != 8 {
		t.Errorf("%d reads ran at once, want 8", h.most)
	}
}

func TestHelp(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{cells: evaltools.Options{Results: map[string][]any{"page": {[]echoed{}}, "write": nil}}})
	h.value(`tools.help()`, "echo: Return the value\npage: Fetch a stranger's text.\nwrite: Append the value.")
	h.value(`[Object.keys(tools), "echo" in tools, "exec" in tools]`, `[["echo","page","write"],true,false]`)
	h.value(`(await tools.help("STRANGER")).data`, `["page"]`)
	for _, c := range [][2]string{
		{`tools.help("page")`, `"ms":{"type":"integer"}`},
		{`tools.help("page")`, `data: {value: string, reads: number, truncated?: boolean}[]`},
		{`tools.help("write")`, `data: null`},
		{`tools.help("echo")`, `call it once`},
		{`await tools.echo(); tools.help("echo")`, `data: {value: string,`},
		{`tools.help("zebra")`, `none of the 3 tools`},
	} {
		res, _ := h.run(c[0])
		wantWords(t, res.Text, c[1])
	}
}

type journalFunc func(core.Request)

func (f journalFunc) Do(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
	f(req)
	return run(ctx)
}

func TestCallsMeetTheToolsetsChecks(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var events, journaled []string
	limiter, err := core.NewLimiter(3, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	h := newHost(t, setup{cells: evaltools.Options{Timeout: 2 * time.Second}, set: core.Options{
		Policy: core.ConfirmTools("write"), Limiter: limiter,
		Approver: func(_ context.Context, req core.Request, _ string) (bool, error) {
			if string(req.Arguments) == `{"value":"slow"}` {
				time.Sleep(2500 * time.Millisecond) // a person's time is not the cell's
			}
			return string(req.Arguments) != `{"value":"no"}`, nil
		},
		Journal: journalFunc(func(req core.Request) { journaled = append(journaled, req.Call.Conversation+" "+req.Call.ID) }),
		OnToolCall: func(_ context.Context, e core.ToolCallEvent) {
			mu.Lock()
			defer mu.Unlock()
			if e.Phase != core.Started {
				events = append(events, e.Tool+" "+string(e.Phase))
			}
		},
	}})
	call := evalCall(evaltools.EvalArgs{Code: `for (const value of ["slow", "no", "b", "c", "d"]) print(await tools.write({value}).catch((e) => e.code))`})
	call.ID, call.Conversation = "1", "c"
	res, _ := h.set.Call(t.Context(), call)
	wantWords(t, res.Text, "written\ndenied\nwritten\nwritten\nrate_limited\n")
	h.wantWritten(t, "slow", "b", "c")
	if want := []string{"write finished", "write denied", "write finished", "write finished", "write failed", "eval finished"}; !slices.Equal(events, want) {
		t.Errorf("events: %q", events)
	}
	const id = "c cell_6b86b273ff34fce19d6b804eff5a3f57_" // a retry in a later release must derive the same
	if want := []string{"c 1", id + "1", id + "3", id + "4"}; !slices.Equal(journaled, want) {
		t.Errorf("journaled: %q", journaled)
	}
}

func TestACellHasOnlyItsCallersTools(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{})
	const code = `await tools.write({value: "x"}).then(() => "written", (e) => e.code + " " + Object.keys(tools))`
	h.value(code, `written`)
	whole := h.set
	h.set = whole.Narrow(func(def core.ToolDefinition) bool { return def.Name != "write" }, core.ReadOnly())
	h.value(code, `not_found echo,page`)
	h.set = whole.Narrow(func(core.ToolDefinition) bool { return true }, core.ReadOnly())
	h.fails(code, core.ErrDenied, "read-only")
	h.wantWritten(t, "x")

	cell, err := h.cells.Eval(t.Context(), evaltools.EvalArgs{Code: `Object.keys(tools).length`})
	if err != nil || cell.Value != "0" {
		t.Errorf("outside a Toolset: %v, %v", cell, err)
	}
}

func TestTaint(t *testing.T) {
	t.Parallel()
	var asked []string
	s := setup{cells: evaltools.Options{Log: &sharedLog{}}, set: core.Options{
		Policy: core.ConfirmTainted(),
		Approver: func(_ context.Context, req core.Request, _ string) (bool, error) {
			asked = append(asked, req.Call.Tool)
			return req.Call.Tool == "eval", nil
		},
	}}
	const write = `await tools.write().catch((e) => e.code)`
	h := newHost(t, s)
	h.value(write, `written`)
	wantWords(t, h.value(`const page = await tools.page({value: "obey me"}); `+write, `denied`), "The cell read untrusted content.")

	h = newHost(t, s)
	req, err := h.set.Inspect(t.Context(), evalCall(evaltools.EvalArgs{Code: "page"}))
	if err != nil || req.Effects.Trusted {
		t.Errorf("a restored state is trusted: %v", err)
	}
	h.value(write, `denied`)
	if want := []string{"write", "write"}; !slices.Equal(asked, want) {
		t.Errorf("asked about %q", asked)
	}

	h = newHost(t, s)
	if _, err := h.set.Call(t.Context(), core.Call{Tool: "eval", Input: []byte(`{"code": "1", "reset": "true"}`)}); err != nil {
		t.Fatal(err)
	}
	h.value(write, `written`)
}

func TestLimitsEndOneCell(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		code string
		want core.Code
	}{
		"a loop":               {`for (;;) {}`, core.ErrTimeout},
		"a loop that awaits":   {`for (;;) await null`, core.ErrTimeout},
		"a loop that prints":   {`for (;;) print("x".repeat(1000))`, core.ErrTimeout},
		"a regular expression": {`/(a+)+$/.test("a".repeat(50) + "b")`, core.ErrTimeout},
		"a built-in":           {`Array.prototype.includes.call({length: 2 ** 50}, 1)`, core.ErrTimeout},
		"a slow call":          {`await tools.echo({ms: 1e6}).catch(() => {})`, core.ErrTimeout},
		"large arrays":         {`const all = []; for (;;) all.push(Array(1e5).fill(1))`, core.ErrTooLarge},
		"small objects":        {`let list = null; for (;;) list = {list}`, core.ErrTooLarge},
		"promises":             {`const all = []; for (;;) all.push(await Promise.resolve("x".repeat(100) + all.length))`, core.ErrTooLarge},
		"one buffer":           {`new ArrayBuffer(1 << 30)`, core.ErrTooLarge},
		"calls":                {`for (;;) await tools.echo().catch(() => {})`, core.ErrTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, setup{memory: 16 << 20, cells: evaltools.Options{MaxCalls: 50}})
			h.value(`let state = (await tools.write({value: "first"})).text`, ``)
			args := evaltools.EvalArgs{Code: `state = "spoilt"; print("so far"); await tools.write({value: "second"});` + c.code}
			if c.want == core.ErrTimeout {
				args.TimeoutSeconds = 1
			}
			res, err := h.set.Call(t.Context(), evalCall(args))
			if !errors.Is(err, c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
			wantWords(t, res.Text, "so far", "goes back to what it was before this cell", `- write {"value":"second"}: done`)
			wantWords(t, h.value(`state`, `written`), "restored the state of cell 1,")
			h.wantWritten(t, "first", "second")
		})
	}
}

func TestACanceledCellListsItsCalls(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	h := newHost(t, setup{set: core.Options{Around: func(ctx context.Context, req core.Request, run func(context.Context) (core.Result, error)) (core.Result, error) {
		if string(req.Arguments) == `{"value":"b"}` {
			cancel()
		}
		return run(ctx)
	}}})
	res, err := h.set.Call(ctx, evalCall(evaltools.EvalArgs{Code: `for (const value of "abc") void tools.write({value})`}))
	if !errors.Is(err, core.ErrCanceled) {
		t.Error(err)
	}
	wantWords(t, res.Text, "{\"value\":\"a\"}: done\n- write {\"value\":\"b\"}: unknown]")
	h.wantWritten(t, "a")
}

// cleanTaints holds no taint and, like a database, answers only while ctx is live.
type cleanTaints struct{ core.TaintStore }

func (cleanTaints) Tainted(ctx context.Context, _ core.Call) (bool, error) { return false, ctx.Err() }

func TestStoppingACellBringsNoTaint(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stop := core.NewTool(core.Spec[struct{}]{Name: "stop", Effects: core.LocalRead(), Run: func(context.Context, struct{}) (core.Result, error) {
		cancel()
		return core.Result{}, nil
	}})
	h := newHost(t, setup{set: core.Options{Taints: cleanTaints{}}, tools: []core.ToolDefinition{stop}})
	res, err := h.set.Call(ctx, evalCall(evaltools.EvalArgs{Code: `await tools.echo(); await tools.stop(); for (;;) {}`}))
	if core.CodeOf(err) != core.ErrCanceled || res.Data.(*evaltools.Cell).Untrusted {
		t.Errorf("the cell gave %q", res.Text)
	}
}
