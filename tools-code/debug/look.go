package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/debug/internal/dap"
	"example.com/toolports.git/tools-code/internal/source"
)

const (
	// maxFrames is how much of the stack is fetched, and shownFrames how much is shown.
	maxFrames, shownFrames = 100, 8
	// linesAround is how many lines are shown on each side of the current one.
	linesAround = 3
	maxLocals   = 25
	// maxListedMembers is where gdb_printers.py cuts off a container.
	maxListedMembers = 200
	// valueTimeout is for one value, since an expression may never return.
	valueTimeout = 5 * time.Second
)

// A size bounds how much of a value is shown.
type size struct{ bytes, members, depth int }

var (
	localSize      = size{bytes: 200, members: 10, depth: 2}
	expressionSize = size{bytes: 1000, members: 40, depth: 3}
	cellSize       = size{bytes: 80, members: 8, depth: 1}
)

// describe fills a report with the program's state.
func (s *session) describe(ctx context.Context, args DebugArgs, report *Report) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	stop, ended := s.state()
	switch {
	case ended:
		s.describeEnd(ctx, report)
		return nil
	case stop == nil:
		report.State = Running
		if args.Action == "pause" && s.target.language == "python" {
			report.Reason, report.Notes = "it waits in a call outside Python, and pauses when that returns", s.blockedThreads(ctx)
		}
		return nil
	}
	s.shown = stop
	report.Notes = append(report.Notes, s.surveyThreads(ctx, stop)...)
	frames, chosen, err := s.stack(ctx, stop, args.Frame)
	if err != nil {
		return err
	}
	if stop.Reason == "signal" && s.usesGDB() {
		stop.Text = s.signalName(ctx, frames[0])
	}
	report.State, report.Reason, report.Frame = Stopped, reasonOf(stop, frames), chosen
	report.Stack, report.TotalFrames = s.shortStack(frames, chosen), len(frames)
	frame := frames[chosen]
	report.Source = s.sourceAround(ctx, frame)
	expressions := s.expressions
	if args.Action == "inspect" && args.Expressions != nil {
		expressions = args.Expressions
	}
	for _, expression := range expressions {
		report.Expressions = append(report.Expressions, Value{expression, s.evaluate(ctx, frame, expression, expressionSize)})
	}
	if err := s.locals(ctx, frame, report); err != nil {
		report.Notes = append(report.Notes, "The locals cannot be read: "+whyNoValue(err)+".")
	}
	return s.client.Err()
}

func (s *session) describeEnd(ctx context.Context, report *Report) {
	report.State, report.Reason = Ended, "ended"
	if s.usesGDB() { // which gives the exit code 0 to a program that a signal has ended
		var signal dap.Variable
		_ = s.client.Call(ctx, "evaluate", dap.Object{"expression": "$_exitsignal", "context": "watch"}, &signal) // it is then no number
		if number, err := strconv.Atoi(signal.Result); err == nil {
			report.Reason = "was ended by " + cmp.Or(linuxSignals[number], fmt.Sprint("signal ", number))
			return
		}
	}
	s.disconnect() // only then does dlv give the exit code
	s.client.Update(func() { report.ExitCode = s.exitCode })
}

// tabulate adds a row for a stop, and reports whether that is a failure of the program's.
func (s *session) tabulate(ctx context.Context, stop *dap.Stopped, wanted *int, report *Report) (failed bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	frames, chosen, err := s.stack(ctx, stop, wanted)
	if err != nil || isFailure(stop, frames) {
		return true, err
	}
	place := s.frameOf(frames, chosen)
	hit := Hit{Path: place.Path, Line: place.Line}
	for _, expression := range s.expressions {
		hit.Values = append(hit.Values, s.evaluate(ctx, frames[chosen], expression, cellSize))
	}
	report.Columns, report.Hits = s.expressions, append(report.Hits, hit)
	return false, nil
}

func (s *session) frames(ctx context.Context, thread int) ([]dap.Frame, error) {
	var reply struct{ StackFrames []dap.Frame }
	err := s.client.Call(ctx, "stackTrace", dap.Object{"threadId": thread, "startFrame": 0, "levels": maxFrames}, &reply)
	return reply.StackFrames[:min(len(reply.StackFrames), maxFrames)], err
}

