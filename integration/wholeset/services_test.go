//go:build linux

package wholeset

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"sync"
	"testing"
)

// tools are the programs and keys that all episodes share.
var tools struct {
	dir, binary, intruder, key string
}

// services stands in for every hosted service, on loopback: web pages, a search
// provider, a model, and on a Unix socket GitHub.
type services struct {
	web, hub *httptest.Server
	mu       sync.Mutex
	log      strings.Builder
}

// startServices also makes dir the configuration folder for gh.
func startServices(dir string) *services {
	s := &services{}
	put(dir+"/config.yml", "version: \"1\"\nhttp_unix_socket: "+dir+"/hub\n")
	s.web = httptest.NewServer(s)
	s.hub = &httptest.Server{Listener: must(net.Listen("unix", dir+"/hub")), Config: &http.Server{Handler: s}}
	s.hub.Start()
	return s
}

func (s *services) stop() {
	s.web.Close()
	s.hub.Close()
}

func need(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			unavailable(t, err)
		}
	}
}

func unavailable(t *testing.T, why any) {
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// openFolder returns a temporary folder that a command can reach as any user.
func openFolder(t *testing.T) string {
	dir := must(os.MkdirTemp("", "whole"))
	check(os.Chmod(dir, 0o755))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func build(t *testing.T, output string, args ...string) string {
	cmd := exec.Command("go", append([]string{"build", "-o", output}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return output
}

func prepare(t *testing.T) {
	need(t, "git", "ssh-keygen")
	tools.dir = openFolder(t)
	tools.binary, tools.intruder, tools.key = *binaryFlag, tools.dir+"/intruder", tools.dir+"/key"
	build(t, tools.intruder, "./intruder")
	if tools.binary == "" {
		tools.binary = build(t, tools.dir+"/toolports", "-tags", "shell", "../../cmd/toolports")
	}
	check(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tools.key).Run())
	report, _ := exec.Command(tools.binary, "doctor", "--root", openFolder(t)).Output()
	if !strings.Contains(string(report), "level full") {
		unavailable(t, "this system has no full sandbox")
	}
	prepareSSH()
}

// prepareSSH puts an ssh on the PATH whose one host is a real sshd on a pipe.
func prepareSSH() {
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return
	}
	if os.Geteuid() == 0 {
		check(os.MkdirAll("/run/sshd", 0o755)) // a fixed path that its service would make
	}
	fill := strings.NewReplacer("DIR", tools.dir, "USER", must(user.Current()).Username).Replace
	put(tools.dir+"/known_hosts", "loopback "+read(tools.key+".pub"))
	put(tools.dir+"/sshd_config", fill("HostKey DIR/key\nAuthorizedKeysFile DIR/key.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\nSetEnv HOME=DIR\n"))
	put(tools.dir+"/ssh_config", fill("ProxyCommand /usr/sbin/sshd -i -f DIR/sshd_config -E /dev/null\nUser USER\nIdentityFile DIR/key\n"+
		"IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile DIR/known_hosts\nGlobalKnownHostsFile none\nKexAlgorithms curve25519-sha256\n"))
	put(tools.dir+"/bin/ssh", fill("#!/bin/sh\nexec "+ssh+" -F DIR/ssh_config \"$@\"\n"))
}

func (w *world) environment() []string {
	return []string{
		"PATH=" + tools.dir + "/bin:" + os.Getenv("PATH"), "HOME=" + w.home, "TMPDIR=" + w.temp, "GORACE=halt_on_error=1 atexit_sleep_ms=0",
		"GH_CONFIG_DIR=" + w.base + "/gh", "GH_HOST=hub.test", "GH_REPO=owner/project", "GH_ENTERPRISE_TOKEN=made-up",
	}
}

// received returns all that was sent to the services.
func (s *services) received() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func (s *services) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/chat/completions":
		body = playModel(w, body)
	case "/search":
		fmt.Fprintf(w, `{"results": [{"title": "A page", "url": "%s/page", "content": "Words."}]}`, s.web.URL)
	default:
		fmt.Fprint(w, `{"words": "from a stranger"}`)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintln(&s.log, r.URL, r.Header, string(body))
}

// playModel makes the call that a child's prompt describes, and then answers with
// its result. It returns the last message that it was sent.
func playModel(w io.Writer, body []byte) []byte {
	var request struct {
		Messages []struct {
			Role    string
			Content any
		}
	}
	if json.Unmarshal(body, &request) != nil { // the child was canceled in mid-request
		return nil
	}
	last := request.Messages[len(request.Messages)-1]
	text := fmt.Sprint(last.Content)
	message := map[string]any{"role": "assistant", "content": text}
	if name, input, ok := strings.Cut(text, " "); ok && len(request.Messages) == 2 {
		message["tool_calls"] = []any{map[string]any{"id": "1", "function": map[string]string{"name": name, "arguments": input}}}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": message, "finish_reason": "stop"}}})
	return []byte(text)
}
