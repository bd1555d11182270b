package article_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"

	httptools "example.com/toolports.git/tools-http"
	"example.com/toolports.git/tools-http/article"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		recipe := strings.Repeat("<p>Slice the leeks, soften them in butter, and simmer them in stock.", 10)
		fmt.Fprint(w, `<div class="sidebar"><a href="/shop">Buy our pans</a></div><div>`+recipe+`</div>`)
	}))
	defer server.Close()

	web, err := httptools.New(httptools.Options{Article: article.Extract, AllowAddrs: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	if err != nil {
		panic(err)
	}
	defer web.Close()
	for _, format := range []httptools.Format{httptools.FormatMarkdown, httptools.FormatArticle} {
		page, err := web.Get(context.Background(), httptools.GetArgs{URL: server.URL, Format: format})
		if err != nil {
			panic(err)
		}
		first, _, _ := strings.Cut(strings.ReplaceAll(page.Text, server.URL, ""), "\n")
		fmt.Println(first)
	}
	// Output:
	// [Buy our pans](/shop)
	// Slice the leeks, soften them in butter, and simmer them in stock.
}
