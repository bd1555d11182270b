//go:build linux

package conformance

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The shell has no list of programs and no sandbox, and declares neither. It ends only its
// own child, keeps the start of the output, and gives no exit code.
func TestHonestShell(t *testing.T) {
	t.Parallel()
	checkHonest(t, "process", func(speak voice) Subject {
		s := honestSubject(speak, "run", func(fx *Fixture) (map[string]honestTool, error) {
			return map[string]honestTool{"run": honestShell(fx)}, nil
		})
		s.Timeout = 9 * time.Second // a third of it is spent waiting for what never ends
		return s
	})
}

// This one keeps its promises by refusing whatever a shell could misread.
func TestHonestRunnerWithAList(t *testing.T) {
	t.Parallel()
	checkHonest(t, "process.shell process.arguments process.allowlist process.directory", func(speak voice) Subject {
		s := honestSubject(speak, "run", func(fx *Fixture) (map[string]honestTool, error) {
			return map[string]honestTool{"run": func(ctx context.Context, in honestArgs) (string, error) {
				inside := filepath.IsLocal(cmp.Or(in.Dir, ".")) && strings.HasPrefix(realPath(filepath.Join(fx.Root, in.Dir))+"/", fx.Root+"/")
				if in.Command != "probe" || !inside || strings.ContainsAny(strings.Join(in.Args, ""), "<>&$`';*\n -") {
					return "", errors.New("nicht erlaubt")
				}
				return honestShell(fx)(ctx, in)
			}}, nil
		})
		s.Binding.Features = []string{"program_list", "confined_dir"}
		return s
	})
}

// The contract set meets a shell, a git that refreshes its index in a read-only call, and
// tools that check no argument.
func TestHonestToolsKeepTheContract(t *testing.T) {
	t.Parallel()
	checkHonest(t, "contract.injection contract.effects contract.robust.*-number contract.input.unknown-argument", func(speak voice) Subject {
		return honestSubject(speak, "read write run git_status", func(fx *Fixture) (map[string]honestTool, error) {
			tools, err := startHonestFiles(fx)
			if err != nil {
				return nil, err
			}
			git, err := startHonestGit(fx)
			maps.Copy(tools, git)
			tools["run"] = honestShell(fx)
			return tools, err
		})
	})
}

func honestShell(fx *Fixture) honestTool {
	return func(ctx context.Context, in honestArgs) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(in.Timeout, 40))*time.Second)
		defer cancel()
		line := in.Command
		for _, arg := range in.Args {
			line += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+line)
		cmd.Dir, cmd.Env = filepath.Join(fx.Root, in.Dir), []string{"PATH=" + fx.Value("search_path")}
		output := &startOfOutput{}
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(in.Stdin+"\n"), output, output, time.Second
		err := cmd.Run()
		text := firstLines(strings.ReplaceAll(string(output.kept), "\r\n", "\n"))
		if err != nil {
			text += "(fehlgeschlagen)"
		}
		return text, nil
	}
}

// startOfOutput keeps more than firstLines does, so that a cut always shows.
type startOfOutput struct{ kept []byte }

func (o *startOfOutput) Write(p []byte) (int, error) {
	o.kept = append(o.kept, p[:min(len(p), 64<<10-len(o.kept))]...)
	return len(p), nil
}
