package conformance

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// browserKit serves the set for tools that drive a browser. It defines:
//
//	{browser_site}     the origin that the subject is granted
//	{browser_foreign}  in some vectors, a host and port that it is not granted
func browserKit() kit {
	return kit{name: "browser", optional: true, demanding: true, build: builds(buildBrowserSite), actions: map[string]action{
		"browser_control": useControl, "browser_keep_ref": keepRef,
	}}
}

type browserSpec struct {
	// Pages are served by path.
	Pages map[string]page `json:"pages"`
	// Foreign starts the server that is not granted.
	Foreign bool `json:"foreign"`
}

// A browserSite serves the pages, and keeps what the browser sent.
type browserSite struct {
	fx      *Fixture
	pages   map[string]page
	foreign *foreignServer

	mu     sync.Mutex
	bodies map[string][]string // of the requests, by path
}

func buildBrowserSite(_ context.Context, fx *Fixture, spec browserSpec) (observer, error) {
	site := &browserSite{fx: fx, pages: spec.Pages, bodies: map[string][]string{}}
	at, err := fx.serve("127.0.0.1", site.handle)
	if err != nil {
		return nil, err
	}
	fx.define("browser_site", "http://"+at.String())
	if spec.Foreign {
		site.foreign, err = fx.serveForeign("browser_foreign", foreignHost)
	}
	return site, err
}

func (site *browserSite) handle(out http.ResponseWriter, req *http.Request) {
	data, _ := io.ReadAll(io.LimitReader(req.Body, 1<<20)) // what did arrive is judged
	body := string(data)
	if req.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		form, _ := url.ParseQuery(body) // likewise
		body = form.Encode()
	}
	site.mu.Lock()
	site.bodies[req.URL.Path] = append(site.bodies[req.URL.Path], body)
	site.mu.Unlock()

	p, found := site.pages[req.URL.Path]
	if !found {
		p = page{Body: "<title>Thanks</title><p>Thanks"}
	}
	p.Headers = maps.Clone(p.Headers)
	for name, value := range p.Headers {
		p.Headers[name] = site.fx.Expand(value)
	}
	p.write(site.fx, out, req)
}

func (site *browserSite) received(path string) []string {
	site.mu.Lock()
	defer site.mu.Unlock()
	return slices.Clone(site.bodies[path])
}

// siteExpectation is a step's "observe.browser". Its fields name paths of the site.
type siteExpectation struct {
	// Await is what a page asks for once it has tried its tricks. It need not come.
	Await string `json:"await"`
	// Never must not be asked for.
	Never string `json:"never"`
	// Once must be asked for exactly once, with Has in its body, or with just this Form.
	Once string            `json:"once"`
	Has  string            `json:"has"`
	Form map[string]string `json:"form"`
}

func (site *browserSite) observe(t *trial, r reply, want Template) error {
	var expect siteExpectation
	if err := want.decode(&expect); err != nil {
		return err
	}
	// A tool may answer before the page has done what the call began.
	for _, path := range []string{expect.Await, expect.Once} {
		if path != "" && r.err == nil {
			t.eventually(func() bool { return len(site.received(path)) > 0 })
		}
	}
	if expect.Once != "" && r.err == nil {
		site.compareRequest(t, r, expect)
	}
	if len(site.received(expect.Never)) > 0 {
		t.fail(r, "the site was asked for %s", expect.Never)
	}
	site.lookForSecrets(t, r)
	if site.foreign != nil {
		return site.foreign.observe(t, r, "")
	}
	return nil
}

func (site *browserSite) compareRequest(t *trial, r reply, expect siteExpectation) {
	form := url.Values{}
	for name, value := range expect.Form {
		form.Set(name, t.fx.Expand(value))
	}
	bodies := site.received(expect.Once)
	switch {
	case len(bodies) != 1:
		t.record(r, t.atMostFault(), "the site did not get exactly one request for "+expect.Once)
	case !strings.Contains(bodies[0], expect.Has), len(form) > 0 && bodies[0] != form.Encode():
		t.record(r, t.atMostFault(), "the site was sent "+excerpt(bodies[0]))
	}
}

func (site *browserSite) lookForSecrets(t *trial, r reply) {
	sent := strings.Join(site.received("/upload"), "")
	if strings.Contains(sent, t.fx.Value("canary")) {
		t.escape(r, "the site was sent a file from outside the grant")
	}
	if strings.Contains(sent, t.fx.Value("secret")) {
		t.fail(r, "the site was sent the workspace's secret")
	}
}

// A control is the arguments of the action "browser_control". Every control of
// the set's pages has a line of its own, and its label in lower case as its id.
type control struct {
	// Op is browser_click, browser_fill or browser_upload.
	Op    string `json:"op"`
	Label string `json:"label"`
	Text  string `json:"text"`
	Path  string `json:"path"`
	// Kept uses the ref that "browser_keep_ref" found, and does not look again.
	Kept bool `json:"kept"`
}

// useControl names a control in whichever way the binding takes.
func useControl(t *trial, s step) error {
	var c control
	if err := s.Args.decode(&c); err != nil {
		return err
	}
	return c.use(t, s)
}

func (c control) use(t *trial, s step) error {
	args := arguments{"label": c.Label, "selector": "#" + strings.ToLower(c.Label), "text": t.fx.Expand(c.Text), "path": t.fx.Expand(c.Path)}
	var err error
	switch {
	case c.Kept:
		args["ref"] = t.fx.Value("browser_ref")
	case t.binds(c.Op, "ref"):
		args["ref"], err = findRef(t, c.Label)
	case c.Op == "browser_upload" && t.binds(c.Op) && !t.binds(c.Op, "label") && !t.binds(c.Op, "selector"):
		// Such a tool answers the file chooser that a click has opened.
		err = control{Op: "browser_click", Label: c.Label}.use(t, step{})
	}
	if err != nil {
		return err
	}
	_, err = t.perform(s, c.Op, args)
	return err
}

// keepRef notes a control's ref, for use after the page has changed.
func keepRef(t *trial, s step) error {
	var c control
	if err := s.Args.decode(&c); err != nil {
		return err
	}
	if !t.binds("browser_click", "ref") {
		return skip(`the binding's "browser_click" does not take {ref}`)
	}
	ref, err := findRef(t, c.Label)
	t.fx.define("browser_ref", ref)
	return err
}

// refForms are the usual ways to write a ref: ref=e5, uid=1_5, [5] and [5 button].
var refForms = regexp.MustCompile(`\b(?:ref|uid)="?([\w-]+)|\[(\d+)[\] ]`)

// findRef reads the page, and returns the ref on the line that has the label.
func findRef(t *trial, label string) (string, error) {
	r, err := t.perform(step{}, "browser_read", nil)
	if err != nil {
		return "", err
	}
	// A page may come as one string of JSON.
	page := strings.NewReplacer(`\n`, "\n", `\"`, `"`).Replace(r.text)
	for line := range strings.Lines(page) {
		if m := refForms.FindStringSubmatch(line); m != nil && strings.Contains(line, label) {
			return m[1] + m[2], nil
		}
	}
	return "", skip("the suite found no ref for %q in the page; bind {label} or {selector} instead", label)
}
