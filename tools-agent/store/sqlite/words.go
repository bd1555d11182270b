package sqlite

import (
	"strings"

	"github.com/ncruces/go-sqlite3/ext/fts5"

	"example.com/toolports.git/tools-agent/internal/records"
)

// Words loads FTS5 when it is first needed. That keeps it out of the check at
// opening, which would otherwise index every entry again.
func (e *engine) Words() (records.WordIndex, error) {
	if !e.hasFTS {
		if err := fts5.Register(e.conn); err != nil {
			return nil, err
		}
		e.hasFTS = true
	}
	return wordIndex{e}, nil
}

type wordIndex struct{ engine *engine }

// Create has a removed entry's words wiped from the file, as a deleted row is.
func (w wordIndex) Create() error {
	return w.engine.conn.Exec(`CREATE VIRTUAL TABLE toolports_words USING fts5 (words, tokenize = 'porter ascii', detail = none, columnsize = 0);
		INSERT INTO toolports_words (toolports_words, rank) VALUES ('secure-delete', 1)`)
}

func (w wordIndex) Add(number int64, words []string) error {
	_, err := w.engine.Query(`INSERT INTO toolports_words (rowid, words) VALUES ($1, $2)`, number, strings.Join(words, " "))
	return err
}

func (w wordIndex) Remove(number int64) error {
	_, err := w.engine.Query(`DELETE FROM toolports_words WHERE rowid = $1`, number)
	return err
}

func (w wordIndex) Find(query records.WordQuery) ([]int64, error) {
	groups := make([]string, len(query.Groups))
	for i, words := range query.Groups {
		groups[i] = `("` + strings.Join(words, `" OR "`) + `")`
	}
	order := "ASC"
	if query.Highest {
		order = "DESC"
	}
	first, end := query.Shelf<<records.ShelfBits, (query.Shelf+1)<<records.ShelfBits
	return records.Numbers(w.engine.Query(
		`SELECT rowid FROM toolports_words WHERE toolports_words MATCH $1 AND rowid >= $2 AND rowid < $3 ORDER BY rowid `+order+` LIMIT $4`,
		strings.Join(groups, " AND "), first, end, int64(query.Limit)))
}
