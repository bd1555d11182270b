package main

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	httptools "example.com/toolports.git/tools-http"
)

const noNetwork = "the path is a URL, and the network has not been granted (--net)"

// routeURLs makes read_file of a URL a fetch. It stays one call, with the effects
// of http_get. With no web it is denied.
func routeURLs(h *host, web *httptools.Web) {
	i := slices.IndexFunc(h.tools, named("read_file"))
	if i < 0 {
		return
	}
	file, fetch, routed := h.tools[i], urlReader(web), &h.tools[i]
	pick := func(ctx context.Context, call core.Call) *core.ToolDefinition {
		if fetch.EffectsOf(ctx, call).Local {
			return &file
		}
		return &fetch
	}
	routed.EffectsOf = func(ctx context.Context, call core.Call) core.Effects { return pick(ctx, call).EffectsOf(ctx, call) }
	routed.Execute = func(ctx context.Context, call core.Call) (core.Result, error) {
		return pick(ctx, call).Execute(ctx, call)
	}
	if web != nil {
		routed.Description += " It also reads an http(s) URL."
		routed.Effects = httptools.GetArgs{}.Effects()
		return
	}
	// A policy refuses before anyone is asked, and before the call could taint.
	h.policies = append(h.policies, core.PolicyFunc(func(_ context.Context, req core.Request) core.Decision {
		if readsURL(req) {
			return core.Decision{Verdict: core.Deny, Reason: noNetwork}
		}
		return core.Decision{Verdict: core.Allow}
	}))
}

// urlReader takes the arguments of read_file. For a file, its effects are local.
func urlReader(web *httptools.Web) core.ToolDefinition {
	get := func(a fstools.ReadArgs) httptools.GetArgs {
		return httptools.GetArgs{URL: a.Path, Part: httptools.Part{Offset: a.Offset, Limit: a.Limit, Entry: a.Entry, Query: a.Query, Pages: a.Pages}}
	}
	return core.NewTool(core.Spec[fstools.ReadArgs]{
		EffectsOf: func(a fstools.ReadArgs) core.Effects {
			scheme, _, ok := strings.Cut(strings.TrimSpace(a.Path), "://")
			if ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")) {
				return get(a).Effects()
			}
			return core.LocalRead()
		},
		Run: func(ctx context.Context, a fstools.ReadArgs) (res core.Result, err error) {
			if web == nil {
				return res, core.Errorf(core.ErrDenied, noNetwork)
			}
			page, err := web.Get(ctx, get(a))
			if page != nil {
				res = page.Result()
			}
			return res, err
		},
	})
}

func readsURL(req core.Request) bool { return req.Call.Tool == "read_file" && !req.Effects.Local }

// alsoAsGet judges read_file of a URL under both names, so that it is no way
// round a rule about http_get.
func alsoAsGet(policy core.Policy) core.Policy {
	return core.Policies(policy, core.PolicyFunc(func(ctx context.Context, req core.Request) core.Decision {
		if !readsURL(req) {
			return core.Decision{Verdict: core.Allow}
		}
		var read struct{ Path string }
		_ = json.Unmarshal(req.Call.Input, &read) // without it the effects still name the URL
		req.Call.Tool = "http_get"
		req.Call.Input, _ = json.Marshal(httptools.GetArgs{URL: read.Path}) // strings always encode
		return policy.Decide(ctx, req)
	}))
}
