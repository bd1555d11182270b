package exectools

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

func checkEnv(entries []string) error {
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry, "="); name == "" || strings.ContainsAny(name, " ,") || strings.ContainsRune(entry, 0) {
			return core.Errorf(core.ErrInvalidInput, "%q is not the name of a variable", name)
		}
	}
	return nil
}

// environment builds the variables that every command starts with on a system.
func (s *Sandbox) environment(system string) []string {
	env := []string{"PATH=" + s.searchPath(), "HOME=" + s.jail.Home(), "TMPDIR=" + s.jail.Temp(), "LANG=C.UTF-8"}
	named := s.opts.Env
	if system == "windows" {
		home, temp := s.jail.Home(), s.jail.Temp()
		env = append(env, "USERPROFILE="+home, "APPDATA="+home, "LOCALAPPDATA="+home, "TEMP="+temp, "TMP="+temp)
		named = append([]string{"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT"}, named...)
	}
	for _, entry := range named {
		if strings.Contains(entry, "=") {
			env = mergeEnv(env, []string{entry})
		} else if value, ok := os.LookupEnv(entry); ok {
			env = mergeEnv(env, []string{entry + "=" + value})
		}
	}
	return env
}

// mergeEnv returns base with each variable of more in place of its namesake.
func mergeEnv(base, more []string) []string {
	env := slices.Clone(base)
	for _, entry := range more {
		name, _, _ := strings.Cut(entry, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), entry)
	}
	return env
}

// searchPath keeps the folders of the host's PATH that commands can see and
// cannot change, so that they find the same toolchain as the user does.
func (s *Sandbox) searchPath() string {
	var dirs []string
	readable := s.jail.Readable()
	for _, dir := range hostPath() {
		visible := s.level == UnsafeNone || place.Within(place.Real(dir), readable...)
		if visible && s.outOfReach(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// hostPath adds the usual folders, since some clients start a server with no PATH.
func hostPath() []string {
	dirs := append(filepath.SplitList(os.Getenv("PATH")), "/usr/local/bin", "/usr/bin", "/bin")
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// outOfReach reports whether a path, and every link on the way to it, is out of the
// model's hands. The workspace never is, even when commands cannot write to it.
func (s *Sandbox) outOfReach(path string) bool {
	open := append(s.jail.Writable(), s.Root())
	return !place.Touches(path, open...)
}

// LookPath returns the absolute path of a program, given as that or as a name on
// the host's PATH. It never returns one in the workspace or a writable folder.
func (s *Sandbox) LookPath(program string) (string, error) {
	var candidates []string
	switch {
	case filepath.IsAbs(program):
		candidates = []string{filepath.Clean(program)}
	case !filepath.IsLocal(program) || program == "." || program != filepath.Base(program):
		return "", core.Errorf(core.ErrInvalidInput, "%q is neither the name of a program nor an absolute path", program)
	default:
		for _, dir := range hostPath() {
			candidates = append(candidates, filepath.Join(dir, program))
		}
	}
	err := core.Errorf(core.ErrUnavailable, "the program %q is not installed, or not on the PATH", program)
	for _, candidate := range candidates {
		if path, notFound := exec.LookPath(candidate); notFound == nil && s.outOfReach(path) {
			return path, nil
		} else if notFound == nil {
			err = core.Errorf(core.ErrDenied, "the program %q is in the workspace or a writable folder, where the model could replace it", program)
		}
	}
	return "", err
}
