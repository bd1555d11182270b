//go:build unix

package browsertools

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

func TestAFormIsFilledWithRealEvents(t *testing.T) {
	s := newSite(t, Options{})
	s.HandleFunc("/sent", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(200 * time.Millisecond)
		_ = r.ParseForm()
		fmt.Fprint(w, r.PostForm)
	})
	s.show(`<form action=/sent method=post><input name=who value=old required><input name=day type=date><textarea name=note>x</textarea>
		<select name=tags multiple><option>a<option value=2>b<option>c</select><input name=ok type=checkbox><input name=gone value=x>
		<button>Send</button></form><div contenteditable id=editor>old <b>text</b></div>
		<script>seen = new Set; for (const kind of ["keydown", "input", "mousedown", "click"]) document.forms[0].who.addEventListener(kind, e => seen.add(kind + e.isTrusted))</script>`)
	s.do(fill("who", ""), click("Send")).has("The focused field is not valid")
	s.fails(core.ErrInvalidInput, fill("day", "31/12/2026")).has("2026-12-31")
	s.fails(core.ErrInvalidInput, fill("Send", "text")).has("is not a field")
	s.do(click("who"), fill("who", `Zoë "Q" 語🙂`), fill("day", "2026-12-31"), fill("note", "one\ntwo"), Step{"select", "tags", "2\nC"},
		fill("ok", "true"), fill("ok", "true"), fill("editor", "new"), Step{"press", "gone", "Control+A Delete"}, step("eval", "[...seen].sort()"),
	).has(`["clicktrue","inputtrue","keydowntrue","mousedowntrue"]`, `editor]="new"`)
	s.do(Step{"press", "who", "Enter"}).has("http://localhost/sent", `day:[2026-12-31] gone:[] note:[one`, `ok:[on] tags:[2 c] who:[Zoë "Q" 語🙂]`)
	s.do(step("back", "")).has("button Send")
	s.fails(core.ErrNotFound, step("back", ""))

	s.show(`<form onsubmit="this.after(task.value); task.value = ''; return false"><input id=task required><button>Add</button></form>`)
	s.do(click("Add")).has("not valid")
	s.do(fill("task", "Ship"), step("press", "Enter")).has("+ Ship").lacks("not valid")
	s.do(step("press", "Enter")).has("not valid")
}

func TestAStepWaitsAsAPersonWould(t *testing.T) {
	s := newSite(t, brief)
	s.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(400 * time.Millisecond)
		fmt.Fprint(w, "the answer")
	})
	s.HandleFunc("/poll", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.show(`<button onclick="start()">Start</button><p id=out>idle</p>
		<div id=veil hidden style="position:fixed;inset:0" onclick="out.textContent='the veil was hit'">Saving</div>
		<script>function start() {
			fetch("/poll", {keepalive: true});
			const b = Object.assign(document.createElement("button"), {textContent: "Late", disabled: true});
			b.onclick = async () => out.textContent = await (await fetch("/slow")).text();
			setTimeout(() => { document.body.append(b); veil.hidden = false }, 3300);
			setTimeout(() => b.disabled = false, 3600);
			setTimeout(() => veil.hidden = true, 3900);
		}</script>`)
	s.do(click("Start"), click("Late")).has("+ the answer")
	s.do(step("eval", "setTimeout(() => out.textContent = 'finished', 300)"), step("wait", "gone:the answer"), step("wait", "FINISHED"))
}

func TestWhatNeverComesIsNamed(t *testing.T) {
	s := newSite(t, brief)
	s.show(`<button onclick="document.title='hit'">Buy</button><div style="position:fixed;inset:0">We use cookies</div>`)
	s.fails(core.ErrTimeout, click("Buy"), step("eval", "document.title='went on'")).has("[1 button Buy] is covered by", "We use cookies", "0 of 2 steps")
	s.fails(core.ErrNotFound, click("Sell")).has(`"Sell"`)
	s.do(step("eval", "document.title + '.'")).has("value: .")
}

func TestTheMouse(t *testing.T) {
	s := newSite(t, Options{})
	s.show(`<style>#menu a{display:none} @media (hover:hover){#menu:hover a{display:block}} @media (max-width:500px){.wide{display:none}}</style>
		<header style="position:sticky;top:0;height:60px;background:white" class=wide>Wide</header><p id=out></p>
		<div id=menu>Account<a href="#x" onclick="say('signed out')">Sign out</a></div>
		<button ondblclick="say('twice')" oncontextmenu="say('menu'); return false">Cell</button>
		<div draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>
		<div ondragover="return false" ondrop="say('dropped ' + event.dataTransfer.getData('text'))" style="margin-top:50px">Done column</div>
		<div style="cursor:pointer" onpointerdown="held=1">Knob</div><div onpointerup="if (held) say('slid')">Track end</div>
		<div style="height:4000px"></div><button onclick="say('far')">Far</button><div style="height:900px"></div>
		<script>held = 0; say = (text) => out.textContent = text; onclick = e => e.clientX == 700 && say("at " + e.clientY)</script>`)
	s.do(Step{Do: "hover", Ref: "Account"}, click("Sign out")).has("+ signed out")
	s.do(Step{"click", "Cell", "double"}).has("+ twice")
	s.do(Step{"click", "Cell", "right"}).has("+ menu")
	s.do(Step{"drag", "Card", "Done column"}).has("+ dropped card")
	s.do(Step{"drag", "Knob", "Track end"}).has("+ slid")
	s.do(step("click", "700,300")).has("+ at 300")
	s.do(click("Far")).has("+ far")
	s.do(step("scroll", "top"), step("scroll", "down"), step("scroll", "20"), step("eval", "scrollY")).has("value: 700")
	s.do(step("resize", "390x844")).has("- Wide")
}

