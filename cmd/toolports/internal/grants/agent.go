package grants

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"example.com/toolports.git/kit"
)

// modelKeyVariable holds the key of --model.
const modelKeyVariable = "TOOLPORTS_MODEL_KEY"

// Store holds the flags that name a store, which the scheduler takes too.
type Store struct {
	State     string `placeholder:"PATH_OR_URL" help:"Keep the journal, memory, todo, cron and user tools in this SQLite file or postgres:// database."`
	Namespace string `placeholder:"NAME" help:"Keep memories, schedules and user tools apart from those of others who share the store."`
}

// Address returns --state, with a file's path made absolute.
func (f *Store) Address() string {
	if path := kit.StatePath(f.State); path != "" {
		return kong.ExpandPath(path)
	}
	return f.State
}

type agentFlags struct {
	Store        Store      `embed:""`
	Conversation string     `placeholder:"ID" help:"The conversation that call ids, the plan and child agents belong to."`
	Rate         string     `placeholder:"N/PERIOD" help:"Allow each tool this many calls, such as 60/1m, with --state among all who share the store."`
	Timezone     string     `placeholder:"ZONE" help:"The IANA zone for get_time and cron_set. The default is the system's."`
	Model        modelFlags `embed:""`
}

type modelFlags struct {
	Model       string        `placeholder:"NAME" help:"With --state, give agent and job, which run child agents on this model. The key comes from TOOLPORTS_MODEL_KEY."`
	ModelURL    string        `name:"model-url" placeholder:"URL" help:"An OpenAI-compatible endpoint, such as http://localhost:11434/v1. The default is OpenAI's, which also takes OPENAI_API_KEY."`
	AgentCount  uint16        `placeholder:"32" help:"How many children a conversation may start in 24 hours."`
	AgentDepth  uint8         `placeholder:"2" help:"How many generations of children there may be."`
	AgentSteps  uint16        `placeholder:"50" help:"How many replies of the model one child may use."`
	AgentTime   time.Duration `placeholder:"30m" help:"How long one child may run."`
	WorktreeDir string        `type:"path" placeholder:"DIR" help:"Where children's worktrees go. The default is ~/.local/state/toolports/worktrees."`
}

func (f *agentFlags) apply(config *kit.Config, getenv Getenv) (err error) {
	config.Agent = kit.Agent{State: f.Store.Address(), Namespace: f.Store.Namespace, Timezone: f.Timezone}
	config.Rate, err = parseRate(f.Rate)
	if err != nil || f.Model.Model == "" {
		return err
	}
	if f.Store.State == "" {
		return errors.New("child agents (--model) need --state")
	}
	model, err := f.Model.model(getenv)
	config.Agent.Children = kit.Children{
		Model: model, WorktreeDir: f.Model.WorktreeDir, Timeout: f.Model.AgentTime,
		MaxChildren: int(f.Model.AgentCount), MaxDepth: int(f.Model.AgentDepth), MaxSteps: int(f.Model.AgentSteps),
	}
	return err
}

func parseRate(text string) (kit.Rate, error) {
	if text == "" {
		return kit.Rate{}, nil
	}
	count, per, _ := strings.Cut(text, "/")
	if per == "s" || per == "m" || per == "h" {
		per = "1" + per
	}
	calls, _ := strconv.Atoi(count) // either is zero if it does not parse
	period, _ := time.ParseDuration(per)
	if calls < 1 || period <= 0 {
		return kit.Rate{}, fmt.Errorf("--rate %s is not a rate such as 60/1m", text)
	}
	return kit.Rate{Calls: calls, Period: period}, nil
}

// model sends OpenAI's key from the environment to OpenAI alone.
func (f *modelFlags) model(getenv Getenv) (kit.Model, error) {
	// A key that came from a file mostly ends in a newline.
	model := kit.Model{Name: f.Model, URL: f.ModelURL, Key: strings.TrimSpace(getenv(modelKeyVariable))}
	if model.URL != "" {
		return model, nil
	}
	model.Key = cmp.Or(model.Key, strings.TrimSpace(getenv("OPENAI_API_KEY")))
	if model.Key == "" {
		return model, fmt.Errorf("--model needs --model-url, or a key in %s or OPENAI_API_KEY", modelKeyVariable)
	}
	return model, nil
}

// Conversation returns the conversation of every call. Each namespace has a default
// of its own, under which its plan and its children are stored.
func (f *Flags) Conversation() string {
	if f.Agent.Conversation == "" && f.Agent.Store.Namespace != "" {
		return "namespace:" + f.Agent.Store.Namespace
	}
	return f.Agent.Conversation
}
