package bank

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
	"example.com/toolports.git/tools-agent/internal/text"
)

const (
	defaultLimit = 5
	maxLimit     = 100
	maxQuery     = 2 << 10
)

// RecallArgs are the arguments of recall.
type RecallArgs struct {
	Query string   `json:"query" desc:"A question, or words."`
	Tags  []string `json:"tags,omitempty" desc:"Only memories with all of these."`
	Limit int      `json:"limit,omitempty" min:"0" max:"100"`
}

// Recall returns the memories that are most relevant to a query, 5 unless it asks for
// more. A query with no words, such as "*", gives the latest that have the tags.
func (b *Bank) Recall(ctx context.Context, args RecallArgs) (found []Memory, err error) {
	tags, err := cleanTags(args.Tags)
	if err := cmp.Or(err, text.Check("query", args.Query, maxQuery)); err != nil {
		return nil, err
	}
	if args.Limit < 0 || args.Limit > maxLimit {
		return nil, core.Errorf(core.ErrInvalidInput, "limit must be from 1 to %d", maxLimit)
	}
	words, limit := queryWords(args.Query), cmp.Or(args.Limit, defaultLimit)
	err = b.db.View(ctx, func(tx *records.Tx) error {
		s, err := b.openShelf(tx)
		switch {
		case err != nil || s.head.Held == 0:
		case len(words) > 0:
			found, err = s.best(words, tags, limit)
		case len(tags) > 0:
			found, err = s.best([]string{tagWord(tags[0])}, tags[1:], limit)
		default:
			found, err = s.latest(limit)
		}
		return err
	})
	return found, err
}

func (s *shelf) latest(limit int) ([]Memory, error) {
	return decode(s.tx.Query(`SELECT value FROM toolports_memories WHERE number > $1 AND number < $2 ORDER BY number DESC LIMIT $3`,
		s.head.Shelf<<records.ShelfBits, (s.head.Shelf+1)<<records.ShelfBits, int64(limit)))
}

// entry shows a memory with its later lines indented, so that none can pass for another memory.
func entry(m Memory) string {
	label := m.ID + " " + m.Updated.Format(time.DateOnly)
	if len(m.Tags) > 0 {
		label += fmt.Sprintf(" [%s]", strings.Join(m.Tags, ", "))
	}
	if m.Tainted {
		label += " (stored after reading untrusted content)"
	}
	lines := strings.FieldsFunc(m.Text, func(r rune) bool { return strings.ContainsRune("\n\r\v\f\u0085\u2028\u2029", r) })
	return label + ": " + strings.Join(lines, "\n  ")
}

func anyTainted(memories []Memory) bool {
	return slices.ContainsFunc(memories, func(m Memory) bool { return m.Tainted })
}
