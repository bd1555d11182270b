package exectools

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/jail"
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

// checkModelEnv checks the variables of one call. Where only listed programs may be
// started, it refuses those with which any program can be made to run other code.
func checkModelEnv(entries []string, anyProgram bool) error {
	for _, entry := range entries {
		name, _, assigned := strings.Cut(entry, "=")
		if !assigned || !variableName().MatchString(name) || strings.ContainsRune(entry, 0) {
			return core.Errorf(core.ErrInvalidInput, "each item of env must be NAME=value, and %q is not", core.Clip(entry, 60))
		}
		if !anyProgram && loadsCode().MatchString(name) {
			return core.Errorf(core.ErrDenied, "%s could run a program that is not allowed. The user can set it with --exec-env, or grant --exec-workspace", core.Clip(name, 60))
		}
	}
	return checkArguments(entries)
}

var (
	variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w.-]*$`) })
	// These are read by the system's loader and C library, or by the shell that many programs start with.
	loadsCode = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(LD_.*|DYLD_.*|GCONV_PATH|GLIBC_TUNABLES|OPENSSL_(CONF|ENGINES|MODULES)|PATH|PATHEXT|COMSPEC|BASH_ENV|SHELLOPTS|PS4)$`)
	})
)

// environment builds the variables that every command starts with on a system.
func (s *Sandbox) environment(system string) []string {
	env := []string{"PATH=" + s.searchPath(), "HOME=" + s.jail.Home(), "TMPDIR=" + s.jail.Temp(), "LANG=C.UTF-8"}
	env = append(env, s.jail.Gateway.Env()...)
	named := s.opts.Env
	if system == "windows" {
		home, temp := s.jail.Home(), s.jail.Temp()
		env = append(env, "USERPROFILE="+home, "APPDATA="+home, "LOCALAPPDATA="+home, "TEMP="+temp, "TMP="+temp)
		named = append([]string{"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT"}, named...)
	}
	for _, entry := range named {
		if strings.Contains(entry, "=") {
			env = jail.MergeEnv(env, []string{entry})
		} else if value, ok := os.LookupEnv(entry); ok {
			env = jail.MergeEnv(env, []string{entry + "=" + value})
		}
	}
	return env
}

// searchPath keeps the folders of the host's PATH that commands can see and
// cannot change, so that they find the same toolchain as the user does.
func (s *Sandbox) searchPath() string {
	var dirs []string
	readable := s.jail.Readable()
	for _, dir := range s.hostPath() {
		visible := s.level == UnsafeNone || place.Within(place.Real(dir), readable...)
		if visible && s.outOfReach(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// hostPath adds the usual folders, since some clients start a server with no PATH.
func (s *Sandbox) hostPath() []string {
	dirs := slices.Concat(s.opts.Path, filepath.SplitList(os.Getenv("PATH")), []string{"/usr/local/bin", "/usr/bin", "/bin"})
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
		for _, dir := range s.hostPath() {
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
