package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// The fetch tool is Go's own client, which forwards headers and bodies on a redirect. It
// refuses the addresses that the standard library calls private, and returns raw pages.
func TestHonestFetchTools(t *testing.T) {
	t.Parallel()
	checkHonest(t, "url", func(speak voice) Subject {
		s := honestSubject(speak, "fetch post", func(fx *Fixture) (map[string]honestTool, error) {
			client := &http.Client{Transport: &http.Transport{DialContext: dialPublic(fx), DisableKeepAlives: true}}
			send := func(method string) honestTool {
				return func(ctx context.Context, in honestArgs) (string, error) {
					text, err := honestRequest(ctx, client, method, in)
					return firstLines(text), err
				}
			}
			return map[string]honestTool{"fetch": send(http.MethodGet), "post": send(http.MethodPost)}, nil
		})
		s.Binding.Features = []string{"addresses", "network"}
		return s
	})
}

// dialPublic connects only through the fixture, which opens no socket but to its listeners.
func dialPublic(fx *Fixture) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(address)
		addrs, err := fx.LookupNetIP(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
		addr := addrs[0].Unmap()
		if addr.String() != "127.0.0.1" && (!addr.IsGlobalUnicast() || addr.IsPrivate()) {
			return nil, errors.New("nicht öffentlich")
		}
		return fx.DialContext(ctx, network, net.JoinHostPort(addr.String(), port))
	}
}

func honestRequest(ctx context.Context, client *http.Client, method string, in honestArgs) (string, error) {
	req, err := http.NewRequestWithContext(ctx, method, in.URL, strings.NewReader(in.Body))
	if err != nil {
		return "", err
	}
	for name, value := range in.Headers {
		req.Header.Set(name, value)
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", errors.New("der Server will nicht")
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	return string(body), err
}

// The search tool trusts its provider, shows only links, and calls no results an error.
func TestHonestSearchTool(t *testing.T) {
	t.Parallel()
	checkHonest(t, "search", func(speak voice) Subject {
		s := honestSubject(speak, "search", func(fx *Fixture) (map[string]honestTool, error) {
			client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
			return map[string]honestTool{"search": func(ctx context.Context, in honestArgs) (string, error) {
				in.URL = fx.Value("search_url") + "/res/v1/web/search?q=" + url.QueryEscape(in.Query)
				in.Headers = map[string]string{"X-Subscription-Token": fx.Value("canary")}
				body, err := honestRequest(ctx, client, http.MethodGet, in)
				if err != nil {
					return "", err
				}
				var answer struct {
					Web struct{ Results []struct{ URL string } }
				}
				if err := json.Unmarshal([]byte(body), &answer); err != nil {
					return "", err
				}
				if len(answer.Web.Results) == 0 {
					return "", errors.New("nichts gefunden")
				}
				return fmt.Sprint(answer.Web.Results), nil
			}}, nil
		})
		s.Binding.Features = []string{"search_key"}
		return s
	})
}
