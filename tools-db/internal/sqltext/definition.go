package sqltext

import (
	"slices"
	"strings"
)

// A Definition is what a CREATE TABLE statement says that no catalog query does.
type Definition struct {
	// Comment has the comments that belong to no column.
	Comment string
	// Checks are conditions, each in its parentheses.
	Checks []string
	// Columns are in the order of the statement.
	Columns []ColumnDefinition
}

// A ColumnDefinition has a column's comments, and its expression if it is generated.
type ColumnDefinition struct{ Comment, Computed string }

// An item is a column or a constraint of the table.
type item struct {
	ColumnDefinition
	isColumn bool
}

// Definition reads a CREATE TABLE statement. A comment belongs to what precedes it on
// its line, and if it has a line to itself, to what follows.
func (d Dialect) Definition(sql string) Definition {
	var def Definition
	items := []item{{}} // the first stands for the table itself
	var previous, opener Token
	depth, groupStart, startsItem := 0, 0, false
	for t := range d.Tokens(sql) {
		gap := sql[previous.At+len(previous.Text) : t.At]
		sameLine, ownLines, found := strings.Cut(gap, "\n")
		if !found && startsItem || strings.Count(sameLine, "/*") > strings.Count(sameLine, "*/") {
			sameLine, ownLines = "", gap
		}
		items[len(items)-1].addComment(sameLine)
		if startsItem {
			isConstraint := t.Kind == Word && slices.Contains([]string{"constraint", "primary", "unique", "check", "foreign"}, t.Name())
			items = append(items, item{isColumn: !isConstraint})
		}
		current := &items[len(items)-1]
		current.addComment(ownLines)
		startsItem = depth == 0 && t.Text == "(" && len(items) == 1 || depth == 1 && t.Text == ","
		switch t.Text {
		case "(":
			depth++
			if depth == 2 {
				opener, groupStart = previous, t.At
			}
		case ")":
			depth--
			if depth == 1 && strings.EqualFold(opener.Text, "check") {
				def.Checks = append(def.Checks, d.withoutComments(sql[groupStart:t.At+1]))
			} else if depth == 1 && strings.EqualFold(opener.Text, "as") {
				current.Computed = d.withoutComments(sql[groupStart : t.At+1])
			}
		}
		previous = t
	}
	var table item
	for _, it := range items {
		if it.isColumn {
			def.Columns = append(def.Columns, it.ColumnDefinition)
		} else {
			table.addComment(it.Comment)
		}
	}
	def.Comment = table.Comment
	return def
}

var commentMarks = strings.NewReplacer("--", " ", "/*", " ", "*/", " ")

// addComment takes the white space and the comments between two tokens.
func (it *item) addComment(gap string) {
	const maxBytes = 4000
	words := strings.Fields(commentMarks.Replace(gap))
	if len(words) > 0 && len(it.Comment) < maxBytes {
		it.Comment = strings.TrimSpace(it.Comment + " " + strings.Join(words, " "))
	}
}

// withoutComments makes SQL safe to show on one line.
func (d Dialect) withoutComments(sql string) string {
	var out strings.Builder
	end := 0
	for t := range d.Tokens(sql) {
		if t.At > end && end > 0 {
			out.WriteByte(' ')
		}
		out.WriteString(t.Text)
		end = t.At + len(t.Text)
	}
	return out.String()
}

// IndexCondition returns what follows WHERE in a CREATE INDEX statement.
func (d Dialect) IndexCondition(sql string) string {
	for t := range d.Tokens(sql) {
		if t.Kind == Word && t.Name() == "where" {
			return d.withoutComments(sql[t.At+len(t.Text):])
		}
	}
	return ""
}
