package anthropictools

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"example.com/toolports.git/core/agentloop"
	"github.com/anthropics/anthropic-sdk-go/v2"
)

// mend answers the refusal of a thinking block. The API binds each one to the tools and
// messages before it, so a new tool or a dropped image spoils those that are there already.
// Its remedy is to remove them, and later blocks are then bound to what is left.
func mend(err error, messages []Message) []Message {
	refusal, ok := errors.AsType[*anthropic.Error](err)
	if !ok || refusal.StatusCode != http.StatusBadRequest || !strings.Contains(refusal.RawJSON(), "thinking` block") {
		return nil
	}
	isThinking := func(block anthropic.ContentBlockParamUnion) bool {
		return block.OfThinking != nil || block.OfRedactedThinking != nil
	}
	var mended []Message
	changed := false
	for _, message := range messages {
		if message.OfAssistant != nil && slices.ContainsFunc(message.OfAssistant.Content, isThinking) {
			changed = true
			message.OfAssistant = new(*message.OfAssistant)
			message.OfAssistant.Content = slices.DeleteFunc(slices.Clone(message.OfAssistant.Content), isThinking)
			if len(message.OfAssistant.Content) == 0 {
				continue
			}
		}
		mended = append(mended, message)
	}
	if !changed {
		return nil
	}
	return mended
}

func dropImages(message Message, drop func(bytes int) bool) Message {
	if message.OfUser == nil {
		return message
	}
	message.OfUser = new(*message.OfUser)
	blocks := slices.Clone(message.OfUser.Content)
	message.OfUser.Content = blocks
	for i, block := range blocks {
		if block.OfToolResult == nil {
			continue
		}
		result := *block.OfToolResult
		result.Content = slices.Clone(result.Content)
		for j, part := range result.Content {
			if part.OfImage != nil && part.OfImage.Source.OfBase64 != nil && drop(len(part.OfImage.Source.OfBase64.Data)) {
				result.Content[j] = anthropic.ToolResultBlockParamContentUnion{OfText: &anthropic.TextBlockParam{Text: agentloop.ImageNote}}
			}
		}
		blocks[i].OfToolResult = &result
	}
	return message
}

// joinResults makes one message of the results that a pause for approval has split.
func joinResults(messages []Message) (joined []Message) {
	isResults := func(message Message) bool { return message.OfUser != nil && !fromUser(message) }
	for _, message := range messages {
		last := len(joined) - 1
		if last < 0 || !isResults(joined[last]) || !isResults(message) {
			joined = append(joined, message)
			continue
		}
		joined[last] = anthropic.NewUserMessage(slices.Concat(joined[last].OfUser.Content, message.OfUser.Content)...)
	}
	return joined
}
