package sqltext

import (
	"slices"
	"strconv"
	"strings"
)

// Lead returns the names of the first three tokens, with "" for any other token.
func (d Dialect) Lead(sql string) (words [3]string) {
	i := 0
	for t := range d.Tokens(sql) {
		words[i] = t.Name()
		i++
		if i == len(words) {
			break
		}
	}
	return words
}

// Trim drops the semicolons and comments that follow the last statement.
func (d Dialect) Trim(sql string) string {
	end := 0
	for t := range d.Tokens(sql) {
		if t.Text != ";" {
			end = t.At + len(t.Text)
		}
	}
	return sql[:end]
}

// Several reports whether a semicolon has more SQL after it.
func (d Dialect) Several(sql string) bool {
	for t := range d.Tokens(d.Trim(sql)) {
		if t.Text == ";" {
			return true
		}
	}
	return false
}

// Quote returns a name in the form that is safe in any statement.
func (d Dialect) Quote(name string) string {
	mark := `"`
	if d == MySQL {
		mark = "`"
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

// Show returns a name as one would type it: in quotes only if its letters need them.
func (d Dialect) Show(name string) string {
	if name == "" || name[0] <= '9' || span(name, false) < len(name) || d == Postgres && name != strings.ToLower(name) {
		return d.Quote(name)
	}
	return name
}

// Placeholder returns how the first parameter is written.
func (d Dialect) Placeholder() string {
	if d == Postgres {
		return "$1"
	}
	return "?"
}

// Number replaces each :name that is among names with the engine's placeholder.
// It returns, for each value to bind, its index in names.
func (d Dialect) Number(sql string, names []string) (string, []int) {
	var out strings.Builder
	var order []int
	copied := 0
	for t := range d.Tokens(sql) {
		i := slices.Index(names, t.Text)
		if before := sql[:t.At]; i < 0 || !strings.HasSuffix(before, ":") || strings.HasSuffix(before, "::") {
			continue
		}
		out.WriteString(sql[copied : t.At-1])
		copied = t.At + len(t.Text)
		if d != Postgres || !slices.Contains(order, i) {
			order = append(order, i)
		}
		if d == Postgres {
			out.WriteString("$" + strconv.Itoa(slices.Index(order, i)+1))
		} else {
			out.WriteByte('?')
		}
	}
	return out.String() + sql[copied:], order
}
