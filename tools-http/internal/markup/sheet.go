package markup

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// maxStruckSelectors is far more than a page has, and bounds the memory for them.
const maxStruckSelectors = 1000

// A sheet is the one thing that is taken from a page's style elements: which classes
// they strike out, since an old price would otherwise read as the current one.
// Its keys are ".class" and "tag.class". A value is false if the rule has a further
// condition, such as an ancestor, which is not checked.
type sheet map[string]bool

// selectorEnd finds the last class in a selector, if it is on the element that is styled.
var selectorEnd = regexp.MustCompile(`(?:^|[\s>+~])([a-z0-9]*)(?:\.[\w-]+)*(\.[\w-]+)$`)

func (s sheet) read(css string) {
	if !strings.Contains(css, "line-through") {
		return
	}
	depth := 0 // of @media and the like
	for rule := range strings.SplitSeq(withoutComments(css), "}") {
		depth += strings.Count(rule, "{") - 1
		head, declarations := cutLast(rule, "{")
		if !strings.Contains(declarations, "line-through") {
			continue
		}
		head = head[strings.LastIndexAny(head, "{;")+1:]
		for selector := range strings.SplitSeq(head, ",") {
			s.add(strings.TrimSpace(selector), depth > 0)
		}
	}
}

// cutLast gives all of text as after, if it has no separator.
func cutLast(text, separator string) (before, after string) {
	i := strings.LastIndex(text, separator)
	return text[:max(i, 0)], text[i+1:]
}

func (s sheet) add(selector string, conditional bool) {
	const longest = 1000
	if len(selector) > longest || len(s) >= maxStruckSelectors {
		return
	}
	if match := selectorEnd.FindStringSubmatch(selector); match != nil {
		key := match[1] + match[2]
		s[key] = s[key] || key == selector && !conditional
	}
}

// strikes reports whether a rule surely strikes an element out, and whether one may.
func (s sheet) strikes(n *html.Node) (surely, maybe bool) {
	if len(s) == 0 {
		return false, false
	}
	for class := range strings.FieldsSeq(attr(n, "class")) {
		for _, key := range []string{"." + class, n.Data + "." + class} {
			isSure, hasRule := s[key]
			surely, maybe = surely || isSure, maybe || hasRule
		}
	}
	return surely, maybe
}
