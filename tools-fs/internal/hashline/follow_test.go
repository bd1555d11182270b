package hashline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// A setting knows which line of the first version it is, or Lost.
type setting struct {
	id   int
	text string
}

func texts(settings []setting) []string {
	lines := make([]string, len(settings))
	for i, s := range settings {
		lines[i] = s.text
	}
	return lines
}

// In a configuration file the same few lines recur under different headings, so
// a changed line's old text often turns up in another section.
func TestFollowKeepsSettingsInTheirSections(t *testing.T) {
	keys := []string{"enabled", "replicas", "level"}
	kept, followed := 0, 0
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 2))
		line := func(key string) string { return fmt.Sprintf("  %s: %c", key, 'a'+random.IntN(4)) }
		var before, after []setting
		for section := range 2 + random.IntN(5) {
			before = append(before, setting{len(before), fmt.Sprintf("service%d:", section)})
			for _, key := range keys {
				before = append(before, setting{len(before), line(key)})
			}
		}
		after = slices.Clone(before)
		for range 1 + random.IntN(4) {
			at := random.IntN(len(after))
			if column := at % (len(keys) + 1); column > 0 {
				if text := line(keys[column-1]); text != before[at].text {
					after[at] = setting{Lost, text}
				}
			}
		}
		after = slices.Insert(after, random.IntN(len(after)), setting{Lost, "# a comment"})
		for i, j := range Follow(texts(before), texts(after)) {
			if j != Lost && after[j].id != i {
				t.Fatalf("seed %d: line %d went to %d\nbefore %q\nafter  %q", seed, i, j, texts(before), texts(after))
			}
			if slices.Contains(after, before[i]) {
				kept++
			}
			if j != Lost {
				followed++
			}
		}
	}
	t.Logf("%d of %d unchanged lines were followed", followed, kept)
	if 10*followed < 9*kept {
		t.Fail()
	}
}
