package markup

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxWaitingTabs bounds the search for a panel's tab.
const maxWaitingTabs = 100

// noteTab remembers a visible tab until its panel comes.
func (b *builder) noteTab(n *html.Node) {
	switch attr(n, "role") {
	case "tablist":
		b.tabLists = append(b.tabLists, nil)
	case "tab":
		if len(b.tabLists) == 0 {
			b.tabLists = append(b.tabLists, nil)
		}
		if list := &b.tabLists[len(b.tabLists)-1]; len(*list) < maxWaitingTabs {
			*list = append(*list, n)
		}
	}
}

// takeTab returns the tab that opens n, or nil if n is no panel or a reader has no way
// to open it. Tabs that do not name their panels go with them in order.
func (b *builder) takeTab(n *html.Node) *html.Node {
	if attr(n, "role") != "tabpanel" || len(b.tabLists) == 0 {
		return nil
	}
	list := &b.tabLists[len(b.tabLists)-1]
	b.steps += len(*list)
	i := slices.IndexFunc(*list, func(tab *html.Node) bool {
		return attr(n, "id") != "" && attr(tab, "aria-controls") == attr(n, "id") ||
			attr(tab, "id") != "" && attr(n, "aria-labelledby") == attr(tab, "id")
	})
	if i < 0 && !hasAttr(n, "aria-labelledby") {
		i = slices.IndexFunc(*list, func(tab *html.Node) bool { return !hasAttr(tab, "aria-controls") })
	}
	if i < 0 {
		return nil
	}
	tab := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	if len(*list) == 0 { // the next panel belongs to the list around this one
		b.tabLists = b.tabLists[:len(b.tabLists)-1]
	}
	return tab
}

// nameTab starts a panel with the name of its tab.
func (b *builder) nameTab(panel, tab *html.Node) {
	const longestName = 100
	var name strings.Builder
	for n := range tab.Descendants() {
		b.steps++
		if n.Type == html.TextNode && name.Len()+len(n.Data) <= longestName {
			name.WriteString(n.Data)
		}
	}
	if strings.TrimSpace(name.String()) == "" {
		return
	}
	p, bold := element(atom.P), element(atom.B)
	b.add(panel, p)
	b.add(p, bold)
	b.add(bold, &html.Node{Type: html.TextNode, Data: "Tab: " + name.String()})
}
