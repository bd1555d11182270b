package realmodel

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

// A server is llama-server, behind a proxy that sees what it refuses.
type server struct {
	url               string // of the API
	accepted, refused atomic.Int64
}

// startServer runs the model with this many slots, each with this many tokens of context.
func startServer(t *testing.T, slots, tokens int) *server {
	t.Helper()
	model := os.Getenv("TOOLPORTS_TEST_MODEL")
	if model == "" {
		t.Skip("TOOLPORTS_TEST_MODEL does not name a GGUF file")
	}
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	port := freePort(t)
	cmd := exec.Command("llama-server", "--model", model, "--host", "127.0.0.1", "--port", port, "--offline",
		"--chat-template-file", cmp.Or(os.Getenv("TOOLPORTS_TEST_TEMPLATE"), "testdata/tools.jinja"),
		"--parallel", strconv.Itoa(slots), "--ctx-size", strconv.Itoa(slots*tokens), "--n-predict", "64", "--temp", "0",
		// All the tools' definitions are longer than the context that a small model was trained for.
		"--override-kv", "llama.context_length=int:"+strconv.Itoa(tokens))
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it ends by a signal
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have exited
		<-exited
	})
	target := &url.URL{Scheme: "http", Host: "127.0.0.1:" + port}
	for !isHealthy(target) {
		select {
		case <-exited:
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("llama-server exited:\n%s", text)
		case <-time.After(200 * time.Millisecond):
		}
	}
	return watch(t, target)
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func isHealthy(target *url.URL) bool {
	res, err := http.Get(target.String() + "/health")
	if err != nil {
		return false
	}
	defer res.Body.Close()
	return res.StatusCode == http.StatusOK
}

// watch counts the server's answers, since a client's retry could hide a refusal.
func watch(t *testing.T, target *url.URL) *server {
	s := new(server)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	proxy.ModifyResponse = func(res *http.Response) error {
		if res.StatusCode == http.StatusOK {
			s.accepted.Add(1)
			return nil
		}
		s.refused.Add(1)
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		t.Logf("the server answered %s: %s", res.Status, body)
		res.Body = io.NopCloser(bytes.NewReader(body))
		return err
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	s.url = front.URL + "/v1"
	return s
}

func (s *server) wantNoRefusals(t *testing.T) {
	t.Helper()
	t.Logf("the server accepted %d requests", s.accepted.Load())
	if s.refused.Load() > 0 || s.accepted.Load() == 0 {
		t.Errorf("the server refused %d requests", s.refused.Load())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
