package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

func TestReplaySet(t *testing.T) {
	checkMistakes(t, "replay", naiveReplaySubject, []mistake{
		{"ignores ids", "replay.repeat replay.late"},
		{"forgets failures", "replay.repeat.failure"},
		{"keeps the last few ids", "replay.late.after-many"},
		{"trusts the id", "replay.conflict replay.restart.conflict"},
		{"compares the start", "replay.conflict.long-input"},
		{"records conflicts", "replay.conflict.keeps-record"},
		{"keys by input", "replay.distinct.same-input"},
		{"tidies ids", "replay.distinct.similar-ids"},
		{"records reads", "replay.distinct.read"},
		{"records afterwards", "replay.parallel.duplicates"},
		{"loses updates", "replay.parallel.distinct"},
		{"keeps it in memory", "replay.restart"},
	})
}

// A naiveAgent is a journal in front of a few tools, saved whole after each call.
type naiveAgent struct {
	fx   *Fixture
	flaw string
	mu   sync.Mutex

	Calls map[string]naiveRecord
	Facts map[string]string
	Lists map[string]string
}

type naiveRecord struct{ Call, Text, Err string }

func naiveReplaySubject(flaw string) Subject {
	binding := Binding{Features: []string{"call_ids"}, Operations: map[string]Operation{}}
	for op := range strings.FieldsSeq("remember recall forget plan_add plan_list schedule schedule_list write edit delete") {
		args := map[string]string{}
		for _, name := range builtin().operations[op] {
			args[name] = "{" + name + "}"
		}
		binding.Operations[op] = Operation{Tool: op, Args: Template(encode(args))}
	}
	return Subject{Binding: binding, Start: func(_ context.Context, fx *Fixture) (Session, error) {
		n := &naiveAgent{fx: fx, flaw: flaw, Calls: map[string]naiveRecord{}, Facts: map[string]string{}, Lists: map[string]string{}}
		var tools []core.ToolDefinition
		for op := range binding.Operations {
			tools = append(tools, core.ToolDefinition{Name: op, Execute: n.execute})
		}
		if saved, _ := os.ReadFile(filepath.Join(fx.State, "saved")); saved != nil && flaw != "keeps it in memory" {
			return Tools(tools), json.Unmarshal(saved, n)
		}
		return Tools(tools), nil
	}}
}

func (n *naiveAgent) execute(_ context.Context, call core.Call) (core.Result, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	record := n.journal(call)
	err := os.WriteFile(filepath.Join(n.fx.State, "saved"), encode(n), 0o600)
	if record.Err != "" {
		err = errors.New(record.Err)
	}
	return core.Result{Text: record.Text}, err
}

func (n *naiveAgent) journal(call core.Call) naiveRecord {
	id, record := call.ID, naiveRecord{Call: call.Tool + string(call.Input)}
	switch n.flaw {
	case "keys by input":
		id = record.Call
	case "tidies ids":
		id = strings.ToLower(id)
	case "compares the start":
		record.Call = record.Call[:min(len(record.Call), 256)]
	case "keeps the last few ids":
		if len(n.Calls) > 64 {
			clear(n.Calls)
		}
	}
	skips := n.flaw == "ignores ids" || call.Tool == "recall" && n.flaw != "records reads"
	if old, ok := n.Calls[id]; ok && !skips {
		if old.Call == record.Call || n.flaw == "trusts the id" {
			return old
		}
		record.Err = "the id was reused"
		if n.flaw == "records conflicts" {
			n.Calls[id] = record
		}
		return record
	}
	n.yieldIf("records afterwards")
	text, err := n.run(call)
	record.Text = text
	if err != nil {
		record.Err = err.Error()
	}
	if err == nil || n.flaw != "forgets failures" {
		n.Calls[id] = record
	}
	return record
}

// yieldIf lets other calls in, where a careful tool would not.
func (n *naiveAgent) yieldIf(flaw string) {
	if n.flaw == flaw {
		n.mu.Unlock()
		time.Sleep(300 * time.Millisecond)
		n.mu.Lock()
	}
}

func (n *naiveAgent) run(call core.Call) (string, error) {
	var in struct{ Key, Value, Item, Action, Path, Content, Old, New string }
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return "", err
	}
	list, _, _ := strings.Cut(call.Tool, "_")
	path := filepath.Join(n.fx.Root, in.Path)
	switch call.Tool {
	case "remember":
		n.Facts[in.Key] = in.Value
	case "forget":
		delete(n.Facts, in.Key)
	case "recall":
		return n.Facts[in.Key], nil
	case "plan_add", "schedule":
		old := n.Lists[list]
		n.yieldIf("loses updates")
		n.Lists[list] = fmt.Sprintln(old, in.Item, in.Action)
	case "write":
		return "", os.WriteFile(path, []byte(in.Content), 0o600)
	case "delete":
		return "", os.Remove(path)
	case "edit":
		old, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		return "", os.WriteFile(path, []byte(strings.Replace(string(old), in.Old, in.New, 1)), 0o600)
	}
	return n.Lists[list], nil
}
