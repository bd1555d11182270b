package debug

import (
	"context"
	_ "embed"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/debug/internal/dap"
	"example.com/toolports.git/tools-code/internal/installed"
)

// nativeAdapter debugs Rust, C and C++. Gdb has the protocol from version 14.
var nativeAdapter = adapter{
	candidates: append([]installed.Candidate{{Name: "gdb", Probe: []string{"--version"}, MinMajor: 14}}, installed.Versioned("lldb-dap", 24, 18)...),
	install:    "apt install gdb (14 or later), or apt install lldb",
	command:    nativeCommand, plan: planNative,
}

//go:embed gdb_printers.py
var gdbPrinters string

func (s *session) usesGDB() bool { return s.adapterName() == "gdb" }

func nativeCommand(ctx context.Context, s *session, p plan) (core.Command, error) {
	if !s.usesGDB() {
		return core.Command{Path: s.program}, nil
	}
	cmd := core.Command{Path: s.program, Args: []string{"-nx", "-q", "-i", "dap"}}
	settings := []string{
		"set debuginfod enabled off", "set print thread-events off", "set print inferior-events off",
		"python exec(" + strconv.QuoteToASCII(gdbPrinters) + ", {})",
		// A gdb that is not the system's own does not look there for the printers of the C++ library.
		"add-auto-load-scripts-directory /usr/share/gdb/auto-load", "add-auto-load-safe-path /usr/share/gdb/auto-load",
	}
	if printers := s.rustPrinters(ctx); printers != "" {
		settings = append(settings, "set directories "+printers, "add-auto-load-safe-path "+printers)
		cmd.Env = []string{"PYTHONPATH=" + printers}
	}
	for _, setting := range settings {
		cmd.Args = append(cmd.Args, "-iex", setting)
	}
	if program, ok := p.launch["program"].(string); ok { // it would load that only after it has the breakpoints
		cmd.Args = append(cmd.Args, "--se="+program)
	}
	return cmd, nil
}

// rustPrinters returns the folder of the scripts that show Rust's own types, or "". The
// workspace chooses which rustc says so, and so a trial with no program does without.
func (s *session) rustPrinters(ctx context.Context) string {
	rustc, err := s.sandbox.LookPath("rustc")
	if s.target.language != "rust" || s.target.name == "" || err != nil {
		return ""
	}
	sysroot, err := installed.Output(ctx, s.sandbox, core.Command{Path: rustc, Args: []string{"--print", "sysroot"}, Dir: s.reader.Root})
	if err != nil || checkExpression(sysroot) != nil {
		return ""
	}
	return filepath.Join(sysroot, "lib", "rustlib", "etc")
}

func planNative(ctx context.Context, s *session) (p plan, err error) {
	t := s.target
	p.launch = dap.Object{"program": s.reader.Abs(t.name), "args": t.args, "cwd": s.reader.Root}
	if t.language == "rust" {
		p.functions = []string{"rust_panic", "std::panicking::rust_panic"} // gdb needs the second, and lldb the first
	}
	if !s.usesGDB() {
		commands := []string{"settings set target.input-path /dev/null"}
		if printers := s.rustPrinters(ctx); printers != "" {
			commands = append(commands, "command script import "+strconv.Quote(printers+"/lldb_lookup.py"), "command source -s 1 "+strconv.Quote(printers+"/lldb_commands"))
		}
		for i := range commands {
			commands[i] = "?" + commands[i] // it is then shown only if it fails
		}
		p.launch["initCommands"] = commands
	}
	switch {
	case !t.isSource():
	case t.language == "c":
		p.launch["program"], err = s.built, s.compile(ctx)
	default:
		err = s.buildCrate(ctx, p.launch)
	}
	return p, err
}

// compile builds a program that is one C or C++ file.
func (s *session) compile(ctx context.Context) error {
	compiler := "c++"
	if path.Ext(s.target.name) == ".c" {
		compiler = "cc"
	}
	_, err := s.build(ctx, compiler, ".", "-g", "-O0", "-o", s.built, s.reader.Abs(s.target.name), "-lm")
	if core.CodeOf(err) == core.ErrFailed {
		return core.Errorf(core.ErrFailed, "it does not compile alone. If it needs other files, build it with -g, and give the executable as program")
	}
	return err
}

