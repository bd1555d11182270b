package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/tools-exec/internal/place"
)

// lendUnlisted lends what the options name besides the toolchains, and leaves it out of Programs.
func (f *finder) lendUnlisted(granted []string, opts Options) {
	listed := len(f.programs)
	for _, k := range kinds {
		if slices.Contains(opts.Supporting, k.name) && !slices.Contains(granted, k.name) {
			_ = k.find(f) // whatever needs a missing one says so when it starts
		}
	}
	for _, name := range opts.Tools {
		f.lendTool(name)
	}
	f.programs = f.programs[:listed]
}

func (f *finder) lendTool(name string) {
	if filepath.IsAbs(name) {
		if f.isProgram(name) {
			f.lendPrefix(place.Real(name))
			f.lendPackages(name)
		}
		return
	}
	usual := slices.Concat([]string{os.Getenv("GOBIN"), filepath.Join(f.folder("GOPATH", "go"), "bin")}, f.path)
	path := f.locate(name, usual...)
	if path == "" || isShim(path) {
		f.cache.unlink(name)
		return
	}
	f.add(path, true)
	f.lendPackages(path)
}

// lendPackages lends the packages that npm installed with a program, if it is one of them.
func (f *finder) lendPackages(program string) {
	const packages = "/node_modules/"
	if prefix, _, found := strings.Cut(place.Real(program), packages); found {
		f.lend(prefix + packages)
	}
}
