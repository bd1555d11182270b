package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	httptools "example.com/toolports.git/tools-http"
	"example.com/toolports.git/tools-http/article"
)

type webFlags struct {
	Net       bool     `help:"Give http_get, for public addresses."`
	HTTPPost  bool     `name:"http-post" help:"With --net, also give http_post."`
	AllowHost []string `sep:"none" placeholder:"PATTERN" help:"Fetch only what matches, such as go.dev, *.example.com or https://example.com/docs."`
	DenyHost  []string `sep:"none" placeholder:"PATTERN" help:"Never fetch what matches. This wins over --allow-host."`
	AllowAddr []string `sep:"none" placeholder:"CIDR" help:"Admit a range that is not public, such as 127.0.0.1/32."`

	HTTPCredential []string      `name:"http-credential" sep:"none" placeholder:"ORIGIN=HEADER:VARIABLE" help:"Send an environment variable's value as a header, to this origin alone."`
	HTTPProxy      string        `name:"http-proxy" placeholder:"URL" help:"Fetch through this proxy. HTTP_PROXY and the like are ignored."`
	HTTPTimeout    time.Duration `name:"http-timeout" placeholder:"30s" help:"The limit for one fetch."`
}

func addWeb(h *host) error {
	flags := h.grants.Web
	if !flags.Net {
		if flags.HTTPPost {
			return errors.New("--http-post needs --net")
		}
		routeURLs(h, nil)
		return flags.checkRules()
	}
	opts, err := flags.options(h.con.getenv)
	if err != nil {
		return err
	}
	opts.Decoders = h.decoders
	web, err := httptools.New(opts)
	if err != nil {
		return err
	}
	h.add(web)
	routeURLs(h, web)
	return nil
}

// checkRules refuses a rule that is malformed although, without --net, none is in use.
func (f webFlags) checkRules() error {
	if len(f.AllowHost)+len(f.DenyHost)+len(f.AllowAddr) == 0 {
		return nil
	}
	opts, err := webFlags{AllowHost: f.AllowHost, DenyHost: f.DenyHost, AllowAddr: f.AllowAddr}.options(nil)
	if err != nil {
		return err
	}
	web, err := httptools.New(opts)
	if err != nil {
		return err
	}
	return web.Close()
}

func (f webFlags) options(getenv func(string) string) (httptools.Options, error) {
	opts := httptools.Options{Post: f.HTTPPost, AllowHosts: f.AllowHost, DenyHosts: f.DenyHost, Timeout: f.HTTPTimeout, Article: article.Extract}
	for _, text := range f.AllowAddr {
		prefix, err := netip.ParsePrefix(text)
		if addr, addrErr := netip.ParseAddr(text); addrErr == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return opts, fmt.Errorf("--allow-addr %s is not a range such as 10.0.0.0/8", text)
		}
		opts.AllowAddrs = append(opts.AllowAddrs, prefix)
	}
	// These errors do not repeat the flag, in which a secret may have been pasted.
	for _, text := range f.HTTPCredential {
		origin, rest, _ := strings.Cut(text, "=")
		header, variable, ok := strings.Cut(rest, ":")
		if !ok || getenv(variable) == "" {
			return opts, errors.New("--http-credential takes ORIGIN=HEADER:VARIABLE, and that environment variable must be set")
		}
		opts.Credentials = append(opts.Credentials, httptools.Credential{Origin: origin, Header: header, Value: getenv(variable)})
	}
	if f.HTTPProxy != "" {
		proxy, err := url.Parse(f.HTTPProxy)
		if err != nil || proxy.Host == "" {
			return opts, errors.New("--http-proxy takes a URL such as http://proxy.example.com:3128")
		}
		opts.Proxy = http.ProxyURL(proxy)
	}
	return opts, nil
}
