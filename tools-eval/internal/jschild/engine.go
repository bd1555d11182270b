package jschild

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"modernc.org/quickjs"

	"example.com/toolports.git/tools-eval/internal/kernel"
)

var (
	//go:embed format.js
	formatScript string
	//go:embed prelude.js
	preludeScript string
)

// Version names the engine and what is built on it. Raise the number when a change to
// this package could make the same cells give another state.
func Version() string { return "1 quickjs " + quickjs.Version() }

const (
	// topLevelAwait is the engine's flag for a script that may await. Its value is then a promise.
	topLevelAwait = 1 << 7
	// jobsAtOnce is where the engine stops running promises' reactions, and reports an error.
	jobsAtOnce = 1 << 20
)

// An engine is one JavaScript state.
type engine struct {
	vm *quickjs.VM
	// control is the prelude's function, which cells cannot reach.
	control quickjs.Value
	inbox   <-chan message
	out     *json.Encoder
	clock   clock
	sources sources
}

func newEngine(inbox <-chan message, stdout io.Writer, memory int64) (*engine, error) {
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, err
	}
	vm.SetMemoryLimit(uintptr(memory))
	e := &engine{vm: vm, inbox: inbox, out: json.NewEncoder(stdout)}
	e.out.SetEscapeHTML(false)
	err = errors.Join(
		vm.RegisterFunc("hostPrint", func(text string) { e.send(kernel.Event{Kind: kernel.Print, Text: text}) }, false),
		vm.RegisterFunc("hostCall", func(id int, tool, input string) {
			e.send(kernel.Event{Kind: kernel.Call, ID: id, Tool: tool, Input: input})
		}, false),
		vm.RegisterFunc("hostHelp", e.help, false),
		vm.RegisterFunc("hostNow", func() float64 { return float64(e.clock.now()) }, false),
	)
	if err != nil {
		return nil, err
	}
	script := "(function () {'use strict';" + formatScript + preludeScript + "\nreturn control})()"
	e.sources.taken = strings.Count(script, "\n") + 1
	e.control, err = vm.EvalValue(script, quickjs.EvalGlobal)
	return e, err
}

// send ignores a failure, since listen ends the process when the host has gone.
func (e *engine) send(event kernel.Event) { _ = e.out.Encode(event) }

func (e *engine) help(topic string) string {
	e.send(kernel.Event{Kind: kernel.Help, Text: topic})
	answer := <-e.inbox
	return "[" + answer.result + "," + answer.data + "]"
}

// tell calls the prelude.
func (e *engine) tell(args ...any) (any, error) {
	return e.control.Call(quickjs.UndefinedValue, args...)
}

// run takes a cell to its end, and returns the event that says so.
func (e *engine) run(req kernel.Request) kernel.Event {
	e.clock = clock{script: req.Clock}
	err := e.start(req)
	if err == nil {
		err = e.settle()
	}
	done := e.outcome(err)
	done.Kind, done.Clock = kernel.Done, e.clock.read
	return done
}

func (e *engine) compile(source string) error {
	_, err := e.vm.Compile(source, topLevelAwait)
	return err
}

func (e *engine) start(req kernel.Request) error {
	r := rewriter{parses: func(source string) bool { return e.compile(source) == nil }}
	code := r.rewrite(req.Code)
	if _, err := e.tell("begin", float64(req.Seed), strings.Join(r.cleared, " ")); err != nil {
		return err
	}
	padding := e.sources.add(req.Cell, req.Code)
	promise, err := e.vm.EvalValue(padding+code, topLevelAwait)
	if err != nil && strings.Contains(err.Error(), "return not in a function") {
		e.send(kernel.Event{Kind: kernel.Print, Text: "[because of its return the cell ran as a function, so the names that it declares are not kept]\n"})
		promise, err = e.vm.EvalValue(padding+"(async () => {"+req.Code+"\n})()", topLevelAwait)
	}
	if err != nil {
		return err
	}
	defer promise.Free()
	_, err = e.tell("watch", promise)
	return err
}

// settle runs until no call and no timer is left, so nothing happens between cells.
func (e *engine) settle() error {
	for {
		jobs, err := e.vm.ExecutePendingJobs()
		if jobs == jobsAtOnce {
			continue
		}
		if err != nil {
			return err
		}
		answer, err := e.tell("sleep")
		sleep, busy := answer.(int)
		if !busy {
			return err
		}
		e.send(kernel.Event{Kind: kernel.Wait, Sleep: int64(sleep)})
		m := <-e.inbox
		if _, err := e.tell(m.Kind, m.ID, m.result, m.data); err != nil {
			return err
		}
	}
}

// outcome reports how the cell ended. A failure of the engine itself is a syntax error,
// or else a lack of memory, after which it throws whatever it still can.
func (e *engine) outcome(failure error) kernel.Event {
	thrown, ok := errors.AsType[*quickjs.Error](failure)
	if ok && thrown.Name != "" && thrown.Message != "out of memory" {
		message, trace := thrown.Name+": "+thrown.Message, e.sources.trace(thrown.Stack)
		if strings.Contains(trace, ": import ") {
			message += "; this is plain JavaScript with no modules"
		}
		return kernel.Event{Error: message + trace}
	}
	if failure != nil {
		return kernel.Event{OutOfMemory: true}
	}
	var end struct {
		Value, Error, Stack string
		OutOfMemory         bool
	}
	answer, err := e.tell("end")
	text, _ := answer.(string)
	if err != nil || json.Unmarshal([]byte(text), &end) != nil || end.OutOfMemory {
		return kernel.Event{OutOfMemory: true}
	}
	if end.Error != "" {
		return kernel.Event{Error: end.Error + e.sources.trace(end.Stack)}
	}
	return kernel.Event{Text: end.Value}
}
