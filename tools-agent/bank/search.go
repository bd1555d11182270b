package bank

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"example.com/toolports.git/tools-agent/internal/records"
)

// An engine's own ranking reads every match, and one common word matches much of a full
// bank. So the engine only finds, with a limit on each question put to it, and a memory
// scores here: the rarer a word that it shares with the query, the more.
const (
	// maxRare is the most memories that a rare word is in. All of them are scored.
	maxRare = 400
	// maxCommon is how many of the other words count, the rarest first.
	maxCommon = 4
	// maxQueryWords is how many of a query's words are looked up.
	maxQueryWords = 48
	// spare is how many more memories than were asked for are weighed by their length.
	spare = 20
)

// A term is a word of the query.
type term struct {
	word   string
	weight float64
}

// A search scores the memories of a shelf that have all of some tags.
type search struct {
	shelf  *shelf
	tags   [][]string
	wanted int
	// rareScores and commonScores are by number. A memory's score is their sum.
	rareScores, commonScores map[int64]float64
}

// best returns up to limit memories, the most relevant first.
func (s *shelf) best(words, tags []string, limit int) ([]Memory, error) {
	q := &search{shelf: s, wanted: limit + spare, rareScores: map[int64]float64{}, commonScores: map[int64]float64{}}
	for _, tag := range tags {
		q.tags = append(q.tags, []string{tagWord(tag)})
	}
	rare, common, err := q.scoreRare(words[:min(len(words), maxQueryWords)])
	if err != nil {
		return nil, err
	}
	if err := q.addCommon(rare, common); err != nil {
		return nil, err
	}
	if err := q.scoreCommon(common, limit); err != nil {
		return nil, err
	}
	memories, err := s.load(q.leaders())
	slices.SortFunc(memories, func(a, b Memory) int {
		return cmp.Or(cmp.Compare(q.relevance(b), q.relevance(a)), b.Updated.Compare(a.Updated), cmp.Compare(s.number(b.ID), s.number(a.ID)))
	})
	return memories[:min(len(memories), limit)], err
}

func (q *search) find(limit int, highest bool, groups ...[]string) ([]int64, error) {
	return q.shelf.words.Find(records.WordQuery{Shelf: q.shelf.head.Shelf, Groups: slices.Concat(groups, q.tags), Limit: limit, Highest: highest})
}

// scoreRare scores every memory that has a rare word, and sorts the words into the two kinds.
func (q *search) scoreRare(words []string) (rare []string, common []term, _ error) {
	held := float64(q.shelf.head.Held)
	weigh := func(matches float64) float64 { return math.Log(1 + (held-matches+0.5)/(matches+0.5)) } // as BM25 does
	for _, word := range words {
		numbers, err := q.find(maxRare+1, false, []string{word})
		if err != nil {
			return nil, nil, err
		}
		if len(numbers) > maxRare {
			// How closely these matches lie tells how many there are in all.
			share := float64(len(numbers)) / float64(slices.Max(numbers)-slices.Min(numbers)+1)
			common = append(common, term{word, weigh(max(share*held, maxRare))})
			continue
		}
		for _, number := range numbers {
			q.rareScores[number] += weigh(float64(len(numbers)))
		}
		if len(numbers) > 0 {
			rare = append(rare, word)
		}
	}
	slices.SortStableFunc(common, func(a, b term) int { return cmp.Compare(b.weight, a.weight) })
	return rare, common[:min(len(common), maxCommon)], nil
}

// addCommon gives the memories that have a rare word the weights of their common ones.
func (q *search) addCommon(rare []string, common []term) error {
	if len(rare) == 0 {
		return nil
	}
	for _, t := range common {
		numbers, err := q.find(len(q.rareScores), false, []string{t.word}, rare)
		if err != nil {
			return err
		}
		for _, number := range numbers {
			q.commonScores[number] += t.weight
		}
	}
	return nil
}

// A combination is some of the common words, all of which a memory must have.
type combination struct {
	groups [][]string
	weight float64
}

// scoreCommon finds the memories that have only common words. It tries the weightiest
// combination first, and stops at one that could no longer reach the first limit places.
func (q *search) scoreCommon(common []term, limit int) error {
	combinations := []combination{{}}
	for _, t := range common {
		for _, c := range combinations {
			combinations = append(combinations, combination{append(slices.Clone(c.groups), []string{t.word}), c.weight + t.weight})
		}
	}
	combinations = combinations[1:]
	slices.SortStableFunc(combinations, func(a, b combination) int { return cmp.Compare(b.weight, a.weight) })
	for _, c := range combinations {
		if leaders := q.leaders(); len(leaders) >= limit && q.score(leaders[limit-1]) >= c.weight {
			return nil
		}
		numbers, err := q.find(q.wanted, true, c.groups...)
		if err != nil {
			return err
		}
		for _, number := range numbers {
			q.commonScores[number] = max(q.commonScores[number], c.weight)
		}
	}
	return nil
}

func (q *search) score(number int64) float64 { return q.rareScores[number] + q.commonScores[number] }

// leaders returns the numbers with the best scores, and among equals the newest.
func (q *search) leaders() []int64 {
	type scored struct {
		number int64
		score  float64
	}
	found := maps.Clone(q.rareScores)
	maps.Copy(found, q.commonScores)
	all := make([]scored, 0, len(found))
	for number := range found {
		all = append(all, scored{number, q.score(number)})
	}
	slices.SortFunc(all, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.number, a.number)) })
	numbers := make([]int64, min(len(all), q.wanted))
	for i := range numbers {
		numbers[i] = all[i].number
	}
	return numbers
}

// relevance discounts a long memory, which has more of any query's words by chance.
// Short ones count alike, so that the newer of two comes first.
func (q *search) relevance(m Memory) float64 {
	const short = 300
	return q.score(q.shelf.number(m.ID)) / (1 + 0.3*math.Log(float64(max(len(m.Text), short))/short))
}
