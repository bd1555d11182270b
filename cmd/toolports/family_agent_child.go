package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"example.com/toolports.git/cmd/toolports/internal/chat"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/tools-agent/child"
)

// modelKeyVariable stands in for a flag, whose value every user could read in ps.
const modelKeyVariable = "TOOLPORTS_MODEL_KEY"

type modelFlags struct {
	Model       string        `placeholder:"NAME" help:"With --state, give agent and job, which run child agents on this model. The key comes from TOOLPORTS_MODEL_KEY."`
	ModelURL    string        `name:"model-url" placeholder:"URL" help:"An OpenAI-compatible endpoint, such as http://localhost:11434/v1. The default is OpenAI's, which also takes OPENAI_API_KEY."`
	AgentCount  uint16        `placeholder:"32" help:"How many children a conversation may start in 24 hours."`
	AgentDepth  uint8         `placeholder:"2" help:"How many generations of children there may be."`
	AgentSteps  uint16        `placeholder:"50" help:"How many replies of the model one child may use."`
	AgentTime   time.Duration `placeholder:"30m" help:"How long one child may run."`
	WorktreeDir string        `type:"path" placeholder:"DIR" help:"Where children's worktrees go. The default is ~/.local/state/toolports/worktrees."`
}

const childInstructions = "You are doing one task for another agent, which sees only your last message. " +
	"Use the tools, then reply with the result. If you are on a git branch of your own, commit your work. " + instructions

func addChildren(h *host) error {
	flags := &h.grants.Agent.Model
	if flags.Model == "" {
		return nil
	}
	endpoint, err := flags.endpoint(h.con.getenv)
	if err != nil {
		return err
	}
	if flags.AgentTime < 0 {
		return errors.New("--agent-time is negative")
	}
	h.agent.children, err = child.New(h.agent.store, h.set, childRunner(endpoint), child.Options{
		MaxChildren: int(flags.AgentCount), MaxDepth: int(flags.AgentDepth), MaxSteps: int(flags.AgentSteps), Timeout: flags.AgentTime,
		Worktree: h.worktrees(),
	})
	if err != nil {
		return err
	}
	h.closers = append(h.closers, h.agent.children)
	return h.set.Add(h.agent.children.Tools()...)
}

// endpoint sends OpenAI's key from the environment to OpenAI alone.
func (f *modelFlags) endpoint(getenv func(string) string) (chat.Endpoint, error) {
	// A key that came from a file mostly ends in a newline.
	key, base := strings.TrimSpace(getenv(modelKeyVariable)), f.ModelURL
	if base == "" {
		if key, base = cmp.Or(key, strings.TrimSpace(getenv("OPENAI_API_KEY"))), "https://api.openai.com/v1"; key == "" {
			return chat.Endpoint{}, fmt.Errorf("--model needs --model-url, or a key in %s or OPENAI_API_KEY", modelKeyVariable)
		}
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return chat.Endpoint{}, errors.New("the model's key has a line break or another character that a header cannot carry")
	}
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return chat.Endpoint{}, errors.New("--model-url takes a URL such as http://localhost:11434/v1")
	}
	return chat.Endpoint{URL: u.JoinPath("chat/completions").String(), Key: key, Model: f.Model}, nil
}

func childRunner(endpoint chat.Endpoint) child.Runner {
	return func(ctx context.Context, task child.Task) error {
		var messages []chat.Message
		if task.Transcript == nil {
			messages = []chat.Message{chat.Say("system", childInstructions), chat.Say("user", task.Prompt)}
		} else if err := json.Unmarshal(task.Transcript, &messages); err != nil {
			return err
		}
		_, err := endpoint.Run(ctx, task.Tools, messages, agentloop.Options[chat.Message]{
			MaxSteps: task.MaxSteps, Conversation: task.Conversation, Tainted: task.Tainted,
			Save: func(ctx context.Context, soFar agentloop.Result[chat.Message]) error {
				transcript, err := json.Marshal(soFar.Messages)
				if err != nil {
					return err
				}
				return task.Save(ctx, child.Checkpoint{Transcript: transcript, Steps: soFar.Steps, Text: soFar.Text, Stop: soFar.Stop})
			},
		})
		return err
	}
}

// awaitChildren keeps a one-off process alive for its background children.
func (h *host) awaitChildren() {
	if h.agent.children != nil {
		_ = h.agent.children.Drain(h.ctx) // on a signal, Close leaves them resumable
	}
}
