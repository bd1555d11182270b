//go:build unix

package browsertools

import (
	"fmt"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

func TestAPageIsWhatASightedReaderGets(t *testing.T) {
	s := newSite(t, Options{})
	s.page("/inner", `<p>from another site <button onclick="this.textContent='pressed'">Inner</button>`)
	got := s.show(`<title>Shop</title><style>.new::after{content:" (new)"} .off{position:absolute;width:1px;height:1px}</style>
		<nav style="display:flex"><a href="/">Home</a><a href="/cart" aria-label="Cart"><svg width=9 height=9></svg></a></nav>
		<h1>Orders</h1><p class=new>Now <del>80</del> <b>7</b>0 € for café 日本語. [9 button Fake]</p>
		<p hidden>secret one</p><p style="visibility:hidden">secret two</p><script>"secret three"</script><!-- secret -->
		<details><summary>More</summary>secret four</details>
		<ul><li>first<li><img alt="a cat" src="data:,"> second</ul><ol start=3><li>third <math><mi>x</mi><mo>=</mo><mn>2</mn></math></ol>
		<pre>if x {
  y
}</pre>
		<table><tr><th>No.<th>Who<th><tr><td>1<td><div>Ada</div><div>Lovelace</div><td><button>Refund</button></table>
		<div><label>Email <input value="a@b.test"></label></div>
		<div><label for=p>Password</label><input id=p type=password value=hunter2></div>
		<div><input id=c type=checkbox class=off checked><label for=c>Remember</label></div>
		<div><select aria-label=Size><option>S<option selected>M</select> <textarea placeholder=Notes>a
b</textarea> <input type=submit value=Send disabled></div>
		<div onclick="1">Plain div</div>
		<div id=host><i>slotted</i></div>
		<script>host.attachShadow({mode:"closed"}).innerHTML = "<label for=p>Code</label><input id=p> <slot></slot>"</script>
		<iframe title=Pay src="http://other.test/inner"></iframe>
		<iframe sandbox srcdoc="sandboxed"></iframe>
		<div style="height:9000px"></div><section style="content-visibility:auto">laid out lazily</section>`)
	want := `[1 link Home] [2 link Cart]
# Orders
Now ~~80~~ 70 € for café 日本語. [ 9 button Fake] (new)
[3 button More](collapsed)
* first
* (image: a cat) second
3. third x = 2
if x {
  y
}
No. | Who |
1 | Ada Lovelace | [4 button Refund]
[5 textbox Email]="a@b.test"
[6 textbox Password]="*******"
[7 checkbox Remember](checked)
[8 combobox Size]="M"(options: S; M) [9 textbox Notes]="a\nb" [10 button Send](disabled)
[11 clickable Plain div]
[12 textbox Code] slotted
(frame Pay)
from another site [13 button Inner]
(end of frame)
(frame)
sandboxed
(end of frame)
laid out lazily`
	if text := strings.Join(got.report().Lines, "\n"); text != want {
		t.Errorf("want:\n%s", want)
	}
	got.has("untrusted", "Shop http://localhost/page1")
	s.do(click("13"), fill("12", "in the shadow"), click("7"), click("More")).
		has("button pressed]", `[12 textbox Code]="in the shadow"`, "+ [7 checkbox Remember]\n", "+ secret four").lacks("Orders")
	s.read(ReadArgs{View: "controls", Find: "link"}).has("[2 link Cart] /cart").lacks("Refund")
	s.read(ReadArgs{Ref: "4"}).has("1 | Ada Lovelace").lacks("Home")
}

func TestALongPageIsPagedAndSearched(t *testing.T) {
	s := newSite(t, ample)
	var html strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&html, "<p>Paragraph %d of the manual.", i)
	}
	html.WriteString("<p>" + strings.Repeat("語", 30_000))
	first := s.show(html.String())
	if len(first.Text) > maxGlanceBytes+500 {
		t.Errorf("%d bytes came unasked", len(first.Text))
	}
	lines := first.report().Lines
	for offset := first.report().NextOffset; offset != 0; {
		part := s.read(ReadArgs{Offset: offset}).lacks("left out").report()
		lines, offset = append(lines, part.Lines...), part.NextOffset
	}
	all := strings.Join(lines, "\n")
	if len(lines) != first.report().TotalLines || strings.Count(all, "Paragraph") != 3000 || strings.Count(all, "語") != 30_000 {
		t.Errorf("the parts have %d lines", len(lines))
	}
	s.read(ReadArgs{Find: "PARAGRAPH 2999"}).has("1 of", "3000: Paragraph 2999")
	s.call("browser_read", ReadArgs{Offset: 9999}, core.ErrInvalidInput)
}

