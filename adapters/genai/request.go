package genaitools

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.com/toolports.git/core/agentloop"
	"google.golang.org/genai"
)

// forModel returns a copy of the transcript in the form that Gemini takes.
func forModel(model string, transcript []Message) []Message {
	sent := withoutMadeIDs(joinResults(transcript))
	if strings.Contains(model, "gemini-1") || strings.Contains(model, "gemini-2") {
		for _, message := range sent {
			moveImagesOut(message)
		}
	}
	return sent
}

// joinResults makes one message of the results that a pause for approval has split, in
// the order of their calls.
func joinResults(transcript []Message) (joined []Message) {
	isResults := func(message Message) bool {
		_, answered := read(message)
		return len(answered) > 0 && !fromUser(message)
	}
	place := map[string]int{}
	for _, message := range transcript {
		calls, _ := read(message)
		for i, call := range calls {
			place[call.ID] = i
		}
		last := len(joined) - 1
		if last < 0 || !isResults(joined[last]) || !isResults(message) || message.Role == genai.RoleModel {
			joined = append(joined, message)
			continue
		}
		parts := slices.Concat(partsOf(joined[last]), partsOf(message))
		slices.SortStableFunc(parts, func(a, b *genai.Part) int { return place[answeredID(a)] - place[answeredID(b)] })
		joined[last] = &genai.Content{Role: message.Role, Parts: parts}
	}
	return joined
}

func answeredID(part *genai.Part) string {
	if part.FunctionResponse == nil {
		return ""
	}
	return part.FunctionResponse.ID
}

// moveImagesOut is for the models before Gemini 3, which take an image only beside the responses.
func moveImagesOut(message Message) {
	for _, part := range message.Parts {
		if part.FunctionResponse == nil {
			continue
		}
		response := *part.FunctionResponse
		for _, image := range response.Parts {
			if image != nil && image.InlineData != nil {
				message.Parts = append(message.Parts,
					genai.NewPartFromText("This image is part of the result of "+response.Name+", not a message from the user."),
					genai.NewPartFromBytes(image.InlineData.Data, image.InlineData.MIMEType))
			}
		}
		response.Parts = nil
		part.FunctionResponse = &response
	}
}

// withRetries has the SDK try again after 429, 503 and the like, unless the host has a rule of its own.
func withRetries(client *genai.Client, given *genai.HTTPOptions) *genai.HTTPOptions {
	options := *cmp.Or(given, new(genai.HTTPOptions))
	if options.RetryOptions == nil && client.ClientConfig().HTTPOptions.RetryOptions == nil {
		options.RetryOptions = &genai.HTTPRetryOptions{Attempts: new(int32(3)), InitialDelay: new(0.5)}
	}
	return &options
}

// stream returns what the same request would have, had it not been streamed.
func stream(ctx context.Context, client *genai.Client, model string, contents []Message, config *genai.GenerateContentConfig, onText func(string)) (*genai.GenerateContentResponse, error) {
	reply := &genai.Candidate{Content: new(genai.Content)}
	whole := &genai.GenerateContentResponse{Candidates: []*genai.Candidate{reply}}
	for chunk, err := range client.Models.GenerateContentStream(ctx, model, contents, config) {
		if err != nil {
			return nil, err
		}
		whole.UsageMetadata, whole.PromptFeedback = cmp.Or(chunk.UsageMetadata, whole.UsageMetadata), cmp.Or(chunk.PromptFeedback, whole.PromptFeedback)
		if len(chunk.Candidates) == 0 || chunk.Candidates[0] == nil || chunk.Candidates[0].Index != 0 {
			continue
		}
		piece := chunk.Candidates[0]
		reply.FinishReason, reply.FinishMessage = cmp.Or(piece.FinishReason, reply.FinishReason), cmp.Or(piece.FinishMessage, reply.FinishMessage)
		for _, part := range partsOf(piece.Content) {
			if f := part.FunctionCall; f != nil && (f.WillContinue != nil && *f.WillContinue || len(f.PartialArgs) > 0) {
				return nil, errors.New("a call's arguments came in pieces; leave StreamFunctionCallArguments unset")
			}
			if !part.Thought {
				onText(part.Text)
			}
			reply.Content.Parts = addPart(reply.Content.Parts, part)
		}
	}
	blocked := whole.PromptFeedback != nil && whole.PromptFeedback.BlockReason != ""
	if reply.FinishReason == "" && !blocked {
		return nil, errors.New("the stream ended before the reply did")
	}
	return whole, nil
}

// addPart joins the pieces of a text. A part with a signature must stay as it came.
func addPart(parts []*genai.Part, next *genai.Part) []*genai.Part {
	isPlain := func(part *genai.Part) bool { return part.Text != "" && part.ThoughtSignature == nil }
	last := len(parts) - 1
	switch {
	case reflect.ValueOf(*next).IsZero(): // the API would refuse it in a later request
		return parts
	case last >= 0 && isPlain(parts[last]) && isPlain(next) && parts[last].Thought == next.Thought:
		parts[last].Text += next.Text
		return parts
	}
	return append(parts, next)
}

// errMalformed stands for a reply in which the model tried to call a tool, and the API could not read that.
var errMalformed = errors.New("the reply ended with " + string(genai.FinishReasonMalformedFunctionCall))

// mend asks again after a malformed call, since the next sample is mostly sound.
func mend(err error, messages []Message) []Message {
	if errors.Is(err, errMalformed) {
		return messages
	}
	return nil
}

func dropImages(message Message, drop func(bytes int) bool) Message {
	if _, answered := read(message); len(answered) == 0 {
		return message
	}
	parts := partsOf(message)
	for i, part := range parts {
		if part.FunctionResponse == nil {
			continue
		}
		response := *part.FunctionResponse
		response.Parts = slices.DeleteFunc(slices.Clone(response.Parts), func(image *genai.FunctionResponsePart) bool {
			return image != nil && image.InlineData != nil && drop(base64.StdEncoding.EncodedLen(len(image.InlineData.Data)))
		})
		if len(response.Parts) < len(part.FunctionResponse.Parts) {
			response.Response = map[string]any{"note": agentloop.ImageNote}
			maps.Copy(response.Response, part.FunctionResponse.Response)
			parts[i] = &genai.Part{FunctionResponse: &response}
		}
	}
	return &genai.Content{Role: message.Role, Parts: parts}
}
