package markup

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html"
)

func convert(t testing.TB, source string) string {
	t.Helper()
	tree, err := Parse(t.Context(), source, &url.URL{Scheme: "https", Host: "a.test", Path: "/d/p"})
	if err != nil {
		t.Fatal(err)
	}
	text, _ := tree.Markdown(t.Context(), tree.Root)
	return text
}

var conversions = [][2]string{
	{"<h2>A <i>b</i><br>c</h2>x<p>one\r\n two<p>three<br>four<hr>", "## A *b* c\n\nx\n\none two\n\nthree\nfour\n\n---"},
	{"a<b> b <strong>c</strong> </b>d<em></em> 2<sup>8</sup>", "a **b c** d 2<sup>8</sup>"},
	{"<p># not<p>snake_case * &lt;T&gt;", "\\# not\n\nsnake_case * <T>"},
	{`<a href="../x y(1)">[a]</a> <a href="#top">b</a> <a href=" javascript:x()">c</a>`, `[\[a\]](https://a.test/x%20y%281%29) b c`},
	{`<base href="//b.test/z/"><img src=i.png alt="a cat"><img src="data:x" alt=dog><img src=j.png>`, "![a cat](https://b.test/z/i.png)dog"},
	{"<a href=/x><h3>T</h3><p>d</p></a>", "### [T](https://a.test/x)\n\n[d](https://a.test/x)"},
	{"<ul><li>a<ol start=9><li>b<li>c</ol><li><input type=checkbox checked>d</ul>e", "- a\n  9. b\n  10. c\n- [x] d\n\ne"},
	{"<blockquote>a<p>b<pre>c\n d</pre></blockquote>", "> a\n>\n> b\n>\n> ```\n> c\n>  d\n> ```"},
	{"<pre><code class='x language-go'>\n\ta := `<b>b</b>`\n\n```</code></pre>", "````go\n\ta := `b`\n\n```\n````"},
	{"use <code>a`b</code>, <code>c</code>", "use `` a`b ``, `c`"},
	{"<dl><dt>a<dd>b<dt>c<dd>d</dl>", "a\n: b\nc\n: d"},
	{"<table><caption>T<thead><tr><th>a<th>b<tbody><tr><td><p>1<p><code>|</code><td><b>2</table>x", "T\n\n| a | b |\n| --- | --- |\n| 1<br>`\\|` | **2** |\n\nx"},
	{"<table><tr><td rowspan=2>a<td colspan=2>b<tr><td>c<td>d</table>", "| a | b | |\n| --- | --- | --- |\n| | c | d |"},
	{"<table><tr><td>1<td><pre>a\nb</pre></table>", "1\n\n```\na\nb\n```"},
	{"<b><p>a</b></p>b</div></td>c", "**a**\n\nbc"},
	{"<title>t</title><script>'<p>x'</script><style>x</style><template><p>x</template><svg><title/><path/><text>x</svg><!--x-->a", "a"},
	{`<p hidden>x<p>a<i style="DISPLAY:/**/ none !important">x</i><i style="opacity:0.0">x</i><i style="left:-9999px">x</i><i aria-hidden=true>x</i>`, "a"},
	{`<div style="font-size:0">x<b>x</b><span style="font-size:9px">a</span></div><div hidden=until-found>b</div><dialog>x</dialog>`, "a\n\nb"},
	{"a\u200b\U000e0041\x00\x1bb", "ab"},
	{`a<img alt=x src="data:` + strings.Repeat("A", 2*maxTagBytes) + `">b`, "ab"},
	{strings.Repeat("<div>", 900) + "a<p hidden>x</p>" + strings.Repeat("</div>", 900) + "<h1>b", "a\n\n# b"},
	{"<pre><input><code class=language-js>a();</code><code class=language-js>b();</code><button>copy</button></pre>", "```js\na();\nb();\n```"},
	{"<pre>f<div>where T,</div>{}</pre>", "```\nf\nwhere T,\n{}\n```"},
	{"<tt><h1>T</h1><p>a<ul><li>b</ul></tt>", "# T\n\na\n\n- b"},
	{"<video src=x /><canvas/>a <select><option>x<input>b <svg><title>x</svg>c", "a b c"},
	{"<head><noscript><link></head><body>a", "a"},
	{`<p style="color:transparent">x<p style="background-clip:text;color:transparent">a`, "a"},
	{"<table><font><tr><td>a<td>b</tr><tr><b><td>c<td>d</b></tr></font></table>", "| a | b |\n| --- | --- |\n| c | d |"},
	{"<ol><li>a<li value=7>b<li>c</ol>", "1. a\n7. b\n8. c"},
	{`<math><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>+</mo><msqrt><mi>x</mi></msqrt></math> <math alttext="x^2"><mi>x</mi></math>`, "(1)/(2)+√(x) $x^2$"},
	{`<h2><a href="#t">§</a>C#<a href="#t">#</a></h2>see <a href="#t">§ 2</a>`, "## C#\n\nsee § 2"},
	{`<meta http-equiv=Refresh content="0; URL='../new?a=1'"><meta http-equiv=refresh content=30>`, "[Redirect](https://a.test/new?a=1)"},
	{"<frameset><frame src=a><frame src=b></frameset>", "[Frame](https://a.test/d/a)\n[Frame](https://a.test/d/b)"},
	{"<ol><li>a</li><ul><li>b</li></ul><li>c</ol>", "1. a\n   - b\n2. c"},
	{"x<code># a<br>\n&nbsp;b</code>y", "x\n\n```\n# a\n b\n```\n\ny"},
}

