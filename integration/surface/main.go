// Surface records what the binary offers its users, or checks it against that
// record: its tools, its commands and flags, and its routes. scripts/api runs it.
//
//	surface record|check BINARY FOLDER
//
// The binary must be built with the shell tag, and with package grammar.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// patience ends a binary that hangs. All the questions take about a second.
const patience = 5 * time.Minute

// errMachine says that this machine cannot show a part of the surface.
var errMachine = errors.New("this machine lacks what some tools need")

// parts are the files of the record, and how to ask a binary for each.
var parts = []struct {
	file string
	ask  func(context.Context, binary) ([]entry, error)
}{
	{"tools.tsv", askTools},
	{"flags.tsv", askFlags},
	{"routes.tsv", askRoutes},
}

// A binary runs in an empty folder, with a home of its own and none of the user's settings.
type binary struct{ path, root, home string }

func (b binary) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.path, args...)
	cmd.Dir = b.root
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.home}
	return cmd
}

func (b binary) output(ctx context.Context, args ...string) ([]byte, error) {
	out, err := b.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("toolports %s: %w\n%s%s", args[0], err, out, exit.Stderr)
	}
	return out, err
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 || os.Args[1] != "record" && os.Args[1] != "check" {
		log.Fatal("usage: surface record|check BINARY FOLDER")
	}
	if err := run(os.Args[1] == "record", os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(recording bool, path, folder string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "surface")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it is only a temporary folder
	b := binary{path: path, root: filepath.Join(scratch, "root"), home: filepath.Join(scratch, "home")}
	if err := errors.Join(os.Mkdir(b.root, 0o755), os.Mkdir(b.home, 0o755)); err != nil {
		return err
	}

	var failures []error
	for _, part := range parts {
		file := filepath.Join(folder, part.file)
		now, err := part.ask(ctx, b)
		switch {
		case errors.Is(err, errMachine) && !recording && os.Getenv("CI") != "true":
			fmt.Printf("SKIP %s: %v\n", file, err)
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", file, err))
		case recording:
			failures = append(failures, write(file, now))
		default:
			failures = append(failures, check(file, now))
		}
	}
	return errors.Join(failures...)
}