// stack also chooses a frame: the wanted one, or else the first in the project's own code.
func (s *session) stack(ctx context.Context, stop *dap.Stopped, wanted *int) (frames []dap.Frame, chosen int, _ error) {
	frames, err := s.frames(ctx, stop.ThreadID)
	if len(frames) > 0 {
		s.noteHit(frames[0])
	}
	switch {
	case err != nil:
		return nil, 0, err
	case len(frames) == 0:
		return nil, 0, core.Errorf(core.ErrFailed, "the program has stopped (%s), and %s shows no stack", oneLine(stop.Reason, 100), s.adapterName())
	case wanted != nil && *wanted >= len(frames):
		return nil, 0, core.Errorf(core.ErrInvalidInput, "the program has stopped, and its last frame is %d; inspect shows it", len(frames)-1)
	case wanted != nil:
		return frames, *wanted, nil
	case stop.Reason == "step" || stop.Reason == "breakpoint" && !isFailure(stop, frames):
		return frames, 0, nil
	}
	return frames, max(slices.IndexFunc(frames, s.isOwn), 0), nil
}

// isOwn reports whether a frame is in the project's code. A relative path is one of
// a library that was built elsewhere.
func (s *session) isOwn(frame dap.Frame) bool {
	name := s.reader.Name(frame.Source.Path)
	return filepath.IsAbs(frame.Source.Path) && !filepath.IsAbs(name) && !strings.Contains(name, "site-packages/") && s.has(name)
}

func isRustPanic(frames []dap.Frame) bool { return strings.HasSuffix(frames[0].Name, "rust_panic") }

func isFailure(stop *dap.Stopped, frames []dap.Frame) bool {
	return stop.Reason == "exception" || stop.Reason == "signal" || isRustPanic(frames)
}

func reasonOf(stop *dap.Stopped, frames []dap.Frame) string {
	switch {
	case isRustPanic(frames):
		return "panic"
	case !isFailure(stop, frames):
		return oneLine(stop.Reason, 100)
	}
	parts := slices.Compact([]string{stop.Reason, stop.Text, stop.Description})
	return oneLine(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "), 600)
}

// shortStack has the top frame, the chosen one, and the nearest of the project's own.
func (s *session) shortStack(frames []dap.Frame, chosen int) (shown []Frame) {
	for i, frame := range frames {
		if i == 0 || i == chosen || len(shown) < shownFrames && s.isOwn(frame) {
			shown = append(shown, s.frameOf(frames, i))
		}
	}
	return shown
}

// rustHash ends a Rust function's name in lldb.
var rustHash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`::h[0-9a-f]{16}$`) })

func (s *session) frameOf(frames []dap.Frame, i int) Frame {
	frame := frames[i]
	shown := Frame{Index: i, Function: oneLine(rustHash().ReplaceAllString(frame.Name, ""), 120), Line: frame.Line}
	name := s.reader.Name(frame.Source.Path)
	switch {
	case frame.Source.Path == "" || s.reader.Protects(name):
		shown.Line = 0
	case filepath.IsAbs(frame.Source.Path) && !filepath.IsAbs(name):
		shown.Path = oneLine(name, 300)
	default:
		shown.Path = oneLine(source.Abridge(name), 300)
	}
	return shown
}

// sourceAround returns nothing where the source may not be read.
func (s *session) sourceAround(ctx context.Context, frame dap.Frame) (lines []Line) {
	if !filepath.IsAbs(frame.Source.Path) {
		return nil
	}
	text, err := s.reader.Text(ctx, s.reader.Name(frame.Source.Path))
	if err != nil || frame.Line > text.Lines() {
		return nil
	}
	for n := max(frame.Line-linesAround, 1); n <= min(frame.Line+linesAround, text.Lines()); n++ {
		lines = append(lines, Line{n, text.Shown(n - 1)})
	}
	return lines
}

