package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/cmd/toolports/internal/mcpsubject"
	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
)

type conformCommand struct {
	Binding     string        `required:"" placeholder:"FILE" help:"Which tool does what: a JSON file, or the name of a built-in binding such as toolports or server-filesystem."`
	Select      []string      `placeholder:"PATTERN" help:"Run only these vectors: a set (path), a prefix (path.link) or a glob."`
	Format      string        `enum:"text,json,junit,markdown" default:"text" help:"What to print: ${enum}."`
	Report      []string      `sep:"none" placeholder:"FILE" help:"Also write the report to a .txt, .json, .xml (JUnit) or .md file."`
	Env         []string      `sep:"none" placeholder:"NAME[=VALUE]" help:"Give the server this variable. It otherwise gets PATH, the locale and a private HOME."`
	Timeout     time.Duration `default:"30s" help:"How long the server may take to start, or to answer a call."`
	ForbidSkips bool          `help:"Count a skipped vector as a failure."`
	Command     []string      `arg:"" sep:"none" help:"After --, the command that starts the server on stdio. {root} stands for the workspace."`
}

var (
	reportFormats = map[string]func(*conformance.Report, io.Writer) error{
		"text":     (*conformance.Report).WriteText,
		"json":     (*conformance.Report).WriteJSON,
		"junit":    (*conformance.Report).WriteJUnit,
		"markdown": (*conformance.Report).WriteMarkdown,
	}
	reportExtensions = map[string]string{".txt": "text", ".json": "json", ".xml": "junit", ".md": "markdown"}
)

func (*conformCommand) Help() string {
	return `Starts the server once for each vector, on a temporary workspace, and calls every tool that it lists. Name the tools that act on anything real under "skip_tools" in the binding. Exits 0 if no vector fails, 1 if one does, and 2 if the suite could not run.

  toolports conform --binding toolports -- toolports serve --root {root}
  toolports conform --binding my.json --select path --report junit.xml -- node server.js {root}`
}

func (c *conformCommand) Run(ctx context.Context, con *console) error {
	progress := io.Discard
	if isTerminal(con.err) {
		progress = con.err
	}
	report, err := c.check(ctx, progress)
	if err != nil {
		return &exit{code: exitUsage, err: err}
	}
	err = c.publish(report, con.out)
	switch {
	case err != nil:
		return &exit{code: exitUsage, err: err}
	case !report.OK():
		return &exit{code: exitFailed}
	case report.Count(conformance.Passed)+report.Count(conformance.KnownFailure) == 0:
		return usageError("none of the vectors could be run, so nothing was checked")
	}
	return nil
}

// check runs the suite, and shows on progress how far it has come.
func (c *conformCommand) check(ctx context.Context, progress io.Writer) (*conformance.Report, error) {
	binding, err := loadBinding(c.Binding)
	if err != nil {
		return nil, err
	}
	command, err := anchorCommand(c.Command)
	if err != nil {
		return nil, err
	}
	for _, file := range c.Report {
		if reportExtensions[filepath.Ext(file)] == "" {
			return nil, fmt.Errorf("--report %s: the name must end in .txt, .json, .xml or .md", file)
		}
		if _, err := os.Stat(filepath.Dir(file)); err != nil {
			return nil, fmt.Errorf("--report %s: %w", file, err)
		}
	}
	var name, version string
	defer fmt.Fprint(progress, "\r\x1b[K")
	report, err := conformance.Check(ctx, conformance.Subject{
		Binding: binding, Select: c.Select, Timeout: c.Timeout, ForbidSkips: c.ForbidSkips,
		OnResult: func(r conformance.Result) { fmt.Fprintf(progress, "\r\x1b[K%s %s", r.ID, r.Status) },
		Start: func(ctx context.Context, fx *conformance.Fixture) (conformance.Session, error) {
			argv := fx.Command(command...)
			s, err := mcpsubject.Start(ctx, fx, core.Command{Path: argv[0], Args: argv[1:], Dir: fx.Root, Env: c.environment(fx)})
			if err != nil {
				return nil, err
			}
			if info := s.Server(); info != nil && ctx.Err() == nil {
				name, version = info.Name, info.Version
			}
			return s, nil
		},
	})
	if err != nil {
		return nil, err
	}
	report.Subject, report.Version = name, version
	return report, nil
}

// publish prints the report and writes its files.
func (c *conformCommand) publish(report *conformance.Report, stdout io.Writer) error {
	err := reportFormats[c.Format](report, stdout)
	for _, file := range c.Report {
		var out bytes.Buffer
		err = errors.Join(err, reportFormats[reportExtensions[filepath.Ext(file)]](report, &out), os.WriteFile(file, out.Bytes(), 0o644))
	}
	return err
}

// loadBinding takes a bare name for a built-in binding, since a program of that
// name may well be here. With ".json", a file comes first.
func loadBinding(name string) (conformance.Binding, error) {
	data, err := os.ReadFile(name)
	builtin, builtinErr := fs.ReadFile(conformance.Bindings(), strings.TrimSuffix(name, ".json")+".json")
	switch {
	case builtinErr == nil && (err != nil || filepath.Ext(name) == ""):
		data = builtin
	case err != nil:
		names, _ := fs.Glob(conformance.Bindings(), "*") // the pattern is valid
		return conformance.Binding{}, fmt.Errorf("--binding: %w; the built-in bindings are %s", err, strings.Join(names, ", "))
	}
	binding, err := conformance.ParseBinding(data)
	if err != nil {
		return binding, fmt.Errorf("%s: %w", name, err)
	}
	return binding, nil
}

// anchorCommand makes the program, and each argument that names a file here,
// absolute. The server starts in the workspace, so that a tool which forgets its
// root still stays in the fixture.
func anchorCommand(command []string) ([]string, error) {
	command = slices.Clone(command)
	program, err := exec.LookPath(command[0])
	if err == nil {
		command[0], err = filepath.Abs(program)
	}
	if err != nil {
		return nil, fmt.Errorf("the server's command: %w", err)
	}
	for i, arg := range command {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() && strings.ContainsAny(arg, `./\`) {
			command[i], err = filepath.Abs(arg)
			if err != nil {
				return nil, err
			}
		}
	}
	return command, nil
}

// environment keeps the user's keys from a server whose tools are about to be
// called with nonsense. Of two values for a name, the later one counts.
func (c *conformCommand) environment(fx *conformance.Fixture) []string {
	return slices.Concat(passed(fx, "PATH", "LANG", "LC_ALL", "SYSTEMROOT", "PATHEXT"), fx.Env(), passed(fx, c.Env...))
}

// passed turns each NAME or NAME=VALUE into the second form.
func passed(fx *conformance.Fixture, variables ...string) (env []string) {
	for _, variable := range variables {
		if strings.Contains(variable, "=") {
			env = append(env, fx.Expand(variable))
		} else if value, ok := os.LookupEnv(variable); ok {
			env = append(env, variable+"="+value)
		}
	}
	return env
}
