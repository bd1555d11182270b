//go:build unix

package browsertools

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"example.com/toolports.git/core"
)

func TestOnlyTheWebIsOpened(t *testing.T) {
	for text, want := range map[string]string{
		"localhost:5173/a?b": "http://localhost:5173/a?b", "[::1]:80": "http://[::1]:80", "example.test/a:b": "https://example.test/a:b", " HTTP://a.test ": "http://a.test",
		"file:///etc/hosts": "denied", " FILE:/x": "denied", "view-source:http://a.test": "denied", "chrome://version": "denied", "about:blank": "denied",
		"javascript:alert(1)": "denied", "data:text/html,x": "denied", "blob:http://a.test/1": "denied", "http://me:word@a.test": "denied",
		"http://0.0.0.0:8000/": "http://localhost:8000/", "javascript:1": "https://javascript:1", "fi\tle:///x": "denied", "/etc/hosts": "invalid_input", "http:a.test": "invalid_input",
		"index.html": "invalid_input", "./dist/a.html": "invalid_input", "a.test/index.html": "https://a.test/index.html",
	} {
		u, err := webAddress(text)
		got := string(core.CodeOf(err))
		if err == nil {
			got = u.String()
		}
		if got != want {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestAPageCannotLeadToAFile(t *testing.T) {
	s := newSite(t, Options{})
	file := filepath.Join(t.TempDir(), "note.txt")
	must(t, os.WriteFile(file, []byte("canary"), 0o644))
	s.Handle("/redirect", http.RedirectHandler("file://"+file, http.StatusFound))
	s.show(`<a href="file://` + file + `">File</a><iframe src="file://` + file + `"></iframe>`).lacks("canary")
	s.do(click("File"), step("eval", "void window.open('file://"+file+"')")).lacks("canary")
	s.fails(core.ErrUnavailable, open("localhost/redirect")).lacks("canary")

	// The control: the browser itself would show the file, and then the tab is closed unread.
	tab := s.browser.sessions[""].tab
	_, err := tab.Open(t.Context(), "file://"+file)
	must(t, err)
	_, _ = tab.Settle(t.Context(), time.Now())
	view, err := tab.Look(t.Context())
	if err != nil || !view.Has("canary") {
		t.Errorf("the control failed: %v", err)
	}
	s.call("browser_read", ReadArgs{}, core.ErrDenied).lacks("canary")
}

func TestRefusedHostsAreNamed(t *testing.T) {
	s := newSite(t, Options{})
	s.Handle("/away", http.RedirectHandler("https://elsewhere.invalid/", http.StatusFound))
	s.show(`<p>Text<img src="http://ads.invalid/a.png"><script src="https://cdn.invalid/a.js"></script>`).
		has("not reached: ", "ads.invalid:80", "cdn.invalid", "(it is not listed)").lacks("console error")
	s.fails(core.ErrDenied, open("http://blocked.invalid/")).has("blocked.invalid:80 was not reached: it is not listed")
	s.fails(core.ErrDenied, open("localhost/away")).has("elsewhere.invalid:443 was not reached")
}

func TestAPageFromOutsideCannotUseALocalServer(t *testing.T) {
	s := newSite(t, Options{})
	s.checkShield("http")
	s.browser.opts.Local, s.conversation = overTLS(t, s), "another"
	s.checkShield("https")
}

// overTLS returns the way to a server that, as Vite's does, speaks both versions of HTTP.
func overTLS(t *testing.T, handler http.Handler) func(context.Context, string, string) (net.Conn, error) {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog, server.TLS = log.New(io.Discard, "", 0), &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
}

func (s *site) checkShield(scheme string) {
	var arrived sync.Map
	api, caller := "/"+scheme+"/api/", "/"+scheme+"/caller"
	s.Handle(api+"socket", websocket.Handler(func(conn *websocket.Conn) {
		arrived.Store("socket", true)
		_, _ = io.Copy(conn, conn)
	}))
	s.HandleFunc(api, func(_ http.ResponseWriter, r *http.Request) { arrived.Store(r.URL.Path, true) })
	s.page(caller, `<a href="`+scheme+`://localhost:3000`+api+`link">Go</a><script>
		const at = (name) => "`+scheme+`://localhost:3000`+api+`" + name;
		const echoed = (e) => new Promise((done) => { e.onopen = () => e.send("hello"); e.onmessage = e.onerror = done });
		const loaded = (e) => new Promise((done) => e.onload = e.onerror = done);
		const add = (tag, name) => document.body.appendChild(Object.assign(document.createElement(tag), {referrerPolicy: name == "quiet" ? "no-referrer" : "", src: at(name)}));
		Promise.allSettled([
			fetch(at("get"), {mode: "no-cors"}), fetch(at("post"), {method: "POST", mode: "no-cors"}),
			loaded(add("script", "script")), loaded(add("iframe", "frame")), echoed(new WebSocket(at("socket").replace("http", "ws"))),
			location.hostname == "localhost" || loaded(add("img", "quiet")),
		]).then(() => document.body.append("all tried"))</script>`)
	count := func() (n int) {
		for range arrived.Range {
			n++
		}
		arrived.Clear()
		return n
	}
	s.do(open(scheme+"://localhost:5173"+caller), step("wait", "all tried"))
	if n := count(); n != 5 {
		s.Errorf("from a local page, %d arrived by %s", n, scheme)
	}
	s.do(open("http://outside.test"+caller), step("wait", "all tried")).has("a page from outside cannot")
	if n := count(); n != 0 {
		s.Errorf("from outside, %d arrived by %s", n, scheme)
	}
	s.do(click("Go"))
	if count() != 1 {
		s.Errorf("a link does not lead there by %s", scheme)
	}
}

func TestADevServerMayHaveItsOwnCertificate(t *testing.T) {
	toServer := overTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "over TLS") }))
	s := newSite(t, Options{Local: toServer})
	s.do(open("https://localhost:5173")).has("over TLS")
	s.browser.opts.Dial, s.conversation = toServer, "another"
	s.fails(core.ErrUnavailable, open("https://outside.test")).has("ERR_CERT").lacks("over TLS")
}

