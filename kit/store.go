package kit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/postgres"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

// notAPath matches the ways to name a database that would otherwise make a file
// of that name, password and all.
var notAPath = regexp.MustCompile(`://|^(:memory:$|(file|postgres|postgresql):|\s*(host|hostaddr|port|dbname|user|password|service|sslmode)\s*=)`)

// StatePath returns the file that a value of [Agent.State] names, or "" if it names none.
func StatePath(state string) string {
	path := strings.TrimPrefix(state, "sqlite:")
	if notAPath.MatchString(path) {
		return ""
	}
	return path
}

// A Store is an open state store, which knows where it is so that a kit can hide its files.
type Store struct {
	*store.Store
	state string
}

// OpenStore opens the store that a value of [Agent.State] names, for a scheduler
// or for [Agent.Store].
func OpenStore(ctx context.Context, state string) (_ *Store, err error) {
	var st *store.Store
	scheme, _, _ := strings.Cut(state, "://")
	switch {
	case StatePath(state) != "":
		st, err = sqlite.Open(ctx, StatePath(state), store.Options{})
	case scheme == "postgres" || scheme == "postgresql":
		st, err = postgres.Open(ctx, state, store.Options{})
	default:
		return nil, invalid("--state takes the path of a file, or a postgres:// URL")
	}
	if err != nil {
		return nil, core.Errorf(core.CodeOf(err), "--state: %s", message(err))
	}
	if path := StatePath(state); path != "" {
		state, _ = filepath.Abs(path) // the host may change its working directory; the file was just opened
	}
	return &Store{st, state}, nil
}

// state returns where the store is, or "" if there is none.
func (a *Agent) state() string {
	if a.Store != nil {
		return a.Store.state
	}
	return a.State
}

func storeFiles(config *Config) []string {
	if path := StatePath(config.Agent.state()); path != "" {
		return sqlite.Files(path)
	}
	return nil
}

// openStore comes before the families, so that its files exist to be hidden.
func (s *site) openStore(ctx context.Context) (err error) {
	grant := &s.config.Agent
	st := grant.Store
	switch {
	case st != nil && grant.State != "":
		return invalid("give either Agent.State or Agent.Store")
	case st != nil && grant.Namespace == "":
		return invalid("Agent.Store needs an Agent.Namespace of this kit's own, or it would be given the results of another's calls")
	case st == nil && grant.State == "":
		return nil
	case st == nil:
		st, err = OpenStore(ctx, grant.State)
		if err != nil {
			return err
		}
		s.closeLater(st)
	}
	s.store = st.Store
	s.options.Journal, s.options.Taints = s.store.Journal(), s.store.Taints()
	return nil
}

// checkStore opens the store, and lists the calls whose outcome is unknown.
func (s *site) checkStore(ctx context.Context) []Finding {
	const maxListed = 20
	state := s.config.Agent.state()
	if state == "" {
		return []Finding{{"state", Note, "no --state, so a retried call runs again, and there is no memory, todo or cron"}}
	}
	if _, err := os.Stat(StatePath(state)); StatePath(state) != "" && errors.Is(err, os.ErrNotExist) {
		return []Finding{{"state", OK, "a new store at " + StatePath(state)}}
	}
	st, err := OpenStore(ctx, state)
	if err != nil {
		return []Finding{problem("state", err)}
	}
	defer st.Close()
	calls, err := st.Interrupted(ctx)
	findings := []Finding{outcome("state", fmt.Sprintf("the store is sound; interrupted calls: %d", len(calls)), err)}
	for _, call := range calls[max(len(calls)-maxListed, 0):] {
		text := fmt.Appendf(nil, "%s, id %q in the conversation %q, began at %s", call.Tool, call.ID, call.Conversation, call.Started.Format(time.RFC3339))
		for _, r := range call.Resources {
			text = fmt.Appendf(text, "; check the %s %q", r.Kind, r.Name)
		}
		findings = append(findings, Finding{"interrupted call", Note, string(text)})
	}
	return findings
}
