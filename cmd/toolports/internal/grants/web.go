package grants

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"example.com/toolports.git/kit"
	httptools "example.com/toolports.git/tools-http"
	searchtools "example.com/toolports.git/tools-search"
)

type webFlags struct {
	Net       bool     `help:"Give http_get, for public addresses."`
	HTTPPost  bool     `name:"http-post" help:"With --net, also give http_post."`
	AllowHost []string `sep:"none" placeholder:"PATTERN" help:"Fetch only what matches, such as go.dev, *.example.com or https://example.com/docs."`
	DenyHost  []string `sep:"none" placeholder:"PATTERN" help:"Never fetch what matches. This wins over --allow-host."`
	AllowAddr []string `sep:"none" placeholder:"CIDR" help:"Admit a range that is not public, such as 127.0.0.1/32."`

	HTTPCredential []string      `name:"http-credential" sep:"none" placeholder:"ORIGIN=HEADER:VARIABLE" help:"Send an environment variable's value as a header, to this origin alone."`
	HTTPProxy      string        `name:"http-proxy" placeholder:"URL" help:"Fetch, and reach the hosts of --exec-host, through this proxy. HTTP_PROXY and the like are ignored."`
	HTTPTimeout    time.Duration `name:"http-timeout" placeholder:"30s" help:"The limit for one fetch."`
}

func (f *webFlags) apply(config *kit.Config, getenv Getenv) error {
	web := &config.Web
	*web = kit.Web{Get: f.Net, Post: f.HTTPPost, AllowHosts: f.AllowHost, DenyHosts: f.DenyHost, Timeout: f.HTTPTimeout}
	for _, text := range f.AllowAddr {
		prefix, err := parseRange(text)
		if err != nil {
			return fmt.Errorf("--allow-addr %s is not a range such as 10.0.0.0/8", text)
		}
		web.AllowAddrs = append(web.AllowAddrs, prefix)
	}
	// One file may serve runs with and without the network, and its variables.
	if f.HTTPProxy != "" && (f.Net || len(config.Commands.Hosts) > 0 || config.Commands.AskHosts) {
		proxy, err := url.Parse(f.HTTPProxy)
		if err != nil || proxy.Host == "" {
			return errors.New("--http-proxy takes a URL such as http://proxy.example.com:3128")
		}
		web.Proxy = proxy
	}
	if !f.Net {
		return nil
	}
	// These errors do not repeat the flag, in which a secret may have been pasted.
	for _, text := range f.HTTPCredential {
		origin, rest, _ := strings.Cut(text, "=")
		header, variable, ok := strings.Cut(rest, ":")
		if !ok || getenv(variable) == "" {
			return errors.New("--http-credential takes ORIGIN=HEADER:VARIABLE, and that environment variable must be set")
		}
		web.Credentials = append(web.Credentials, httptools.Credential{Origin: origin, Header: header, Value: getenv(variable)})
	}
	return nil
}

// parseRange also takes a single address.
func parseRange(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.Prefix(addr.BitLen())
	}
	return netip.ParsePrefix(text)
}

type searchFlags struct {
	Search []string `sep:"none" placeholder:"PROVIDER[=BASE_URL]" help:"Give web_search, trying these in order: brave, tavily, serper, exa, firecrawl, searxng=URL or duckduckgo (instant answers only). Keys come from BRAVE_API_KEY and the like; brave:work reads BRAVE_API_KEY_WORK."`
}

func (f *searchFlags) apply(config *kit.Config, getenv Getenv) error {
	for _, text := range f.Search {
		name, baseURL, _ := strings.Cut(text, "=")
		kind, alias, _ := strings.Cut(strings.ToLower(name), ":")
		provider := searchtools.Provider{Kind: kind, Alias: alias, BaseURL: baseURL}
		if variable := searchtools.KeyVariable(kind); variable != "" {
			if alias != "" {
				variable += "_" + strings.ToUpper(strings.ReplaceAll(alias, "-", "_"))
			}
			provider.Key = getenv(variable)
			if provider.Key == "" && alias != "" {
				return fmt.Errorf("--search %s needs a key in %s", name, variable)
			}
		}
		config.Search = append(config.Search, provider)
	}
	return nil
}
