package chat

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/core/agentloop/completions"
)

// A Message is one entry in a transcript. Its JSON is the API's, and is also
// what the store keeps of a child.
type Message struct {
	Role string `json:"role"`
	// Content is a string or a list of parts.
	Content    json.RawMessage `json:"content,omitempty"`
	Refusal    string          `json:"refusal,omitempty"`
	ToolCalls  []toolCall      `json:"tool_calls,omitempty"`
	ToolCallID string          `json:"tool_call_id,omitempty"`
	// Some servers want their model's reasoning back.
	Reasoning        *json.RawMessage `json:"reasoning,omitempty"`
	ReasoningContent *json.RawMessage `json:"reasoning_content,omitempty"`
	ReasoningDetails *json.RawMessage `json:"reasoning_details,omitempty"`
}

type toolCall struct {
	ID       loose  `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments loose  `json:"arguments"`
	} `json:"function"`
	Signature *json.RawMessage `json:"extra_content,omitempty"`
}

// loose is a string that some servers send bare: the arguments as an object, or
// an id as a number.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(l)) != nil {
		*l = loose(data)
	}
	return nil
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

// Say returns a message from a role such as "system" or "user".
func Say(role, text string) Message { return Message{Role: role, Content: encode(text)} }

func encode[T string | []part](content T) json.RawMessage {
	data, _ := json.Marshal(content) // cannot fail for these types
	return data
}

func (m Message) text() (text string) {
	var parts []part
	if json.Unmarshal(m.Content, &text) != nil && json.Unmarshal(m.Content, &parts) == nil {
		for _, p := range parts {
			text += p.Text
		}
	}
	return text
}

func (m Message) read() (calls []core.Call, answered []string) {
	if m.Role == "tool" {
		return nil, []string{m.ToolCallID}
	}
	for _, call := range m.ToolCalls {
		calls = append(calls, core.Call{ID: string(call.ID), Tool: call.Function.Name, Input: completions.UnwrapArguments(string(call.Function.Arguments))})
	}
	return calls, nil
}

// notFromUser ends the label of each image that answers puts in a user message.
const notFromUser = "The user did not send it."

func (m Message) fromUser() bool {
	return m.Role != "assistant" && m.Role != "tool" && !strings.HasSuffix(m.text(), notFromUser)
}

// answers gives a tool message for each call. Those hold only text, so one user
// message after them carries the images.
func answers(calls []core.Call, outcomes []core.Outcome) (messages []Message) {
	var parts []part
	for i, call := range calls {
		res := agentloop.KeepImages(outcomes[i].Result, "image/png", "image/jpeg", "image/gif", "image/webp")
		messages = append(messages, Message{Role: "tool", ToolCallID: call.ID, Content: encode(res.Text)})
		for _, image := range res.Images {
			picture := part{Type: "image_url"}
			picture.Image.URL = "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
			parts = append(parts, part{Type: "text", Text: fmt.Sprintf("%s returned this image to call %s. %s", call.Tool, call.ID, notFromUser)}, picture)
		}
	}
	if parts != nil {
		messages = append(messages, Message{Role: "user", Content: encode(parts)})
	}
	return messages
}

func (m Message) dropImages(drop func(bytes int) bool) Message {
	var parts []part
	if m.Role != "user" || m.fromUser() || json.Unmarshal(m.Content, &parts) != nil {
		return m
	}
	for i, p := range parts {
		if p.Image.URL != "" && drop(len(p.Image.URL)) {
			parts[i] = part{Type: "text", Text: agentloop.ImageNote + " " + notFromUser}
		}
	}
	m.Content = encode(parts)
	return m
}

type request struct {
	Model    string    `json:"model"`
	Messages []Message `json:"messages"`
	Tools    []tool    `json:"tools,omitempty"`
	Effort   string    `json:"reasoning_effort,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

func newRequest(model, effort string, req agentloop.Request[Message]) request {
	r := request{Model: model, Messages: req.Messages, Effort: effort}
	for _, def := range req.Tools {
		r.Tools = append(r.Tools, tool{"function", function{def.Name, def.Description, def.InputSchema}})
	}
	return r
}

type response struct {
	Choices []struct {
		Message *Message `json:"message"`
		Finish  string   `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		InputTokens  float64 `json:"prompt_tokens"`
		OutputTokens float64 `json:"completion_tokens"`
	} `json:"usage"`
}

// reply fills in what compatible servers leave out, so that the message can be
// sent back to a strict one.
func (r response) reply(callID func(string) string) (agentloop.Reply[Message], error) {
	m, stop := *r.Choices[0].Message, agentloop.Done
	finish := r.Choices[0].Finish
	switch {
	case finish == "error" || finish == "abort" || finish == "insufficient_system_resource":
		return agentloop.Reply[Message]{}, core.Errorf(core.ErrUnavailable, "the model's server broke off the reply (%s)", finish)
	case finish == "length" || finish == "model_length":
		stop = agentloop.MaxTokens
	case finish == "content_filter" || m.Refusal != "":
		stop = agentloop.Refused
	}
	text := m.text()
	m.Role, m.Content = "assistant", nil
	if text != "" || len(m.ToolCalls) == 0 {
		m.Content = encode(text)
	}
	for i := range m.ToolCalls {
		call := &m.ToolCalls[i]
		call.ID, call.Type = loose(callID(string(call.ID))), "function"
		call.Function.Arguments = loose(completions.WrapArguments(string(call.Function.Arguments)))
	}
	usage := agentloop.Usage{InputTokens: int64(r.Usage.InputTokens), OutputTokens: int64(r.Usage.OutputTokens)}
	return agentloop.Reply[Message]{Messages: []Message{m}, Text: cmp.Or(text, m.Refusal), Usage: usage, Stop: stop}, nil
}
