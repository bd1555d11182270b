// Package article finds a page's main text, with the method of Firefox's reader
// view. It is apart from httptools so that only its users link the library.
//
//	web, err := httptools.New(httptools.Options{Article: article.Extract})
package article

import (
	"net/url"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
)

// Extract returns the main content of a page, or nil. The page is not changed.
func Extract(page *html.Node, base *url.URL) *html.Node {
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the language of a code block
	found, err := parser.ParseDocument(page, base)
	if err != nil {
		return nil
	}
	return found.Node
}
