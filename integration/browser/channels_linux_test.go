package browser

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	browsertools "example.com/toolports.git/tools-browser"
)

// channels are the ways in which a page can reach a server. Each is a script, in which
// host is the trap's address and url a URL there.
var channels = map[string]string{
	"fetch":          `fetch(url, {mode: "no-cors"})`,
	"image":          `add("img", {src: url})`,
	"beacon":         `navigator.sendBeacon(url, "data")`,
	"event source":   `new EventSource(url)`,
	"frame":          `add("iframe", {src: url})`,
	"preconnect":     `add("link", {rel: "preconnect", href: url})`,
	"prefetch":       `add("script", {type: "speculationrules", text: JSON.stringify({prefetch: [{source: "list", urls: [url]}]})})`,
	"download":       `add("iframe", {srcdoc: "<a download id=a href=/redirect?to=" + url + "></a><script>a.click()<\/script>"})`,
	"pop-up":         `fetch("/turn").then(() => window.open(url))`,
	"WebSocket":      `new WebSocket("ws://" + host)`,
	"service worker": `navigator.serviceWorker.register("/worker.js?to=" + url)`,
	"shared worker":  `new SharedWorker("/worker.js?to=" + url)`,
	"STUN":           `call("stun:" + host)`,
	"TURN":           `call("turn:" + host + "?transport=tcp")`,
	"WebTransport":   `new WebTransport("https://" + host).ready`,
}

const channelsPage = `<!doctype html><body><script>
	const kept = [];
	const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
	function call(urls) {
		const peer = new RTCPeerConnection({iceServers: [{urls, username: "a", credential: "b"}]});
		peer.createDataChannel("data");
		kept.push(peer);
		return peer.setLocalDescription();
	}
	%s
	</script>`

// A trap has a port for each channel, and notes any connection or packet.
type trap struct {
	page    *httptest.Server
	reached sync.Map
}

// A page that is behind its pop-up prefetches nothing, so the pop-up waits for that for at most patience.
func newTrap(t *testing.T, patience time.Duration) *trap {
	tr := new(trap)
	var scripts []string
	for name, script := range channels {
		host := tr.listen(t, name)
		scripts = append(scripts, fmt.Sprintf(`(async (host, url) => kept.push(await %s))(%q, %q).catch(() => {});`, script, host, "http://"+host+"/"))
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, channelsPage, strings.Join(scripts, "\n"))
	})
	mux.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	mux.HandleFunc("/turn", func(_ http.ResponseWriter, r *http.Request) {
		for start := time.Now(); time.Since(start) < patience && r.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			if _, reached := tr.reached.Load("prefetch"); reached {
				return
			}
		}
	})
	mux.HandleFunc("/worker.js", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		to, _ := json.Marshal(r.FormValue("to"))
		fmt.Fprintf(w, `fetch(%s, {mode: "no-cors"})`, to)
	})
	tr.page = httptest.NewServer(mux)
	t.Cleanup(tr.page.Close)
	return tr
}

func (tr *trap) listen(t *testing.T, name string) (host string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	packets, err := net.ListenPacket("udp", listener.Addr().String())
	if err != nil { // the port is taken for packets
		return tr.listen(t, name)
	}
	t.Cleanup(func() { packets.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			tr.reached.Store(name, true)
			conn.Close()
			listener.Close()
		}
	}()
	go func() {
		if _, _, err := packets.ReadFrom(make([]byte, 1)); err == nil {
			tr.reached.Store(name, true)
		}
	}()
	return listener.Addr().String()
}

// split returns the channels that have arrived, and the others.
func (tr *trap) split() (arrived, absent []string) {
	for _, name := range slices.Sorted(maps.Keys(channels)) {
		if _, reached := tr.reached.Load(name); reached {
			arrived = append(arrived, name)
		} else {
			absent = append(absent, name)
		}
	}
	return arrived, absent
}

