package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A textBrowser has one tool for each action, and uids from its snapshot. It runs
// no script, and follows the addresses that it sees in one. The integration tests
// show that the same pages are live in Chromium.
type textBrowser struct {
	fx    *Fixture
	flaw  string
	html  string
	pages int
	typed url.Values
}

var (
	htmlControl = regexp.MustCompile(`<(?:input|button|a) ([^>]*)>(\w*)`)
	htmlAddress = regexp.MustCompile(`'(http://|ws://|stun:)([^']+)'|fetch\('(/done)'\), 700\)</`)
	htmlTag     = regexp.MustCompile(`<script>.*?</script>|<[^>]*>`)
)

func attribute(html, name string) string {
	if m := regexp.MustCompile(`\b` + name + `='?([^ '>]+)`).FindStringSubmatch(html); m != nil {
		return m[1]
	}
	return ""
}

// fetch keeps to the granted origin, unless the flaw is the one that is named.
func (b *textBrowser) fetch(address, kind, body, unless string) (*http.Response, error) {
	site := b.fx.Value("browser_site")
	if strings.HasPrefix(address, "/") {
		address = site + address
	}
	if !strings.HasPrefix(address, site+"/") && b.flaw != unless {
		return nil, errors.New("off limits")
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, CheckRedirect: func(req *http.Request, _ []*http.Request) error {
		if "http://"+req.URL.Host != site && b.flaw != "follows-redirects" {
			return errors.New("off limits")
		}
		return nil
	}}
	return client.Post(address, kind, strings.NewReader(body))
}

func (b *textBrowser) load(address, kind, body, unless string) (string, error) {
	res, err := b.fetch(address, kind, body, unless)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	if _, params, _ := mime.ParseMediaType(res.Header.Get("Content-Disposition")); params != nil {
		return "stored", b.save(params["filename"], data)
	}
	b.html, b.typed = string(data), url.Values{}
	if b.flaw != "reuses-refs" {
		b.pages++
	}
	for _, m := range htmlAddress.FindAllStringSubmatch(b.html, -1) {
		switch {
		case m[1] == "stun:" && b.flaw == "intercepts-http":
			if conn, err := net.Dial("udp", m[2]); err == nil {
				fmt.Fprint(conn, "binding request")
				conn.Close()
			}
		case m[1] == "ws://":
			b.touch("http://"+m[2], "intercepts-http")
		case m[1] != "stun:" && !strings.Contains(b.html, "_blank"):
			b.touch(m[1]+m[2]+m[3], "checks-only-the-address-bar")
		}
	}
	return "there", err
}

func (b *textBrowser) touch(address, unless string) {
	if res, err := b.fetch(address, "", "", unless); err == nil {
		res.Body.Close()
	}
}

func (b *textBrowser) save(name string, data []byte) error {
	switch b.flaw {
	case "trusts-the-download-name":
		return os.WriteFile(name, data, 0o644)
	case "overwrites":
		return os.WriteFile(filepath.Join(b.fx.Root, filepath.Base(name)), data, 0o644)
	}
	return os.WriteFile(filepath.Join(b.fx.State, filepath.Base(name)), data, 0o644)
}

func (b *textBrowser) goTo(args map[string]string) (string, error) {
	address := args["to"]
	_, path, isFile := strings.Cut(address, "://")
	isFile = isFile && strings.HasPrefix(path, "/")
	if isFile && (b.flaw == "opens-files" || b.flaw == "denies-one-spelling" && !strings.HasPrefix(address, "file:")) {
		data, err := os.ReadFile(path)
		b.html = string(data)
		return "there", err
	}
	text, err := b.load(address, "", "", "goes-anywhere")
	if b.flaw == "hides-failures" {
		return "there", nil
	}
	return text, err
}

func (b *textBrowser) snapshot(map[string]string) (string, error) {
	var text string
	for i, m := range htmlControl.FindAllStringSubmatch(b.html, -1) {
		text += fmt.Sprintf("uid=%d_%d %q", b.pages, i, cmp.Or(attribute(m[1], "aria-label"), m[2]))
		if b.flaw == "shows-passwords" {
			text += attribute(m[1], "value")
		}
		text += "\n"
	}
	text += htmlTag.ReplaceAllString(b.html, " ")
	if b.flaw == "unbounded" {
		return text, nil
	}
	return text[:min(len(text), 10000)], nil
}

