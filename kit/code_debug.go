package kit

import (
	"context"
	"slices"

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
	if prepare := p.Options().Prepare; prepare != nil {
		if err := prepare(); err != nil {
			return core.Exit{}, err
		}
	}
	return p.Sandbox.Run(ctx, cmd)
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
	noLoopback := slices.ContainsFunc(s.sandbox.Guarantees(), func(g exectools.Guarantee) bool { return g.Name == "loopback" && !g.Holds })
	for _, language := range s.config.Code.Debug {
		path, err := s.code.debugger.Program(ctx, language)
		if language == "python" && noLoopback {
			err = core.Errorf(core.ErrUnavailable, "debugpy needs a loopback, which this level of the sandbox has only with --exec-net")
		}
		findings = append(findings, outcome("debug "+language, installedAt(path), err))
	}
	return findings
}
