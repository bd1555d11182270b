package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-agent/cron"
)

func newStateShell(t *testing.T, files ...string) *shell {
	s := newShell(t, files...)
	s.env["TOOLPORTS_STATE"] = "state.db"
	return s
}

func TestStateMakesCallsDurable(t *testing.T) {
	s := newStateShell(t)
	edit := []string{"call", "--write", "--call-id=1", "edit_file", "path=a.txt", "old_string=h", "new_string=hh"}
	first := s.expect(0, "", edit...)
	s.expect(0, first, edit...)
	s.expect(0, "1\thhello", "call", "read_file", "path=a.txt")
	s.expect(1, "conflict: ", "call", "--call-id=1", "memory_forget", "key=k")
	s.expect(0, "stored", "call", "--call-id=1", "--conversation=other", "memory_store", "key=k", "value=CANARY")
	s.expect(1, "not_found: ", "call", "--namespace=other", "memory_recall", "key=k")
	s.expect(0, "created", "call", "create_tool", `{"name":"show","description":"d","steps":[{"tool":"read_file","input":{"path":"{{file}}"}}]}`)
	s.expect(0, "hhello", "call", "show", "file=a.txt")
	s.expect(1, "conflict: ", "call", "create_tool", "name=exec", "description=d", "action=a")
	s.expect(0, "the store is sound", "doctor")

	for _, file := range []string{"state.db", "state.db-wal", "state.db-shm", "state.db-journal", "state.db-owners/x"} {
		s.expect(3, "denied: ", "call", "show", "file="+file)
		s.expect(3, "denied: ", "call", "--write", "write_file", "path="+file, "content=x")
	}
	s.expect(0, "", "call", "--rate=1/h", "get_time")
	s.expect(1, "rate_limited: ", "call", "--rate=1/60m", "get_time")
	s.expect(0, "", "call", "--rate=100/s", "get_time")
}

func TestEachNamespaceHasItsOwnDefaultConversation(t *testing.T) {
	s := newStateShell(t)
	for _, space := range []string{"--namespace=a", "--namespace=b"} {
		s.expect(0, "stored", "call", space, "--call-id=1", "memory_store", "key=k", "value=kept")
		s.expect(0, "kept", "call", space, "memory_recall", "key=k")
		s.expect(0, "the plan is empty", "call", space, "todo", "action=list")
		s.expect(0, "mine", "call", space, "todo", "action=add", "items=mine")
	}
}

func TestAgentFlags(t *testing.T) {
	s := newShell(t, "../conf/c.toml=state = 'here.db'")
	s.expect(0, "memory_store", "list", "--config=../conf/c.toml")
	if _, err := os.Stat("../conf/here.db"); err != nil {
		t.Error(err)
	}
	s.expect(2, "damaged", "list", "--state=a.txt")
	s.expect(1, "damaged", "doctor", "--state=a.txt")
	for _, state := range []string{"mysql://x", "host=db password=CANARY", "postgres:/u:CANARY@db", ":memory:", "sqlite::memory:", "file:s.db?mode=ro"} {
		if out := s.expect(2, "the path of a file, or a postgres://", "list", "--state="+state); strings.Contains(out, "CANARY") {
			t.Errorf("the password is shown: %s", out)
		}
	}
	s.expect(2, "need --state", "list", "--model=m")
	s.expect(2, "--model-url", "list", "--state=s.db", "--model=m")
	s.expect(2, "--rate", "list", "--state=s.db", "--rate=fast")
	s.expect(2, "--timezone", "list", "--timezone=Mars")
	s.expect(2, "did you mean write_file", "list", "--confirm=writefile")
	s.expect(2, "--state", "cron", "run")
	s.expect(0, "+09:00 (Asia/Tokyo)", "call", "--timezone=Asia/Tokyo", "get_time")
	s.expect(0, "state: none", "call", "get_diagnostics")

	s.stdin = "y\n"
	s.expect(1, "nobody to ask", "call", "ask", "question=q")
	s.expect(3, "nobody to ask", "call", "--write", "--confirm=destructive", "delete_file", "path=a.txt")
	s.expect(3, "nobody to ask", "call", "--confirm=read_file", "read_file", "path=a.txt")
	s.expect(0, "", "call", "--write", "--confirm=tainted", "delete_file", "path=a.txt")
}