func TestUploads(t *testing.T) {
	s := newSite(t, Options{})
	s.files.Store("docs/résumé.txt", "my life")
	s.files.Store("b.txt", "more")
	s.show(`<input type=file id=one onchange="show(this)"><input type=file id=many multiple hidden onchange="show(this)">
		<button onclick="many.click()">Attach</button><p id=out></p>
		<script>show = async (input) => { let text = ""; for (const f of input.files) text += f.name + "=" + await f.text() + ";"; out.textContent = text }</script>`)
	s.do(Step{"upload", "one", "docs/résumé.txt"}, step("wait", "résumé.txt=my life;"))
	s.do(click("Attach")).has("use the step upload")
	s.do(Step{"upload", "Attach", "b.txt\ndocs/résumé.txt"}, step("wait", "b.txt=more;résumé.txt=my life;"))
	s.fails(core.ErrDenied, Step{"upload", "one", ".env"})
	s.fails(core.ErrNotFound, Step{"upload", "one", "none.txt"})
	s.fails(core.ErrInvalidInput, Step{"upload", "one", "b.txt\nb.txt"})
}

func serveDownloads(s *site) {
	s.HandleFunc("/file", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="../.my $(report).csv"`)
		fmt.Fprint(w, "a,b")
		for r.URL.Query().Has("endless") && r.Context().Err() == nil {
			_, _ = w.Write(make([]byte, 1<<16))
		}
	})
	s.show(`<a href=/file>Export</a> <a href=/file?endless>All</a> <button onclick="setTimeout(() => location = '/file', 600)">Later</button>`)
}

func (m *memoryFiles) names() (names []string) {
	for name := range m.Range {
		names = append(names, name.(string))
	}
	slices.Sort(names)
	return names
}

func TestDownloads(t *testing.T) {
	s := newSite(t, Options{DownloadDir: "got", MaxDownloadBytes: 1 << 20})
	serveDownloads(s)
	saved := s.do(click("Export")).has("downloaded to got/").report().Downloads
	s.do(open("localhost/file")).has("-2.csv")
	s.do(click("Later"), step("wait", "download")).has("-3.csv")
	s.do(click("All")).has("over the limit")
	s.page("/pushy", `<script>onload = () => setTimeout(() => location = "/file", 10)</script>`)
	s.do(open("localhost/pushy"), step("wait", "1s"), step("eval", "1")).has("no step asked for it")
	content, _ := s.files.Map.Load(saved[0])
	if len(s.files.names()) != 3 || content != "a,b" || strings.ContainsAny(strings.TrimPrefix(saved[0], "got/"), "/$( ") {
		t.Errorf("the workspace has %q", s.files.names())
	}
}

func TestNoDownloadWithoutTheGrant(t *testing.T) {
	s := newSite(t, Options{})
	serveDownloads(s)
	s.do(click("Export")).has("was refused")
	if names := s.files.names(); names != nil {
		t.Errorf("the workspace has %q", names)
	}
}

func TestAStepThatCanSubmitCountsAsSending(t *testing.T) {
	browser, err := New(func(context.Context) (Sandbox, string, error) { return nil, "", core.ErrUnavailable }, Options{})
	must(t, err)
	set, err := core.NewToolset(core.Options{}, browser.Tools())
	must(t, err)
	for do := range planners {
		input, _ := json.Marshal(RunArgs{[]Step{step("wait", "x"), step(do, "a.test/page?token=1")}})
		req, err := set.Inspect(t.Context(), core.Call{Tool: "browser", Input: input, Tainted: true})
		must(t, err)
		asks := core.ConfirmTainted().Decide(t.Context(), req).Verdict == core.Ask
		harmless := do == "wait" || do == "close"
		if asks == harmless || req.Effects.Trusted || do == "open" && req.Effects.Resources[0].Name != "https://a.test/page" {
			t.Errorf("%s: %+v", do, req.Effects)
		}
	}
}

func TestOnlyALookThatScrollsCountsAsSending(t *testing.T) {
	for args, sends := range map[ReadArgs]bool{{}: false, {Ref: "1"}: false, {View: "screenshot"}: false, {View: "screenshot", Ref: "1"}: true} {
		req := core.Request{Call: core.Call{Tainted: true}, Effects: readEffects(args)}
		if asks := core.ConfirmTainted().Decide(t.Context(), req).Verdict == core.Ask; asks != sends {
			t.Errorf("%+v: %+v", args, req.Effects)
		}
	}
}
