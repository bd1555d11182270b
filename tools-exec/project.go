package exectools

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// A program of the workspace may be a link to anything, and a command may change it at
// any moment. So the host only puts its name together. The kernel follows it inside the
// sandbox, where it leads to nothing that a command could not open.

// projectFolders returns those of ProjectPath that are in dir or above it, the nearest first.
func (s *Sandbox) projectFolders(dir string) (found []string) {
	for ; len(s.opts.ProjectPath) > 0 && place.Within(dir, s.Root()); dir = filepath.Dir(dir) {
		for _, name := range s.opts.ProjectPath {
			folder := filepath.Join(dir, name)
			_, info, err := place.Find(s.Root(), s.paths, folder)
			if err == nil && info.IsDir() && !strings.ContainsRune(folder, filepath.ListSeparator) {
				found = append(found, folder)
			}
		}
	}
	return found
}

// projectEnv does what activating a virtual environment does.
func (s *Sandbox) projectEnv(dir string) []string {
	folders := s.projectFolders(dir)
	if len(folders) == 0 {
		return nil
	}
	env := []string{"PATH=" + strings.Join(append(folders, s.variable("PATH")), string(filepath.ListSeparator))}
	if top := s.virtualEnv(folders); top != "" {
		env = append(env, "VIRTUAL_ENV="+top)
	}
	return env
}

// virtualEnv returns the first Python environment that has one of the folders, or "".
func (s *Sandbox) virtualEnv(folders []string) string {
	for _, folder := range folders {
		if top := filepath.Dir(folder); s.hasEntry(top, "pyvenv.cfg") {
			return top
		}
	}
	return ""
}

// bareProgram looks in the project's folders. Another Python's pip or pytest would
// quietly use another set of packages, so there is no falling back on those.
func (s *Sandbox) bareProgram(name, dir string) (string, error) {
	folders := s.projectFolders(dir)
	environment := s.virtualEnv(folders)
	if environment != "" && slices.Contains([]string{"pip", "pip3", "pytest"}, name) && !s.hasEntry(filepath.Join(environment, "bin"), name) {
		rel, _ := filepath.Rel(s.Root(), environment) // it lies within
		return "", core.Errorf(core.ErrNotFound, "the virtual environment %q has no %s, and another Python's would use other packages; install it there with pip or uv", rel, name)
	}
	for _, folder := range folders {
		if s.hasEntry(folder, name) {
			return filepath.Join(folder, name), nil
		}
	}
	return "", nil
}

// hasEntry reports whether a folder of the workspace has a name that commands may read.
// It does not follow that name, which would tell what exists outside.
func (s *Sandbox) hasEntry(dir, name string) bool {
	rel, _, err := place.Find(s.Root(), s.paths, dir)
	if err != nil {
		return false
	}
	rel = filepath.ToSlash(filepath.Join(rel, name))
	info, err := place.Lstat(s.Root(), rel)
	return err == nil && !info.IsDir() && s.paths.Allows(rel, core.ReadAccess)
}

// projectProgram returns the workspace's program that a command names, or "" if it is
// a bare name that the workspace does not have.
func (s *Sandbox) projectProgram(command, dir string) (string, error) {
	dir, err := s.folder(dir)
	if err != nil {
		return "", err
	}
	if command == filepath.Base(command) {
		return s.bareProgram(command, dir)
	}
	path := filepath.Clean(command)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if !place.Within(path, s.Root()) {
		return "", nil
	}
	if !s.hasEntry(filepath.Dir(path), filepath.Base(path)) {
		return "", core.Errorf(core.ErrNotFound, "the workspace has no program %q that commands may read; a path starts from dir, and arguments go in args", core.Clip(command, 100))
	}
	return path, nil
}

// anyProgram finds a program with no allowlist, for a command that a person chose.
func (s *Sandbox) anyProgram(command, dir string) (string, error) {
	if path, err := s.projectProgram(command, dir); path != "" || err != nil {
		return path, err
	}
	if command != filepath.Base(command) && !filepath.IsAbs(command) {
		command = filepath.Join(s.Root(), dir, command)
	}
	return s.LookPath(command)
}

// variable returns the value that every command starts with, or "".
func (s *Sandbox) variable(name string) string {
	for _, entry := range s.env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// programEnv returns what a few programs need in a sandbox, unless the host has set it.
func (s *Sandbox) programEnv(path string) []string {
	name, value, home := "", "", s.jail.Home()
	program := filepath.Base(path)
	switch {
	case program == "mvn": // the JVM takes its home from the list of users
		name, value = "MAVEN_OPTS", "-Duser.home="+home
		if strings.Contains(s.variable("JAVA_TOOL_OPTIONS"), "-Duser.home=") {
			return nil
		}
	case slices.Contains([]string{"cargo", "rustc", "rustfmt", "rustup"}, program): // rustup looks in $HOME
		name, value = "RUSTUP_HOME", os.Getenv("RUSTUP_HOME")
		if own, err := os.UserHomeDir(); err == nil && value == "" {
			value = filepath.Join(own, ".rustup")
		}
		if !s.shows(place.Real(value)) {
			return nil
		}
	}
	if name == "" || s.variable(name) != "" {
		return nil
	}
	return []string{name + "=" + value}
}

// offlineEnv stops npm, whichever program starts it, from trying for minutes to reach a
// network that is not there.
func (s *Sandbox) offlineEnv(path string) []string {
	const retries = "npm_config_fetch_retries"
	offline := s.jail.Holds().Network && s.opts.Dial == nil
	if !offline || s.variable(retries) != "" || slices.Contains(plainPrograms, filepath.Base(path)) {
		return nil
	}
	return []string{retries + "=0"}
}
