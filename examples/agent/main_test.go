package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop/looptest"
)

func calls(tool, arguments string) looptest.Step {
	return looptest.Step{Reply: fmt.Sprintf(`{"choices":[{"message":{"role":"assistant","tool_calls":`+
		`[{"id":%q,"type":"function","function":{"name":%[1]q,"arguments":%q}}]}}]}`, tool, arguments)}
}

// A scripted server stands in for the model. The tools are real.
func TestRun(t *testing.T) {
	t.Chdir(t.TempDir())
	api := looptest.NewServer(
		calls("write_file", `{"path":"a.txt","content":"x"}`),
		calls("exec", `{"command":"go","args":["mod","init","demo"]}`),
		looptest.Step{Reply: `{"choices":[{"message":{"content":"Ready."}}]}`},
	)
	defer api.Close()
	var out strings.Builder
	err := run(t.Context(), openai.NewClient(option.WithBaseURL(api.URL), option.WithAPIKey("none")), "scripted", "Start a module.", &out)
	if errors.Is(err, core.ErrUnavailable) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	module, _ := os.ReadFile("go.mod")
	if err != nil || out.String() != "write_file finished\nexec finished\nReady.\n(done after 3 steps)\n" || !strings.HasPrefix(string(module), "module demo") {
		t.Errorf("got %v, go.mod %q and:\n%s", err, module, &out)
	}
}
