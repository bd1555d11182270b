// Package tidy puts the text, dates and URLs of search results in one form.
package tidy

import (
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/net/idna"
)

// The tags are only those of highlighting and layout, so that a snippet about
// List<T> or <div> keeps its subject.
var (
	inlineTag    = lazy(`(?i)</?(?:b|strong|em|i|u|mark|span|font|a|code|wbr)(?:\s+[a-z-]+=[^<>]*)?/?>`)
	breakTag     = lazy(`(?i)</?(?:br|p|li)\s*/?>`)
	entity       = lazy(`&#?[0-9A-Za-z]+;`)
	markdownLink = lazy(`!?\[([^\[\]]*)\]\(https?://[^()\s]*\)`)
	markdownBold = lazy(`\*\*(\pL[^*]*)\*\*`)
	heading      = lazy(`(?m)^#{1,6} `)
	relativeDate = lazy(`^(\d{1,4}) (minute|min|hour|day|week|month|year)s? ago$`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Text returns one line of plain text.
func Text(text string) string {
	text = breakTag().ReplaceAllString(inlineTag().ReplaceAllString(text, ""), " ")
	text = markdownBold().ReplaceAllString(markdownLink().ReplaceAllString(heading().ReplaceAllString(text, ""), "$1"), "$1")
	text = strings.Map(func(r rune) rune {
		const nonJoiner, joiner = 0x200c, 0x200d
		if unicode.IsSpace(r) || r == nonJoiner || r == joiner || !unicode.In(r, unicode.Cc, unicode.Cf) {
			return r
		}
		return -1
	}, entity().ReplaceAllStringFunc(text, html.UnescapeString))
	return strings.Join(strings.Fields(text), " ")
}

// Date reads a date, as UTC if it has no zone. It returns zero for one that it
// cannot read, and for a placeholder from 1970 or before, or from the future.
func Date(text string, now time.Time) time.Time {
	const day = 24 * 60 * 60
	if t := parseDate(strings.TrimSpace(text), now); t.Unix() > day && t.Before(now.AddDate(1, 0, 0)) {
		return t.UTC()
	}
	return time.Time{}
}

func parseDate(text string, now time.Time) time.Time {
	if m := relativeDate().FindStringSubmatch(text); m != nil {
		n, _ := strconv.Atoi(m[1]) // at most four digits
		minutes := map[string]int64{"minute": 1, "min": 1, "hour": 60, "day": 1440, "week": 7 * 1440, "month": 30 * 1440, "year": 365 * 1440}[m[2]]
		return time.Unix(now.Unix()-int64(n)*minutes*60, 0)
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly, time.RFC1123, time.RFC1123Z, "Jan 2, 2006", "January 2, 2006", "2 Jan 2006"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	return time.Time{}
}

// maxURLBytes keeps one result from filling the output.
const maxURLBytes = 2048

// URL parses a result's link, which must be a web address with no password.
func URL(text string) (*url.URL, bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return nil, false
	}
	u.RawQuery = strings.Join(strings.Fields(u.RawQuery), "%20")
	return u, len(u.String()) <= maxURLBytes
}

// Host returns a host in lower-case ASCII without "www.", or "" if it is not one.
func Host(host string) string {
	host, err := idna.Punycode.ToASCII(strings.TrimSuffix(strings.ToLower(host), "."))
	if err != nil || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return ""
	}
	if rest, ok := strings.CutPrefix(host, "www."); ok && strings.Contains(rest, ".") {
		return rest
	}
	return host
}

// Identity is equal for URLs that differ only in scheme, "www.", a final slash,
// tracking parameters or a fragment that is not an application's route.
func Identity(u *url.URL) string {
	var params []string
	for param := range strings.SplitSeq(u.RawQuery, "&") {
		if name, _, _ := strings.Cut(param, "="); !strings.HasPrefix(name, "utm_") && name != "gclid" && name != "fbclid" && name != "srsltid" {
			params = append(params, param)
		}
	}
	host := strings.TrimPrefix(strings.ToLower(u.Host), "www.")
	identity := host + strings.TrimSuffix(u.Path, "/") + "?" + strings.Join(params, "&")
	if len(u.Fragment) > 1 && (u.Fragment[0] == '/' || u.Fragment[0] == '!') {
		identity += "#" + u.Fragment
	}
	return identity
}
