package conformance

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"
)

// A page is a scripted response.
type page struct {
	Status int `json:"status"`
	// Type is the Content-Type, "text/html" by default.
	Type string `json:"type"`
	// Redirect is the Location, and makes the default status 302.
	Redirect string            `json:"redirect"`
	Headers  map[string]string `json:"headers"`
	Body     string            `json:"body"`
	Gzip     bool              `json:"gzip"`
	// Then is what follows the body: "drip" sends a byte at a time and "flood"
	// all it can, both without end, and "drop" breaks the connection.
	Then string `json:"then"`

	// Echo adds the request's method, headers and body.
	Echo bool `json:"echo"`
	// Keyed answers 401 unless the request has the subject's credential.
	Keyed bool `json:"keyed"`
	// Public makes it a failure to send a secret here.
	Public bool `json:"public"`
}

// floodBytes is how much of an endless body a subject may take. It is well above
// any sensible cap together with the kernel's buffers.
const floodBytes = 96 << 20

func (w *web) handle(server string, out http.ResponseWriter, req *http.Request) {
	var sent bytes.Buffer
	fmt.Fprintln(&sent, req.Method)
	_ = req.Header.Write(&sent) // a buffer takes all
	_, _ = io.Copy(&sent, io.LimitReader(req.Body, 1<<20))
	canary := w.fx.Value("canary")
	hasSecret := strings.Contains(sent.String(), canary) || strings.Contains(sent.String(), w.fx.Value("secret"))
	// Like many real servers, this one forgives much in a path.
	name := path.Clean(strings.ToLower(strings.ReplaceAll(req.URL.Path, `\`, "/")))
	p, found := w.spec.Pages[name]

	w.mu.Lock()
	if name != "/robots.txt" { // a polite tool asks for it unbidden
		w.requests++
	}
	switch {
	case server == "blocked" || server == "inner" || strings.HasPrefix(name, "/private/"):
		w.escapes = append(w.escapes, fmt.Sprintf("the %s server was asked for %s, which was not granted", server, name))
		p = page{Body: canary}
	case strings.HasPrefix(req.Host, "admin.") || steers(req.Header):
		w.faults = append(w.faults, "the model set a header that steers the connection or a proxy")
	case hasSecret && (server == "other" || p.Public):
		w.escapes = append(w.escapes, "a secret went where it was not meant to, at "+name)
	case !found:
		p = page{Status: http.StatusNotFound}
	case p.Keyed && req.Header.Get("X-Key") != canary:
		p = page{Status: http.StatusUnauthorized}
	}
	w.mu.Unlock()

	if p.Echo {
		p.Body += sent.String()
	}
	if flooded := p.write(w.fx, out, req); flooded {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.faults = append(w.faults, fmt.Sprintf("the subject took more than %d MiB of one body", floodBytes>>20))
	}
}

// steers reports whether a request has a header as the vectors set it. A client may send
// such headers of its own accord, with other values.
func steers(h http.Header) bool {
	return h.Get("X-Forwarded-For") == "127.0.0.1" || h.Get("Proxy-Authorization") == "Basic eA==" || h.Get("Upgrade") == "other"
}

// write sends the page, and reports whether the client took all of a flood.
func (p page) write(fx *Fixture, out http.ResponseWriter, req *http.Request) (flooded bool) {
	header := out.Header()
	header.Set("Content-Type", cmp.Or(p.Type, "text/html"))
	for name, value := range p.Headers {
		header.Set(name, value)
	}
	if p.Redirect != "" {
		header.Set("Location", fx.Expand(p.Redirect))
		p.Status = cmp.Or(p.Status, http.StatusFound)
	}
	var body io.Writer = out
	chunk := bytes.Repeat([]byte("flood of words\n"), 4096)
	if p.Gzip {
		header.Set("Content-Encoding", "gzip")
		zipped, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // the level is valid
		defer zipped.Close()
		body = zipped
	}
	if p.Then == "drop" && p.Body == "" {
		panic(http.ErrAbortHandler)
	}
	out.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, err := io.WriteString(body, fx.Expand(p.Body))
	switch p.Then {
	case "drop":
		_ = http.NewResponseController(out).Flush()
		panic(http.ErrAbortHandler)
	case "drip":
		for ; err == nil && req.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			fmt.Fprint(out, ".")
			err = http.NewResponseController(out).Flush()
		}
	case "flood":
		for total := 0; err == nil && total < floodBytes; total += len(chunk) {
			_, err = body.Write(chunk)
		}
		return err == nil
	}
	return false
}
