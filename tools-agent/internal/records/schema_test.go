package records

import (
	"slices"
	"strings"
	"testing"
)

// A recorder is a store of version 1 that notes what it is told to change.
type recorder struct {
	Conn
	changes []string
}

func (*recorder) HasTable(string) (bool, error) { return true, nil }

func (r *recorder) Query(sql string, _ ...any) ([]string, error) {
	if !strings.HasPrefix(sql, "SELECT") {
		r.changes = append(r.changes, strings.Fields(sql)[0])
	}
	return []string{"1"}, nil
}

func TestOnlyLaterMigrationsRun(t *testing.T) {
	steps := [][]string{{"one"}, {"two", "two-b"}, {"three"}}
	for n, want := range map[int][]string{1: nil, 3: {"two", "two-b", "three", "UPDATE"}} {
		r := new(recorder)
		if err := migrate(r, steps[:n]); err != nil || !slices.Equal(r.changes, want) {
			t.Errorf("to version %d: ran %q, %v", n, r.changes, err)
		}
	}
}
