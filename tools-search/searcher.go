package searchtools

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"example.com/toolports.git/core"
)

// Options configures a [Searcher]. Every field is optional.
type Options struct {
	// Policy chooses the providers for each query. The default is [InOrder].
	Policy Policy
	// Transport sends the requests. The default ignores proxy variables. A
	// redirect is never followed, since the key would go with it.
	Transport http.RoundTripper
	// Timeout bounds a search, over all its providers. The default is 30 seconds.
	Timeout time.Duration
	// ProviderTimeout bounds one request, and also the wait for a provider's
	// rate limit. The default is 10 seconds.
	ProviderTimeout time.Duration
	// CacheFor is how long an answer is reused. The default is five minutes, and
	// a negative value keeps none.
	CacheFor time.Duration
}

// A Searcher searches the web through its providers. It is safe for concurrent
// use. Its errors are [*core.Error]s, and neither they nor its results hold a key.
type Searcher struct {
	opts     Options
	client   *http.Client
	backends []*backend
	answers  *answers
	// life ends with Close.
	life context.Context
	end  context.CancelFunc
}

// New checks the providers, and sends nothing.
func New(providers []Provider, opts Options) (*Searcher, error) {
	if len(providers) == 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "no search provider is given")
	}
	if opts.Timeout < 0 || opts.ProviderTimeout < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "Timeout and ProviderTimeout cannot be negative")
	}
	opts.Timeout, opts.ProviderTimeout = cmp.Or(opts.Timeout, 30*time.Second), cmp.Or(opts.ProviderTimeout, 10*time.Second)
	if opts.Policy == nil {
		opts.Policy = InOrder
	}
	s := &Searcher{opts: opts, answers: newAnswers(cmp.Or(opts.CacheFor, 5*time.Minute))}
	s.client = &http.Client{Transport: opts.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if opts.Transport == nil {
		s.client.Transport = &http.Transport{
			ForceAttemptHTTP2: true, MaxIdleConnsPerHost: maxInFlight, IdleConnTimeout: time.Minute,
			TLSHandshakeTimeout: opts.ProviderTimeout, MaxResponseHeaderBytes: 256 << 10,
		}
	}
	for _, p := range providers {
		b, err := newBackend(p)
		if err != nil {
			return nil, err
		}
		if s.backend(b.Alias) != nil {
			return nil, core.Errorf(core.ErrInvalidInput, "two search providers are called %s; give one an alias", b.Alias)
		}
		s.backends = append(s.backends, b)
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Close ends the searches in progress, and later ones fail.
func (s *Searcher) Close() error {
	s.end()
	if s.opts.Transport == nil {
		s.client.CloseIdleConnections()
	}
	return nil
}

func (s *Searcher) backend(alias string) *backend {
	if i := slices.IndexFunc(s.backends, func(b *backend) bool { return b.Alias == alias }); i >= 0 {
		return s.backends[i]
	}
	return nil
}

func (s *Searcher) aliases() (names []string) {
	for _, b := range s.backends {
		names = append(names, b.Alias)
	}
	return names
}