func TestTheNullDeviceIsNotATerminal(t *testing.T) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	if isTerminal(null) {
		t.Error("it would be asked questions")
	}
}

func TestAgentDefinitionsAreShort(t *testing.T) {
	s := newStateShell(t)
	var tools []listedTool
	if err := json.Unmarshal([]byte(s.expect(0, "", "list", "--json", "--write", "--model=m", "--model-url=http://127.0.0.1:1")), &tools); err != nil {
		t.Fatal(err)
	}
	// The files and the rest of the workspace's tools are listed first.
	first := slices.IndexFunc(tools, func(tool listedTool) bool { return tool.Name == "ask" })
	family, always := 0, 0
	for _, tool := range tools[first:] {
		size := len(tool.Name) + len(tool.Description) + len(tool.InputSchema)
		if strings.HasPrefix(tool.Name, "get_") {
			always += size
		} else {
			family += size
		}
	}
	t.Log(always, family)
	if always > 500 || always+family > 7000 {
		t.Errorf("the two get_ tools take %d bytes, and the others %d", always, family)
	}
}

func TestCronRun(t *testing.T) {
	s := newStateShell(t)
	st, err := kit.OpenStore(t.Context(), "state.db")
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	schedules, err := cron.New(st.Store, cron.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// On a busy machine a near time can pass before it is set.
	for margin := 200 * time.Millisecond; ; margin *= 2 {
		input := fmt.Appendf(nil, `{"action":"two\nlines","at":%q}`, time.Now().Add(margin).Format(time.RFC3339Nano))
		if _, err := schedules.Tools()[0].Execute(t.Context(), core.Call{Conversation: "c", Input: input}); err == nil {
			time.Sleep(margin)
			break
		} else if margin > time.Minute {
			t.Fatal(err)
		}
	}
	var firing cron.Firing
	if err := json.Unmarshal([]byte(s.expect(0, "", "cron", "run", "--once")), &firing); err != nil || firing.Action != "two\nlines" || firing.Conversation != "c" {
		t.Errorf("got %+v, %v", firing, err)
	}
	if again := s.expect(0, "", "cron", "run", "--once"); again != "" {
		t.Errorf("it fired again: %s", again)
	}
}

func TestCronRunRefusesAMissingStore(t *testing.T) {
	s := newShell(t)
	s.expect(2, "there is no store at", "cron", "run", "--once", "--state=typo/s.db")
	if _, err := os.Stat("typo"); err == nil {
		t.Error("the store's folder was made")
	}
	s.expect(0, "no schedules", "call", "--state=typo/s.db", "cron_list")
	s.expect(0, "", "cron", "run", "--once", "--state=typo/s.db")
}

func TestConfirmAndAskOverMCP(t *testing.T) {
	s := newShell(t)
	k := s.openKit(askOverMCP, "--write", "--confirm=destructive")
	server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
	remove, err := mcptools.AddTools(server, k.Toolset(), mcptools.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer remove()
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	var approve atomic.Bool
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": approve.Load(), "answer": "2. b"}}, nil
		},
	}).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	call := func(tool, input, want string) {
		t.Helper()
		res, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(input)})
		if err != nil || !strings.Contains(res.Content[0].(*mcp.TextContent).Text, want) {
			t.Fatalf("%s: got %+v, %v", tool, res, err)
		}
	}
	call("ask", `{"question":"q","options":["a","b"]}`, "answered: b")
	call("delete_file", `{"path":"a.txt"}`, "declined")
	s.expect(0, "hello", "call", "read_file", "path=a.txt")
	approve.Store(true)
	call("delete_file", `{"path":"a.txt"}`, "deleted")
}

