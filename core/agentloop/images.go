package agentloop

import "slices"

// The limits on the images that tools have put in a transcript. They are under those of
// every provider's requests, of which the lowest is 20 MB.
const (
	maxImages     = 20
	maxImageBytes = 16 << 20
)

// ImageNote takes the place of an image that the loop has removed from a transcript.
const ImageNote = "[an image was left out here, because the model's server has no room for it or refused it]"

// imageSizes returns the encoded size of each image in messages, in order.
func (m Model[M]) imageSizes(messages []M) (sizes []int) {
	if m.DropImages == nil {
		return nil
	}
	for _, message := range messages {
		m.DropImages(message, func(bytes int) bool {
			sizes = append(sizes, bytes)
			return false
		})
	}
	return sizes
}

// dropImages returns a copy of messages without the images whose numbers are in [from, to).
func (m Model[M]) dropImages(messages []M, from, to int) []M {
	messages = slices.Clone(messages)
	number := -1
	for i, message := range messages {
		messages[i] = m.DropImages(message, func(int) bool {
			number++
			return from <= number && number < to
		})
	}
	return messages
}

// boundImages drops the oldest images once a limit is passed. It goes down to half the
// limits where it can, since each change to an old message costs the provider's cache.
func (m Model[M]) boundImages(messages []M) []M {
	sizes := m.imageSizes(messages)
	kept := newestWithin(sizes, maxImages, maxImageBytes)
	if kept == len(sizes) {
		return messages
	}
	unseen := len(m.imageSizes(m.sinceLastReply(messages)))
	kept = min(kept, max(unseen, newestWithin(sizes, maxImages/2, maxImageBytes/2)))
	return m.dropImages(messages, 0, len(sizes)-kept)
}

// newestWithin returns how many of the last images fit the limits.
func newestWithin(sizes []int, count, bytes int) (kept int) {
	for _, size := range slices.Backward(sizes) {
		bytes -= size
		if bytes < 0 || kept == count {
			break
		}
		kept++
	}
	return kept
}

// withFewerImages drops the images that the server has never accepted, or else all. It
// returns nil if there are none.
func (m Model[M]) withFewerImages(messages []M) []M {
	all, unseen := len(m.imageSizes(messages)), len(m.imageSizes(m.sinceLastReply(messages)))
	switch {
	case all == 0:
		return nil
	case unseen == 0:
		return m.dropImages(messages, 0, all)
	}
	return m.dropImages(messages, all-unseen, all)
}

// sinceLastReply returns what follows the last message that made a call.
func (m Model[M]) sinceLastReply(messages []M) []M {
	for i, message := range slices.Backward(messages) {
		if calls, _ := m.Read(message); len(calls) > 0 {
			return messages[i+1:]
		}
	}
	return messages
}
