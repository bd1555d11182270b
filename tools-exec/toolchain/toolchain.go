// Package toolchain finds a user's compilers and package managers, and says what a
// sandbox must be given for them to work as they do in that user's shell.
//
//	set, err := toolchain.Find(ctx, dir, []string{"go"}, toolchain.Options{})
//	opts := set.Apply(exectools.SandboxOptions{Write: true})
//	commands, err := exectools.New(dir, exectools.Allow(set.Programs()...),
//		exectools.Options{Sandbox: opts, WorkspacePrograms: true})
//
// The guard is in guard.go.
package toolchain

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/internal/place"
)

// A kind is one row of the table.
type kind struct {
	name string
	// markers are the files by which a project is known, separated by spaces.
	markers string
	find    func(*finder) error
}

var kinds = []kind{
	{"go", "go.mod go.work", (*finder).findGo},
	{"node", "package.json", (*finder).findNode},
	{"python", "pyproject.toml setup.py setup.cfg requirements.txt Pipfile .python-version", (*finder).findPython},
	{"rust", "Cargo.toml", (*finder).findRust},
	{"java", "pom.xml", (*finder).findJava},
	{"c", "CMakeLists.txt meson.build configure configure.ac *.c *.cc *.cpp", (*finder).findC},
}

// Options configures [Find].
type Options struct {
	// CacheDir holds a folder for each workspace. The default is "toolports" in the
	// user's cache folder.
	CacheDir string
	// Writable are the folders, besides the workspace, that commands can change.
	// Nothing in them is run or lent.
	Writable []string
	// Tools are more programs to lend where they are installed, such as a debugger, and
	// Supporting the toolchains that those need. Neither adds to [Set.Programs].
	Tools, Supporting []string
}

// A Set is the toolchains of one workspace. It is safe for concurrent use.
type Set struct {
	cache cache
	// programs are names, which path leads to.
	programs, path, projectPath []string
	env                         []string
	lent, hidden                []string
	// sources are the lent folders that hold libraries' source.
	sources []string
	// packageFolders are the names of the project's folders that hold others' packages.
	packageFolders []string
	// registries return the addresses that a toolchain downloads from.
	registries []func(context.Context) []string

	mu     sync.Mutex
	seeded bool
}

// Find looks for the named toolchains: go, node, python, rust, java or c. It fails with
// [core.ErrUnavailable] if one is not installed. It makes the workspace's cache folder.
func Find(ctx context.Context, dir string, names []string, opts Options) (*Set, error) {
	var known []string
	for _, k := range kinds {
		known = append(known, k.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, core.Errorf(core.ErrInvalidInput, "there is no toolchain %q; these are: %s", core.Clip(name, 40), strings.Join(known, ", "))
		}
	}
	f, err := newFinder(ctx, dir, opts)
	if err != nil {
		return nil, err
	}
	for _, k := range kinds {
		if !slices.Contains(names, k.name) {
			continue
		}
		if err := k.find(f); err != nil {
			return nil, core.Errorf(core.ErrUnavailable, "the toolchain %s: %w", k.name, err)
		}
	}
	if len(names) > 0 {
		f.allow("make")
	}
	f.lendUnlisted(names, opts)
	f.lendCertificates()
	if f.err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "the toolchains cannot be set up: %w", f.err)
	}
	return f.Set, nil
}

// Detect returns the toolchains that a project seems to use, by the names of its files
// down to two folders deep. It opens none of them.
func Detect(dir string) (names []string) {
	files := map[string]bool{}
	collectNames(dir, 2, files)
	for _, k := range kinds {
		for file := range maps.Keys(files) {
			isMarker := func(marker string) bool {
				matched, _ := filepath.Match(marker, file) // the markers are well formed
				return matched
			}
			if slices.ContainsFunc(strings.Fields(k.markers), isMarker) {
				names = append(names, k.name)
				break
			}
		}
	}
	return names
}

// othersFolders hold code that is not the project's own.
var othersFolders = strings.Fields("node_modules vendor venv target build dist testdata third_party")

func collectNames(dir string, depth int, names map[string]bool) {
	entries, _ := os.ReadDir(dir) // what cannot be listed shows no toolchain
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() {
			names[name] = true
		} else if depth > 0 && name[0] != '.' && !slices.Contains(othersFolders, name) {
			collectNames(filepath.Join(dir, name), depth-1, names)
		}
	}
}

// Programs returns the names to allow.
func (s *Set) Programs() []string { return slices.Clone(s.programs) }

// Sources returns the folders in which the source of libraries can be read.
func (s *Set) Sources() []string {
	return append(slices.Clone(s.sources), s.cache.data, s.cache.apart)
}

// PackageFolders returns the names of the project's folders that hold installed
// packages. Let commands read all of them: the default path policy would deny their
// certificate bundles and test keys.
func (s *Set) PackageFolders() []string { return slices.Clone(s.packageFolders) }

// Registries returns the addresses that the user's own settings, or else the programs
// themselves, name for downloads. They hold no credential, and none is the workspace's choice.
func (s *Set) Registries(ctx context.Context) (addresses []string) {
	for _, registries := range s.registries {
		addresses = append(addresses, registries(ctx)...)
	}
	addresses = slices.DeleteFunc(addresses, func(address string) bool { return !isWebAddress(address) })
	for i, address := range addresses {
		addresses[i] = plainAddress(address)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// Apply returns the options with all that the toolchains need. The options' own
// variables win over theirs.
func (s *Set) Apply(opts exectools.SandboxOptions) exectools.SandboxOptions {
	opts.ReadDirs = slices.Concat(opts.ReadDirs, outermost(s.lent), []string{s.cache.settings})
	opts.WriteDirs = append(slices.Clone(opts.WriteDirs), s.cache.data)
	opts.Hide = slices.Concat(opts.Hide, s.hidden)
	opts.Env = slices.Concat(s.env, opts.Env)
	opts.Path = slices.Concat(opts.Path, []string{s.cache.links()}, s.path)
	opts.ProjectPath = slices.Concat(opts.ProjectPath, s.projectPath)
	own := opts.Prepare
	opts.Prepare = func() error {
		err := s.prepare()
		if err != nil || own == nil {
			return err
		}
		return own()
	}
	return opts
}

// prepare fills the cache before the first command, so that a server that runs none pays nothing.
func (s *Set) prepare() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := os.Lstat(s.cache.data); err != nil {
		return core.Errorf(core.ErrUnavailable, "the toolchains' cache folder has been removed; restart the server")
	}
	if s.seeded {
		return nil
	}
	if err := s.cache.fill(); err != nil {
		return core.Errorf(core.ErrUnavailable, "cannot prepare the toolchains' cache, which the user may delete: %w", err)
	}
	s.seeded = true
	return nil
}

// outermost drops the paths that lie in another.
func outermost(paths []string) []string {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(paths, func(other string) bool {
			return other != path && place.Within(path, other) && place.Within(place.Real(path), place.Real(other))
		})
	})
}
