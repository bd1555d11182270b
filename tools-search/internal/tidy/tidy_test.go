package tidy

import (
	"strings"
	"testing"
	"time"
	"unicode"
)

var texts = map[string]string{
	`<span class="m">a</span> &amp; <B>b</B><br/>c`:  "a & b c",
	"List<T> in a &lt;b&gt; <div>, if a<b and c>d":   "List<T> in a <b> <div>, if a<b and c>d",
	"## Title\n\n**bold** [link](https://a.test/x)":  "Title bold link",
	"f(*args, **kw) ?a=1&copy=2":                     "f(*args, **kw) ?a=1&copy=2",
	"a\x1b[0m\u200b\U000e0041\r\n\tb&#x27;s&#10;end": "a[0m b's end",
}

func TestText(t *testing.T) {
	for text, want := range texts {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	for text := range texts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Text(text); strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("%q holds a control character", got)
		}
		if u, ok := URL(text); ok && strings.ContainsAny(u.String(), " \r\n") {
			t.Fatalf("the URL %q holds a space", u)
		}
		if _, err := Date(text, time.Now()).MarshalJSON(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestDate(t *testing.T) {
	now := time.Date(2024, 3, 12, 12, 0, 0, 0, time.UTC)
	for _, text := range []string{"2024-03-10", "2024-03-10T01:02:03", "2024-03-10T01:02:03.547Z", "2024-03-11T01:00:00+09:00", "Sun, 10 Mar 2024 10:00:00 GMT", "Mar 10, 2024", "2 days ago"} {
		if got := Date(text, now).Format(time.DateOnly); got != "2024-03-10" {
			t.Errorf("Date(%q) = %s", text, got)
		}
	}
	for _, text := range []string{"", "vor 2 Tagen", "03/10/2024", "1970-01-01", "2999-01-01", "9999 years ago"} {
		if got := Date(text, now); !got.IsZero() {
			t.Errorf("Date(%q) = %v", text, got)
		}
	}
}

func TestIdentity(t *testing.T) {
	page, _ := URL("https://a.test/x")
	for text, same := range map[string]bool{
		"http://www.a.test/x/?utm_source=z#part": true, "https://a.test/x#/": true,
		"https://a.test/x?id=1": false, "https://a.test/x#/guide": false, "https://a.test/x#!guide": false,
	} {
		if u, _ := URL(text); Identity(u) == Identity(page) != same {
			t.Errorf("%s is the same page: got %v", text, !same)
		}
	}
}
