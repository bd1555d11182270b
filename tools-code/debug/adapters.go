package debug

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/debug/internal/dap"
	"example.com/toolports.git/tools-code/debug/internal/relay"
	"example.com/toolports.git/tools-code/internal/installed"
)

// An adapter is how one language is debugged.
type adapter struct {
	candidates []installed.Candidate
	install    string
	// command returns how to run the program that was found.
	command func(ctx context.Context, s *session, p plan) (core.Command, error)
	// plan builds the target if the adapter does not.
	plan func(ctx context.Context, s *session) (plan, error)
}

// A plan is what an adapter is told before the program runs.
type plan struct {
	launch dap.Object
	// exceptions are the adapter's filters, and functions those in which a failure starts.
	exceptions, functions []string
}

var adapters = map[string]adapter{
	"go": {
		candidates: []installed.Candidate{{Name: "dlv"}}, install: "go install github.com/go-delve/delve/cmd/dlv@latest",
		command: dlvCommand, plan: planGo,
	},
	"python": {
		candidates: []installed.Candidate{{Name: "debugpy-adapter"}}, install: "pip install debugpy, outside the project's environment",
		command: plainCommand, plan: planPython,
	},
	"rust": nativeAdapter,
	"c":    nativeAdapter,
}

func plainCommand(_ context.Context, s *session, _ plan) (core.Command, error) {
	return core.Command{Path: s.program}, nil
}

func dlvCommand(_ context.Context, s *session, _ plan) (core.Command, error) {
	self, err := os.Executable()
	if err != nil {
		return core.Command{}, &core.Error{Code: core.ErrUnavailable, Message: "the host cannot find its own executable, which relays to dlv", Cause: err}
	}
	return core.Command{Path: self, Args: []string{relay.Argument, s.program}}, nil
}

func planGo(_ context.Context, s *session) (plan, error) {
	const keepPaths = "-trimpath=false" // or no breakpoint's path is found
	t := s.target
	dir := s.reader.Abs(t.folder())
	launch := dap.Object{
		"mode": "debug", "program": dir, "args": t.args, "cwd": s.reader.Root, "dlvCwd": dir, "output": s.built, "outputMode": "remote",
		"buildFlags":           keepPaths,
		"hideSystemGoroutines": true,
	}
	switch {
	case !t.isSource():
		launch["mode"], launch["program"], launch["dlvCwd"] = "exec", s.reader.Abs(t.name), s.reader.Root
	case t.isTest || strings.HasSuffix(t.name, "_test.go"):
		launch["mode"], launch["cwd"] = "test", dir
		launch["buildFlags"] = keepPaths + " -vet=off" // vet would analyse every dependency, and may refuse a test that runs
		if t.test != "" {
			launch["args"] = append([]string{"-test.run", "^" + strings.ReplaceAll(regexp.QuoteMeta(t.test), "/", "$/^") + "$"}, t.args...)
		}
	case s.enclosing(t.folder(), "go.mod") == "":
		launch["program"] = s.reader.Abs(t.name)
	}
	return plan{launch: launch, exceptions: []string{"unrecovered-panic", "runtime-fatal-throw"}}, nil
}

func planPython(ctx context.Context, s *session) (plan, error) {
	t := s.target
	python := s.reader.ProjectPython(".")
	if !t.isModule {
		python = s.reader.ProjectPython(t.folder())
	}
	if python == "" {
		var err error
		python, err = installed.Find(ctx, s.sandbox, []installed.Candidate{{Name: "python3"}}, "")
		if err != nil {
			return plan{}, err
		}
	}
	launch := dap.Object{
		"python": []string{python}, "args": t.args, "cwd": s.reader.Root, "console": "internalConsole", "redirectOutput": true,
		"subProcess":           false, // or a child would wait for a session of its own
		"variablePresentation": dap.Object{"special": "hide", "function": "hide", "class": "hide", "protected": "inline"},
		"env": dap.Object{
			// Python notices a change to a source by its size and the second, and the model is quicker than that.
			"PYTHONDONTWRITEBYTECODE": "1",
			// An expression that does not return is interrupted, within valueTimeout.
			"PYDEVD_INTERRUPT_THREAD_TIMEOUT": "4", "PYDEVD_WARN_EVALUATION_TIMEOUT": "600",
		},
	}
	base := path.Base(t.name)
	switch {
	case t.isModule:
		launch["module"] = t.name
	case t.isTest || strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py"):
		which := strings.TrimSuffix(s.reader.Abs(t.name)+"::"+t.test, "::")
		launch["module"], launch["args"] = "pytest", append([]string{"-q", "-s", "-p", "no:cacheprovider", which}, t.args...)
	default:
		launch["program"] = s.reader.Abs(t.name)
	}
	exceptions := []string{"uncaught"}
	if launch["module"] == "pytest" || launch["module"] == "unittest" { // which catch what a test does not
		exceptions = append(exceptions, "userUnhandled")
	}
	return plan{launch: launch, exceptions: exceptions}, nil
}

// adapterName is the adapter's, for messages.
func (s *session) adapterName() string { return cmp.Or(filepath.Base(s.program), "the debugger") }
