package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
)

type workspaceFlags struct {
	Root      string   `type:"path" placeholder:"DIR" help:"The workspace. The default is the current directory, but serve in / or the home folder asks its client for one."`
	Write     bool     `help:"Let the tools change the workspace."`
	DenyPath  []string `sep:"none" placeholder:"GLOB" help:"Hide these paths from every tool, besides .env, .git, keys and the like."`
	AllowPath []string `sep:"none" placeholder:"GLOB" help:"Lift the default protection from these paths."`
}

// openWorkspace settles the root and the path policy that every family gets.
func openWorkspace(h *host) (err error) {
	flags := h.grants.Workspace
	if h.root, err = filepath.Abs(cmp.Or(flags.Root, ".")); err != nil {
		return err
	}
	physical, err := filepath.EvalSymlinks(h.root)
	if err != nil {
		return fmt.Errorf("--root %s: %w", h.root, cmp.Or(errors.Unwrap(err), err))
	}
	if info, err := os.Stat(physical); err != nil || !info.IsDir() {
		return fmt.Errorf("--root %s is not a folder", h.root)
	}
	deny, err := pathRules(withTargets(flags.DenyPath, physical), h.root, physical)
	if err != nil {
		return err
	}
	allow, err := pathRules(flags.AllowPath, h.root, physical)
	if err != nil {
		return err
	}
	deny = append(deny, homeRules(homesIn(physical, h.con.getenv), allow)...)
	for _, file := range h.grants.ownFiles() {
		for _, step := range stepsTo(file) {
			if rel, ok := below(physical, step); ok {
				deny = append(deny, "/"+globEscaper.Replace(rel))
			}
		}
	}
	h.paths, err = core.NewPathPolicy(core.PathRules{Deny: deny, Allow: allow})
	return err
}

// pathRules lets a rule be an absolute path into the workspace, which is what a
// shell completes, and makes it hold however its accents are stored.
func pathRules(globs []string, roots ...string) ([]string, error) {
	var rules []string
	for _, glob := range globs {
		if strings.HasPrefix(glob, "~/") {
			return nil, fmt.Errorf("the path rule %q starts with ~; write it from the workspace's root", glob)
		}
		if filepath.IsAbs(glob) && slices.Contains(roots, filepath.Clean(glob)) {
			return nil, fmt.Errorf("the path rule %q is the workspace itself; name something in it", glob)
		}
		if i := slices.IndexFunc(roots, func(root string) bool { _, ok := below(root, glob); return ok }); i >= 0 {
			rel, _ := below(roots[i], glob)
			rules = append(rules, "/"+rel)
		}
		rules = append(rules, glob)
	}
	for _, rule := range rules {
		rules = append(rules, norm.NFC.String(rule), norm.NFD.String(rule))
	}
	slices.Sort(rules)
	return slices.Compact(rules), nil
}

// withTargets adds where each rule really leads, if it is a path through a link.
// Otherwise the same files would stay open under their other name.
func withTargets(globs []string, root string) []string {
	all := slices.Clone(globs)
	for _, glob := range globs {
		path := filepath.Join(root, glob)
		if _, err := os.Lstat(glob); err == nil && filepath.IsAbs(glob) {
			path = glob
		}
		if steps := stepsTo(path); len(steps) > 1 {
			if rel, ok := below(root, steps[len(steps)-1]); ok {
				all = append(all, "/"+rel)
			}
		}
	}
	return all
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`, `}`, `\}`)

func below(root, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(root, path)
	return filepath.ToSlash(rel), err == nil && rel != "." && filepath.IsLocal(rel)
}

// stepsTo returns where a file really is, and every link on the way to it:
// whoever can replace one of those can put another file in its place.
func stepsTo(file string) []string {
	const maxLinks = 40
	var steps []string
	var resolve func(path string) string
	resolve = func(path string) string {
		if parent := filepath.Dir(path); parent != path {
			path = filepath.Join(resolve(parent), filepath.Base(path))
		}
		target, err := os.Readlink(path)
		if err != nil || len(steps) == maxLinks {
			return path
		}
		if steps = append(steps, path); !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		return resolve(target)
	}
	abs, err := filepath.Abs(file)
	if file == "" || err != nil {
		return nil
	}
	last := resolve(abs)
	return append(steps, last)
}
