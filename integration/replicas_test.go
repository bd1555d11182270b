package integration

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/toolports.git/tools-db/dbtest"
)

// startReplica runs the binary on a loopback port of its own, and connects to it.
func startReplica(t *testing.T, args ...string) *mcp.ClientSession {
	t.Helper()
	cmd := exec.Command(toolports(t), append([]string{"serve", "--listen=127.0.0.1:0", "--stateless", "--write"}, args...)...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have exited
		_ = cmd.Wait()
	})
	line, _ := bufio.NewReader(log).ReadString('\n')
	_, url, ok := strings.Cut(strings.TrimSpace(line), "serving MCP at ")
	if !ok {
		t.Fatalf("the replica said %q", line)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: url}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func TestReplicasAnswerARetriedCallOnce(t *testing.T) {
	const retries = 8
	state := "--state=" + dbtest.Postgres(t).URL(dbtest.Admin, "", "postgres")
	for name, c := range map[string]struct {
		args  []string
		edits int
	}{"one store": {[]string{state}, 1}, "the control, with none": {nil, retries}} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "n.txt")
			if err := os.WriteFile(file, []byte("["), 0o644); err != nil {
				t.Fatal(err)
			}
			args := append([]string{"--root=" + filepath.Dir(file)}, c.args...)
			replicas := []*mcp.ClientSession{startReplica(t, args...), startReplica(t, args...)}
			replies := make([]string, retries)
			var all sync.WaitGroup
			for i := range replies {
				all.Go(func() {
					res, err := replicas[i%2].CallTool(t.Context(), &mcp.CallToolParams{
						Meta: mcp.Meta{"toolports/callId": "one"}, Name: "edit_file",
						Arguments: map[string]string{"path": "n.txt", "old_string": "[", "new_string": "[+"},
					})
					if err != nil || res.IsError {
						t.Errorf("got %+v, %v", res, err)
						return
					}
					replies[i] = res.Content[0].(*mcp.TextContent).Text
				})
				if c.args == nil { // with no journal, edits that overlap may be refused
					all.Wait()
				}
			}
			all.Wait()
			distinct := map[string]bool{}
			for _, reply := range replies {
				distinct[reply] = true
			}
			text, _ := os.ReadFile(file)
			if got, want := fmt.Sprint(len(text)-1, len(distinct)), fmt.Sprint(c.edits, c.edits); got != want {
				t.Errorf("edits and different replies: got %s, want %s", got, want)
			}
		})
	}
}
