package kit

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// copyGoWork copies the root's go.work to the sandbox's temporary folder, if it needs that, and
// returns the variable that leads there. The go command adds to go.work.sum whenever that lacks
// something, as it does wherever git ignores it, and loads nothing if it cannot. Beside the copy, it can.
func (s *site) copyGoWork(ctx context.Context, sandbox *exectools.Sandbox) (env []string, _ error) {
	content := s.goWorkFromAnywhere(ctx)
	isChosen := slices.ContainsFunc(s.config.Commands.Env, func(variable string) bool { return strings.HasPrefix(variable+"=", "GOWORK=") })
	if content == nil || isChosen {
		return nil, nil
	}
	dir := filepath.Join(sandbox.TempDir(), "gowork")
	sums, _ := s.files.Load(ctx, "go.work.sum") // it is made again
	for name, text := range map[string][]byte{"go.work": content, "go.work.sum": sums.Content} {
		// A command writes it, since only then does the folder exist, and its user own the file.
		write := core.Command{Path: "/bin/sh", Args: []string{"-c", `mkdir -p "$0" && cat >"$0/$1"`, dir, name}, Stdin: bytes.NewReader(text)}
		exit, err := sandbox.Run(ctx, write)
		if err != nil {
			return nil, err
		}
		if exit != (core.Exit{}) {
			return nil, core.Errorf(core.ErrUnavailable, "cannot copy %s to the language server's temporary folder", name)
		}
	}
	return []string{"GOWORK=" + filepath.Join(dir, "go.work")}, nil
}

// goWorkFromAnywhere returns the root's go.work with absolute paths. It returns nil for one
// that the server should meet as it is: a malformed one, or one with a vendor folder beside it.
func (s *site) goWorkFromAnywhere(ctx context.Context) []byte {
	file, _ := s.files.Load(ctx, "go.work") // one that may not be read counts as none
	vendored, _ := s.files.Load(ctx, "vendor/modules.txt")
	work, err := modfile.ParseWork("go.work", file.Content, nil)
	if !file.Exists || vendored.Exists || err != nil {
		return nil
	}
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(s.physical, path)
	}
	var uses []*modfile.Use
	for _, use := range work.Use {
		uses = append(uses, &modfile.Use{Path: absolute(use.Path)})
	}
	work.SetUse(uses)
	for _, r := range work.Replace {
		if modfile.IsDirectoryPath(r.New.Path) {
			_ = work.AddReplace(r.Old.Path, r.Old.Version, absolute(r.New.Path), "") // it never fails
		}
	}
	work.Cleanup()
	return modfile.Format(work.Syntax)
}