func TestMarkdown(t *testing.T) {
	for _, c := range conversions {
		if got := convert(t, c[0]); got != c[1] {
			t.Errorf("%.200q\n got %.200q\nwant %q", c[0], got, c[1])
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	for _, c := range conversions {
		f.Add(c[0][:min(len(c[0]), 300)])
	}
	for _, c := range sights {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, source string) {
		if text := convert(t, strings.ToValidUTF8(source, "")); !utf8.ValidString(text) || len(text) > maxOutputBytes {
			t.Fatalf("the Markdown is not valid or not bounded: %.200q", text)
		}
	})
}

func TestParseStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Parse(ctx, "<p>a", &url.URL{}); err == nil {
		t.Error("a canceled parse succeeded")
	}
}

func goDoc(t testing.TB, name string) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "doc", name))
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("this Go distribution has no documents:", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func TestGoDocumentsConvertWhole(t *testing.T) {
	seen := map[string]int{}
	for _, name := range []string{"go_spec.html", "go_mem.html", "asm.html"} {
		checkWhole(t, name, goDoc(t, name), seen)
	}
	// Those documents have no table.
	checkWhole(t, "a table", "<table><tr><th>Call<th>Gives<tr><td><code>len(s)</code><td>the <i>length</i></table>", seen)
	t.Log(seen)
	if seen["pre"] < 100 || seen["h3"] < 50 || seen["tr"] == 0 {
		t.Errorf("too little was checked: %v", seen)
	}
}

// checkWhole looks for all that a standard parser finds, and counts it by element.
func checkWhole(t *testing.T, name, source string, seen map[string]int) {
	text := convert(t, source)
	squeeze := func(s string) string {
		return strings.Join(strings.Fields(strings.NewReplacer("`", "", "*", "", `\`, "").Replace(s)), "")
	}
	squeezed := squeeze(text)
	oracle, err := html.Parse(strings.NewReader(source))
	if err != nil {
		t.Fatal(err)
	}
	for n := range oracle.Descendants() {
		var found bool
		switch {
		case n.Parent.Data == "style":
			found = !strings.Contains(text, strings.TrimSpace(n.Data))
		case n.Type == html.TextNode:
			at := strings.Index(squeezed, squeeze(n.Data))
			found = at >= 0
			if found {
				squeezed = squeezed[at:] // so the order is checked too
			}
		case n.Data == "pre":
			found = hasCode(text, n)
		case headingLevel(n.DataAtom) > 0 && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode:
			found = strings.Contains("\n"+text, "\n"+strings.Repeat("#", headingLevel(n.DataAtom))+" "+strings.TrimSpace(verbatim(n))+"\n")
		case n.Data == "tr":
			found = hasRow(text, n, squeeze)
		default:
			continue
		}
		seen[n.DataAtom.String()]++
		if !found {
			t.Errorf("%s lost %.80q %.80q", name, n.Data, verbatim(n))
		}
	}
}

// hasCode looks for a fenced block with the same lines, indented as in a list.
func hasCode(text string, pre *html.Node) bool {
	block := "\n" + strings.TrimRight(strings.TrimLeft(verbatim(pre), "\n"), " \t\n") + "\n```"
	for indent := range 8 {
		if strings.Contains(text, "```"+strings.ReplaceAll(block, "\n", "\n"+strings.Repeat(" ", indent))) {
			return true
		}
	}
	return false
}

func hasRow(text string, row *html.Node, squeeze func(string) string) bool {
	want := "|"
	for cell := range row.ChildNodes() {
		if cell.Type == html.ElementNode {
			want += squeeze(verbatim(cell)) + "|"
		}
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "|") && squeeze(line) == want {
			return true
		}
	}
	return false
}

func BenchmarkGoSpec(b *testing.B) {
	source := goDoc(b, "go_spec.html")
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		convert(b, source)
	}
}
