package kit

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/debug"
	exectools "example.com/toolports.git/tools-exec"
)

// debugToolchains are those that build and run the debugged languages.
func (c *Code) debugToolchains() []string {
	if slices.Contains(c.Debug, "rust") { // which links with the C compiler
		return append(slices.Clone(c.Debug), "c")
	}
	return c.Debug
}

func (s *site) openDebugger() ([]core.ToolDefinition, error) {
	if len(s.config.Code.Debug) == 0 {
		return nil, nil
	}
	outside, err := s.outsideReader()
	if err != nil {
		return nil, err
	}
	s.code.debugger, err = debug.New(s.root, s.files, s.config.Code.Debug, preparedSandbox{s.sandbox}, debug.Options{
		Write: s.config.Write, Paths: s.paths, Outside: outside,
	})
	if err != nil {
		return nil, invalid("--debug: %s", message(err))
	}
	s.closeLater(s.code.debugger)
	return s.code.debugger.Tools(), nil
}

// A preparedSandbox fills the toolchains' cache first, as exec does.
type preparedSandbox struct{ *exectools.Sandbox }

func (p preparedSandbox) Run(ctx context.Context, cmd core.Command) (core.Exit, error) {
	if err := p.checkAdapter(filepath.Base(cmd.Path)); err != nil {
		return core.Exit{}, err
	}
	if prepare := p.Options().Prepare; prepare != nil {
		if err := prepare(); err != nil {
			return core.Exit{}, err
		}
	}
	return p.Sandbox.Run(ctx, cmd)
}

// checkAdapter names the cause for the adapters that would fail obscurely at the basic level.
func (p preparedSandbox) checkAdapter(program string) error {
	noLoopback := slices.ContainsFunc(p.Guarantees(), func(g exectools.Guarantee) bool { return g.Name == "loopback" && !g.Holds })
	switch {
	case program == "debugpy-adapter" && noLoopback:
		return core.Errorf(core.ErrUnavailable, "it needs a loopback, which this level of the sandbox has only with --exec-net")
	case strings.HasPrefix(program, "lldb-dap") && p.Level() == exectools.Basic && runtime.GOOS == "linux":
		return core.Errorf(core.ErrUnavailable, "it needs a terminal, which this level of the sandbox cannot open; gdb 14 or later works")
	}
	return nil
}

// checkDebuggers starts each granted debugger.
func (s *site) checkDebuggers(ctx context.Context) (findings []Finding) {
	if len(s.config.Code.Debug) == 0 {
		return nil
	}
	_, err := s.openSandbox()
	if err == nil {
		_, err = s.openDebugger()
	}
	if err != nil {
		return []Finding{problem("debug", err)}
	}
	for _, language := range s.config.Code.Debug {
		path, err := s.code.debugger.Probe(ctx, language)
		findings = append(findings, outcome("debug "+language, installedAt(path), err))
	}
	return findings
}
