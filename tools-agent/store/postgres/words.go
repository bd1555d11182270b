package postgres

import (
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/tools-agent/internal/records"
)

// stemsOf gives the stem of each word in $1, in order. It asks the dictionary and not
// the parser, whose idea of a letter depends on the database's locale. A stop word has
// no stem, and stands for itself.
const stemsOf = `SELECT coalesce((ts_lexize('pg_catalog.english_stem', word))[1], word)
	FROM unnest(string_to_array($1, ' ')) WITH ORDINALITY AS given (word, place) ORDER BY place`

func (c conn) Words() (records.WordIndex, error) {
	// Under a LIMIT the planner may bet on reading the whole table, and loses for a rare word.
	_, err := c.tx.Exec(c.ctx, `SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0`)
	return wordIndex{c, map[string]string{}}, err
}

type wordIndex struct {
	conn  conn
	stems map[string]string
}

// shelfWord is in each entry of a shelf. No real word has its first character.
func shelfWord(shelf int64) string { return fmt.Sprint("#", shelf) }

// Create turns off the list of pending entries, which every search would have to read.
func (w wordIndex) Create() error {
	_, err := w.conn.tx.Exec(w.conn.ctx, `CREATE TABLE toolports_words (number BIGINT NOT NULL PRIMARY KEY, words TSVECTOR NOT NULL);
		CREATE INDEX toolports_words_search ON toolports_words USING gin (words) WITH (fastupdate = off)`)
	return err
}

func (w wordIndex) Add(number int64, words []string) error {
	_, err := w.conn.Query(`INSERT INTO toolports_words VALUES ($2, array_to_tsvector(ARRAY(`+stemsOf+`) || $3::text))`,
		strings.Join(words, " "), number, shelfWord(number>>records.ShelfBits))
	return err
}

func (w wordIndex) Remove(number int64) error {
	_, err := w.conn.Query(`DELETE FROM toolports_words WHERE number = $1`, number)
	return err
}

func (w wordIndex) Find(query records.WordQuery) ([]int64, error) {
	if err := w.learn(slices.Concat(query.Groups...)); err != nil {
		return nil, err
	}
	groups := []string{"'" + shelfWord(query.Shelf) + "'"}
	for _, words := range query.Groups {
		stems := make([]string, len(words))
		for i, word := range words {
			stems[i] = w.stems[word]
		}
		groups = append(groups, "('"+strings.Join(stems, "' | '")+"')")
	}
	order := ""
	if query.Highest {
		order = "ORDER BY number + 0 DESC" // the sum keeps the planner from walking the primary key
	}
	return records.Numbers(w.conn.Query(
		`SELECT CAST(number AS TEXT) FROM (SELECT number FROM toolports_words WHERE words @@ $1::text::tsquery `+order+` LIMIT $2) AS found`,
		strings.Join(groups, " & "), int64(query.Limit)))
}

// learn looks up the stems that this transaction has not yet asked for.
func (w wordIndex) learn(words []string) error {
	words = slices.DeleteFunc(words, func(word string) bool { return w.stems[word] != "" })
	if len(words) == 0 {
		return nil
	}
	stems, err := w.conn.Query(stemsOf, strings.Join(words, " "))
	for i, stem := range stems {
		w.stems[words[i]] = stem
	}
	return err
}