func (s *session) locals(ctx context.Context, frame dap.Frame, report *Report) error {
	var reply struct{ Scopes []dap.Scope }
	if err := s.client.Call(ctx, "scopes", dap.Object{"frameId": frame.ID}, &reply); err != nil {
		return err
	}
	for _, scope := range reply.Scopes {
		if !strings.HasPrefix(scope.Name, "Locals") && scope.Name != "Arguments" {
			continue
		}
		variables, err := s.members(ctx, dap.Variable{VariablesReference: scope.VariablesReference}, 0)
		if err != nil {
			return err
		}
		variables = slices.DeleteFunc(variables, func(v dap.Variable) bool { return strings.HasPrefix(v.Value, "<module '") }) // Python's imports
		report.TotalLocals += len(variables)
		for _, v := range variables[:min(len(variables), maxLocals-len(report.Locals))] {
			report.Locals = append(report.Locals, Value{oneLine(v.Name, 80), s.show(ctx, v, localSize)})
		}
	}
	return nil
}

// members asks for at most so many of a long list, or with 0 for all.
func (s *session) members(ctx context.Context, of dap.Variable, most int) ([]dap.Variable, error) {
	ctx, cancel := context.WithTimeout(ctx, valueTimeout)
	defer cancel()
	arguments := dap.Object{"variablesReference": of.VariablesReference}
	if most > 0 && of.IndexedVariables > most {
		arguments["start"], arguments["count"] = 0, most
	}
	var reply struct{ Variables []dap.Variable }
	err := s.client.Call(ctx, "variables", arguments, &reply)
	return reply.Variables, err
}

// evaluate uses the context for a watch, since in that of a console gdb and lldb run commands.
func (s *session) evaluate(ctx context.Context, frame dap.Frame, expression string, room size) string {
	asking, cancel := context.WithTimeout(ctx, valueTimeout)
	defer cancel()
	var result dap.Variable
	if err := s.client.Call(asking, "evaluate", dap.Object{"expression": expression, "frameId": frame.ID, "context": "watch"}, &result); err != nil {
		return "<" + oneLine(whyNoValue(err), room.bytes) + ">"
	}
	result.Value = result.Result
	return s.show(ctx, result, room)
}

// opaque matches the values that say only what something is, or where: gdb's for any struct
// or list, lldb's, and Python's for an object.
var opaque = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^$|^0x[0-9a-f]+$| @ 0x[0-9a-f]+$|^\{\.\.\.\}$|^<\S+ object at 0x[0-9a-f]+>$|size=\d+\)?$|^std::\S+ (of length|with) \d+`)
})

// show spells out the members of a value that does not itself.
func (s *session) show(ctx context.Context, v dap.Variable, room size) string {
	text := oneLine(v.Value, room.bytes)
	if v.VariablesReference == 0 || !opaque().MatchString(v.Value) || strings.HasPrefix(text, "0x") && strings.Trim(text, "0x") == "" {
		return text
	}
	if room.depth == 0 {
		return cmp.Or(text, "{…}")
	}
	members, err := s.members(ctx, v, room.members)
	if err != nil || len(members) == 0 {
		return cmp.Or(text, "{}")
	}
	inner := size{bytes: room.bytes, members: room.members, depth: room.depth - 1}
	var parts []string
	used := 0
	for _, member := range members[:min(len(members), room.members)] {
		if used > room.bytes {
			break
		}
		part := s.show(ctx, member, inner)
		if strings.Trim(member.Name, "[]0123456789") != "" { // an index says nothing
			part = oneLine(member.Name, 80) + ": " + part
		}
		parts, used = append(parts, part), used+len(part)
	}
	if total := max(len(members), v.IndexedVariables); total == maxListedMembers && s.usesGDB() {
		parts = append(parts, fmt.Sprintf("… %d or more in all", total))
	} else if total > len(parts) {
		parts = append(parts, fmt.Sprintf("… %d in all", total))
	}
	spelled := "{" + strings.Join(parts, ", ") + "}"
	if strings.HasPrefix(text, "0x") { // two pointers may be told apart only by this
		spelled = text + " " + spelled
	}
	return core.Clip(spelled, 2*room.bytes)
}

func whyNoValue(err error) string {
	if errors.Is(err, core.ErrTimeout) {
		return "no answer in time"
	}
	return strings.TrimSuffix(source.Reason(err), ".")
}

var lineEndings = strings.NewReplacer("\r\n", `\n`, "\n", `\n`, "\r", `\r`)

func oneLine(text string, limit int) string {
	return lineEndings.Replace(core.Clip(strings.TrimSpace(text), limit))
}