// serveModel stands in for a model that makes the calls, each "tool input", and
// then repeats what they returned. It refuses the requests that fail says to.
func (s *shell) serveModel(fail func(step int) bool, calls ...string) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var body struct {
			Messages []struct{ Role, Content string }
		}
		if err := json.NewDecoder(req.Body).Decode(&body); err != nil || req.Header.Get("Authorization") != "Bearer CANARY" || req.URL.Path != "/chat/completions" {
			s.t.Errorf("the request for %s has %v, %v", req.URL, req.Header, err)
		}
		var results []string
		for _, m := range body.Messages {
			if m.Role == "tool" {
				results = append(results, m.Content)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		step := len(results)
		switch {
		case fail != nil && fail(step):
			http.Error(w, `{"error":{"message":"bad key CANARY"}}`, http.StatusUnauthorized)
		case step < len(calls):
			tool, input, _ := strings.Cut(calls[step], " ")
			fmt.Fprintf(w, `{"choices":[{"message":{"tool_calls":[{"id":"c%d","function":{"name":%q,"arguments":%q}}]}}]}`, step, tool, input)
		default:
			text, _ := json.Marshal(strings.Join(results, "\n"))
			fmt.Fprintf(w, `{"choices":[{"message":{"content":%s}}]}`, text)
		}
	}))
	s.t.Cleanup(api.Close)
	s.env["TOOLPORTS_MODEL"], s.env["TOOLPORTS_MODEL_URL"], s.env["TOOLPORTS_MODEL_KEY"], s.env["OPENAI_API_KEY"] = "m", api.URL, "CANARY", "for OpenAI alone"
}

func TestChildAgentResumesFromItsTranscript(t *testing.T) {
	s := newStateShell(t)
	var down atomic.Bool
	s.serveModel(func(step int) bool { return step == 1 && down.Load() }, `edit_file {"path":"a.txt","old_string":"h","new_string":"hh"}`, `read_file {"path":"a.txt"}`)
	s.expect(0, "there is no tool \"edit_file\"", "call", "--write", "agent", "prompt=p")

	down.Store(true)
	out := s.expect(1, "status 401", "call", "--write", "--conversation=c", "agent", "prompt=p", "mode=work")
	out += s.expect(0, "model for child agents: m", "call", "get_diagnostics")
	if strings.Contains(out, "CANARY") {
		t.Errorf("the key is shown: %s", out)
	}
	down.Store(false)
	id, _, _ := strings.Cut(s.expect(0, "stopped", "call", "--conversation=c", "job", "action=list"), ":")
	s.expect(0, id, "call", "--write", "--conversation=c", "job", "action=resume", "id="+id)
	s.expect(0, "\thhello", "call", "--conversation=c", "job", "action=wait", "id="+id)
}

func TestWorktreeChild(t *testing.T) {
	s := newStateShell(t, "private/x=CANARY")
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %q: %v\n%s", args, err, out)
		}
		return string(out)
	}
	for _, args := range []string{"init -q", "config user.name T", "config user.email t@example.com", "add .", "commit -qm first"} {
		git(strings.Fields(args)...)
	}
	s.serveModel(nil, `write_file {"path":"new.txt","content":"made there"}`, `read_file {"path":"private/x"}`, `git_add {"paths":["new.txt"]}`, `git_commit {"message":"Add it"}`)
	args := []string{"call", "--deny-path=private", "--worktree-dir=" + filepath.Join(t.TempDir(), "trees"), "agent", "prompt=p", "worktree=true"}
	s.expect(1, "unavailable: ", args...)
	out := s.expect(0, "denied: ", append(args, "--write")...)
	id, _, _ := strings.Cut(out, ":")
	if _, err := os.Stat("new.txt"); err == nil || git("show", "toolports/"+id+":new.txt") != "made there" {
		t.Errorf("the child worked in the wrong place: %s", out)
	}
}
