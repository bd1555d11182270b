// Package installed chooses among the user's installed programs.
package installed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
)

// A Sandbox runs programs, and finds only those that the model cannot have written.
type Sandbox interface {
	core.Runner
	LookPath(program string) (string, error)
}

// A Candidate is a program that may be installed.
type Candidate struct {
	// Name is on the PATH, or an absolute path.
	Name string
	// Probe are arguments with which it must succeed. With none it is not run.
	Probe []string
	// MinMajor is the least first number of the version that Probe prints.
	MinMajor int
}

// Versioned returns a program under its own name, and then as Debian names its releases.
func Versioned(name string, newest, oldest int) []Candidate {
	all := []Candidate{{Name: name}}
	for version := newest; version >= oldest; version-- {
		all = append(all, Candidate{Name: fmt.Sprint(name, "-", version)})
	}
	return all
}

// Names returns the names of the candidates.
func Names(candidates []Candidate) (names []string) {
	for _, c := range candidates {
		names = append(names, c.Name)
	}
	return names
}

// Find returns the path of the first candidate that will do. Its error ends with how to install one.
func Find(ctx context.Context, sandbox Sandbox, candidates []Candidate, install string) (string, error) {
	var why string
	for _, c := range candidates {
		path, err := sandbox.LookPath(c.Name)
		if errors.Is(err, core.ErrUnavailable) {
			continue
		}
		if err == nil {
			err = c.probe(ctx, sandbox, path)
		}
		if err == nil || ctx.Err() != nil {
			return path, core.ContextError(ctx)
		}
		why = cmp.Or(why, source.Reason(err))
	}
	why = cmp.Or(why, candidates[0].Name+" is not installed, or not on the PATH")
	if install != "" {
		why += ". The user can install it with: " + install
	}
	return "", core.Errorf(core.ErrUnavailable, "%s", why)
}

func (c Candidate) probe(ctx context.Context, sandbox Sandbox, path string) error {
	if c.Probe == nil {
		return nil
	}
	printed, err := Output(ctx, sandbox, core.Command{Path: path, Args: c.Probe})
	if err != nil {
		return fmt.Errorf("%s does not work: %s", c.Name, source.Reason(err))
	}
	major := 0
	if version := regexp.MustCompile(`(\d+)\.\d+\S*\s*(\n|$)`).FindStringSubmatch(printed); version != nil {
		major, _ = strconv.Atoi(version[1]) // they are digits
	}
	if major < c.MinMajor {
		return fmt.Errorf("%s is version %d, and %d or later is needed", c.Name, major, c.MinMajor)
	}
	return nil
}

// Output runs a quick command that must succeed, and returns what it prints.
func Output(ctx context.Context, runner core.Runner, cmd core.Command) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	printed, complaints := core.NewHeadTail(16<<20), core.NewHeadTail(600)
	cmd.Stdout, cmd.Stderr = printed, complaints
	exit, err := runner.Run(ctx, cmd)
	if err == nil && exit != (core.Exit{}) {
		err = core.Errorf(core.ErrFailed, "%s", cmp.Or(strings.TrimSpace(complaints.String()), exit.Signal, fmt.Sprint("exit code ", exit.Code)))
	}
	return strings.TrimSpace(printed.String()), err
}
