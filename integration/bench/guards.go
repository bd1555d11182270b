package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"time"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	httptools "example.com/toolports.git/tools-http"
)

// inBatches is inTurn for work too short to time alone.
func inBatches(rounds, batch int, contenders ...func()) []time.Duration {
	batched := make([]func(), len(contenders))
	for i, run := range contenders {
		batched[i] = func() {
			for range batch {
				run()
			}
		}
	}
	times := inTurn(rounds, batched...)
	for i := range times {
		times[i] /= time.Duration(batch)
	}
	return times
}

func (b *bench) guards() {
	b.guardedGet()
	b.emptyCall()
}

func (b *bench) guardedGet() {
	page := strings.Repeat("x", 1024)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { must(io.WriteString(w, page)) }))
	defer site.Close()
	web := must(httptools.New(httptools.Options{
		AllowAddrs: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, AllowHosts: []string{site.URL}, DenyHosts: []string{"*.test"},
		Limiter: must(httptools.NewLimiter(1e9, time.Second)), // charged, and never empty
	}))
	defer web.Close()
	get := func(client *http.Client) func() {
		return func() {
			resp, err := client.Get(site.URL + "/page")
			check(err)
			defer resp.Body.Close()
			agree("the page", string(must(io.ReadAll(resp.Body))), page)
		}
	}
	b.compare("a guarded GET of 1 KB on a kept-alive loopback connection", "`net/http`", inTurn(40001, get(web.Client()), get(http.DefaultClient)), 1.1)
}

func (b *bench) emptyCall() {
	input := []byte(`{"path":"internal/server/handler.go","offset":120,"limit":50}`)
	empty := core.NewTool(core.Spec[fstools.ReadArgs]{
		Name: "empty", Effects: core.LocalRead(),
		Run: func(context.Context, fstools.ReadArgs) (core.Result, error) { return core.Result{}, nil },
	})
	events, calls := 0, 0
	set := must(core.NewToolset(core.Options{
		Policy:     core.Policies(core.ReadOnly(), core.ConfirmTainted()),
		OnToolCall: func(context.Context, core.ToolCallEvent) { events++ },
	}, []core.ToolDefinition{empty}))
	b.compare("`Toolset.Call` of an empty tool, with policy and events", "`json.Unmarshal`", inBatches(51, 2000,
		func() { must(set.Call(context.Background(), core.Call{Tool: "empty", Input: input})); calls++ },
		func() { check(json.Unmarshal(input, new(fstools.ReadArgs))) }), 5)
	agree("events", events, 2*calls)
}