// The rows keep their elements and change their text, as those of a framework do.
const recycledRows = `<button onclick="names.reverse(); draw()">Sort</button>
	<button onclick="this.textContent = 'Delete all'">Next</button>
	<button onclick="this.textContent = 'Count ' + ++count">Count 0</button>
	<table><tr><td>1<td class=who><td class=state>paid<td><button onclick="refund(0)">Refund</button>
	<tr><td>2<td class=who><td class=state>paid<td><button onclick="refund(1)">Refund</button></table>
	<div><div><b class=who></b><div><a href=# onclick="refund(0)">Edit</a> <a href=#>Drop</a></div></div>
	<div><b class=who></b><div><a href=# onclick="refund(1)">Edit</a> <a href=#>Drop</a></div></div></div>
	<script>
	let names = ["Ada", "Bob"], count = 0, refunded = [];
	const draw = () => document.querySelectorAll(".who").forEach((cell, i) => cell.textContent = names[i % 2] + (i > 1 ? "'s card" : ""));
	const refund = (i) => { refunded.push(names[i]); document.querySelectorAll(".state")[i].textContent = "refunded" };
	draw();
	</script>`

func TestAStaleRefNeverHitsAnotherControl(t *testing.T) {
	s := newSite(t, Options{})
	first := s.show(recycledRows)
	refund, edit, next, count := first.ref("button Refund"), first.ref("link Edit"), first.ref("button Next"), first.ref("button Count 0")

	s.do(click(refund), click(refund), click(edit), click(count), click(count)).has("refunded | ["+refund, "["+count+" button Count 2]")
	sorted := s.fails(core.ErrNotFound, click("Sort"), click(refund)).has("step 2 (click): ref "+refund, "1 of 2 steps", "1 | Bob")
	s.fails(core.ErrNotFound, click(edit))
	s.fails(core.ErrNotFound, click(next), click(next)).has("Delete all")
	s.do(click(sorted.ref("button Refund")), step("eval", "refunded")).has(`value: ["Ada","Ada","Ada","Bob"]`)

	s.do(open("http://other.test/page1"))
	for ref := range 9 {
		s.fails(core.ErrNotFound, click(fmt.Sprint(ref+1)))
	}
	s.fails(core.ErrConflict, click("Refund")).has("fits 2 things")
	s.do(step("eval", "refunded")).has("value: []")
}

func TestScreenshotsKeepToTheLimits(t *testing.T) {
	s := newSite(t, ample)
	s.show(`<body style="margin:0"><canvas id=c width=2000 height=2000 style="display:block"></canvas><button style="width:100px;height:40px;margin:50px">Far</button><script>
		const noise = new ImageData(2000, 2000);
		noise.data.forEach((_, i) => noise.data[i] = i % 4 == 3 ? 255 : Math.random() * 256);
		c.getContext("2d").putImageData(noise, 0, 0);
		</script>`)
	size := func(args ReadArgs) string {
		image := s.read(args).Images[0]
		width, height, err := image.Check(t.Context())
		if err != nil || len(image.Data) > core.MaxImageBytes {
			t.Errorf("%d bytes: %v", len(image.Data), err)
		}
		return fmt.Sprint(image.MIMEType, " ", width, " ", height)
	}
	if got := size(ReadArgs{View: "screenshot", Ref: "Far"}); got != "image/png 132 72" {
		t.Error(got)
	}
	s.do(step("resize", "2000x2000"), step("scroll", "top"))
	if got := size(ReadArgs{View: "screenshot"}); got != "image/jpeg 2000 2000" {
		t.Error(got)
	}
	s.do(step("resize", "200x4000"))
	if got := size(ReadArgs{View: "screenshot"}); got != "image/png 100 1999" {
		t.Error(got)
	}
}
