package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a static binary may run where the system has no zones

	"github.com/alecthomas/kong"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/ask"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/status"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/postgres"
	"example.com/toolports.git/tools-agent/store/sqlite"
	"example.com/toolports.git/tools-agent/todo"
)

type storeFlags struct {
	State     string `placeholder:"PATH_OR_URL" help:"Keep the journal, memory, todo, cron and user tools in this SQLite file or postgres:// database."`
	Namespace string `placeholder:"NAME" help:"Keep memories, schedules and user tools apart from those of others who share the store."`
}

type agentFlags struct {
	Store        storeFlags `embed:""`
	Conversation string     `placeholder:"ID" help:"The conversation that call ids, the plan and child agents belong to."`
	Rate         string     `placeholder:"N/PERIOD" help:"Allow each tool this many calls, such as 60/1m, among all who share the store."`
	Timezone     string     `placeholder:"ZONE" help:"The IANA zone for get_time and cron_set. The default is the system's."`
	Model        modelFlags `embed:""`
}

// conversation gives each namespace a default of its own. Otherwise two would share
// a plan, jobs and each other's call ids.
func (f *agentFlags) conversation() string {
	if f.Conversation == "" && f.Store.Namespace != "" {
		return "namespace:" + f.Store.Namespace
	}
	return f.Conversation
}

// An agentState is what the agent's own tools have open. Without --state all
// but the zone and the transport is nil.
type agentState struct {
	zone      *time.Location
	transport ask.Transport
	store     *store.Store
	memory    *memory.Memory
	schedules *cron.Schedules
	children  *child.Children
}

// path returns the store's file, or "" if it has none.
func (f *storeFlags) path() string {
	path := strings.TrimPrefix(f.State, "sqlite:")
	if path == "" || notAPath.MatchString(path) {
		return ""
	}
	return kong.ExpandPath(path)
}

// isNew reports whether opening the store would make its file.
func (f *storeFlags) isNew() bool {
	_, err := os.Stat(f.path())
	return f.path() != "" && errors.Is(err, os.ErrNotExist)
}

// notAPath matches the ways to name a database that would otherwise make a file
// of that name, password and all.
var notAPath = regexp.MustCompile(`://|^(:memory:$|(file|postgres|postgresql):|\s*(host|hostaddr|port|dbname|user|password|service|sslmode)\s*=)`)

func (f *storeFlags) files() []string {
	if f.path() == "" {
		return nil
	}
	return sqlite.Files(f.path())
}

// stateBeside makes a relative --state in a configuration file start from its folder.
func stateBeside(value, file string) string {
	path := strings.TrimPrefix(value, "sqlite:")
	if path == "" || notAPath.MatchString(path) || filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		return value
	}
	return filepath.Join(filepath.Dir(file), path)
}

func (f *storeFlags) open(ctx context.Context) (st *store.Store, err error) {
	switch scheme, _, _ := strings.Cut(f.State, "://"); {
	case f.path() != "":
		st, err = sqlite.Open(ctx, f.path(), store.Options{})
	case scheme == "postgres" || scheme == "postgresql":
		st, err = postgres.Open(ctx, f.State, store.Options{})
	default:
		return nil, errors.New("--state takes the path of a file, or a postgres:// URL")
	}
	if err != nil {
		return nil, fmt.Errorf("--state: %s", message(err))
	}
	return st, nil
}

// openState comes before the families, so that its files exist to be hidden.
func openState(h *host) (err error) {
	flags := &h.grants.Agent
	if h.agent.zone, err = zoneOf(flags.Timezone, h.con.getenv); err != nil {
		return err
	}
	flags.Conversation = flags.conversation()
	if flags.Store.State == "" {
		if flags.Rate != "" || flags.Model.Model != "" {
			return errors.New("--rate and --model need --state")
		}
		return nil
	}
	if h.agent.store, err = flags.Store.open(h.ctx); err != nil {
		return err
	}
	h.closers, h.options.Journal = append(h.closers, h.agent.store), h.agent.store.Journal()
	if flags.Rate == "" {
		return nil
	}
	count, per, _ := strings.Cut(flags.Rate, "/")
	if per == "s" || per == "m" || per == "h" {
		per = "1" + per
	}
	calls, _ := strconv.Atoi(count) // Limiter refuses the zero of either
	period, _ := time.ParseDuration(per)
	if h.options.Limiter, err = h.agent.store.Limiter(calls, period); err != nil {
		return fmt.Errorf("--rate %s is not a rate such as 60/1m", flags.Rate)
	}
	// The rate is in the key, or what was spent at a slow one would block a fast one.
	h.options.LimitKey = func(req core.Request) string {
		return fmt.Sprintf("%s/%s %d/%v", flags.Store.Namespace, req.Call.Tool, calls, period)
	}
	return nil
}

// zoneOf finds the system's zone by name, since a schedule stores the name.
func zoneOf(name string, getenv func(string) string) (*time.Location, error) {
	if name != "" {
		loc, err := time.LoadLocation(name)
		if err != nil || !isNamed(loc) {
			return nil, fmt.Errorf("--timezone %s is not an IANA zone such as Europe/Paris", name)
		}
		return loc, nil
	}
	if name = strings.TrimPrefix(getenv("TZ"), ":"); name == "" {
		name, _ = os.Readlink("/etc/localtime")
	}
	if _, rest, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = rest
	}
	if loc, err := time.LoadLocation(name); err == nil && isNamed(loc) {
		return loc, nil
	}
	return time.UTC, nil
}

// isNamed is false for a zone that means something else on each host.
func isNamed(loc *time.Location) bool { return loc != time.Local && loc.String() != "localtime" }

// addAgentTools comes after the Toolset is made, because macros and children call
// through it.
func addAgentTools(h *host) error {
	a, flags := &h.agent, &h.grants.Agent
	asker, askErr := ask.New(a.transport, ask.Options{})
	reporter, statusErr := status.New(status.Options{Timezone: a.zone.String(), Probes: h.probes()})
	if err := errors.Join(askErr, statusErr); err != nil {
		return err
	}
	if err := h.set.Add(append(asker.Tools(), reporter.Tools()...)...); err != nil || a.store == nil {
		return err
	}
	space := flags.Store.Namespace
	facts, memoryErr := memory.New(a.store, memory.Options{Namespace: space})
	plans, todoErr := todo.New(a.store, todo.Options{})
	schedules, cronErr := cron.New(a.store, cron.Options{Namespace: space, Timezone: a.zone.String()})
	if err := errors.Join(memoryErr, todoErr, cronErr); err != nil {
		return err
	}
	a.memory, a.schedules = facts, schedules
	if err := errors.Join(h.set.Add(slices.Concat(facts.Tools(), plans.Tools(), schedules.Tools())...), addChildren(h)); err != nil {
		return err
	}
	macros, err := macro.New(h.ctx, a.store, h.set, macro.Options{Namespace: space, Reserved: toolNames(), Refresh: 2 * time.Second})
	if err != nil {
		return err
	}
	h.closers = append(h.closers, macros)
	return h.set.Add(macros.Tools()...)
}

// toolNames lists every tool that some grant gives.
func toolNames() []string {
	return strings.Fields(`read_file list_dir glob grep write_file edit_file move_file delete_file http_get http_post
		exec process shell_exec ssh_exec ast_grep ast_edit web_search github db_schema db_query db_exec
		git_status git_branches git_diff git_log git_show git_blame git_add git_commit git_switch
		memory_store memory_recall memory_list memory_forget todo cron_set cron_list cron_delete
		create_tool list_user_tools delete_user_tool agent job ask get_time get_diagnostics`)
}
