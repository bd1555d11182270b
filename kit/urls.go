package kit

import (
	"context"
	"encoding/json"
	"strings"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	httptools "example.com/toolports.git/tools-http"
)

const (
	readFile  = "read_file"
	httpGet   = "http_get"
	noNetwork = "the path is a URL, and the network has not been granted (--net)"
)

// fetchesURLs is false wherever http_get is absent, so that read_file is no way round that.
func (c *Config) fetchesURLs() bool { return c.Web.Get && c.offers(httpGet) }

// readingURLs returns a read_file for which a URL is a fetch. It stays one call,
// with the effects of http_get.
func (s *site) readingURLs(file core.ToolDefinition) core.ToolDefinition {
	fetch := s.urlReader()
	pick := func(ctx context.Context, call core.Call) *core.ToolDefinition {
		if fetch.EffectsOf(ctx, call).Local {
			return &file
		}
		return &fetch
	}
	routed := file
	routed.EffectsOf = func(ctx context.Context, call core.Call) core.Effects { return pick(ctx, call).EffectsOf(ctx, call) }
	routed.Execute = func(ctx context.Context, call core.Call) (core.Result, error) {
		return pick(ctx, call).Execute(ctx, call)
	}
	if s.config.fetchesURLs() {
		routed.Description += " It also reads an http(s) URL."
		routed.Effects = httptools.GetArgs{}.Effects()
	}
	return routed
}

// urlReader takes the arguments of read_file. For a file, its effects are local.
func (s *site) urlReader() core.ToolDefinition {
	get := func(a fstools.ReadArgs) httptools.GetArgs {
		return httptools.GetArgs{URL: a.Path, Part: httptools.Part{
			Offset: a.Offset, Limit: a.Limit, Entry: a.Entry, Query: a.Query, Pages: a.Pages,
			Encoding: a.Encoding, View: a.View, Region: a.Region,
		}}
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
			if !s.config.fetchesURLs() {
				return res, core.Errorf(core.ErrDenied, noNetwork)
			}
			page, err := s.web.Get(ctx, get(a))
			if page != nil {
				res = page.Result()
			}
			return res, err
		},
	})
}

// judgingURLs has policy judge read_file of a URL under both names, so that it is no
// way round a rule about http_get. With no network it refuses such a call before
// anyone is asked, and before the call could taint.
func (s *site) judgingURLs(policy core.Policy) core.Policy {
	return core.Policies(policy, core.PolicyFunc(func(ctx context.Context, req core.Request) core.Decision {
		if req.Call.Tool != readFile || req.Effects.Local {
			return core.Decision{Verdict: core.Allow}
		}
		if !s.config.fetchesURLs() {
			return core.Decision{Verdict: core.Deny, Reason: noNetwork}
		}
		var read struct{ Path string }
		_ = json.Unmarshal(req.Arguments, &read)                           // without it the effects still name the URL
		req.Arguments, _ = json.Marshal(httptools.GetArgs{URL: read.Path}) // strings always encode
		req.Call.Tool, req.Call.Input = httpGet, req.Arguments
		return policy.Decide(ctx, req)
	}))
}
