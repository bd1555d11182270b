// Toolports serves safe tools for LLM agents over MCP, and calls them from a
// shell. With no grants the tools read the current directory and nothing else.
//
//	toolports serve --root ~/project --write
//	toolports call grep pattern=TODO glob='*.go'
//
// Run "toolports --help" for the commands, and "toolports serve --help" for the
// grants.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"example.com/toolports.git/cmd/toolports/internal/settings"
)

// Exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
	exitDenied = 3
)

type commands struct {
	Init    initCommand    `cmd:"" help:"Write a configuration for a project, and print a client's set-up."`
	Serve   serveCommand   `cmd:"" help:"Serve the granted tools over MCP."`
	Call    callCommand    `cmd:"" help:"Run one tool and print its result."`
	Run     runCommand     `cmd:"" help:"Run any command in the sandbox."`
	List    listCommand    `cmd:"" help:"List the tools that the grants give."`
	Doctor  doctorCommand  `cmd:"" help:"Say what this system can enforce, and what is missing."`
	Cron    cronCommand    `cmd:"" help:"Run the schedules in a store."`
	Untaint untaintCommand `cmd:"" help:"Say that a conversation no longer holds untrusted content."`
	Conform conformCommand `cmd:"" help:"Run the conformance suite against any MCP server."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

const description = `Safe tools for LLM agents.

With no grants, the tools read the current directory and nothing else. Each flag can also be set by a variable (TOOLPORTS_DENY_PATH for --deny-path) or in the file given to --config.`

// A console is the process's surroundings, which tests replace.
type console struct {
	in       io.Reader
	out, err io.Writer
	getenv   func(string) string
}

// An exit ends the program with a code. If err is nil, all has been said.
type exit struct {
	code int
	err  error
}

func (e *exit) Error() string { return fmt.Sprint(e.err) }

func usageError(format string, args ...any) error {
	return &exit{code: exitUsage, err: fmt.Errorf(format, args...)}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], &console{in: os.Stdin, out: os.Stdout, err: os.Stderr, getenv: os.Getenv}))
}

func run(ctx context.Context, args []string, con *console) int {
	parsed, err := parse(args, con)
	if err == nil {
		parsed.BindTo(ctx, (*context.Context)(nil))
		err = parsed.Run(con)
	}
	if err == nil {
		return 0
	}
	e, ok := errors.AsType[*exit](err)
	if !ok {
		e = &exit{code: exitFailed, err: err}
	}
	if e.err != nil {
		fmt.Fprintln(con.err, "toolports:", describe(e))
	}
	return e.code
}

// onlyFor keeps the parser from building the grants again for each command that
// is not being run, which would be a third of all that a server allocates to
// start. Serve always stays, since it knows the keys of a configuration file.
func onlyFor(command string) kong.Option {
	others := map[string]string{"serve": "Call|Run|List|Doctor|Untaint", "call": "Run|List|Doctor|Untaint", "run": "Call|List|Doctor|Untaint"}[command]
	return kong.IgnoreFields(`^commands\.(` + others + `)$`)
}

// parse reads the command line, and then again with the settings of the
// configuration file and the environment placed before the user's own flags.
func parse(args []string, con *console) (*kong.Context, error) {
	if len(args) == 0 || args[0] == "help" {
		args = append(append([]string{}, args[min(len(args), 1):]...), "--help")
	}
	if args[0] == "--version" {
		args = []string{"version"}
	}
	helped := false
	parser, err := kong.New(new(commands), kong.Name("toolports"), kong.Description(description),
		kong.Writers(con.out, con.err), kong.Exit(func(int) { helped = true }),
		kong.NamedMapper("path", kong.MapperFunc(settings.DecodePath)), onlyFor(args[0]),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}))
	if err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(args)
	switch {
	case helped:
		return nil, &exit{}
	case err != nil:
		return nil, usageError("%w (see toolports --help)", err)
	}
	stored, err := settings.For(parsed, con.getenv)
	if err != nil {
		return nil, &exit{code: exitUsage, err: err}
	}
	if len(stored) == 0 {
		return parsed, nil
	}
	words := parsed.Selected().Depth() + 1
	parsed, err = parser.Parse(slices.Concat(args[:words], stored, args[words:]))
	if err != nil {
		return nil, usageError("in the configuration file or a TOOLPORTS_ variable: %w", err)
	}
	return parsed, nil
}
