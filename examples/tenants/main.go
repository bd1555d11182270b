// Tenants is a small service that gives each tenant a kit of its own: a root, a
// rule for what it may write, a rate limit and an audit sink.
//
//	DOCS_TOKEN=… CODE_TOKEN=… go run ./examples/tenants DIR
//	curl -H "Authorization: Bearer $DOCS_TOKEN" -d '{"path": "."}' http://127.0.0.1:8080/tools/list_dir
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

// A tenant is one customer, as the service's own database would describe it.
type tenant struct {
	name, token string
	// owns is the folder that its agent may change. It may read the rest of its root.
	owns           string
	callsPerMinute int
	audit          io.Writer
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: tenants DIR")
	}
	s, err := newService(context.Background(), os.Args[1],
		tenant{name: "docs-team", token: os.Getenv("DOCS_TOKEN"), owns: "docs", callsPerMinute: 60, audit: os.Stdout},
		tenant{name: "code-team", token: os.Getenv("CODE_TOKEN"), owns: "src", callsPerMinute: 10, audit: os.Stderr})
	if err == nil {
		server := &http.Server{Addr: "127.0.0.1:8080", Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second}
		err = errors.Join(server.ListenAndServe(), s.Close())
	}
	log.Fatal(err)
}

// A service holds the kits by the hash of their token, so that the time that a
// lookup takes says nothing about any token.
type service map[[sha256.Size]byte]*kit.Kit

func newService(ctx context.Context, dir string, tenants ...tenant) (service, error) {
	s := service{}
	// One process has one memory, so here the tenants are told to share.
	budget := core.NewBudget(1 << 30)
	for _, t := range tenants {
		key := sha256.Sum256([]byte(t.token))
		if t.token == "" || s[key] != nil {
			return nil, errors.Join(errors.New(t.name+" needs a token of its own"), s.Close())
		}
		k, err := t.open(ctx, filepath.Join(dir, t.name), budget)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s[key] = k
	}
	return s, nil
}

func (t tenant) open(ctx context.Context, root string, budget *core.Budget) (*kit.Kit, error) {
	if err := os.MkdirAll(filepath.Join(root, t.owns), 0o700); err != nil {
		return nil, err
	}
	return kit.Open(ctx, kit.Config{
		Root: root, Write: true, Budget: budget,
		Paths: core.PathPolicyFunc(func(rel string, access core.Access) bool {
			return access != core.WriteAccess || strings.HasPrefix(rel, t.owns+"/")
		}),
		Rate:       kit.Rate{Calls: t.callsPerMinute, Period: time.Minute},
		OnToolCall: core.LogEvents(slog.New(slog.NewJSONHandler(t.audit, nil)).With("tenant", t.name)),
	})
}

func (s service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /tools/{name}", s.call)
	return mux
}

var statuses = map[core.Code]int{"": http.StatusOK, core.ErrDenied: http.StatusForbidden, core.ErrRateLimited: http.StatusTooManyRequests}

func (s service) call(w http.ResponseWriter, r *http.Request) {
	k := s[sha256.Sum256([]byte(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))]
	if k == nil {
		http.Error(w, "unknown token", http.StatusUnauthorized)
		return
	}
	input, err := io.ReadAll(http.MaxBytesReader(w, r.Body, core.MaxInputBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	res, err := k.Toolset().Call(r.Context(), core.Call{Tool: r.PathValue("name"), Input: input})
	status, known := statuses[core.CodeOf(err)]
	if !known {
		status = http.StatusUnprocessableEntity
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, res.Text) // the client may have gone
}

func (s service) Close() (err error) {
	for _, k := range s {
		err = errors.Join(err, k.Close())
	}
	return err
}
