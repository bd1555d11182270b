package media

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	mediatools "example.com/toolports.git/tools-media"
)

const key = "made-up-0123456789abcdefghij"

// A service stands in for the hosted API, and keeps its requests.
type service struct {
	*httptest.Server
	mu       sync.Mutex
	requests []map[string]string
}

func newService(t *testing.T, answer func(w http.ResponseWriter, request map[string]string)) *service {
	s := new(service)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := map[string]string{"at": r.Method + " " + r.URL.Path, "key": r.Header.Get("Authorization")}
		_ = json.NewDecoder(r.Body).Decode(&request)
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		answer(w, request)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *service) take() []map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.requests
	s.requests = nil
	return taken
}

func (s *service) config() kit.Config {
	return kit.Config{Write: true, Media: kit.Media{ImageModel: "painter", Speech: "speaker", URL: s.URL + "/v1/", Key: key}}
}

func answerImage(w http.ResponseWriter, field string, value any) {
	_ = json.NewEncoder(w).Encode(map[string]any{"created": 1, "data": []any{map[string]any{field: value}}})
}

func (a *agent) paint(prompt, path string, code core.Code, wanted ...string) core.Result {
	a.Helper()
	return a.call("generate_image", mediatools.ImageArgs{Prompt: prompt, Path: path}, code, wanted...)
}

func TestAnImageIsAskedForSavedAndShown(t *testing.T) {
	t.Parallel()
	large := redSquare(2400)
	s := newService(t, func(w http.ResponseWriter, _ map[string]string) { answerImage(w, "b64_json", large) })
	a := newAgent(t, s.config())
	res := a.call("generate_image", mediatools.ImageArgs{Prompt: `a "red" square`, Path: "art/a.png", Size: "2400x2400"}, "", "Saved art/a.png: 2400x2400")
	if _, _, err := res.Images[0].Check(t.Context()); err != nil || !bytes.Equal(a.file("art/a.png"), large) {
		t.Errorf("it was not saved whole and shown smaller: %v", err)
	}
	// This service ignores output_format.
	a.paint("again", "art/b.jpg", "", "Saved art/b.png")
	want := `[map[at:POST /v1/images/generations key:Bearer ` + key + ` model:painter prompt:a "red" square size:2400x2400]` +
		` map[at:POST /v1/images/generations key:Bearer ` + key + ` model:painter output_format:jpeg prompt:again]]`
	if got := fmt.Sprint(s.take()); got != want {
		t.Error(got)
	}
}

func TestNothingIsPaidForThatCannotBeSaved(t *testing.T) {
	t.Parallel()
	s := newService(t, func(http.ResponseWriter, map[string]string) {})
	config := s.config()
	config.Paths = core.PathPolicyFunc(func(rel string, access core.Access) bool { return access != core.WriteAccess || rel != "fixed.png" })
	a := newAgent(t, config)
	must(t, os.Mkdir(filepath.Join(a.root, "folder.png"), 0o755))
	for path, code := range map[string]core.Code{"fixed.png": core.ErrDenied, "../a.png": core.ErrDenied, "a.txt": core.ErrInvalidInput, "folder.png": core.ErrInvalidInput} {
		a.paint("a cat", path, code)
	}
	a.call("generate_image", mediatools.ImageArgs{Prompt: "a cat", Path: "a.png", Size: "big"}, core.ErrInvalidInput)
	a.call("speak", mediatools.SpeakArgs{Text: "Hello", Path: ".git/a.wav"}, core.ErrDenied)
	if requests := s.take(); requests != nil {
		t.Errorf("it sent %v", requests)
	}
	a.paint("a cat", "new/a.png", core.ErrFailed, "no image")
	if _, err := os.Stat(filepath.Join(a.root, "new")); err == nil || len(s.take()) != 1 {
		t.Error("a failure left a folder, or the control sent nothing")
	}
}

func TestAPaidRequestIsMadeOnceAndItsKeyShownNowhere(t *testing.T) {
	t.Parallel()
	elsewhere := newService(t, func(http.ResponseWriter, map[string]string) {})
	s := newService(t, func(w http.ResponseWriter, request map[string]string) {
		var status int
		_, _ = fmt.Sscan(request["prompt"], &status)
		switch status {
		case 0:
			panic(http.ErrAbortHandler)
		case http.StatusOK:
			answerImage(w, "b64_json", redSquare(8))
		default:
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error": {"message": "Refused for %s, or %s***."}}`, key, key[:12])
		}
	})
	config := s.config()
	records := t.TempDir()
	config.Agent.State, config.Audit, config.EventContent = records+"/state.db", records+"/audit.log", true
	a := newAgent(t, config)
	for prompt, code := range map[string]core.Code{
		"200": "", "drop": core.ErrInterrupted, "504": core.ErrInterrupted, "503": core.ErrUnavailable, "429": core.ErrRateLimited,
		"400": core.ErrInvalidInput, "401": core.ErrUnavailable, "307": core.ErrUnavailable,
	} {
		a.id = "call " + prompt
		first, replayed := a.paint(prompt, "a.png", code), a.paint(prompt, "a.png", code)
		if sent := len(s.take()); sent != 1 || strings.Contains(first.Text+replayed.Text, key[:12]) {
			t.Errorf("%s was sent %d times, and gave %s", prompt, sent, first.Text)
		}
	}
	a.id = ""
	a.paint("400", "a.png", core.ErrInvalidInput, "Refused for [redacted]")
	files, _ := filepath.Glob(records + "/*")
	for _, file := range files {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(key[:12])) {
			t.Errorf("the key is in %s", filepath.Base(file))
		}
	}
	if elsewhere.take() != nil {
		t.Error("a redirect was followed")
	}
}

func TestAnImageAtAnAddressIsFetchedThroughTheGuard(t *testing.T) {
	t.Parallel()
	store := newService(t, func(w http.ResponseWriter, _ map[string]string) { _, _ = w.Write(redSquare(8)) })
	s := newService(t, func(w http.ResponseWriter, _ map[string]string) { answerImage(w, "url", store.URL+"/a.png") })
	config := s.config()
	newAgent(t, config).paint("a cat", "a.png", core.ErrFailed, "rules for hosts and addresses")
	if store.take() != nil {
		t.Error("an address that is not granted was reached")
	}
	config.Web.AllowAddrs = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	newAgent(t, config).paint("a cat", "a.png", "", "8x8")
	if got := fmt.Sprint(store.take()); got != "[map[at:GET /a.png key:]]" {
		t.Error(got)
	}
}
