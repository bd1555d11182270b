package searchtools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-search/internal/provider"
)

// A Provider is one account with a search service.
type Provider struct {
	// Kind is one of [Kinds].
	Kind string
	// Alias is the name that the model and the policy use. The default is Kind.
	Alias string
	// Key is optional for tavily and firecrawl, and unused by searxng and duckduckgo.
	Key string
	// BaseURL replaces the hosted service's address. It is required for searxng.
	BaseURL string
	// PerSecond paces the requests. The default is 1 to 5 for a hosted service,
	// to suit its smallest plan, and 20 with a BaseURL.
	PerSecond float64
}

// Kinds returns the names of the services: brave, tavily, serper, exa,
// firecrawl, searxng and duckduckgo.
func Kinds() []string {
	var names []string
	for _, k := range provider.Kinds() {
		names = append(names, k.Name)
	}
	return names
}

// KeyVariable returns the environment variable that usually holds a service's
// key, or "" if it takes none. This package never reads the environment.
func KeyVariable(kind string) string { return kindNamed(kind).KeyVariable }

func kindNamed(name string) provider.Kind {
	if i := slices.Index(Kinds(), name); i >= 0 {
		return provider.Kinds()[i]
	}
	return provider.Kind{}
}

// maxInFlight is how many requests one provider gets at a time.
const maxInFlight = 4

// A backend is a provider with its limits and its health.
type backend struct {
	Provider
	kind    provider.Kind
	secrets []string
	limiter *rate.Limiter
	places  chan struct{}

	mu       sync.Mutex
	failure  *core.Error // the latest, until a request succeeds
	failures int         // in a row
	restsTo  time.Time
}

func newBackend(p Provider) (*backend, error) {
	b := &backend{Provider: p, kind: kindNamed(p.Kind), places: make(chan struct{}, maxInFlight)}
	if b.kind.Name == "" {
		return nil, core.Errorf(core.ErrInvalidInput, "there is no search provider %q; the providers are %s", core.Clip(p.Kind, 20), strings.Join(Kinds(), ", "))
	}
	b.Alias, b.Key = cmp.Or(p.Alias, p.Kind), strings.TrimSpace(p.Key)
	b.BaseURL = strings.TrimSuffix(strings.TrimRight(cmp.Or(p.BaseURL, b.kind.BaseURL), "/"), b.kind.Path)
	if err := b.check(); err != nil {
		return nil, core.Errorf(core.ErrInvalidInput, "the search provider %s: %w", p.Kind, err)
	}
	if p.BaseURL != "" {
		b.kind.PerSecond = 20
	}
	b.limiter = rate.NewLimiter(rate.Limit(cmp.Or(p.PerSecond, b.kind.PerSecond)), 1)
	return b, nil
}

func (b *backend) check() error {
	u, err := url.Parse(b.BaseURL)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.ContainsAny(b.BaseURL, "?#"):
		return errors.New("it needs a base URL that starts with https:// or http://, and has no query")
	case b.Key == "" && b.kind.KeyVariable != "" && !b.kind.KeyOptional:
		return fmt.Errorf("it needs a key, which is usually in %s", b.kind.KeyVariable)
	case strings.ContainsFunc(b.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("the key holds a space or a character that no key has")
	case len(b.Alias) > 32 || strings.Trim(b.Alias, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "":
		return errors.New("an alias is at most 32 lower-case letters, digits, hyphens and underscores")
	case !(b.PerSecond >= 0):
		return errors.New("its rate cannot be negative")
	}
	password, _ := u.User.Password()
	for _, secret := range []string{b.Key, password} {
		if secret != "" {
			b.secrets = append(b.secrets, secret, url.QueryEscape(secret))
		}
	}
	return nil
}

func (b *backend) redact(text string) string {
	for _, secret := range b.secrets {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return text
}

// waitTurn waits until the provider's rate, and its limit on requests at once, allow
// one more. It fails at once if the wait for the rate would be over maxWait.
func (b *backend) waitTurn(ctx context.Context, maxWait time.Duration) (leave func(), _ *core.Error) {
	turn := b.limiter.Reserve()
	if wait := turn.Delay(); wait > maxWait {
		turn.Cancel()
		return nil, &core.Error{Code: core.ErrRateLimited, Message: "too many searches are waiting", RetryAfter: wait - maxWait}
	}
	select {
	case <-time.After(turn.Delay()):
	case <-ctx.Done():
		turn.Cancel()
		return nil, outOfTime()
	}
	select {
	case b.places <- struct{}{}:
		return func() { <-b.places }, nil
	case <-ctx.Done():
		return nil, outOfTime()
	}
}

func outOfTime() *core.Error {
	return &core.Error{Code: core.ErrTimeout, Message: "the search ran out of time"}
}
