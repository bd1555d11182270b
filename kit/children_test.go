package kit_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core/agentloop/looptest"
	"example.com/toolports.git/kit"
)

func TestTheHostGetsWhatAChildDrops(t *testing.T) {
	calling := func(tool, arguments string) looptest.Step {
		return looptest.Step{Reply: fmt.Sprintf(`{"choices":[{"message":{"tool_calls":[{"function":{"name":%q,"arguments":%q}}]}}]}`, tool, arguments)}
	}
	url := looptest.Serve(t, calling("checkpoint", `{"goal":"read"}`), calling("read_file", `{"path":"a.txt"}`), calling("rewind", `{"report":"a greeting"}`),
		looptest.Step{Reply: `{"choices":[{"message":{"content":"it greets"}}]}`})
	got := make(chan string, 1)
	var config kit.Config
	config.Agent.State = filepath.Join(t.TempDir(), "state.db")
	config.Agent.Children.Model = kit.Model{Name: "m", URL: url, OnRewind: func(_ context.Context, conversation string, dropped []byte) error {
		got <- conversation + " " + string(dropped)
		return nil
	}}
	open(t, config).expect("agent", `{"prompt":"what is in a.txt?"}`, "it greets")
	close(got)
	if dropped := <-got; !strings.HasPrefix(dropped, "child:") || !strings.Contains(dropped, "hello") {
		t.Errorf("the host got %q", dropped)
	}
}
