package sqltext

import (
	"slices"
	"strings"
	"testing"
)

func TestWhereStatementsEnd(t *testing.T) {
	for sql, several := range map[string][]Dialect{
		"a; -- b":            nil,
		"a; b":               {SQLite, Postgres, MySQL},
		"'a'';b'":            nil,
		`'a\'; b'`:           {SQLite, Postgres},
		`E'a\'; b'`:          {SQLite},
		"E'a'\n'\\'; b'":     {SQLite},
		"1--1; b":            {MySQL},
		"a # ; b":            {SQLite, Postgres},
		"a -- \r; b":         {Postgres},
		"$x$;$y$;$x$":        {SQLite, MySQL},
		"a$x$; $x$":          {SQLite, Postgres, MySQL},
		"$1; $1":             {SQLite, Postgres, MySQL},
		"/* /* */ a; b */ c": {SQLite, MySQL},
		"[a;b]":              {Postgres, MySQL},
		"`a;b`":              {Postgres},
	} {
		for _, d := range []Dialect{SQLite, Postgres, MySQL} {
			if got := d.Several(sql); got != slices.Contains(several, d) {
				t.Errorf("%s: Several(%q) is %v", d, sql, got)
			}
		}
	}
}

func TestNumber(t *testing.T) {
	const sql = "SELECT :b, x::a, ':a', :a, :b, :c"
	if got, order := Postgres.Number(sql, []string{"a", "b"}); got != "SELECT $1, x::a, ':a', $2, $1, :c" || !slices.Equal(order, []int{1, 0}) {
		t.Errorf("got %s and %v", got, order)
	}
	if got, order := MySQL.Number(sql, []string{"a", "b"}); got != "SELECT ?, x::a, ':a', ?, ?, :c" || !slices.Equal(order, []int{1, 0, 1}) {
		t.Errorf("got %s and %v", got, order)
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("SELECT $a$;$a$, E'\\'', U&\"x\" /*! y */ -- z\n[q]`r`; :a")
	f.Fuzz(func(t *testing.T, sql string) {
		for _, d := range []Dialect{SQLite, Postgres, MySQL} {
			end := 0
			for token := range d.Tokens(sql) {
				if token.Text == "" || token.At < end || !strings.HasPrefix(sql[token.At:], token.Text) {
					t.Fatalf("%s: the token %+v is out of place", d, token)
				}
				end = token.At + len(token.Text)
			}
			if tokens := slices.Collect(d.Tokens(d.Quote(sql))); len(tokens) != 1 || tokens[0].Kind != Quoted {
				t.Errorf("%s: a quoted name is read as %+v", d, tokens)
			}
			d.Number(sql, []string{"a"})
		}
	})
}
