package toolchain

// This file is the guard. Finding a toolchain happens outside the sandbox, so:
//
//  1. Nothing that the model could have written is run, read or lent. Every path passes
//     trusts, and so does every link on the way to it.
//  2. A program is asked only where it is installed. It runs in the top folder of the file
//     system, without any variable that names the workspace or a relative folder (ask).
//  3. An installation is lent read-only, and in parts where settings lie beside its
//     programs (lendPrefix). The user's settings files are never lent. Commands get new
//     ones, made of the settings that are known to hold no credential.
//  4. Commands write only to the workspace's own cache, where the user's downloads appear
//     as links to read-only files (cache.go).
//  5. A program with fewer grants than commands never writes to their cache (apart.go).
//
// The one thing that is read from the workspace is the word in .python-version.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/npmrc"
	"example.com/toolports.git/tools-exec/internal/place"
)

const (
	askTimeout       = 30 * time.Second
	maxSettingsBytes = 1 << 20
)

// systemFolders are those that every command can read already.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/nix/store"}

// A finder fills a set.
type finder struct {
	*Set
	ctx        context.Context
	root, home string
	// untrusted are the folders that the model can change, each under all its names.
	untrusted []string
	// err is the first failure to write or to understand a settings file.
	err error
}

func newFinder(ctx context.Context, dir string, opts Options) (*finder, error) {
	if runtime.GOOS == "windows" {
		return nil, core.Errorf(core.ErrUnavailable, "toolchains are not supported on Windows, which has no sandbox to lend them to")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "toolchains need the user's home folder: %w", err)
	}
	f := &finder{Set: new(Set), ctx: ctx, home: home}
	for _, folder := range append([]string{dir}, opts.Writable...) {
		folder, err := filepath.Abs(folder)
		if err != nil {
			return nil, err
		}
		f.untrusted = append(f.untrusted, place.Real(folder), folder)
	}
	f.root = f.untrusted[0]
	if !f.trusts(home) {
		return nil, core.Errorf(core.ErrInvalidInput, "a toolchain cannot be granted where commands see the whole home folder, with its programs and settings; name a project's folder")
	}
	f.cache, err = openCache(f.root, opts.CacheDir, f.trusts)
	f.untrusted = append(f.untrusted, f.cache.data, f.cache.apart)
	return f, err
}

// trusts reports whether a path, and every link on the way to it, is out of the model's hands.
func (f *finder) trusts(path string) bool {
	return filepath.IsAbs(path) && !place.Touches(filepath.Clean(path), f.untrusted...)
}

func (f *finder) exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil && f.trusts(path)
}

func (f *finder) inHome(path string) string { return filepath.Join(f.home, path) }

// folder returns the one that a variable names, or else one in the home folder.
func (f *finder) folder(variable, inHome string) string {
	if path := os.Getenv(variable); f.trusts(path) {
		return filepath.Clean(path)
	}
	return f.inHome(inHome)
}

// locate returns a program's path, or "". After the PATH it tries the usual folders,
// since a desktop client starts its servers without the PATH of the user's shell.
func (f *finder) locate(name string, usual ...string) string {
	others := []string{f.inHome(".local/bin"), "/usr/local/bin", "/opt/homebrew/bin", "/usr/bin", "/bin"}
	onPath := filepath.SplitList(os.Getenv("PATH"))
	// Such a PATH has only the system's folders, whose copy is not the one that the user chose.
	if !slices.ContainsFunc(onPath, func(dir string) bool { return !isSystem(dir) }) {
		onPath = slices.Concat(usual, onPath)
	}
	for _, dir := range slices.Concat(onPath, usual, others) {
		path := filepath.Join(dir, name)
		if f.isProgram(path) {
			return path
		}
	}
	return ""
}

func (f *finder) isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil && f.trusts(path)
}

func isSystem(path string) bool { return place.Within(place.Real(path), systemFolders...) }

func notInstalled(program string) error {
	return fmt.Errorf("%s is not installed, or is neither on the PATH nor in its usual place; one in the workspace does not count", program)
}

// ask runs an installed program, and returns what it prints. The variables in more are
// added as they are.
func (f *finder) ask(ctx context.Context, more []string, program string, args ...string) (stdout, stderr string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	out, complaints := core.NewHeadTail(maxSettingsBytes), core.NewHeadTail(maxSettingsBytes)
	cmd := core.Command{Path: program, Args: args, Dir: "/", Env: append(f.askEnv(filepath.Dir(program)), more...), Stdout: out, Stderr: complaints}
	exit, err := core.PlainRunner{}.Run(ctx, cmd)
	if err == nil && exit != (core.Exit{}) {
		err = errors.New(core.Clip(strings.TrimSpace(complaints.String()), 300))
	}
	if err != nil {
		return "", "", fmt.Errorf("%s failed: %w", program, err)
	}
	return strings.TrimSpace(out.String()), complaints.String(), nil
}

// loaders are the variables that have a program load more code as it starts.
var loaders = strings.Fields("NODE_OPTIONS NODE_PATH JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS BASH_ENV ENV PWD OLDPWD PYENV_DIR")

// askEnv returns the host's variables, without those that could lead a program into the workspace.
func (f *finder) askEnv(own string) []string {
	path := slices.Concat([]string{own}, filepath.SplitList(os.Getenv("PATH")), []string{"/usr/bin", "/bin"})
	path = slices.DeleteFunc(path, func(dir string) bool { return !f.trusts(dir) })
	env := []string{"PATH=" + strings.Join(path, string(filepath.ListSeparator))}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		named := slices.ContainsFunc(f.untrusted, func(dir string) bool { return strings.Contains(value, dir) })
		linked := slices.ContainsFunc(filepath.SplitList(value), func(part string) bool { return filepath.IsAbs(part) && !f.trusts(part) })
		if name != "PATH" && !slices.Contains(loaders, name) && !named && !linked {
			env = append(env, entry)
		}
	}
	return env
}

