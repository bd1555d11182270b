package kit

import (
	"cmp"
	"os"
	"path/filepath"

	exectools "example.com/toolports.git/tools-exec"
)

// The browser and the renderers of diagrams and speech run apart from the workspace, each
// in a sandbox on an empty folder.

// findProgram never finds one that the model could have made. An empty sandbox could not
// tell, since it does not know where the workspace is.
func (s *site) findProgram(name string) (string, error) {
	opts := exectools.SandboxOptions{WriteDirs: s.config.Commands.WriteDirs, MinLevel: exectools.UnsafeNone, MaxLevel: exectools.UnsafeNone}
	if s.isWorktree {
		opts.WriteDirs = append([]string{s.config.Root}, opts.WriteDirs...)
	}
	if s.toolchains != nil {
		opts.WriteDirs = s.toolchains.Apply(opts).WriteDirs
	}
	finder, err := exectools.NewSandbox(s.root, opts) // it runs nothing
	if err != nil {
		return "", err
	}
	defer finder.Close()
	return finder.LookPath(name)
}

// apartOptions show a program, which may be "", the system's folders and its own installation.
func (s *site) apartOptions(program string) exectools.SandboxOptions {
	opts := exectools.SandboxOptions{MaxMemoryBytes: cmp.Or(s.config.Commands.MaxMemoryBytes, 4<<30), MaxFileBytes: 1 << 30}
	// The workspace and the host's own files may lie in a system folder, such as /usr/src.
	opts.Hide = append(opts.Hide, s.own...)
	if home := realPath(s.config.Root); !within(home, realPath(os.TempDir())) {
		opts.Hide = append(opts.Hide, home+"/")
	}
	if program == "" || within("/usr", realPath(program)) && within("/usr", program) {
		return opts
	}
	opts.ReadDirs = []string{program}
	dir := filepath.Dir(realPath(program))
	folders := []string{dir}
	if filepath.Base(dir) == "bin" {
		folders = append(folders, filepath.Join(dir, "../lib"), filepath.Join(dir, "../share/espeak-ng-data"))
	}
	for _, folder := range folders {
		if _, err := os.Stat(folder); err == nil && !TooWide(folder) && folder != realPath(os.TempDir()) {
			opts.ReadDirs = append(opts.ReadDirs, folder)
		}
	}
	return opts
}
