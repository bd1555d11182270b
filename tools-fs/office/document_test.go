package office_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office"
)

func TestAReviewedDocument(t *testing.T) {
	for _, name := range []string{"review.docx", "review.odt"} {
		gives(t, fixture(t, name), core.Document{},
			"[header: Draft]",
			"# Terms",
			"Pay within [deleted: 30][inserted: 60] days.[^1]",
			"[^1]: Working days.",
			"The plot is 10^2^ metres[^c1], at ~~80~~ 70 each.[hidden: Do not print]",
			"[^c1]: [comment by Reviewer: Measure it again]",
			"1. Delivery",
			"  (a) by road",
			"  (b) by rail",
			"See [the map](https://example.com/map).",
			"2. Returns",
			"",
			"|Service||Fee|",
			"|-|-|-|",
			"|Road|day<br>or night|5|",
			`|(as above)|a\|b|9|`,
			"",
			"Sign below.[text box: In ink]")
	}
}

func TestEveryWritersReportReadsAlike(t *testing.T) {
	for _, name := range []string{"report.docx", "report-libre.docx", "report.odt"} {
		gives(t, fixture(t, name), core.Document{Limit: 5},
			"# Water works review",
			"## Intake",
			"Intake ran for 61 days, **with no stop** in Zürich or 東京. See [the log](https://example.com/intake)",
			"- Check the intake weekly",
			"- Keep 2 spares",
			"[more follows; continue with offset=6]")
		contains(t, read(t, fixture(t, name), core.Document{}), "1. Close the valve\n2. Drain the tank\n", "|Pumps|35|serviced in week 5|", "[picture ")
	}
}

func TestWhatWordItselfWrites(t *testing.T) {
	field := func(step string) string { return `<r><fldChar fldCharType="` + step + `"/></r>` }
	math := func(text string) string { return "<r><t>" + text + "</t></r>" }
	for body, want := range map[string]string{
		"<p>" + field("begin") + `<r><instrText>HYPERLINK "https://example.com"</instrText></r>` + field("separate") + "<r><t>here</t></r>" + field("end") + "</p>": "[here](https://example.com)",
		"<p><oMath><f><num>" + math("a") + "</num><den><sSup><e>" + math("b") + "</e><sup>" + math("2") + "</sup></sSup></den></f></oMath></p>":                     `$\frac{a}{b^2}$`,

		"<sdt><sdtPr/><sdtContent>" + paragraph("chosen") + "</sdtContent></sdt>":                                                       "chosen",
		"<AlternateContent><Choice>" + paragraph("once") + "</Choice><Fallback>" + paragraph("once") + "</Fallback></AlternateContent>": "once",
		`<p><moveFrom><r><t>a</t></r></moveFrom><moveTo><r><t>b</t></r></moveTo></p>`:                                                   "[deleted: a][inserted: b]",
		`<p><r><t>5 </t><sym font="Symbol" char="F06D"/><t>g</t></r></p>`:                                                               "5 μg",
		`<p><r><fldChar><ffData><checkBox><checked/></checkBox></ffData></fldChar><t> yes</t></r></p>`:                                  "☒ yes",
		"<p/>": "[it has no text]",
	} {
		gives(t, docxOf(t, body), core.Document{}, want)
	}
}

func TestSlides(t *testing.T) {
	for _, name := range []string{"deck.pptx", "deck-libre.pptx", "deck.odp"} {
		deck := fixture(t, name)
		contains(t, read(t, deck, core.Document{Pages: "1"}), "slides: 5)\n--- slide 1 ---\n# Figures\n", "|Seals|35|", "||Flow|\n|-|-|\n|Spring|12.5|\n|Autumn|19.5|")
		gives(t, deck, core.Document{Pages: "2, 5-"},
			"--- slide 2 ---", "# Intake", "Intake ran for 61 days", "- Keep 2 spares", "Notes:", "Mention the intake log",
			"--- slide 5 (hidden) ---", "# Storage", "Storage ran for 244 days", "- Keep 5 spares", "Notes:", "Mention the storage log")
		gives(t, deck, core.Document{Pages: "3-99", Offset: 2, Limit: 1}, "# Filters", "[more follows; continue with the same pages and offset=3]")
		fails(t, deck, core.Document{Pages: "6"}, core.ErrInvalidInput, "no slide 6; the presentation has 5")
		fails(t, deck, core.Document{Pages: "3-1"}, core.ErrInvalidInput, "must look like")
	}
}

// pages follows the continuations to the end, under a limit on the output.
func pages(t *testing.T, raw []byte, limit int) (lines []string, calls int) {
	t.Helper()
	for doc := (core.Document{}); ; {
		res, err := decodeWith(core.WithOutputLimit(t.Context(), limit), office.Options{}, raw, doc)
		must(t, err)
		if len(res.Text) > limit || !utf8.ValidString(res.Text) {
			t.Fatalf("the page at %d is not %d bytes of UTF-8: %q", doc.Offset, limit, res.Text)
		}
		page, _ := res.Data.(*office.Page)
		lines = append(lines, page.Lines...)
		calls++
		if page.NextOffset == 0 {
			return lines, calls
		}
		doc = core.Document{Entry: page.NextEntry, Offset: page.NextOffset}
	}
}

func TestPagesLoseNothing(t *testing.T) {
	var body, want strings.Builder
	for n := range 60 {
		text := fmt.Sprint(n, strings.Repeat([]string{"東京", " word"}[n%2], n*n/4))
		body.WriteString(paragraph(text))
		want.WriteString(text)
	}
	lines, calls := pages(t, docxOf(t, body.String()), 2500)
	if strings.Join(lines, "") != want.String() || calls < 10 {
		t.Errorf("%d pages do not add up to the text", calls)
	}
}

func TestOffsetsInADocument(t *testing.T) {
	raw := docxOf(t, paragraph("a")+paragraph("b")+paragraph("c"))
	gives(t, raw, core.Document{Offset: -2}, "b", "c")
	gives(t, raw, core.Document{Offset: -9, Limit: 3}, "a", "b", "c")
	fails(t, raw, core.Document{Offset: 4}, core.ErrInvalidInput, "last line is 3")
}
