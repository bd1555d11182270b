package bank

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
)

// A head is what is known of a namespace's memories without counting them.
type head struct {
	// Shelf is the namespace's place in the tables, from 1. It never changes.
	Shelf   int64 `json:"shelf"`
	LastID  int64 `json:"last_id"`
	Held    int   `json:"held"`
	Tainted int   `json:"tainted"`
}

// heads are named by their namespace.
const heads records.Kind[head] = "bank"

// head returns the zero value for a namespace that has never stored a memory.
func (b *Bank) head(ctx context.Context) (h head, err error) {
	err = b.db.View(ctx, func(tx *records.Tx) error {
		found, err := heads.Get(tx, "", b.opts.Namespace)
		if found != nil {
			h = *found
		}
		return err
	})
	return h, err
}

// claimShelf gives the namespace the next free shelf, unless it has one.
func (b *Bank) claimShelf(ctx context.Context) error {
	known, err := b.head(ctx)
	if err != nil || known.Shelf != 0 {
		return err
	}
	return b.db.Update(ctx, "shelves", func(tx *records.Tx) error {
		found, err := heads.Get(tx, "", b.opts.Namespace)
		if err != nil || found != nil {
			return err
		}
		taken, err := heads.Count(tx, "")
		if err != nil {
			return err
		}
		return heads.Put(tx, "", b.opts.Namespace, head{Shelf: int64(taken) + 1}, records.Marks{})
	})
}

// A shelf is one namespace's part of the tables, inside a transaction. Each number that
// it makes has its own in the high bits, which is what keeps namespaces apart.
type shelf struct {
	tx        *records.Tx
	words     records.WordIndex
	namespace string
	head      head
}

func (b *Bank) openShelf(tx *records.Tx) (*shelf, error) {
	s := &shelf{tx: tx, namespace: b.opts.Namespace}
	found, err := heads.Get(tx, "", s.namespace)
	if err != nil || found == nil {
		return s, err
	}
	s.head = *found
	s.words, err = tx.Words()
	return s, err
}

func (s *shelf) save() error { return heads.Put(s.tx, "", s.namespace, s.head, records.Marks{}) }

func (s *shelf) newID() string {
	s.head.LastID++
	return fmt.Sprint("m", s.head.LastID)
}

// number returns 0, which no memory has, for what is not an id.
func (s *shelf) number(id string) int64 {
	n, err := strconv.ParseUint(strings.TrimPrefix(id, "m"), 10, records.ShelfBits)
	if err != nil {
		return 0
	}
	return s.head.Shelf<<records.ShelfBits | int64(n)
}

// digest is the same for a text and its repeats. It is stored, so it never changes.
func (s *shelf) digest(text string) string {
	plain := strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(text))), " ")
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", s.head.Shelf, strings.TrimRight(plain, ".。")))
	return fmt.Sprintf("%x", sum[:16])
}

func (s *shelf) put(memory Memory) error {
	value, err := json.Marshal(memory)
	if err != nil {
		return err
	}
	number := s.number(memory.ID)
	_, err = s.tx.Query(`INSERT INTO toolports_memories (number, digest, value) VALUES ($1, $2, $3)`, number, s.digest(memory.Text), string(value))
	if err != nil {
		return err
	}
	s.count(memory, 1)
	return s.words.Add(number, indexWords(memory))
}

// take removes a memory and returns it.
func (s *shelf) take(id string) (Memory, error) {
	number := s.number(id)
	found, err := decode(s.tx.Query(`DELETE FROM toolports_memories WHERE number = $1 RETURNING value`, number))
	if len(found) == 0 {
		return Memory{}, cmp.Or(err, core.Errorf(core.ErrNotFound, "there is no memory %q; recall shows the ids", core.Clip(id, 40)))
	}
	s.count(found[0], -1)
	return found[0], s.words.Remove(number)
}

func (s *shelf) count(memory Memory, change int) {
	s.head.Held += change
	if memory.Tainted {
		s.head.Tainted += change
	}
}

// withText returns the memory that text repeats, or nil.
func (s *shelf) withText(text string) (*Memory, error) {
	found, err := decode(s.tx.Query(`SELECT value FROM toolports_memories WHERE digest = $1`, s.digest(text)))
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// load returns the memories with these numbers, in no order.
func (s *shelf) load(numbers []int64) ([]Memory, error) {
	list := []byte("0")
	for _, number := range numbers {
		list = fmt.Appendf(list, ",%d", number)
	}
	return decode(s.tx.Query(`SELECT value FROM toolports_memories WHERE number IN (` + string(list) + `)`))
}

func decode(rows []string, err error) ([]Memory, error) {
	if err != nil {
		return nil, err
	}
	memories := make([]Memory, len(rows))
	for i, row := range rows {
		if json.Unmarshal([]byte(row), &memories[i]) != nil {
			return nil, records.Damaged("a memory cannot be read")
		}
	}
	return memories, nil
}
