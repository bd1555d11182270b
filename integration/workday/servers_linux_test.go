package workday

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

func fetch(t *testing.T, url string) string {
	t.Helper()
	resp, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return string(body)
}

func TestAViteAppStartsAndIsFetched(t *testing.T) {
	t.Parallel()
	u := newUser(t, realRoot)
	u.installNode()
	u.place(projectTool(t, "vite/node_modules"), "packages")
	u.sh("cp -a ~/packages node_modules")
	u.write(u.home, files{".npmrc": "registry=https://registry.test/"})
	u.write(u.root, files{
		"package.json": `{"type": "module", "scripts": {"dev": "vite"}}`, ".env": "VITE_TITLE=Title from the settings\n",
		"index.html": `<h1>%VITE_TITLE%</h1><script type="module" src="/main.js"></script>`, "main.js": "console.log(import.meta.env.VITE_TITLE)",
	})
	flags := u.initialise()

	out, _ := u.serve(flags...).attempt("npm", "run", "dev")
	has(t, out, `".env"`, "--exec-allow-path")

	a := u.serve(append(flags, "--exec-allow-path=.env", "--exec-publish=5173")...)
	id := a.start("ready in", "npm", "run", "dev")
	has(t, a.call("http_get", args{"url": "http://localhost:5173/"}), "Title from the settings")
	has(t, a.call("read_file", args{"path": "http://localhost:5173/main.js"}), "Title from the settings")
	has(t, fetch(t, "http://127.0.0.1:5173/"), "Title from the settings")
	a.refused("read_file", args{"path": ".env"})

	a.call("edit_file", args{"path": "index.html", "old_string": "<h1>", "new_string": "<h1>Edited. "})
	has(t, a.call("http_get", args{"url": "http://localhost:5173/"}), "Edited.")
	a.call("process", args{"action": "kill", "id": id})
	a.refused("http_get", args{"url": "http://localhost:5173/"})
}

// echoServer answers with the request's headers, or redirects to the URL in its query.
const echoServer = `#!/usr/bin/python3 -u
import http.server, sys
class Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        target = self.path.partition('?')[2]
        self.send_response(302 if target else 200)
        self.send_header('Location', target)
        self.send_header('Content-Type', 'text/plain')
        self.end_headers()
        self.wfile.write(b'inside\n' + str(self.headers).encode()[::-1])
server = http.server.HTTPServer(('127.0.0.1', int(sys.argv[1])), Echo)
print('ready')
server.serve_forever()
`

func TestADevServerGetsNoCredentialAndOpensNoDoor(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	u.write(u.root, files{"serve": echoServer})
	u.env = append(u.env, "TOKEN="+canary)
	outside := func() (port string) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { listener.Close() })
		go func() {
			_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprint(w, "outside, with a login: ", strings.Contains(r.Header.Get("Authorization"), canary))
			}))
		}()
		return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	}
	port, private := outside(), outside()
	url := "http://127.0.0.1:" + port + "/"

	a := u.serve("--exec-workspace", "--net", "--allow-addr=127.0.0.1", "--http-credential=http://127.0.0.1:"+port+"=Authorization:TOKEN")
	has(t, a.call("http_get", args{"url": url}), "outside, with a login: true")
	a.start("ready", "./serve", port)
	page := a.call("http_get", args{"url": url})
	has(t, page, "inside", ":tsoH")
	lacks(t, page, "noitazirohtuA")

	a = u.serve("--exec-workspace", "--net")
	a.refused("http_get", args{"url": url})
	a.start("ready", "./serve", port)
	has(t, a.call("http_get", args{"url": url}), "inside")
	a.refused("http_get", args{"url": url + "?http://127.0.0.1:" + private + "/"})
}
