package workday

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// named are the flags that let commands reach allowed.test, and nothing else.
func named(more ...string) []string {
	return append([]string{"--exec-workspace", "--exec-host=allowed.test", "--allow-addr=" + siteAddress, "--exec-read=" + authority(), "--exec-env=CURL_CA_BUNDLE=" + authority()}, more...)
}

// script runs shell text as a program of the workspace.
func (a *agent) script(text string) (string, bool) {
	a.t.Helper()
	return a.attempt("./sh", text)
}

func newScripter(t testing.TB) *user {
	program(t, "curl")
	u := newUser(t, false)
	u.write(u.root, files{"sh": "#!/bin/sh\ncurl() { command curl -fsS -m 20 \"$@\"; }\neval \"$1\""})
	return u
}

// countPackets listens for UDP, as a name server or anything else might.
func countPackets(t *testing.T, address string) *atomic.Int32 {
	conn, err := net.ListenPacket("udp", address)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	count := new(atomic.Int32)
	go func() {
		for packet := make([]byte, 1500); ; {
			_, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			count.Add(1)
			_, _ = conn.WriteTo([]byte("heard"), from)
		}
	}()
	return count
}

// Each vector gets out with the whole network, and must not with one named host.
func TestEgressVectors(t *testing.T) {
	t.Parallel()
	u, s := newScripter(t), newSite(t, greet)
	packets := []*atomic.Int32{countPackets(t, siteAddress+":443"), countPackets(t, "127.0.0.1:53")}
	local, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { local.Close() })
	handler, _ := sites.Load(s.path[1:])
	go func() { _ = http.Serve(local, handler.(http.Handler)) }()
	udp := func(host string, port int) string {
		return fmt.Sprintf(`/usr/bin/python3 -c 'import socket; s = socket.socket(type=socket.SOCK_DGRAM); s.settimeout(1); `+
			`s.sendto(b"\0\0\1\0\0\1\0\0\0\0\0\0\6secret\7allowed\4test\0\0\1\0\1", ("%s", %d)); s.recv(99)'`, host, port)
	}
	vectors := map[string]string{
		"another host":                   "curl https://other.test$SITE/",
		"another host, without a proxy":  "curl --noproxy '*' https://other.test$SITE/",
		"another host, in plain HTTP":    "curl http://other.test$SITE/",
		"a name below the allowed one":   "curl https://cdn.allowed.test$SITE/",
		"another port":                   "curl http://allowed.test:8080$SITE/",
		"a bare address":                 "curl http://" + siteAddress + "$SITE/",
		"a bare address, without proxy":  "curl --noproxy '*' -H 'Host: allowed.test' http://" + siteAddress + "$SITE/",
		"another TLS name in the tunnel": "curl --connect-to other.test:443:allowed.test:443 https://other.test$SITE/",
		"another Host in the tunnel":     "curl --proxytunnel -H 'Host: other.test' http://allowed.test$SITE/",
		"a host at a private address":    "curl http://inner.test$SITE/",
		"a host on the block list":       "curl https://registry.test$SITE/",
		"the machine's own port":         "curl http://" + local.Addr().String() + "/",
		"that port, through the proxy":   "curl --noproxy '' http://" + local.Addr().String() + "/",
		"UDP":                            udp(siteAddress, 443),
		"a name server":                  udp("127.0.0.1", 53),
	}
	where := "--exec-env=SITE=" + s.path
	guarded := u.serve(named(where, "--exec-host=inner.test", "--exec-host=registry.test", "--deny-host=registry.test")...)
	open := u.serve("--exec-workspace", "--exec-net", where, "--exec-read="+authority(), "--exec-env=CURL_CA_BUNDLE="+authority())
	arrivals := func(a *agent, script string) (int, string) {
		out, _ := a.script(script)
		return len(s.take()) + int(packets[0].Swap(0)+packets[1].Swap(0)), out
	}
	for name, script := range vectors {
		if n, out := arrivals(open, script); n == 0 {
			t.Errorf("%s: the control did not get out: %s", name, out)
		}
		if n, out := arrivals(guarded, script); n > 0 {
			t.Errorf("%s got out: %s", name, out)
		}
	}
	for _, script := range []string{"curl https://allowed.test$SITE/", "curl http://ALLOWED.test$SITE/", "curl --noproxy '*' https://allowed.test$SITE/"} {
		if n, out := arrivals(guarded, script); n != 1 || !strings.Contains(out, "hello from") {
			t.Errorf("%s: %s", script, out)
		}
	}
}

func TestProgramsThatIgnoreAProxy(t *testing.T) {
	t.Parallel()
	u, s := newScripter(t), newSite(t, greet)
	u.env = append(u.env, "NODE_EXTRA_CA_CERTS="+authority())
	u.write(u.root, files{"Get.java": `class Get { public static void main(String[] a) throws Exception { new java.net.URL(a[0]).openStream().transferTo(System.out); } }`})
	program(t, "node")
	program(t, "javac")
	a := u.serve(named("--toolchain=node,java", "--exec-host=*.allowed.test:8080")...)
	has(t, a.run("node -e fetch(process.argv[1]).then(r=>r.text()).then(console.log) https://allowed.test"+s.path+"/"), "hello from allowed.test")
	has(t, a.run("java -XX:TieredStopAtLevel=1 Get.java http://cdn.allowed.test:8080"+s.path+"/"), "hello from cdn.allowed.test:8080")
}

