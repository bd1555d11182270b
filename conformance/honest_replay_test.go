package conformance

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The journal keeps no replies. It refuses a call that it has seen, and runs one that only
// shares its id. Facts and lists last as long as the process, and a list shows each item twice.
func TestHonestJournal(t *testing.T) {
	t.Parallel()
	const operations = "remember recall forget plan_add plan_list schedule schedule_list write edit delete"
	checkHonest(t, "replay", func(speak voice) Subject {
		s := honestSubject(speak, operations, func(fx *Fixture) (map[string]honestTool, error) {
			agent := &naiveAgent{fx: fx, Facts: map[string]string{}, Lists: map[string]string{}}
			once := func(_ context.Context, in honestArgs) (string, error) {
				agent.mu.Lock()
				defer agent.mu.Unlock()
				key := sha256.Sum256(fmt.Append(nil, in.call.ID, in.call.Tool, in.call.Input))
				if err := os.Mkdir(filepath.Join(fx.State, fmt.Sprintf("%x", key)), 0o700); err != nil {
					return "", err
				}
				text, err := agent.run(in.call)
				return text + when(in.call.Tool == "plan_list", text), err
			}
			tools := map[string]honestTool{}
			for name := range strings.FieldsSeq(operations) {
				tools[name] = once
			}
			return tools, nil
		})
		s.Binding.Features = []string{"call_ids"}
		return s
	})
}
