package sqltext

import (
	"reflect"
	"testing"
)

const commented = `CREATE TABLE "a(b" ( -- one row a parcel
	id INTEGER PRIMARY KEY, -- from the scanner
	-- in grams,
	-- with the box
	weight INT CHECK (weight > 0 -- never empty
		AND weight < (1000 * 30)),
	"check" TEXT DEFAULT 'check (no)' /* free text */,
	/* in two
	   lines */ kilos AS (weight / 1000.0), /* last */ z,
	CONSTRAINT named check (z IN ('a,b', ')')) -- two states
) STRICT`

func TestDefinition(t *testing.T) {
	want := Definition{
		Comment: "one row a parcel two states",
		Checks:  []string{"(weight > 0 AND weight < (1000 * 30))", "(z IN ('a,b', ')'))"},
		Columns: []ColumnDefinition{
			{Comment: "from the scanner"}, {Comment: "in grams, with the box never empty"}, {Comment: "free text"},
			{Comment: "in two lines", Computed: "(weight / 1000.0)"}, {Comment: "last"},
		},
	}
	if got := SQLite.Definition(commented); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func FuzzDefinition(f *testing.F) {
	f.Add(commented)
	f.Add(") check ( ) as (( ,")
	f.Fuzz(func(t *testing.T, sql string) {
		for _, check := range SQLite.Definition(sql).Checks {
			if check[0] != '(' {
				t.Errorf("%q is not in parentheses", check)
			}
		}
	})
}
