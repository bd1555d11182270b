package kit

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
)

// findRoot returns the workspace's absolute path, and the same with no links in it.
func findRoot(dir string) (root, physical string, err error) {
	if dir == "" {
		return "", "", invalid("the workspace is not given (--root)")
	}
	root, err = filepath.Abs(dir)
	if err != nil {
		return "", "", err
	}
	physical, err = filepath.EvalSymlinks(root)
	if err != nil {
		return "", "", invalid("--root %s: %w", root, cmp.Or(errors.Unwrap(err), err))
	}
	if info, err := os.Stat(physical); err != nil || !info.IsDir() {
		return "", "", invalid("--root %s is not a folder", root)
	}
	return root, physical, nil
}

// pathPolicy returns the one policy that every family gets. It denies core's
// defaults, the config's rules, the secrets of a home folder, and the kit's own
// files. The names in lifted lose only their default protection.
func (s *site) pathPolicy(lifted ...string) (core.PathPolicy, error) {
	return s.policyOf(core.PathRules{Deny: s.config.DenyPaths, Allow: s.config.AllowPaths}, s.config.Paths, lifted...)
}

// policyOf is pathPolicy for other rules. The host's own policy may be nil.
func (s *site) policyOf(given core.PathRules, hosts core.PathPolicy, lifted ...string) (core.PathPolicy, error) {
	deny, err := s.spellings(slices.Concat(given.Deny, s.targetsOf(given.Deny)))
	if err != nil {
		return nil, err
	}
	allow, err := s.spellings(given.Allow)
	if err != nil {
		return nil, err
	}
	deny = append(deny, homeRules(s.physical, allow)...)
	for _, file := range s.own {
		// Whoever can replace a link on the way can put another file in its place.
		target, links := followLinks(file)
		for _, path := range append(links, target) {
			if rel, ok := below(s.physical, path); ok {
				deny = append(deny, exactly(rel))
			}
		}
	}
	rules, err := core.NewPathPolicy(core.PathRules{Deny: deny, Allow: append(allow, lifted...)})
	if err != nil || hosts == nil {
		return rules, err
	}
	return core.PathPolicies(rules, hosts), nil
}

// commandPaths returns the policy for the model's commands, which may use all of the
// project's installed packages, and read what Commands.AllowPaths names.
func (s *site) commandPaths() (core.PathPolicy, error) {
	var packages []string
	if s.toolchains != nil {
		packages = s.toolchains.PackageFolders()
	}
	readable := s.config.Commands.AllowPaths
	usable, err := s.pathPolicy(packages...)
	if err != nil || len(readable) == 0 {
		return usable, err
	}
	deny := slices.DeleteFunc(slices.Clone(s.config.DenyPaths), func(glob string) bool { return slices.Contains(readable, glob) })
	wider, err := s.policyOf(core.PathRules{Deny: deny, Allow: slices.Concat(s.config.AllowPaths, readable)}, s.config.Paths)
	return core.PathPolicyFunc(func(rel string, access core.Access) bool {
		return usable.Allows(rel, access) || access != core.WriteAccess && wider.Allows(rel, access)
	}), err
}

// spellings lets a rule be an absolute path into the workspace, which is what a
// shell completes, and makes it hold however its accents are stored.
func (s *site) spellings(globs []string) ([]string, error) {
	var rules []string
	for _, glob := range globs {
		if strings.HasPrefix(glob, "~/") {
			return nil, invalid("the path rule %q starts with ~; write it from the workspace's root", glob)
		}
		for _, root := range []string{s.root, s.physical} {
			if filepath.Clean(glob) == root {
				return nil, invalid("the path rule %q is the workspace itself; name something in it", glob)
			}
			if rel, ok := below(root, glob); ok {
				rules = append(rules, "/"+rel)
			}
		}
		rules = append(rules, glob)
	}
	for _, rule := range rules {
		rules = append(rules, norm.NFC.String(rule), norm.NFD.String(rule))
	}
	slices.Sort(rules)
	return slices.Compact(rules), nil
}

// targetsOf returns where each rule really leads, if it is a path through a link.
// Otherwise the same files would stay open under their other name.
func (s *site) targetsOf(globs []string) (rules []string) {
	for _, glob := range globs {
		path := filepath.Join(s.physical, glob)
		if _, err := os.Lstat(glob); err == nil && filepath.IsAbs(glob) {
			path = glob
		}
		target, links := followLinks(path)
		if rel, ok := below(s.physical, target); ok && len(links) > 0 {
			rules = append(rules, "/"+rel)
		}
	}
	return rules
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`, `}`, `\}`)

// exactly returns the rule for one path from the root.
func exactly(rel string) string { return "/" + globEscaper.Replace(rel) }

// below returns path from root, with slashes, if it lies inside.
func below(root, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(root, path)
	return filepath.ToSlash(rel), err == nil && rel != "." && filepath.IsLocal(rel)
}

// followLinks is [core.FollowLinks] for a path that may be relative.
func followLinks(path string) (target string, links []string) {
	abs, _ := filepath.Abs(path) // with no working directory it names nothing
	return core.FollowLinks(abs)
}

func realPath(path string) string {
	target, _ := followLinks(path)
	return target
}
