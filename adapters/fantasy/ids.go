package fantasytools

import (
	"crypto/rand"

	"charm.land/fantasy"
	"example.com/toolports.git/core/agentloop"
)

// callIDs replaces an id that the conversation has used before. Some servers number every
// reply's calls from zero, and a journal would take the later ones for retries.
type callIDs struct {
	used map[string]bool
	open map[string]string // for each call that is still arriving, by the model's id
}

func idsIn(prompt fantasy.Prompt) callIDs {
	ids := callIDs{used: map[string]bool{}, open: map[string]string{}}
	for _, message := range prompt {
		for _, part := range message.Content {
			if call, ok := fantasy.AsMessagePart[fantasy.ToolCallPart](part); ok {
				ids.used[call.ToolCallID] = true
			}
		}
	}
	return ids
}

// begin returns the id for a call, which stays the same until its end.
func (ids callIDs) begin(given string) string {
	if id, isOpen := ids.open[given]; isOpen {
		return id
	}
	id := given
	if ids.used[id] {
		id = agentloop.MadeIDPrefix + rand.Text()
	}
	ids.used[id], ids.open[given] = true, id
	return id
}

// end returns the id for a call that is whole.
func (ids callIDs) end(given string) string {
	id := ids.begin(given)
	delete(ids.open, given)
	return id
}
