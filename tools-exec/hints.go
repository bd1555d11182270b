package exectools

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/tools-exec/internal/place"
)

// hints guesses, from the output of a command that failed, which grant it
// lacked. It looks at no file, so it tells nothing about the host's.
func (s *Sandbox) hints(p *process, output string) (hints []string) {
	if s.level == UnsafeNone {
		return nil
	}
	lower := strings.ToLower(output)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
	}
	add := func(applies bool, hint string) {
		if applies {
			hints = append(hints, "Sandbox: "+hint)
		}
	}
	refused := says("permission denied", "eacces", "operation not permitted")
	readOnly := says("read-only file system", "erofs") || refused && s.level == Basic
	add(!s.opts.Network && says("network is unreachable", "enetunreach", "name resolution", "eai_again", "resolve host", "no such host", "dial tcp", "dial udp"),
		"there is no network. The user can grant it with --exec-net.")
	add(readOnly && !s.opts.Write, "the workspace is read-only, and $TMPDIR is not. The user can grant writing with --write, or --exec-write DIR.")
	add(readOnly && s.opts.Write, "only the workspace (without .git), $HOME and $TMPDIR can be written. The user can grant more with --exec-write DIR.")
	add(refused || says("resource busy", "ebusy"), "files such as .env and keys cannot be opened, moved or removed. The user can lift that with --allow-path GLOB.")
	add(p.exit.Signal == "SIGXFSZ" || says("file too large"), "the size of a file is limited.")
	add(says("cannot allocate memory", "out of memory", "memoryerror", "reserveshadowmemoryrange", "addresssanitizer failed to allocate"),
		"each process's memory is limited. The user can change that with --exec-memory.")

	missing := p.err != nil || refused || says("no such file", "not found", "enoent", "cannot find", "can't open", "cannot open")
	if program := place.Real(p.cmd.Path); missing && !s.shows(filepath.Dir(program)) {
		add(true, fmt.Sprintf("%s is installed outside the system's folders, and cannot see its other files. The user can grant its installation with --exec-read DIR.",
			filepath.Base(p.cmd.Path)))
	} else if missing {
		outside := slices.ContainsFunc(absolutePath().FindAllStringSubmatch(output, 200), func(m []string) bool { return !s.shows(filepath.Clean(m[1])) })
		add(outside, "only the workspace and the system's program folders are visible. The user can grant more with --exec-read DIR.")
	}
	return hints
}

var absolutePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s'"‘(=])(/[\w.@+-]+/[\w./@+-]+)`) })

func (s *Sandbox) shows(path string) bool {
	return place.Within(path, slices.Concat(s.jail.Readable(), s.jail.Writable(), []string{"/bin", "/sbin", "/lib", "/dev", "/proc"})...)
}
