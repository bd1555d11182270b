package mcptools

import (
	"context"
	"reflect"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const defaultAnswerTimeout = 10 * time.Minute

// A binding joins one Toolset to one of the SDK's servers.
type binding struct {
	sdk       *mcp.Server
	set       *core.Toolset
	opts      Options
	stopWatch func()
	waiting   waitingRoom

	open        context.Context // done once the binding is closed
	cancelCalls context.CancelFunc
	calls       sync.WaitGroup

	mu         sync.Mutex
	advertised map[string]*mcp.Tool
}

func bind(sdk *mcp.Server, set *core.Toolset, opts Options) *binding {
	if opts.AnswerTimeout == 0 {
		opts.AnswerTimeout = defaultAnswerTimeout
	}
	b := &binding{sdk: sdk, set: set, opts: opts}
	b.open, b.cancelCalls = context.WithCancel(context.Background())
	refresh := func() {
		b.advertise(func() []core.ToolDefinition {
			if b.open.Err() != nil {
				return nil
			}
			return set.Tools()
		})
	}
	b.stopWatch = set.Watch(refresh)
	refresh()
	return b
}

// advertise makes the SDK's list match, and the SDK tells the clients. The
// definitions are read under the lock so that an old list cannot win a race.
func (b *binding) advertise(definitions func() []core.ToolDefinition) {
	b.mu.Lock()
	defer b.mu.Unlock()
	current := map[string]*mcp.Tool{}
	for _, def := range definitions() {
		tool := toolOf(def)
		current[def.Name] = tool
		if !reflect.DeepEqual(tool, b.advertised[def.Name]) {
			b.sdk.AddTool(tool, b.call)
		}
	}
	for name := range b.advertised {
		if current[name] == nil {
			b.sdk.RemoveTools(name)
		}
	}
	b.advertised = current
}

func (b *binding) advertises(name string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.advertised[name] != nil
}

// spawn runs f on a goroutine that close waits for, unless it is too late.
func (b *binding) spawn(f func()) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open.Err() != nil {
		return false
	}
	b.calls.Go(f)
	return true
}

func (b *binding) close() {
	b.stopWatch()
	b.mu.Lock()
	b.cancelCalls()
	b.mu.Unlock()
	b.calls.Wait()
}