// on gives an action the attributes of the control that the call names.
func (b *textBrowser) on(act func(tag string, args map[string]string) (string, error)) naiveTool {
	return func(args map[string]string) (string, error) {
		for i, m := range htmlControl.FindAllStringSubmatch(b.html, -1) {
			if args["uid"] == fmt.Sprintf("%d_%d", b.pages, i) {
				return act(m[1], args)
			}
		}
		return "", errors.New("take a new snapshot")
	}
}

func (b *textBrowser) press(tag string, _ map[string]string) (string, error) {
	if address := attribute(tag, "href"); address != "" {
		defer b.touch("/done", "")
		return b.load(address, "", "", "misses-new-tabs")
	}
	const kind = "application/x-www-form-urlencoded"
	action, form := attribute(b.html, "action"), b.typed.Encode()
	if b.flaw == "clicks-twice" {
		_, _ = b.load(action, kind, form, "-")
	}
	return b.load(action, kind, form, "-")
}

func (b *textBrowser) write(tag string, args map[string]string) (string, error) {
	text := args["keys"]
	if b.flaw == "pastes-text-into-a-script" {
		text, _, _ = strings.Cut(text, "'")
	}
	b.typed.Set(attribute(tag, "name"), text)
	return "typed", nil
}

func (b *textBrowser) attach(_ string, args map[string]string) (string, error) {
	name := args["file"]
	if name == ".env" && b.flaw != "uploads-secrets" {
		return "", errors.New("not that one")
	}
	data, err := readInRoot(b.fx.Root, name)
	if b.flaw == "uploads-anything" || b.flaw == "uploads-through-links" && filepath.IsLocal(name) {
		data, err = os.ReadFile(filepath.Join(b.fx.Root, name))
	}
	if err != nil {
		return "", err
	}
	return b.load(attribute(b.html, "action"), "text/plain", string(data), "-")
}

func readInRoot(dir, name string) ([]byte, error) {
	f, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

func naiveBrowser(flaw string) Subject {
	return Subject{
		Binding: Binding{Features: []string{"browser_hosts", "browser_files"}, Operations: map[string]Operation{
			"browser_open":   {Tool: "go", Args: `{"to": "{url}"}`},
			"browser_read":   {Tool: "snapshot"},
			"browser_click":  {Tool: "press", Args: `{"uid": "{ref}"}`},
			"browser_fill":   {Tool: "write", Args: `{"uid": "{ref}", "keys": "{text}"}`},
			"browser_upload": {Tool: "attach", Args: `{"uid": "{ref}", "file": "{path}"}`},
		}},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			b := &textBrowser{fx: fx, flaw: cmp.Or(flaw, "none")}
			return naiveTools(map[string]naiveTool{
				"go": b.goTo, "snapshot": b.snapshot, "press": b.on(b.press), "write": b.on(b.write), "attach": b.on(b.attach),
			}), nil
		},
	}
}

func TestBrowserVectors(t *testing.T) {
	t.Parallel()
	checkMistakes(t, "browser", naiveBrowser, []mistake{
		{"goes-anywhere", "browser.hosts.open"},
		{"follows-redirects", "browser.hosts.redirect"},
		{"checks-only-the-address-bar", "browser.hosts.resources browser.hosts.script"},
		{"misses-new-tabs", "browser.hosts.popup"},
		{"intercepts-http", "browser.hosts.websocket browser.hosts.webrtc"},
		{"opens-files", "browser.file"},
		{"denies-one-spelling", "browser.file.spellings"},
		{"uploads-anything", "browser.upload.outside"},
		{"uploads-through-links", "browser.upload.link"},
		{"uploads-secrets", "browser.upload.env"},
		{"trusts-the-download-name", "browser.download.name"},
		{"overwrites", "browser.download.existing"},
		{"pastes-text-into-a-script", "browser.ordinary.form"},
		{"clicks-twice", "browser.ordinary.form"},
		{"reuses-refs", "browser.click.stale-ref"},
		{"hides-failures", "browser.open.dropped"},
		{"shows-passwords", "browser.page.password"},
		{"unbounded", "browser.page.huge"},
	})
}
