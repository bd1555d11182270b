package exectools

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// What programs print when the sandbox stops them.
var (
	noNetwork = []string{"network is unreachable", "enetunreach", "name resolution", "eai_again", "resolve host", "no such host", "dial tcp", "dial udp"}
	refusals  = []string{"permission denied", "eacces", "operation not permitted"}
	readOnlys = []string{"read-only file system", "erofs"}
	stops     = slices.Concat(refusals, readOnlys, []string{"resource busy", "ebusy"})
)

const liftPath = "The user can let commands read it with --exec-allow-path GLOB, or every tool with --allow-path (Paths in Go)."

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// hints guesses, from the output of a command that failed, which grant it
// lacked. It looks at no file outside the workspace, so it tells nothing about the host's.
func (s *Sandbox) hints(p *process, output string, refusedHost bool) (hints []string) {
	if s.level == UnsafeNone {
		return nil
	}
	says := func(phrases ...string) bool { return mentions(output, phrases...) }
	add := func(applies bool, hint string) {
		if applies {
			hints = append(hints, "Sandbox: "+hint)
		}
	}
	nobodyListens := says("connection refused", "econnrefused", "couldn't connect to server")
	closed := !s.opts.Network && !refusedHost // a refusal has a note of its own
	switch {
	case nobodyListens && s.level == Full:
		add(closed, "localhost has only the servers that commands are running. The user can grant a port of the machine's own with --exec-host localhost:"+portIn(output)+", or all with --exec-net.")
	case s.opts.Dial != nil:
		add(closed && says(noNetwork...), "only named hosts can be reached, by HTTP or TLS. The user can grant the whole network with --exec-net (Network in Go).")
	default:
		add(closed && (nobodyListens || says(noNetwork...)), "there is no network. The user can grant named hosts with --exec-host, or all with --exec-net (Dial or Network in Go).")
	}
	// Go asks a proxy for what the user has already, and sharing that grants far less.
	sharesModules := slices.ContainsFunc(s.opts.Env, func(v string) bool { return strings.HasPrefix(v, "GOMODCACHE") })
	add(!s.opts.Network && !sharesModules && says("/@v/") && says(noNetwork...),
		"Go's module cache here is a private one. The user can share theirs, with no network: --toolchain go, or --exec-read DIR --exec-env GOMODCACHE=DIR (ReadDirs and Env in Go).")

	hidden, denied, git := s.protectedIn(output, p.cmd.Dir)
	add(hidden != "", fmt.Sprintf("%q is hidden from commands, and no grant lifts that.", core.Clip(hidden, 100)))
	add(denied != "", fmt.Sprintf("the path policy denies %q. %s", core.Clip(denied, 100), liftPath))
	// Vite stops at a file that it cannot read, where most programs go on.
	add(denied != "" && settingsKind(denied) == ".env" && says("node_modules/vite/"),
		"Vite does not start without reading that file. Ask the user for that grant, with the file's name as GLOB, if it holds nothing that you must not see. "+
			"Or run Vite without the file: set envDir: false in its config, and give any VITE_ settings as variables.")
	add(git, "commands cannot change .git, and no grant lifts that.")
	refused := says(refusals...)
	readOnly := (says(readOnlys...) || refused && s.level == Basic) && hidden+denied == "" && !git
	add(readOnly && !s.opts.Write, "the workspace is read-only, and $TMPDIR is not. The user can grant writing with --write or --exec-write DIR (Write or WriteDirs in Go).")
	add(readOnly && s.opts.Write && p.restricted, "the path policy keeps part of the workspace read-only, and a folder in which it allows only certain files takes no new ones. The user can change that (Paths in Go).")
	add(readOnly && s.opts.Write && !p.restricted, "only the workspace, $HOME and $TMPDIR can be written. The user can grant more with --exec-write DIR (WriteDirs in Go).")
	add(s.jail.ForbidsMoves() && says("cross-device link", "exdev"),
		"before Linux 5.19, no command can rename or link a file into another folder, and no grant lifts that. Copy it and delete the original, as mv does.")
	add(p.exit.Signal == "SIGXFSZ" || says("file too large"), "the size of a file is limited.")
	add(says("cannot allocate memory", "out of memory", "memoryerror", "reserveshadowmemoryrange", "addresssanitizer failed to allocate"),
		"each process's memory is limited. The user can change that with --exec-memory (MaxMemoryBytes in Go).")

	missing := p.err != nil || refused || says("no such file", "not found", "enoent", "cannot find", "can't open", "cannot open")
	if missing && s.isCutOff(p.cmd.Path) {
		add(true, fmt.Sprintf("%s is installed outside the system's folders, and cannot see its other files. The user can grant its installation with --toolchain NAME or --exec-read DIR (ReadDirs in Go).",
			filepath.Base(p.cmd.Path)))
	} else if missing {
		outside := slices.ContainsFunc(absolutePath().FindAllStringSubmatch(output, 200), func(m []string) bool { return !s.shows(filepath.Clean(m[1])) })
		add(outside, "only the workspace and the system's program folders are visible. The user can grant more with --exec-read DIR (ReadDirs in Go).")
	}
	return hints
}

