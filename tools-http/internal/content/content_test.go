package content

import (
	"strings"
	"testing"
	"unicode/utf8"
)

var bodies = []struct {
	contentType, body string
	kind              Kind
	text              string
}{
	{`Text/HTML; Charset="shift_jis"`, "\x93\xfa\x96\x7b", HTML, "日本"},
	{"text/html", "<meta http-equiv=Content-Type content='text/html; charset=koi8-r'>\xc4\xc1", HTML, "да"},
	{"text/html", "<!--" + strings.Repeat(" ", 2000) + "<meta charset=big5>--><meta charset=koi8-r />\xc4\xc1", HTML, "да"},
	{"text/html", "<meta name=a content='charset=koi8-r'>é", HTML, "é"},
	{"text/html", "<meta http-equiv=refresh content='9; url=/?charset=koi8-r'>é", HTML, "é"},
	{"text/html", "<meta http-equiv=x-note content='charset=koi8-r'><meta data-charset=big5><meta charset=gbk>\xd6\xd0", HTML, "中"},
	{"text/html", "<meta name=é><meta content='" + strings.Repeat("a", 300) + "' charset=koi8-r>\xc4\xc1", HTML, "да"},
	{"text/html", strings.Repeat("a", 2000) + "é", HTML, "aé"},
	{"text/html", "<meta charset=latin1>é", HTML, "Ã©"},
	{"text/html; xcharset=koi8-r", "é", HTML, "é"},
	{"text/html; charset=iso-2022-kr", "é", HTML, "é"},
	{"text/plain", "write <meta charset=koi8-r>é", Text, "é"},
	{"text/html", "<meta charset=utf-16>é", HTML, "é"},
	{"text/html; charset=utf-8", "<meta charset=koi8-r>é\xff", HTML, "é\ufffd"},
	{"text/plain; charset=latin1", "\xef\xbb\xbfé", Text, "é"},
	{"", "\xfe\xff\x00o\x00k", Text, "ok"},
	{"text/csv; charset=utf-16le", "o\x00k\x00", Text, "ok"},
	{"text/plain; charset=nonsense", "Z\xfcrich \x80", Text, "Zürich €"},
	{"text/plain", "éé\xc3", Text, "éé\ufffd"},
	{"application/rss+xml", "<?xml version='1.0' encoding='koi8-r'?>\xc4\xc1", Text, "да"},
	{"application/octet-stream", "<!doctype html>a", HTML, "a"},
	{"text/plain", "<html>a", Text, "<html>a"},
	{"text/plain", "GIF89a is a format", Text, "format"},
	{"text/html", "%PDF-1.7 text", Binary, ""},
	{"image/png", "\x00\x01\x02", Binary, ""},
	{"text/plain", "\x89PNG\r\n\x1a\n", Image, ""},
}

func TestSniffAndDecode(t *testing.T) {
	for _, c := range bodies {
		kind, _ := Sniff(c.contentType, []byte(c.body))
		if text, _ := Decode(c.contentType, []byte(c.body), kind, 1<<20); kind != c.kind || !strings.HasSuffix(text, c.text) || strings.HasPrefix(text, "\ufeff") {
			t.Errorf("%q, %.60q: kind %d, text %.60q", c.contentType, c.body, kind, text)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range bodies {
		f.Add(c.contentType, []byte(c.body))
	}
	f.Fuzz(func(t *testing.T, contentType string, body []byte) {
		kind, _ := Sniff(contentType, body)
		if text, _ := Decode(contentType, body, kind, 1<<20); !utf8.ValidString(text) {
			t.Fatalf("%q is not UTF-8", text)
		}
	})
}
