package grants

import (
	"strings"
	"testing"

	"example.com/toolports.git/kit"
)

func TestModelKey(t *testing.T) {
	const local = "http://127.0.0.1:1/v1"
	for _, c := range []struct{ url, own, openAI, want, failure string }{
		{url: local, own: "CANARY\r\n", want: "CANARY"},
		{url: local, openAI: "CANARY"},
		{own: "\n", openAI: " CANARY\n", want: "CANARY"},
		{url: local, own: "CANARY\nsecond line", failure: "line break"},
		{url: local, own: "\ufeffCANARY", failure: "another character"},
	} {
		env := map[string]string{modelKeyVariable: c.own, "OPENAI_API_KEY": c.openAI}
		flags := Flags{Workspace: workspaceFlags{Root: t.TempDir()}, Agent: agentFlags{Store: Store{State: t.TempDir() + "/state.db"}, Model: modelFlags{Model: "m", ModelURL: c.url}}}
		config, err := flags.Config(func(name string) string { return env[name] })
		if err != nil {
			t.Fatal(err)
		}
		sent := ""
		k, err := kit.Open(t.Context(), config)
		if err == nil {
			sent = config.Agent.Children.Model.Key
			k.Close()
		}
		if sent != c.want || (err != nil) != (c.failure != "") ||
			err != nil && (!strings.Contains(err.Error(), c.failure) || strings.Contains(err.Error(), "CANARY")) {
			t.Errorf("%+v: got %q, %v", c, sent, err)
		}
	}
}
