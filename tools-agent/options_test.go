package agenttools_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/ask"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/status"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/todo"
)

func failure[T any](_ T, err error) error { return err }

func TestConstructorsNameWhatIsWrong(t *testing.T) {
	st, set := place(filepath.Join(t.TempDir(), "state.db")).open(t), must(core.NewToolset(core.Options{}))
	for want, err := range map[string]error{
		"there is no store": failure(memory.New(nil, memory.Options{})),
		"open one":          failure(todo.New(&store.Store{}, todo.Options{})),
		"MaxFacts":          failure(memory.New(st, memory.Options{MaxFacts: -1})),
		"MaxItems":          failure(todo.New(st, todo.Options{MaxItems: -1})),
		`zone "Mars"`:       failure(cron.New(st, cron.Options{Timezone: "Mars"})),
		"MaxSchedules":      failure(cron.New(st, cron.Options{MaxSchedules: -1})),
		"MinInterval":       failure(cron.New(st, cron.Options{MinInterval: -1})),
		"Lease":             failure(cron.New(st, cron.Options{Lease: -1})),
		`zone "Local"`:      failure(status.New(status.Options{Timezone: "Local"})),
		"Report":            failure(status.New(status.Options{Probes: []status.Probe{{Topic: "model"}}})),
		"Transport":         failure(ask.New(nil, ask.Options{})),
		"Toolset":           failure(macro.New(t.Context(), st, nil, macro.Options{})),
		"MaxMacros":         failure(macro.New(t.Context(), st, set, macro.Options{MaxMacros: -1})),
		"Refresh":           failure(macro.New(t.Context(), st, set, macro.Options{Refresh: -1})),
		"Runner":            failure(child.New(st, set, nil, child.Options{})),
		"MaxChildren":       failure(child.New(st, set, scripted, child.Options{MaxChildren: -1})),
		"MaxDepth":          failure(child.New(st, set, scripted, child.Options{MaxDepth: -1})),
		"MaxSteps":          failure(child.New(st, set, scripted, child.Options{MaxSteps: -1})),
		"Timeout":           failure(child.New(st, set, scripted, child.Options{Timeout: -1})),
	} {
		if !errors.Is(err, core.ErrInvalidInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
