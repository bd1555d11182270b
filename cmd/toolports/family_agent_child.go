package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	openaitools "example.com/toolports.git/adapters/openai"
	"example.com/toolports.git/core"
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
	client, err := flags.client(h.con.getenv)
	if err != nil {
		return err
	}
	if flags.AgentTime < 0 {
		return errors.New("--agent-time is negative")
	}
	h.agent.children = child.New(h.agent.store, h.set, childRunner(client, flags.Model), child.Options{
		MaxChildren: int(flags.AgentCount), MaxDepth: int(flags.AgentDepth), MaxSteps: int(flags.AgentSteps), MaxTime: flags.AgentTime,
		Worktree: h.worktrees(),
	})
	h.closers = append(h.closers, h.agent.children)
	return h.set.Add(h.agent.children.Tools()...)
}

// client is made without the SDK's defaults, which would send OpenAI's key from
// the environment to any endpoint.
func (f *modelFlags) client(getenv func(string) string) (openai.Client, error) {
	key, endpoint := getenv(modelKeyVariable), option.WithBaseURL(f.ModelURL)
	if f.ModelURL == "" {
		if key, endpoint = cmp.Or(key, getenv("OPENAI_API_KEY")), option.WithEnvironmentProduction(); key == "" {
			return openai.Client{}, fmt.Errorf("--model needs --model-url, or a key in %s or OPENAI_API_KEY", modelKeyVariable)
		}
	} else if u, err := url.Parse(f.ModelURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return openai.Client{}, errors.New("--model-url takes a URL such as http://localhost:11434/v1")
	}
	opts := []option.RequestOption{endpoint}
	if key != "" {
		opts = append(opts, option.WithAPIKey(key))
	}
	return openai.Client{Chat: openai.NewChatService(opts...)}, nil
}

func childRunner(client openai.Client, model string) child.Runner {
	return func(ctx context.Context, task child.Task) (err error) {
		params := openai.ChatCompletionNewParams{Model: model}
		if task.Transcript == nil {
			params.Messages = []openaitools.Message{openai.SystemMessage(childInstructions), openai.UserMessage(task.Prompt)}
		} else if params.Messages, err = openaitools.DecodeMessages(task.Transcript); err != nil {
			return err
		}
		_, err = openaitools.RunAgent(ctx, client, task.Tools, params, openaitools.Options{
			MaxSteps: task.MaxSteps, Conversation: task.Conversation, Tainted: task.Tainted,
			Save: func(ctx context.Context, soFar openaitools.Result) error {
				transcript, err := json.Marshal(soFar.Messages)
				if err != nil {
					return err
				}
				return task.Save(ctx, child.Checkpoint{Transcript: transcript, Steps: soFar.Steps, Text: soFar.Text, Stop: soFar.Stop})
			},
		})
		// The SDK's words hold the address, and the server's may quote the key.
		if e, ok := errors.AsType[*openai.Error](err); ok {
			return core.Errorf(core.ErrUnavailable, "the model's server answered with status %d", e.StatusCode)
		}
		if _, ok := errors.AsType[*url.Error](err); ok {
			return core.Errorf(core.ErrUnavailable, "the model's server cannot be reached")
		}
		return err
	}
}

// awaitChildren keeps a one-off process alive for its background children.
func (h *host) awaitChildren() {
	if h.agent.children != nil {
		_ = h.agent.children.Drain(h.ctx) // on a signal, Close leaves them resumable
	}
}