// lend makes those of the paths readable that exist, and reports whether all do. It never
// lends a folder that holds the home folder or the workspace.
func (f *finder) lend(paths ...string) (all bool) {
	all = true
	for _, path := range paths {
		target := place.Real(path)
		switch {
		case !f.exists(path), place.Within(place.Real(f.home), target), place.Within(f.root, target):
			all = false
		case !isSystem(path) || !place.Within(path, systemFolders...):
			f.lent = append(f.lent, filepath.Clean(path))
		}
	}
	return all
}

// lendSource also lets the file tools read a folder.
func (f *finder) lendSource(dir string) {
	if f.lend(dir) {
		f.sources = append(f.sources, dir)
	}
}

// lendPrefix lends the programs and libraries of the installation that a program is part of,
// and not its etc. It reports whether the folder of the programs is now visible. That of a
// prefix which the user keeps other things in, such as ~/.local, is not.
func (f *finder) lendPrefix(program string) (visible bool) {
	bin := filepath.Dir(program)
	prefix := filepath.Dir(bin)
	if isSystem(bin) {
		return true
	}
	f.lend(program)
	if filepath.Base(bin) != "bin" || place.Within(place.Real(f.home), place.Real(prefix)) {
		return false
	}
	parts := []string{"lib", "lib64", "libexec", "include"}
	shared := place.Real(prefix) == place.Real(f.inHome(".local"))
	if !shared {
		parts = append(parts, "bin", "share", "pyvenv.cfg")
	}
	for _, part := range parts {
		f.lend(filepath.Join(prefix, part))
	}
	return !shared
}

// install lends a program's installation, and allows those of the names that lie beside it.
func (f *finder) install(program string, names ...string) {
	bin := filepath.Dir(program)
	visible := f.lendPrefix(program)
	if visible && !isSystem(bin) {
		f.path = append(f.path, bin)
	}
	for _, name := range names {
		if path := filepath.Join(bin, name); f.isProgram(path) {
			f.add(path, !visible || isSystem(bin))
		}
	}
}

// allow adds the programs that are installed, each wherever it is.
func (f *finder) allow(names string, usual ...string) {
	for name := range strings.FieldsSeq(names) {
		if path := f.locate(name, usual...); path != "" && !isShim(path) {
			f.add(path, true)
		}
	}
}

// isShim reports whether a program only stands for another, which a version manager picks
// by settings that commands cannot see.
func isShim(path string) bool { return filepath.Base(filepath.Dir(path)) == "shims" }

// add allows one program. With link, commands find it in the cache's folder of links,
// so that the rest of its own folder need not be lent or searched.
func (f *finder) add(path string, link bool) {
	name := filepath.Base(path)
	if slices.Contains(f.programs, name) {
		return
	}
	f.programs = append(f.programs, name)
	f.lendPrefix(place.Real(path))
	if link && !isSystem(filepath.Dir(path)) {
		f.lend(path)
		f.fail(f.cache.link(name, path))
	} else if link {
		f.cache.unlink(name)
	}
}

func (f *finder) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *finder) setenv(name, value string) {
	if value != "" {
		f.env = append(f.env, name+"="+value)
	}
}

// settings returns the text of one of the user's files, or "" if there is none.
func (f *finder) settings(path string) string {
	if !f.exists(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		f.fail(err)
		return ""
	}
	defer file.Close()
	text, err := decode(io.LimitReader(file, maxSettingsBytes))
	f.fail(err)
	return text
}

func decode(from io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

// malformed does not repeat a parser's message, which may quote a credential.
func (f *finder) malformed(path, format string) {
	f.fail(fmt.Errorf("%s is not valid %s", path, format))
}

func isWebAddress(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// plainAddress returns an address without credentials. It keeps a prefix such as
// cargo's "sparse+" or uv's "name=", and a word that is no address.
func plainAddress(text string) string {
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok || strings.HasSuffix(scheme, "file") {
		return text
	}
	at := strings.LastIndexAny(scheme, "+=") + 1
	return scheme[:at] + npmrc.PlainAddress(scheme[at:]+"://"+rest)
}

// plainAddresses does that for a list, whose items are parted by any of the separators.
func plainAddresses(list, separators string) string {
	var out strings.Builder
	for {
		end := strings.IndexAny(list, separators)
		if end < 0 {
			return out.String() + plainAddress(list)
		}
		out.WriteString(plainAddress(list[:end]) + list[end:end+1])
		list = list[end+1:]
	}
}

// certificateVariables name the authorities that a user trusts, such as a company's.
var certificateVariables = strings.Fields("SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT CARGO_HTTP_CAINFO GIT_SSL_CAINFO")

func (f *finder) lendCertificates() {
	for _, name := range certificateVariables {
		f.setenv(name, f.lendBundle(os.Getenv(name)))
	}
	if dir := os.Getenv("SSL_CERT_DIR"); f.trusts(dir) && isSystem(dir) {
		f.setenv("SSL_CERT_DIR", dir)
	}
}

// lendBundle returns the path of a file of certificates, or "" if it holds a key too.
func (f *finder) lendBundle(path string) string {
	if !f.exists(path) {
		return ""
	}
	if isSystem(path) {
		f.lend(path)
		return path
	}
	text, err := os.ReadFile(path)
	if err != nil || bytes.Contains(text, []byte("PRIVATE KEY")) || !f.lend(path) {
		return ""
	}
	return path
}
