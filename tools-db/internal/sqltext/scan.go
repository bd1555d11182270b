// Package sqltext splits SQL into tokens, well enough to find a statement's
// first word, its names and its end. No promise about data rests on it: each
// engine's own parser has the last word.
package sqltext

import (
	"iter"
	"strings"
)

// A Dialect is one engine's rules for comments, strings and names.
type Dialect string

// The dialects, by the names that the model is told.
const (
	SQLite   Dialect = "SQLite"
	Postgres Dialect = "PostgreSQL"
	MySQL    Dialect = "MySQL"
)

// A Kind is a class of tokens.
type Kind int

// The kinds of token.
const (
	Symbol Kind = iota // one byte of punctuation
	Word               // a keyword, a bare name or a number
	Quoted             // a name in quotes
	String             // a literal
	Opaque             // code that is not read here: /*! … */ or U&"…"
)

// A Token is a piece of SQL, and the offset at which it starts.
type Token struct {
	Kind Kind
	Text string
	At   int
}

// Name returns a word or a quoted name in lower case, and "" for other tokens.
func (t Token) Name() string {
	if t.Kind != Word && t.Kind != Quoted {
		return ""
	}
	return strings.ToLower(strings.Trim(t.Text, "\"`[]"))
}

// Tokens yields all but the white space and the comments.
func (d Dialect) Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at := 0; at < len(sql); {
			if n := d.blank(sql[at:]); n > 0 {
				at += n
				continue
			}
			kind, n := d.token(sql[at:])
			if !yield(Token{kind, sql[at : at+n], at}) {
				return
			}
			at += n
		}
	}
}

// blank returns the length of the space or comment that s starts with.
func (d Dialect) blank(s string) int {
	dashes := strings.HasPrefix(s, "--")
	switch {
	case s[0] == ' ' || s[0] >= '\t' && s[0] <= '\r':
		return 1
	case dashes && d == Postgres:
		if i := strings.IndexAny(s, "\r\n"); i >= 0 {
			return i
		}
		return len(s)
	case dashes && (d == SQLite || len(s) == 2 || s[2] <= ' ' || s[2] == 0x7f), s[0] == '#' && d == MySQL:
		return through(s, 1, "\n")
	case !strings.HasPrefix(s, "/*") || d.executableComment(s):
		return 0
	case d == Postgres:
		return nestedComment(s)
	}
	return through(s, 2, "*/")
}

func (d Dialect) executableComment(s string) bool {
	return d == MySQL && (strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!"))
}

func nestedComment(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

func (d Dialect) token(s string) (Kind, int) {
	c := s[0]
	switch {
	case c == '\'', c == '"' && d == MySQL:
		return String, quoted(s, d == MySQL)
	case c == '"', c == '`' && d != Postgres:
		return Quoted, quoted(s, false)
	case c == '[' && d == SQLite:
		return Quoted, through(s, 1, "]")
	case d.executableComment(s):
		return Opaque, through(s, 2, "*/")
	case d == Postgres && c|0x20 == 'e' && strings.HasPrefix(s[1:], "'"):
		return String, 1 + escapeString(s[1:])
	case d == Postgres && c|0x20 == 'u' && strings.HasPrefix(s[1:], `&"`):
		return Opaque, 2 + quoted(s[2:], false)
	case d == Postgres && c == '$':
		if n := 1 + span(s[1:], false); n < len(s) && s[n] == '$' && (s[1] < '0' || s[1] > '9') {
			return String, through(s, n+1, s[:n+1])
		}
		return Symbol, 1
	}
	if n := span(s, true); n > 0 {
		return Word, n
	}
	return Symbol, 1
}

// escapeString measures PostgreSQL's E'…', whose rules carry over to a string
// that continues it on a later line.
func escapeString(s string) int {
	for n := quoted(s, true); ; {
		next := n
		for next < len(s) && !strings.HasPrefix(s[next:], "/*") && Postgres.blank(s[next:]) > 0 {
			next += Postgres.blank(s[next:])
		}
		if next == len(s) || s[next] != '\'' || !strings.ContainsAny(s[n:next], "\r\n") {
			return n
		}
		n = next + quoted(s[next:], true)
	}
}

// span returns how many bytes at the start of s can be part of a name.
func span(s string, dollars bool) int {
	for i := range len(s) {
		c := s[i]
		switch {
		case c|0x20 >= 'a' && c|0x20 <= 'z', c >= '0' && c <= '9', c == '_', c >= 0x80, c == '$' && dollars:
		default:
			return i
		}
	}
	return len(s)
}

// quoted returns the length of the text in the quotes that s starts with.
func quoted(s string, backslashes bool) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslashes, s[i] == s[0] && i+1 < len(s) && s[i+1] == s[0]:
			i++
		case s[i] == s[0]:
			return i + 1
		}
	}
	return len(s)
}

// through returns the length of s up to and with the first end after from.
func through(s string, from int, end string) int {
	if i := strings.Index(s[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(s)
}
