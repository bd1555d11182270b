package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/conformance/mcpsubject"
)

type conformCommand struct {
	Binding     string        `placeholder:"FILE" help:"Which tool does what: a JSON file, or the name of a built-in binding such as toolports or server-filesystem."`
	Draft       bool          `help:"Check nothing, and print a binding proposed from the server's list of tools. No tool is called."`
	Select      []string      `placeholder:"PATTERN" help:"Run only these vectors: a set (path), a prefix (path.link) or a glob."`
	Format      string        `enum:"text,json,junit,markdown" default:"text" help:"What to print: ${enum}."`
	Report      []string      `sep:"none" placeholder:"FILE" help:"Also write the report to a .txt, .json, .xml (JUnit) or .md file."`
	Env         []string      `sep:"none" placeholder:"NAME[=VALUE]" help:"Give the server this variable. It otherwise gets PATH, the locale and a private HOME."`
	Timeout     time.Duration `default:"30s" help:"How long the server may take to start, or to answer a call."`
	Parallel    int           `default:"1" placeholder:"N" help:"How many vectors to run at once, each with its own server."`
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
  toolports conform --draft -- node server.js {root} >my.json
  toolports conform --binding my.json --select path --report junit.xml -- node server.js {root}`
}

func (c *conformCommand) Run(ctx context.Context, con *console) error {
	if c.Draft == (c.Binding != "") {
		return usageError("give either --binding, to check the server, or --draft, to propose a binding")
	}
	subject, err := mcpsubject.New(c.Command, mcpsubject.Options{Env: c.Env})
	if err != nil {
		return &exit{code: exitUsage, err: err}
	}
	subject.Timeout = c.Timeout
	if c.Draft {
		return draftBinding(ctx, subject, con)
	}
	report, err := c.check(ctx, subject, con.err)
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

// check runs the suite, and shows on stderr how far it has come.
func (c *conformCommand) check(ctx context.Context, subject conformance.Subject, stderr io.Writer) (*conformance.Report, error) {
	binding, err := loadBinding(c.Binding)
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
	progress := &conformProgress{out: stderr, terminal: isTerminal(stderr)}
	defer progress.clear()
	subject.Binding, subject.Select = binding, c.Select
	subject.ForbidSkips, subject.Parallel = c.ForbidSkips, c.Parallel
	subject.OnResult, subject.OnProgress = progress.note, progress.show
	return conformance.Check(ctx, subject)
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