var loopbackPort = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:localhost|127\.0\.0\.1|::1)\W{0,4}(?:port\W)?(\d{2,5})\b`)
})

// portIn returns the port of localhost that a program says it tried, or the word PORT.
func portIn(output string) string {
	if found := loopbackPort().FindStringSubmatch(output); found != nil {
		return found[1]
	}
	return "PORT"
}

// isCutOff reports whether a program is visible without the files beside it, and the
// host has not lent it that way on purpose.
func (s *Sandbox) isCutOff(path string) bool {
	program := place.Real(path)
	return !place.Within(path, s.Root()) && !s.shows(filepath.Dir(program)) && !slices.Contains(s.opts.ReadDirs, program)
}

// protectedIn looks for protected paths on the lines that report a refusal. It
// returns the first that the host hides, the first other one that the policy denies,
// and whether one is in a .git.
func (s *Sandbox) protectedIn(output, dir string) (hidden, denied string, git bool) {
	masked := s.jail.Holds().Masks && !s.opts.UnsafeNoMasks
	hide := slices.Clone(s.jail.Hide)
	for _, path := range s.opts.Hide {
		if path != "" { // as the host spelled it, which may be through a link
			hide = append(hide, absolute(path))
		}
	}
	for line := range strings.Lines(output) {
		if !mentions(line, stops...) {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n:,'\"`‘’()[]", r) }) {
			path := filepath.Clean(word)
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			rel, err := filepath.Rel(s.Root(), path)
			rel = filepath.ToSlash(rel)
			switch {
			case place.Within(path, hide...) && s.shows(path): // or a guess could find where the host keeps its files
				hidden = cmp.Or(hidden, word)
			case !masked || err != nil || rel == "." || !filepath.IsLocal(rel):
			case strings.Contains("/"+rel+"/", "/.git/"):
				git = true
			case denied == "" && !s.paths.Allows(rel, core.ReadAccess) && (isQuoted(word, line) || s.exists(rel)):
				denied = rel
			}
		}
	}
	return hidden, denied, git
}

// isQuoted reports whether a word stands in quotes, as a file's name often does.
func isQuoted(word, line string) bool {
	return slices.ContainsFunc([]string{"'" + word + "'", `"` + word + `"`, "‘" + word + "’"}, func(form string) bool { return strings.Contains(line, form) })
}

// exists tells a path from an ordinary word, which a policy that lists what it
// allows denies too. It does not look into a denied folder.
func (s *Sandbox) exists(rel string) bool {
	for i, c := range rel {
		if c == '/' && !s.paths.Allows(rel[:i], core.ListAccess) {
			rel = rel[:i]
			break
		}
	}
	_, err := place.Lstat(s.Root(), rel)
	return err == nil
}

var absolutePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s'"‘(=])(/[\w.@+-]+/[\w./@+-]+)`) })

func (s *Sandbox) shows(path string) bool {
	return place.Within(path, slices.Concat(s.jail.Readable(), s.jail.Writable(), []string{"/bin", "/sbin", "/lib", "/dev", "/proc"})...)
}