func TestDialogsAndTheConsole(t *testing.T) {
	s := newSite(t, Options{})
	s.show(`<button onclick="out.textContent = confirm('Really?')">Delete</button> <button onclick="out.textContent = prompt('Name?')">Rename</button>
		<button onclick="alert('One'); alert('Two'); console.log('%s has %d', 'Ada', 3, {a: 1}); null.boom">Save</button><p id=out></p><img src=/missing.png>
		<script>onbeforeunload = e => e.preventDefault()</script>`).has("console error: Failed to load resource", "missing.png")
	s.do(click("Delete")).has(`confirm dialog: "Really?"`)
	s.fails(core.ErrConflict, click("Save")).has("Really?")
	s.call("browser_read", ReadArgs{}, core.ErrConflict)
	s.fails(core.ErrInvalidInput, step("dialog", "not at all"))
	s.do(step("dialog", "dismiss")).has("+ false")
	s.do(click("Delete"), step("dialog", "accept")).has("+ true")
	s.do(click("Rename"), step("dialog", "Ada")).has("+ Ada")
	s.do(click("Save"), step("dialog", "accept")).has(`"One"`, `"Two"`, "console error: Uncaught TypeError", "page1:2").lacks("Ada has")
	s.do(step("wait", "")).lacks("console error")
	s.read(ReadArgs{View: "console"}).has("log: Ada has 3 {a: 1}", "TypeError")
	s.read(ReadArgs{View: "network"}).has("200 GET http://localhost/page1", "404 GET http://localhost/missing.png")
	s.do(step("eval", "document.body.innerHTML = '<input id=box oninput=confirm(this.value)>'"))
	s.fails(core.ErrConflict, fill("box", "abc")).has("not finished", `confirm dialog: "a"`)
	s.do(open("localhost/nothing")).has("unsaved changes", "The server answered 404")
}

func TestPopUpsBecomeTabs(t *testing.T) {
	s := newSite(t, Options{})
	s.page("/login", `<title>Login</title><script>console.error("early")</script><button onclick="opener?.postMessage('token', '*'); window.close()">Allow</button>`)
	first := s.show(`<button onclick="window.open('http://other.test/login')">Sign in</button> <a href=/login target=_blank>Help</a><p id=out></p>
		<script>onmessage = e => out.textContent = "got " + e.data</script>`)
	s.do(click("Sign in")).has("opened tab 2", "tab 2 (2 are open): Login", "console error: early", "button Allow")
	s.fails(core.ErrNotFound, click(first.ref("link Help")))
	s.do(click("Allow")).has("+ got token")
	s.do(click("Help")).has("opened tab 3", "button Allow")
	s.read(ReadArgs{View: "tabs"}).has("1: ", `3: "Login" http://localhost/login (current)`)
	s.do(step("tab", "1"), step("eval", "window.open().document.write('never closed')")).has("opened tab 4", "never closed")
	s.do(step("close", "3"), step("close", "")).has("http://localhost/page1")
	s.do(step("close", "")).has("the browser has ended")
	s.call("browser_read", ReadArgs{}, core.ErrNotFound)
	s.do(open("localhost/login")).lacks("[1 ")
}

func TestEval(t *testing.T) {
	s := newSite(t, ample)
	s.show(`<p>One</p><input id=box value=v>`)
	for code, want := range map[string]string{
		"const a = 2; a * 3": "6", "await Promise.resolve({a: [1]})": `{"a":[1]}`, "Promise.resolve('later')": "later", "() => 7": "7",
		"const b = await 4; return b // four": "4",
		"document.querySelector('p')":         `"<p>One</p>"`, "undefined": "undefined", "null": "null", "'a\\0b'.length": "3",
	} {
		if got := s.do(step("eval", code)).report().Values[0]; got != want {
			t.Errorf("%s gave %s", code, got)
		}
	}
	s.do(Step{"eval", "box", "e => e.value + e.id;"}).has("value: vbox")
	s.fails(core.ErrFailed, step("eval", "nothing.here")).has("ReferenceError")
	s.fails(core.ErrTooLarge, step("eval", "'x'.repeat(40e6)"))
	if text := s.do(step("eval", "'x'.repeat(1e6)")).Text; len(text) > core.DefaultMaxOutputBytes*2/3 || !strings.Contains(text, "bytes") {
		t.Errorf("a long value takes %d bytes", len(text))
	}
}

func TestAMistakeIsFoundBeforeAnyStep(t *testing.T) {
	browser, err := New(func(context.Context) (Sandbox, string, error) {
		t.Error("a browser was started")
		return nil, "", core.ErrUnavailable
	}, Options{})
	must(t, err)
	for _, bad := range []Step{
		{Do: "click"}, {"click", "1", "thrice"}, {Do: "fill"}, {Do: "drag", Ref: "1"}, step("press", "hello"), step("resize", "9999x10"), step("resize", "big"),
		step("tab", "next"), step("scroll", "sideways"), step("wait", "5m"), step("open", ""), step("open", "http://"), step("jump", ""),
	} {
		_, err := browser.Run(t.Context(), RunArgs{[]Step{open("localhost"), bad}})
		if core.CodeOf(err) != core.ErrInvalidInput || !strings.Contains(err.Error(), "step 2") {
			t.Errorf("%v: %v", bad, err)
		}
	}
}
