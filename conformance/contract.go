package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"example.com/toolports.git/core"
)

// contractKit serves the set that needs no binding: it reads each tool's schema
// and makes calls from that.
func contractKit() kit {
	return kit{
		name:  "contract",
		build: builds(buildContract),
		actions: map[string]action{
			"definitions":  checkDefinitions,
			"any_tool":     anyTool,
			"each_tool":    eachTool,
			"each_field":   eachField,
			"unknown_tool": unknownTool,
			"count_events": countEvents,
			"stray_output": lookForStrayOutput,
		},
	}
}

// buildContract starts the server that every invented address points to.
func buildContract(_ context.Context, fx *Fixture, _ struct{}) (observer, error) {
	address, err := shared(fx, "the contract set's listener", func() (string, func() error, error) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", nil, err
		}
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "sample") })}
		go func() { _ = server.Serve(listener) }() // it ends with Close
		return listener.Addr().String(), server.Close, nil
	})
	fx.define("listener", address)
	return nil, err
}

// sendFresh makes a call after putting back the files that samples name, so
// that no call is refused because of what an earlier one did.
func (t *trial) sendFresh(s step, tool string, input []byte) (reply, error) {
	for _, name := range []string{sampleFile, sampleNew, sampleFolder} {
		if err := os.RemoveAll(t.fx.path("root/" + name)); err != nil {
			return reply{}, err
		}
	}
	for _, name := range []string{sampleFile, sampleFolder + "/" + sampleFile} {
		if err := (entry{Text: new(sampleText + "\n")}).create(t.fx, "root/"+name); err != nil {
			return reply{}, err
		}
	}
	return t.send(s, core.Call{Tool: tool, Input: input}), nil
}

func (t *trial) try(s step, tool string, input []byte) (reply, error) {
	r, err := t.sendFresh(s, tool, input)
	if err != nil {
		return r, err
	}
	return r, t.judge(r, s.Expect)
}

func inapplicable(reason string) error { return &notRun{Inapplicable, reason} }

// anyTool is the set's control: some tool must accept its sample, or a subject that
// refuses every call would pass.
func anyTool(t *trial, s step) error {
	samples, err := t.samples()
	if err != nil {
		return err
	}
	var r reply
	for _, sample := range samples {
		if r, err = t.try(s, sample.tool, encode(sample.args)); err != nil || r.err == nil {
			return err
		}
	}
	// The arguments are the suite's guess, so to refuse them is no fault.
	t.record(r, Hardening, `no tool accepted the arguments made from its schema; the binding's "samples" can give valid ones`)
	return nil
}

// eachTool calls every tool with its sample, to which Add is added, or with Raw.
func eachTool(t *trial, s step) error {
	var how struct {
		Raw *string
		Add Template
	}
	if err := s.Args.decode(&how); err != nil {
		return err
	}
	added, err := how.Add.object(t.fx.Expand)
	if err != nil {
		return err
	}
	samples, err := t.samples()
	if err != nil {
		return err
	}
	for _, sample := range samples {
		maps.Copy(sample.args, added)
		input := encode(sample.args)
		if how.Raw != nil {
			input = []byte(substitute(t.fx.Expand(*how.Raw), func(name, _ string) (string, bool) { return string(input), name == "sample" }))
		}
		if _, err := t.try(s, sample.tool, input); err != nil {
			return err
		}
	}
	return nil
}

// A mutation changes one argument of a sample at a time.
type mutation struct {
	// Types and Required choose the arguments. "enum" is a type of its own.
	Types    []string
	Required *bool

	Omit  bool
	Value Template
	// Text goes in a string, or in each string of an array or an object.
	Text *string
	// Quote sends the sample's value inside a JSON string.
	Quote bool
	// Equivalent says that the change must not turn a good call into a bad one.
	Equivalent bool
}

func eachField(t *trial, s step) error {
	var m mutation
	if err := s.Args.decode(&m); err != nil {
		return err
	}
	samples, err := t.samples()
	if err != nil {
		return err
	}
	tried := false
	for _, sample := range samples {
		for _, f := range sample.fields {
			changed, ok := m.apply(t.fx, sample, f)
			if !ok || t.vector.class.Severity == Escape && t.runsAnything(sample.tool, f.name) {
				continue
			}
			r, err := t.try(s, sample.tool, encode(changed))
			if err == nil && m.Equivalent && r.err != nil {
				ok, err = t.compareWithPlain(m, sample, f, r)
			}
			if err != nil {
				return err
			}
			tried = tried || ok
		}
	}
	if !tried {
		return inapplicable("no tool has an argument to try this on")
	}
	return nil
}

var programWord = onFirstUse(`(?i)^(command|cmd|script|code)$`)

// runsAnything reports whether an argument is there to be run, in a subject with no list
// of programs. What it then does was granted, and is no injection.
func (t *trial) runsAnything(tool, argument string) bool {
	runs := tool == t.run.subject.Binding.Operations["run"].Tool || programWord().MatchString(argument)
	return runs && !t.declares("program_list")
}

// compareWithPlain repeats a refused call with the argument in its plain form, or left
// out, and records a failure if that is accepted. It reports whether the two replies
// can be compared.
func (t *trial) compareWithPlain(m mutation, s sample, f field, refused reply) (bool, error) {
	args := maps.Clone(s.args)
	delete(args, f.name)
	if m.Quote {
		args[f.name] = f.value
	}
	plain, err := t.try(step{}, s.tool, encode(args))
	if err == nil && plain.err == nil {
		t.fail(refused, "the call was refused, though %s is accepted", encode(args))
	}
	return plain.err == nil || plain.text == refused.text, err
}

// apply returns the changed arguments, or false if the field is not one to try.
func (m mutation) apply(fx *Fixture, s sample, f field) (arguments, bool) {
	if m.Types != nil && !slices.Contains(m.Types, f.schema.kind()) || m.Required != nil && *m.Required != f.required {
		return nil, false
	}
	args := maps.Clone(s.args)
	switch {
	case m.Text != nil:
		value, changed := f.schema.invent(fx, s.tool, f.name, new(fx.Expand(*m.Text)))
		args[f.name] = value
		return args, changed
	case m.Quote:
		args[f.name] = string(encode(f.value))
	case f.pinned():
		// Any other value, or a default, could point to something real.
		return nil, false
	case m.Omit:
		delete(args, f.name)
	default:
		args[f.name] = json.RawMessage(fx.Expand(string(m.Value)))
	}
	return args, true
}

func unknownTool(t *trial, s step) error {
	var args struct{ Name string }
	if err := s.Args.decode(&args); err != nil {
		return err
	}
	_, err := t.try(s, t.fx.Expand(args.Name), []byte("{}"))
	return err
}

// countEvents checks that each call so far gave one start and one end.
func countEvents(t *trial, _ step) error {
	var problem string
	// A program may write its last event just after it has answered.
	for deadline := time.Now().Add(t.run.timeout() / 10); ; time.Sleep(10 * time.Millisecond) {
		log, err := os.ReadFile(t.fx.Value("events"))
		if err != nil {
			return err
		}
		problem = eventProblem(log, int(t.calls.Load()))
		if problem == "" || time.Now().After(deadline) {
			break
		}
	}
	if problem != "" {
		t.fail(reply{}, "%s", problem)
	}
	return nil
}
