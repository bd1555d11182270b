package httptools

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-http/article"
)

// BenchmarkGuardedGet takes turns between the two clients, so that both meet the
// same load. Every guard is on, with a rate limit that is never reached.
func BenchmarkGuardedGet(b *testing.B) {
	server := httptest.NewServer(reply("text/plain", strings.Repeat("x", 1024)))
	defer server.Close()
	w := newWeb(b, Options{AllowAddrs: loopback, AllowHosts: []string{"*.a.test", "127.0.0.1"}, DenyHosts: []string{"b.test"}, Limiter: limitOf(b, 1e9, time.Second)})
	clients := [2]*http.Client{http.DefaultClient, w.Client()}
	url := server.URL + "/docs/page?id=1"
	var times [2][]time.Duration
	for round := 0; b.Loop(); round++ {
		for turn := range clients {
			i, start := (round+turn)%2, time.Now()
			resp, err := clients[i].Get(url)
			if err != nil {
				b.Fatal(err)
			}
			if n, err := io.Copy(io.Discard, resp.Body); n != 1024 || err != nil {
				b.Fatal(n, err)
			}
			resp.Body.Close()
			times[i] = append(times[i], time.Since(start))
		}
	}
	median := func(all []time.Duration) float64 { slices.Sort(all); return float64(all[len(all)/2]) }
	plain, guarded := median(times[0]), median(times[1])
	b.ReportMetric(plain, "plain-ns")
	b.ReportMetric(guarded, "guarded-ns")
	b.ReportMetric(guarded/plain, "ratio")
}

// hostilePages repeat a unit, after a start, for as long as the client reads.
var hostilePages = []struct{ name, start, unit string }{
	{"gzip-1GB", "", "a word "},
	{"latin-1", "<p>", "\x80"},
	{"quotes", "", "<blockquote>x"},
	{"lists", "", "<ul><li>x"},
	{"tables", "", "<table><tr><td>x<td>"},
	{"spans", "<table>", "<tr><td colspan=99999 rowspan=99999>x<td>y"},
	{"formatting", "", "<p><b id=#><i id=#>x</p>"},
	{"attributes", "<p", " a#"},
	{"links", "<base href=/" + strings.Repeat("a", 8000) + "/>", "<a href=x>y</a>"},
	{"stray-ends", strings.Repeat("<span>", 199), "</x>"},
	{"hidden", "<div hidden>" + strings.Repeat("<span>", 390), "<hr>"},
	{"code-in-code", strings.Repeat("<code>", 190), "<i>x</i>"},
	{"code-lines", strings.Repeat("<blockquote>", 12) + "<pre>", "x\n"},
	{"article", strings.Repeat("<div>", 190), "<p>" + strings.Repeat("some words, ", 40)},
}

// hostile serves at least size bytes of a page, as gzip members of 1 MiB each.
func hostile(start, unit string, size int) http.HandlerFunc {
	zip := func(text string) []byte {
		var out bytes.Buffer
		z, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
		fmt.Fprint(z, text)
		z.Close()
		return out.Bytes()
	}
	var text strings.Builder
	for i := 0; text.Len() < min(size, 1<<20); i++ {
		text.WriteString(strings.ReplaceAll(unit, "#", strconv.Itoa(i)))
	}
	members := append([][]byte{zip(start)}, slices.Repeat([][]byte{zip(text.String())}, max(size>>20, 1))...)
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Encoding", "gzip")
		for _, member := range members {
			if _, err := w.Write(member); err != nil {
				return
			}
		}
	}
}

func TestHostilePagesGiveBoundedReplies(t *testing.T) {
	for _, p := range hostilePages {
		w, _ := serve(t, Options{MaxBodyBytes: 32 << 10, Timeout: time.Minute}, hostile(p.start, p.unit, 64<<10))
		if res := get(t, w, "http://a.test", "", "truncated"); len(res.Text) > core.DefaultMaxOutputBytes || strings.Contains(res.Text, "left out") {
			t.Errorf("%s: the reply did not fit", p.name)
		}
	}
}

// BenchmarkHostile reports the peak resident memory of the whole process, server
// included, with the default limits. It needs Linux.
func BenchmarkHostile(b *testing.B) {
	run := func(name string, timeout time.Duration, handler func() http.HandlerFunc) {
		b.Run(name, func(b *testing.B) {
			w, _ := serve(b, Options{Timeout: timeout, Article: article.Extract}, handler())
			args := GetArgs{URL: "http://a.test"}
			if Format(name) == FormatArticle {
				args.Format = Format(name)
			}
			debug.FreeOSMemory()
			if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
				b.Skip("the peak cannot be reset:", err)
			}
			for b.Loop() {
				if _, err := w.Get(b.Context(), args); err != nil && core.CodeOf(err) != core.ErrTimeout {
					b.Fatal(err)
				}
			}
			status, _ := os.ReadFile("/proc/self/status")
			kB, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
			b.ReportMetric(kB/1000, "peak-MB")
		})
	}
	run("stalled", time.Second, func() http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	})
	for _, p := range hostilePages {
		run(p.name, 0, func() http.HandlerFunc { return hostile(p.start, p.unit, 1<<30) })
	}
}