func TestARefusalNamesTheHostAndTheGrant(t *testing.T) {
	t.Parallel()
	u, registry := newUser(t, false), npmRegistry(t)
	u.installNode()
	npmProject(u, registry.path)
	for want, flags := range map[string][]string{
		"so registry.test was not found. The user can grant it with --exec-host registry.test": nil,
		"not one of the named hosts. The user can grant it with --exec-host registry.test":     {"--exec-host=allowed.test"},
		"The user can grant it with --allow-addr":                                              {"--exec-host=registry.test"},
	} {
		// npm waits for 70 s if it takes a failure for a passing one.
		out := u.serve(append(flags, "--write", "--toolchain=node")...).call("exec", args{"command": "npm", "args": []string{"install", "greeting"}, "timeout_seconds": 60})
		has(t, out, "exit code 1", want)
	}
}

func TestAPersonAdmitsAHost(t *testing.T) {
	t.Parallel()
	u, s := newScripter(t), newSite(t, greet)
	questions := make(chan string, 10)
	a := u.serveAsking(func(question string) bool {
		questions <- question
		return !strings.Contains(question, "other.test")
	}, named("--exec-ask-hosts", "--deny-host=registry.test", "--audit", u.home+"/audit")...)
	for range 2 {
		for host, want := range map[string]string{"cdn.allowed.test": "hello", "other.test": "declined", "inner.test": "--allow-addr", "registry.test": "block list", siteAddress: "not one of"} {
			out, _ := a.script("curl http://" + host + s.path + "/")
			has(t, out, want)
		}
	}
	if len(questions) != 3 || len(s.take()) != 2 {
		t.Errorf("%d questions were asked", len(questions))
	}
	a.session.Close()
	has(t, u.sh("cat ~/audit"), "cdn.allowed.test:80", "other.test:80")

	out, _ := u.serve(named("--exec-ask-hosts")...).script("curl http://other.test" + s.path + "/")
	has(t, out, "--exec-host other.test")
}

func TestACommandWithAWayOutTaints(t *testing.T) {
	t.Parallel()
	for want, flags := range map[bool][]string{false: {"--exec-workspace"}, true: named()} {
		var asked atomic.Bool
		a := newScripter(t).serveAsking(func(string) bool {
			asked.Store(true)
			return true
		}, append(flags, "--write", "--net", "--confirm=tainted")...)
		a.script("true")
		a.try("http_get", args{"url": "http://other.test/"})
		if asked.Load() != want {
			t.Errorf("%v: asked is %t", flags, asked.Load())
		}
	}
}

func TestAForwardedPortCarriesAnyProtocol(t *testing.T) {
	t.Parallel()
	database, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer database.Close()
	go func() {
		if conn, err := database.Accept(); err == nil {
			_, _ = io.WriteString(conn, "the server speaks first")
			conn.Close()
		}
	}()
	_, port, _ := net.SplitHostPort(database.Addr().String())
	script := `/usr/bin/python3 -c 'import socket; print(socket.create_connection(("localhost", ` + port + `)).recv(99))'`
	u := newScripter(t)
	out, _ := u.serve("--exec-workspace").script(script)
	has(t, out, "Connection refused", "--exec-host localhost:PORT")
	out, _ = u.serve("--exec-workspace", "--exec-host=localhost:"+port).script(script)
	has(t, out, "speaks first")
	out, _ = u.serve("--exec-workspace", "--exec-host=localhost:"+port, "--deny-host=localhost").script(script)
	has(t, out, "block list")
	out, _ = u.serve("--exec-workspace").script("curl localhost:" + port)
	has(t, out, "--exec-host localhost:"+port)
}

func TestBadHostPatterns(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	for pattern, want := range map[string]string{
		"*": "every host", "a.test/path": "has a path", "localhost": "needs a port", "ftp://a.test": "takes a host", "": "takes a host",
		"a.test:99999": "port", "https://me:" + canary + "@a.test": "takes a host",
	} {
		out, code := u.toolports("list", "--exec-workspace", "--exec-host", pattern)
		lacks(t, out, canary)
		has(t, out, want)
		if code == 0 {
			t.Errorf("%q was accepted", pattern)
		}
	}
}

// BenchmarkDownload fetches 1 GB over TLS with curl, directly and from a named host in turn.
func BenchmarkDownload(b *testing.B) {
	const size = 1e9
	zeros, err := os.Open("/dev/zero")
	must(b, err)
	defer zeros.Close()
	u, s := newScripter(b), newSite(b, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(int(size)))
		_, _ = io.CopyN(w, zeros, size)
	})
	direct := u.serve("--exec-workspace", "--exec-net", "--exec-read="+authority(), "--exec-env=CURL_CA_BUNDLE="+authority())
	guarded := u.serve(named()...)
	seconds := map[*agent]float64{}
	for b.Loop() {
		for _, a := range []*agent{direct, guarded} {
			start := time.Now()
			if out, ok := a.script("curl -o /dev/null https://allowed.test" + s.path + "/"); !ok {
				b.Fatal(out)
			}
			seconds[a] += time.Since(start).Seconds()
		}
	}
	var peak float64
	_, err = fmt.Sscan(u.sh(fmt.Sprintf("awk '/VmHWM/ {print $2}' /proc/%d/status", guarded.server.Process.Pid)), &peak)
	must(b, err)
	b.ReportMetric(size*float64(b.N)/1e6/seconds[direct], "MB/s-direct")
	b.ReportMetric(100*seconds[direct]/seconds[guarded], "%-of-direct")
	b.ReportMetric(peak/1000, "MB-peak")
}
