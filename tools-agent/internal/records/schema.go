package records

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/toolports.git/core"
)

// migrations[i] takes a store from version i to version i+1, in the SQL that both
// engines speak. One that has been released never changes. A record may gain a
// field without a new version only if an older release can safely drop it.
var migrations = [][]string{{
	`CREATE TABLE toolports_schema (version BIGINT NOT NULL)`,
	`INSERT INTO toolports_schema VALUES (0)`,
	`CREATE TABLE toolports_records (
		kind TEXT NOT NULL,
		scope TEXT NOT NULL,
		name TEXT NOT NULL,
		value TEXT NOT NULL,
		tainted BIGINT NOT NULL,
		expires BIGINT,
		PRIMARY KEY (kind, scope, name))`,
	`CREATE INDEX toolports_records_expires ON toolports_records (expires) WHERE expires IS NOT NULL`,
}, {
	`CREATE TABLE toolports_memories (
		number BIGINT NOT NULL PRIMARY KEY,
		digest TEXT NOT NULL UNIQUE,
		value TEXT NOT NULL)`,
	createWordIndex,
	`CREATE TABLE toolports_taints (
		namespace TEXT NOT NULL,
		conversation TEXT NOT NULL,
		since BIGINT NOT NULL,
		expires BIGINT,
		PRIMARY KEY (namespace, conversation))`,
}}

// createWordIndex stands for [WordIndex.Create], for which the engines share no SQL.
const createWordIndex = "the word index"

// tables[i] are those that came with version i+1.
var tables = [][]string{{"toolports_records"}, {"toolports_memories", "toolports_words", "toolports_taints"}}

// Damaged returns the error for a store that cannot be trusted.
func Damaged(why string) error {
	return core.Errorf(core.ErrFailed, "the state store is damaged (%s) and was left as it is; restore it from a backup, or use another", why)
}

// Version returns the store's version, or an error if this release cannot use it.
func Version(c Conn) (int, error) { return version(c, len(migrations)) }

func version(c Conn, newest int) (int, error) {
	rows, err := c.Query(`SELECT CAST(version AS TEXT) FROM toolports_schema`)
	if err != nil {
		return 0, err
	}
	if len(rows) != 1 {
		return 0, Damaged("it has no version")
	}
	v, err := strconv.Atoi(rows[0])
	switch {
	case err != nil || v < 1:
		return 0, Damaged("its version is not valid")
	case v > newest:
		return 0, core.Errorf(core.ErrUnavailable, "the state store has version %d, and this release knows up to %d; upgrade it. The store was left as it is", v, newest)
	default:
		return v, nil
	}
}

func migrate(c Conn, steps [][]string) error {
	at, err := startingVersion(c, len(steps))
	if err != nil || at == len(steps) {
		return err
	}
	for _, step := range steps[at:] {
		for _, statement := range step {
			if err := apply(c, statement); err != nil {
				return err
			}
		}
	}
	_, err = c.Query(`UPDATE toolports_schema SET version = $1`, int64(len(steps)))
	return err
}

func apply(c Conn, statement string) error {
	if statement != createWordIndex {
		_, err := c.Query(statement)
		return err
	}
	words, err := c.Words()
	if err != nil {
		return err
	}
	return words.Create()
}

func startingVersion(c Conn, newest int) (int, error) {
	versioned, err := c.HasTable("toolports_schema")
	if err != nil {
		return 0, err
	}
	if !versioned {
		filled, err := c.HasTable("toolports_records")
		if filled {
			err = Damaged("a table is missing")
		}
		return 0, err
	}
	at, err := version(c, newest)
	if err != nil {
		return 0, err
	}
	for _, table := range slices.Concat(tables[:at]...) {
		found, err := c.HasTable(table)
		if !found {
			return 0, cmp.Or(err, Damaged("a table is missing"))
		}
	}
	return at, nil
}
