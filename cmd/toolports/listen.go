package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	mcptools "example.com/toolports.git/adapters/mcp"
	"example.com/toolports.git/cmd/toolports/internal/settings"
)

// tokenVariable stands in for a flag, whose value every user could read in ps.
const tokenVariable = "TOOLPORTS_TOKEN"

type listenFlags struct {
	Listen       string   `placeholder:"ADDR" help:"Serve streamable HTTP on PORT (loopback) or HOST:PORT, in place of stdio."`
	TokenFile    string   `type:"path" placeholder:"FILE" help:"Require the bearer token in this file, or else the one in TOOLPORTS_TOKEN. Any address but loopback needs one."`
	ListenHost   []string `sep:"none" placeholder:"NAME" help:"Answer only to these host names, besides localhost."`
	ListenOrigin []string `sep:"none" placeholder:"URL" help:"Let web pages of this origin call the server."`
	MaxCalls     int      `default:"64" placeholder:"N" help:"Refuse a call while this many (64) are in progress."`
	Stateless    bool     `help:"Keep no sessions for older clients, so that any replica can serve them."`
}

func (f *listenFlags) serve(ctx context.Context, con *console, server *mcptools.Server) error {
	opts, err := f.options(con.getenv)
	if err != nil {
		return usageError("%w", err)
	}
	listened := false
	opts.OnListen = func(url string) {
		listened = true
		fmt.Fprintln(con.err, "toolports: serving MCP at", url)
	}
	err = server.ListenAndServe(ctx, f.Listen, opts)
	switch {
	case errors.Is(err, mcptools.ErrTokenRequired):
		return usageError("%w; set %s or --token-file", err, tokenVariable)
	case err != nil && !listened:
		return usageError("%w", err)
	default:
		return err
	}
}

func (f *listenFlags) options(getenv func(string) string) (opts mcptools.HTTPOptions, err error) {
	if f.MaxCalls < 1 {
		return opts, errors.New("--max-calls must be at least 1")
	}
	token, err := f.token(getenv)
	return mcptools.HTTPOptions{Token: token, Hosts: f.ListenHost, Origins: f.ListenOrigin, MaxCalls: f.MaxCalls, Stateless: f.Stateless}, err
}

// token fails on a blank one, which would otherwise switch the check off.
func (f *listenFlags) token(getenv func(string) string) (string, error) {
	source, token := tokenVariable, getenv(tokenVariable)
	if f.TokenFile != "" {
		text, err := settings.ReadText(f.TokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file %s: %w", f.TokenFile, err)
		}
		source, token = f.TokenFile, string(text)
	} else if token == "" {
		return "", nil
	}
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", fmt.Errorf("%s must hold one token of printable ASCII, with no spaces", source)
	}
	return token, nil
}