// build runs an installed program, and returns what it prints. Its complaints go to the session's output if it fails.
func (s *session) build(ctx context.Context, program, dir string, args ...string) (string, error) {
	found, err := installed.Find(ctx, s.sandbox, []installed.Candidate{{Name: program}}, "")
	if err != nil {
		return "", err
	}
	printed, complaints := core.NewHeadTail(16<<20), core.NewHeadTail(maxOutputBytes)
	exit, err := s.sandbox.Run(ctx, core.Command{Path: found, Args: args, Dir: s.reader.Abs(dir), Stdout: printed, Stderr: complaints})
	if err == nil && exit != (core.Exit{}) {
		s.print(complaints.String())
		err = core.Errorf(core.ErrFailed, "%s failed", program)
	}
	return printed.String(), err
}

// A crate is one of a package's targets, as cargo describes it.
type crate struct {
	Name    string
	Kind    []string
	SrcPath string `json:"src_path"`
}

func (c crate) kind() string {
	for _, kind := range []string{"bin", "test", "example", "bench", "custom-build"} {
		if slices.Contains(c.Kind, kind) {
			return kind
		}
	}
	return "lib"
}

// buildCrate builds the program or the tests that a Rust file belongs to.
func (s *session) buildCrate(ctx context.Context, launch dap.Object) error {
	t := s.target
	dir := s.enclosing(t.folder(), "Cargo.toml")
	if dir == "" {
		launch["program"] = s.built
		_, err := s.build(ctx, "rustc", ".", "-g", "--edition=2021", "-o", s.built, s.reader.Abs(t.name))
		return err
	}
	c, err := s.chooseCrate(ctx, dir)
	if err != nil {
		return err
	}
	args := []string{"build"}
	if t.isTest || c.kind() == "lib" || c.kind() == "test" {
		args = []string{"test", "--no-run"}
		launch["cwd"] = s.reader.Abs(dir)
		launch["args"] = slices.Concat([]string{"--nocapture", "--test-threads=1"}, strings.Fields(t.test), t.args)
	}
	args = append(args, "--message-format=json-render-diagnostics", "--"+c.kind())
	if c.kind() != "lib" {
		args = append(args, c.Name)
	}
	if !s.opts.Write {
		args = append(args, "--target-dir", filepath.Join(filepath.Dir(s.built), "debug-cargo"))
	}
	printed, err := s.build(ctx, "cargo", dir, args...)
	if err != nil {
		return err
	}
	for line := range strings.Lines(printed) {
		var artifact struct {
			Executable string
			Target     crate
		}
		if json.Unmarshal([]byte(line), &artifact) == nil && artifact.Executable != "" && artifact.Target.SrcPath == c.SrcPath {
			launch["program"] = artifact.Executable
			return nil
		}
	}
	return core.Errorf(core.ErrFailed, "cargo built no program from %s", t.name)
}

// chooseCrate takes the one whose root the target is. Any other file is taken for a module
// of the library, or else of the program. For a folder the program comes first.
func (s *session) chooseCrate(ctx context.Context, dir string) (crate, error) {
	printed, err := s.build(ctx, "cargo", dir, "metadata", "--no-deps", "--format-version=1")
	if err != nil {
		return crate{}, err
	}
	var metadata struct {
		Packages []struct {
			ManifestPath string `json:"manifest_path"`
			Targets      []crate
		}
	}
	_ = json.Unmarshal([]byte(printed), &metadata) // then there is no crate
	var crates []crate
	for _, p := range metadata.Packages {
		if s.reader.Name(p.ManifestPath) == path.Join(dir, "Cargo.toml") {
			crates = p.Targets
		}
	}
	if i := slices.IndexFunc(crates, func(c crate) bool { return s.reader.Name(c.SrcPath) == s.target.name }); i >= 0 {
		return crates[i], nil
	}
	kinds := []string{"lib", "bin"}
	if s.target.isFolder && !s.target.isTest {
		slices.Reverse(kinds)
	}
	for _, kind := range kinds {
		if i := slices.IndexFunc(crates, func(c crate) bool { return c.kind() == kind }); i >= 0 {
			return crates[i], nil
		}
	}
	return crate{}, core.Errorf(core.ErrInvalidInput, "%s has no program or library of its own; name a source file, such as a package's main.rs", path.Join(dir, "Cargo.toml"))
}
