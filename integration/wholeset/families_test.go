//go:build linux

package wholeset

import (
	"maps"
	"os/exec"
	"slices"

	"example.com/toolports.git/kit"
)

// A family is all that the test must know of some tools. A file gives one to join.
type family struct {
	grants []grant
	// everyTool names those of the grants that together give each of its tools.
	everyTool []string
	// programs are what each grant needs installed.
	programs map[string]string
	// config gives a Go host what each grant's flags give the binary.
	config map[string]func(host, *kit.Config)
	// These add to the tables of the same names, by "tool.argument" or by the tool.
	values        map[string][]string
	wholeValues   map[string]func(*generator) any
	argumentOdds  map[string]float64
	prerequisites map[string][]string
	effects       map[string]func(*episode, success) bool
}

// join is called from an init function.
func join(f family) {
	allGrants = append(allGrants, f.grants...)
	everyTool = append(everyTool, f.everyTool...)
	maps.Copy(programs, f.programs)
	maps.Copy(hostGrants, f.config)
	maps.Copy(values, f.values)
	maps.Copy(wholeValues, f.wholeValues)
	maps.Copy(argumentOdds, f.argumentOdds)
	maps.Copy(prerequisites, f.prerequisites)
	maps.Copy(effects, f.effects)
}

var (
	// wholeValues makes the arguments that are more than the sum of their parts.
	wholeValues = map[string]func(*generator) any{}
	// argumentOdds says how often an optional argument is given.
	argumentOdds = map[string]float64{}
	programs     = map[string]string{"ast-grep": "ast-grep", "github": "gh", "ssh": "/usr/sbin/sshd"}
	// prerequisites are the tools that make what a tool needs: a change to stage, an id to delete.
	prerequisites = map[string][]string{
		"git_commit": {"write_file", "git_add"}, "undo": {"write_file"}, "cron_delete": {"cron_set"}, "delete_user_tool": {"create_tool"},
		"memory_recall": {"memory_store"}, "memory_forget": {"memory_store"},
	}
)

func providers(tools []string) (names []string) {
	for _, tool := range tools {
		names = append(names, prerequisites[tool]...)
	}
	return names
}

// missing returns the grants whose programs are not installed.
func missing() (names grants) {
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		if _, err := exec.LookPath(programs[name]); err != nil {
			names = append(names, name)
		}
	}
	return names
}
