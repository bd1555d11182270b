package kit

import (
	"cmp"
	"path"
	"slices"

	"example.com/toolports.git/core"
)

// offers reports whether Only and Without leave a tool in.
func (c *Config) offers(tool string) bool {
	return c.selects(tool) && !matchesAny(c.Without, tool)
}

func (c *Config) selects(tool string) bool { return len(c.Only) == 0 || matchesAny(c.Only, tool) }

func matchesAny(globs []string, tool string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(glob, tool) // a malformed glob matches nothing, which checkNames refuses
		return matched
	})
}

// checkNames refuses a misspelt name, which would leave its tool on, or unwatched.
func (s *site) checkNames() error {
	known := slices.Concat(toolNames(), s.seen)
	for flag, globs := range map[string][]string{"--only": s.config.Only, "--without": s.config.Without} {
		for _, glob := range globs {
			if !slices.ContainsFunc(known, func(tool string) bool { return matchesAny([]string{glob}, tool) }) {
				return invalid("%s %s matches no tool%s", flag, cmp.Or(glob, `""`), didYouMean(glob, known))
			}
		}
	}
	if len(s.set.AllTools()) == 0 {
		return invalid("--only and --without leave no tool; a tool also needs its grant, such as --write or --allow-cmd")
	}
	known = append(known, confirmDestructive, confirmTainted)
	for _, what := range s.config.Confirm {
		if slices.Contains(known, what) {
			continue
		}
		if hint := didYouMean(what, known); hint != "" {
			return invalid("--confirm %s names no tool%s", what, hint)
		}
		return invalid("--confirm takes destructive, tainted or a tool's name, not %q", what)
	}
	return nil
}

func didYouMean(name string, known []string) string {
	if near, ok := core.Nearest(name, known); ok {
		return "; did you mean " + near + "?"
	}
	return ""
}
