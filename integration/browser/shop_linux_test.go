package browser

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	browsertools "example.com/toolports.git/tools-browser"
)

func TestAnAgentUsesItsOwnReactApp(t *testing.T) {
	t.Parallel()
	modules, _ := filepath.Abs("../../.tools/browser/app/node_modules")
	_, err := os.Stat(modules)
	needs(t, err)
	_, err = exec.LookPath("node")
	needs(t, err)
	root := t.TempDir()
	must(t, os.CopyFS(root, os.DirFS("testdata/shop")))
	must(t, os.CopyFS(root+"/node_modules", os.DirFS(modules)))
	must(t, os.WriteFile(root+"/invoice.txt", []byte("net 30"), 0o644))
	must(t, os.WriteFile(root+"/server.pem", []byte("canary"), 0o644))
	must(t, os.WriteFile(root+"/.env", []byte("VITE_KEY=canary"), 0o644))
	a := newAgent(t, kit.Config{Root: root, Write: true, Commands: kit.Commands{Toolchains: []string{"node"}, CacheDir: t.TempDir()}, Web: kit.Web{Get: true}})

	a.fails(core.ErrDenied, open("localhost:5173")).has("localhost:5173 was not reached: no command of yours listens")
	vite := map[string]any{"command": "node", "args": []string{"node_modules/vite/bin/vite.js"}}
	input, _ := json.Marshal(vite)
	stopped, _ := a.set.Call(t.Context(), core.Call{Tool: "exec", Input: input})
	reply{stopped, t}.has("EACCES", "--exec-allow-path", "set envDir: false")
	a.call("write_file", map[string]any{"path": "vite.config.mjs", "content": "export default {envDir: false}"}, "")
	vite["background"] = true
	id := a.call("exec", vite, "").find(`process (\w+)`)
	a.call("process", map[string]any{"action": "wait", "id": id, "until": "Local:", "timeout_seconds": 60}, "")
	a.call("http_get", map[string]any{"url": "http://localhost:5173/"}, "").has("open it with the tool browser")

	login := a.do(open("http://localhost:5173/"), wait("Sign in")).has("Shop admin", "button Sign in](disabled)")
	user, password := login.find(`\[(\d+) textbox User\]`), login.find(`\[(\d+) textbox Password\]`)
	a.do(fill(user, "ada"), fill(password, "guess"), click("button Sign in")).has("+ Wrong password")
	orders := a.do(fill(password, "open sesame"), step{Do: "press", Value: "Enter"}).has("Signed in as ada", "| Alder Books | 2026-03-01 | $20 | paid |", "link 1050]")
	firstRefund := orders.find(`Alder Books.*\[(\d+) button Refund`)

	a.fails(core.ErrDenied, step{Do: "upload", Ref: "Invoice", Value: "server.pem"})
	a.do(fill("Buyer", "Willow & Co"), fill("Due", "2026-12-31"), fill("Amount", "999"), step{Do: "select", Ref: "State", Value: "open"}, click("Gift"),
		step{Do: "upload", Ref: "Invoice", Value: "invoice.txt"}, click("Add order"),
	).has("+ Added as a gift, with invoice.txt: net 30", "link 1051] | Willow & Co | 2026-12-31 | $999 | open")

	// After the sort, the element that refunded the first order refunds another.
	sorted := a.fails(core.ErrNotFound, click("Total"), click(firstRefund))
	a.do(click(sorted.find(`Willow.*\[(\d+) button Refund`))).has(`confirm dialog: "Refund order 1051?"`)
	a.do(step{Do: "dialog", Value: "accept"}).has("$999 | refunded")

	a.do(click("Print report")).has("console error: Uncaught TypeError", "app.jsx")
	a.call("browser_read", browsertools.ReadArgs{View: "console", Find: "TypeError"}, "").has("at printReport")
	shot := a.call("browser_read", browsertools.ReadArgs{View: "screenshot"}, "").Images[0]
	must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), "shop.png"), shot.Data, 0o644))

	// The fix reaches the page over Vite's WebSocket.
	a.call("edit_file", map[string]any{"path": "app.jsx", "old_string": "<h1>Sign in</h1>", "new_string": "<h1>Welcome back</h1>"}, "")
	a.do(wait("Welcome back"))
}
