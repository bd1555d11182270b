package markup

import (
	"net/url"
	"testing"
)

// Each page has its Markdown, and what is said to be left out.
var sights = map[string][3]string{
	"MediaWiki's formula": {
		`The area is <span><span style="display: none;"><math alttext="{\displaystyle \pi r^{2}}"><semantics><mi>π</mi><annotation encoding="application/x-tex">x</annotation></semantics></math></span>` +
			`<img src="/m.svg" aria-hidden="true" alt="{\displaystyle \pi r^{2}}"></span> at most.`,
		`The area is $\pi r^{2}$ at most.`,
	},
	"the same, hidden by a class": {`a <span class=x><math alttext="y"><mi>y</mi></math></span><img src=m aria-hidden=true alt=y> b`, "a $y$ b"},
	"the same, as a block":        {`<div style="display:none"><math><mi>y</mi></math></div><img src=m aria-hidden=true alt=y>`, "$y$"},
	"KaTeX": {
		`<span><math><semantics><msup><mi>x</mi><mn>2</mn></msup><annotation encoding="application/x-tex">x^2</annotation></semantics></math></span><span aria-hidden="true"><span>x</span>2</span>!`,
		"$x^2$!",
	},
	"MathJax 2": {`a <script type="math/tex; mode=display">x < 1</script><p hidden><script type="math/tex">y</script>`, "a $x < 1$"},
	"MathJax 3": {`<mjx-container><svg aria-hidden=true><path/></svg><mjx-assistive-mml><math><mi>x</mi></math></mjx-assistive-mml></mjx-container>`, "x"},
	"bare MathML": {
		`<math><munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd><mtd>4</mtd></mtr></mtable></math>`,
		"(∑)_(i)^(n)[1,2;3,4]",
	},
	"a formula with no twin": {`a <math style="display:none"><mi>x</mi></math> b <img src=c alt=cat>`, "a b ![cat](https://a.test/c)", "1 hidden formula"},

	"a picture for the eye only": {`<span aria-hidden=true><img src=c alt=cat></span><span hidden><img aria-hidden=true src=d alt=dog></span>`, "![cat](https://a.test/c)"},
	"words for the eye only":     {`a<i aria-hidden=true>★</i><i aria-hidden=true>new <b>now</b></i>`, "a", "1 part marked as hidden"},
	"a struck price":             {`<span style="text-decoration: red line-through">80</span> <span>70</span> <i class="x line-through">9</i>`, "~~80~~ 70 *~~9~~*"},
	"struck by the page's sheet": {
		`<style>@charset "x"; .was, /* .now */ b.gone { color: red; text-decoration: line-through } @media print { .now { color: red } } .old{text-decoration:line-through}</style>` +
			`<span class="price was">80</span> <span class=now>70</span> <i class=gone>a</i> <b class=gone>b</b> <span class=old>c</span>`,
		"~~80~~ 70 *a* **~~b~~** ~~c~~",
	},
	"struck on a condition": {
		`<style>.done > .task, .a.b, .c:hover {text-decoration:line-through} @media print { .x {color:red} .d {text-decoration:line-through} }</style>` +
			`<span class=task>1</span> <span class=b>2</span> <span class=c>3</span> <span class=d>4</span>`,
		"1 2 3 4", "3 possible strike-throughs",
	},
	"readings":                    {`<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp>字<rt>ji</rt></ruby>`, "漢(kan)字(ji)"},
	"a struck row":                {`<table><tr><td>a<td>b<tr style="text-decoration-line:line-through"><td>c<td style="vertical-align:sub">d</table>`, "| a | b |\n| --- | --- |\n| ~~c~~ | ~~d~~ |"},
	"a raised digit":              {`10<span style="vertical-align:super">3</span>`, "10<sup>3</sup>"},
	"boxes":                       {`<p style="display:flex"><span>80</span><span>70</span></p>a<span style="display:block">b</span>c`, "80 70\n\na\nb\nc"},
	"kept lines":                  {"<p style='white-space:pre-line'>a\n<i>b\nc</i></p><div style='white-space:pre'>d\n  e</div>", "a\n*b*\n*c*\n\n```\nd\n  e\n```"},
	"a span for each line":        {`<pre><code><span class=line>a = 1</span><span class=line></span><span class="line hl"><span>b</span> = 2</span></code></pre>`, "```\na = 1\n\nb = 2\n```"},
	"lines that end themselves":   {"<pre><span class=line>a</span>\n<span class=line>b\n</span><span class=token-line>c<br></span><span data-line>d</span><br><span class=line>e</span></pre>", "```\na\nb\nc\nd\ne\n```"},
	"lines by style":              {`<pre><span style="display:block">a</span><span style="display:block">b</span></pre><code style="display:grid"><span>c</span><span>d</span></code>`, "```\na\nb\n```\n\n```\nc\nd\n```"},
	"tokens are no lines":         {`<pre><span class=k>a</span><span class=inline>b</span></pre>`, "```\nab\n```"},
	"fields":                      {`<input value=7><input type=hidden value=x><input type=password value=x><input type=radio checked>yes`, "7 [x] yes"},
	"a panel that nothing opens":  {`a<div role=tabpanel hidden>x</div><p hidden><b role=tab>x</b></p><div role=tabpanel hidden>x</div>`, "a", "3 parts marked as hidden"},
	"panels that name their tabs": {`<b role=tab id=t aria-controls=p>A</b> <i role=tab id=u>B</i><div role=tabpanel aria-labelledby=u style="display:none">b<p hidden>x</div><div role=tabpanel id=p>a</div>`, "**A** *B*\n\n**Tab: B**\n\nb\n\n**Tab: A**\n\na", "1 part marked as hidden"},
	"panels in order, and nested": {
		`<ul role=tablist><li role=tab>A<li role=tab>B</ul><div role=tabpanel><ul role=tablist><li role=tab>C</ul><div role=tabpanel>c</div></div><div role=tabpanel hidden>b</div>`,
		"- A\n- B\n\n**Tab: A**\n\n- C\n\n**Tab: C**\n\nc\n\n**Tab: B**\n\nb",
	},
	"media": {
		`a<img src=a><img src=b alt=""><svg><path/></svg><svg><style>x</style></svg><svg><text>7</text></svg><canvas></canvas><video>x</video><iframe src=f></iframe><iframe hidden></iframe><select><option>x</select><script>x</script>`,
		"a", "1 image with no description, 2 drawings, 1 video or sound, 1 embedded page, 1 list of choices",
	},
}

func TestWhatAReaderSeesSurvivesOrIsCounted(t *testing.T) {
	for name, c := range sights {
		tree, err := Parse(t.Context(), c[0], &url.URL{Scheme: "https", Host: "a.test"})
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := tree.Markdown(t.Context(), tree.Root); got != c[1] || tree.LeftOut.String() != c[2] {
			t.Errorf("%s:\n got %q, without %q\nwant %q, without %q", name, got, tree.LeftOut.String(), c[1], c[2])
		}
	}
}