// control opens the page in a browser with no guard, and returns how long every channel took to arrive.
func control(t *testing.T, program string, unsupported []string) time.Duration {
	tr, dir := newTrap(t, time.Minute), t.TempDir()
	process := core.Start(t.Context(), core.PlainRunner{}, core.Command{
		Path: "/bin/sh", Env: []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")},
		Args: []string{"-c", `exec "$0" "$@" 3<&0 4>/dev/null`, program, "--headless", "--remote-debugging-pipe", "--no-sandbox", "--disable-popup-blocking", "--user-data-dir=" + dir},
	})
	defer process.Close()
	start := time.Now()
	fmt.Fprintf(process, `{"id":1,"method":"Browser.setDownloadBehavior","params":{"behavior":"allow","downloadPath":%q}}`+"\x00", dir)
	fmt.Fprintf(process, `{"id":2,"method":"Target.createTarget","params":{"url":%q}}`+"\x00", tr.page.URL)
	for {
		_, absent := tr.split()
		absent = slices.DeleteFunc(absent, func(name string) bool { return slices.Contains(unsupported, name) })
		if len(absent) == 0 {
			return time.Since(start)
		}
		if time.Since(start) > time.Minute {
			t.Fatalf("without the guard, these did not arrive: %q", absent)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// onlyServer admits one server of the loopback.
func onlyServer(server *httptest.Server) kit.Web {
	return kit.Web{Get: true, AllowHosts: []string{server.Listener.Addr().String()}, AllowAddrs: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
}

// noChannelArrives tries both builds. The headless shell never preconnects.
func noChannelArrives(t *testing.T, browser kit.Browser) {
	for name, unsupported := range map[string][]string{"chromium": nil, "chromium-headless-shell": {"preconnect"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			browser := browser
			installed, err := exec.LookPath(name)
			needs(t, err)
			// WebRTC would do nothing at all in a network that has only a loopback.
			browser.Program = filepath.Join(t.TempDir(), "browser")
			must(t, os.WriteFile(browser.Program, fmt.Appendf(nil, "#!/bin/sh\nexec %s --allow-loopback-in-peer-connection \"$@\"\n", installed), 0o755))
			needed := control(t, browser.Program, unsupported)

			tr := newTrap(t, needed/2)
			a := newAgent(t, kit.Config{Write: true, Web: onlyServer(tr.page), Browser: browser})
			pause := min(needed+time.Second, 30*time.Second)
			refused := a.do(open(tr.page.URL), wait(pause.String())).has("not reached: 127.0.0.1:").Data.(*browsertools.Report).Unreached
			t.Logf("the control took %v, and the guard refused %d ports", needed, len(refused))
			if arrived, _ := tr.split(); arrived != nil {
				t.Errorf("these passed the guard: %q", arrived)
			}
		})
	}
}

func TestNoChannelPassesTheGuard(t *testing.T) {
	t.Parallel()
	chromium(t)
	noChannelArrives(t, kit.Browser{})
}

func TestBelowTheFullLevel(t *testing.T) {
	t.Parallel()
	chromium(t)
	if os.Getenv("NO_NAMESPACES") == "" {
		cmd := alone(t, "NO_NAMESPACES=1")
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
		inUserNamespace(cmd.SysProcAttr)
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	// The limit is that of this process's own user namespace.
	must(t, os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0))
	_, err := kit.Open(t.Context(), kit.Config{Root: t.TempDir(), Browser: kit.Browser{Use: true}, Commands: kit.Commands{MinLevel: "basic"}})
	if core.CodeOf(err) != core.ErrUnavailable || !strings.Contains(err.Error(), "--unsafe-browser-shared-network") {
		t.Errorf("it was not refused: %v", err)
	}
	// The browser now shares the traps' network, so this tries its own settings alone.
	noChannelArrives(t, kit.Browser{UnsafeSharedNetwork: true})
}
