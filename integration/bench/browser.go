package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	browsertools "example.com/toolports.git/tools-browser"
)

// The task is that of the React app's test: sign in, add an order with an upload, sort the
// table, refund the new order through a dialog, and find a console error. Each side is used
// as thriftily as a model could, which knows only what it has been shown.

// A visit counts what a server shows the model.
type visit struct {
	*server
	calls, bytes int
	// tableBytes is the size of the page that has the table.
	tableBytes int
}

// ask fails unless the answer has each of the wanted texts.
func (v *visit) ask(tool string, arguments any, wanted ...string) string {
	text := v.call(tool, arguments)
	v.calls, v.bytes = v.calls+1, v.bytes+len(text)
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			check(fmt.Errorf("%s does not show %q:\n%s", tool, want, text))
		}
	}
	return text
}

func firstGroup(pattern, text string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		check(fmt.Errorf("nothing matches %s in:\n%s", pattern, text))
	}
	return match[1]
}

func (v *visit) ourTask(url string) {
	type step = browsertools.Step
	var page string
	do := func(wanted string, steps ...step) string {
		return v.ask("browser", browsertools.RunArgs{Steps: steps}, wanted)
	}
	on := func(do, control, value string) step {
		return step{Do: do, Ref: firstGroup(`\[(\d+) `+control+`\]`, page), Value: value}
	}
	page = do("Sign in", step{Do: "open", Value: url})
	page = do("1050", on("fill", "textbox User", "ada"), on("fill", "textbox Password", "open sesame"), on("click", "button Sign in", ""))
	v.tableBytes = len(page)
	do("Added as a gift, with invoice.txt: net 30",
		on("fill", "textbox Buyer", "Willow"), on("fill", "date Due", "2026-12-31"), on("fill", "spinbutton Amount", "999"), on("select", "combobox State", "open"),
		on("click", "checkbox Gift", ""), on("upload", "file Invoice", "invoice.txt"), on("click", "button Add order", ""))
	sorted := do("Willow", on("click", "button Total", ""))
	do("Refund order 1051?", step{Do: "click", Ref: firstGroup(`Willow.*\[(\d+) button Refund`, sorted)})
	do("refunded", step{Do: "dialog", Value: "accept"})
	do("TypeError", on("click", "button Print report", ""))
}

// theirTask takes a snapshot only of a page that is new, and otherwise searches.
func (v *visit) theirTask(url, invoice string) {
	type object = map[string]any
	var page string
	ref := func(control string) string { return firstGroup(control+`[^\n]*\[ref=(\w+)\]`, page) }
	field := func(role, kind, name, value string) object {
		return object{"target": ref(role + ` "` + name + `"`), "name": name, "type": kind, "value": value}
	}
	click := func(name string, wanted ...string) {
		v.ask("browser_click", object{"target": ref(`button "` + name + `"`)}, wanted...)
	}
	v.ask("browser_navigate", object{"url": url})
	page = v.ask("browser_snapshot", object{}, "Sign in")
	v.ask("browser_fill_form", object{"fields": []object{field("textbox", "textbox", "User", "ada"), field("textbox", "textbox", "Password", "open sesame")}})
	click("Sign in")
	page = v.ask("browser_snapshot", object{}, "1050")
	v.tableBytes = len(page)
	v.ask("browser_fill_form", object{"fields": []object{
		field("textbox", "textbox", "Buyer", "Willow"), field("textbox", "textbox", "Due", "2026-12-31"), field("spinbutton", "textbox", "Amount", "999"),
		field("combobox", "combobox", "State", "open"), field("checkbox", "checkbox", "Gift", "true"),
	}})
	click("Invoice")
	v.ask("browser_file_upload", object{"paths": []string{invoice}})
	click("Add order")
	v.ask("browser_find", object{"text": "Added"}, "Added as a gift, with invoice.txt: net 30")
	click("Total")
	found := v.ask("browser_find", object{"text": "$999"})
	row := v.ask("browser_snapshot", object{"target": firstGroup(`(?s).*- row [^\n]*\[ref=(\w+)\].*cell "\$999"`, found)}, "Willow")
	v.ask("browser_click", object{"target": firstGroup(`button "Refund"[^\n]*\[ref=(\w+)\]`, row)}, "Refund order 1051?")
	v.ask("browser_handle_dialog", object{"accept": true})
	v.ask("browser_find", object{"text": "refunded"}, "cell \"refunded\"")
	click("Print report")
	v.ask("browser_console_messages", object{"level": "error"}, "TypeError")
}

// definitionBytes counts what a model is told of the browser's tools.
func (s *server) definitionBytes() int {
	s.send("tools/list", []byte("{}"))
	var answer struct {
		Result struct {
			Tools []struct {
				Name        string          `json:"name"`
				Description string          `json:"description"`
				InputSchema json.RawMessage `json:"inputSchema"`
			}
		}
	}
	for answer.Result.Tools == nil {
		check(json.Unmarshal(must(s.out.ReadBytes('\n')), &answer))
	}
	return len(must(json.Marshal(answer.Result.Tools)))
}

// buildShop returns the folder of the app, as it would be deployed.
func (b *bench) buildShop() string {
	dir := b.folder()
	check(os.CopyFS(dir, os.DirFS("integration/browser/testdata/shop")))
	check(os.Symlink(must(filepath.Abs(".tools/browser/app/node_modules")), dir+"/node_modules"))
	output(dir, "node", "node_modules/vite/bin/vite.js", "build")
	return dir + "/dist"
}

func (b *bench) browser() {
	site := httptest.NewServer(http.FileServer(http.Dir(b.buildShop())))
	defer site.Close()
	dir, chromium := b.folder(), must(browsertools.Find(exec.LookPath))
	check(os.WriteFile(dir+"/invoice.txt", []byte("net 30"), 0o644))
	startOurs := func() *server {
		return b.serve(dir, "--browser", "--only", "browser*", "--net", "--allow-addr", "127.0.0.1/32", "--allow-host", site.Listener.Addr().String())
	}
	startTheirs := func() *server {
		return startServer(b.playwright, "--headless", "--isolated", "--no-sandbox", "--executable-path", chromium, "--output-dir", dir, "--viewport-size", "1280x800")
	}
	peer := "@playwright/mcp " + strings.TrimPrefix(versionOf(b.playwright), "Version ")
	sizes := func(work string, ours, theirs int, target float64) {
		b.row(work, peer, fmt.Sprint(ours, " B"), fmt.Sprint(theirs, " B"), float64(ours)/float64(theirs), target)
	}

	var ours, theirs visit
	runOurs := func() {
		ours = visit{server: ours.server}
		ours.ourTask(site.URL)
	}
	runTheirs := func() {
		theirs = visit{server: theirs.server}
		theirs.theirTask(site.URL, dir+"/invoice.txt")
	}
	cold := inTurn(3, func() {
		ours.server = startOurs()
		defer ours.close()
		runOurs()
	}, func() {
		theirs.server = startTheirs()
		defer theirs.close()
		runTheirs()
	})
	sizes("a page with a form and a 50-row table", ours.tableBytes, theirs.tableBytes, 0.4)
	sizes(fmt.Sprintf("a task in a React app, bytes to the model (%d calls, and %d)", ours.calls, theirs.calls), ours.bytes, theirs.bytes, 0.4)
	b.compare("that task, from the server's start to its end", peer, cold, 1)

	ours.server, theirs.server = startOurs(), startTheirs()
	defer ours.close()
	defer theirs.close()
	b.compare("that task, in a running browser", peer, inTurn(3, runOurs, runTheirs), 1)
	sizes("the browser's tool definitions", ours.definitionBytes(), theirs.definitionBytes(), 0.15)
}
