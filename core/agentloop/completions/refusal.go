// Package completions is what clients of OpenAI's APIs need so that they also work with
// the servers that imitate them, such as Ollama, llama.cpp and vLLM. Only the author of an
// adapter needs it.
package completions

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"example.com/toolports.git/core"
)

const (
	maxCauseBytes = 400
	// A shorter value is no secret, and removing it would garble ordinary words.
	minSecretBytes = 4
)

// Cause returns a server's own words for refusing a request, as one short line from which
// the request's credentials are removed. It is empty if the server gave none.
func Cause(res *http.Response, body []byte) string {
	if res.StatusCode == http.StatusUnauthorized {
		return "the key is missing or wrong" // some servers would quote a part of it
	}
	words := wordsIn(body)
	for _, secret := range secretsOf(res.Request) {
		words = strings.ReplaceAll(words, secret, "[redacted]")
	}
	isGap := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	return core.Clip(strings.Join(strings.FieldsFunc(words, isGap), " "), maxCauseBytes)
}

// wordsIn reads {"error": {"message": …}}, {"error": …}, {"message": …} and {"detail": …}.
func wordsIn(body []byte) string {
	var fields struct {
		Error           json.RawMessage
		Message, Detail string
	}
	_ = json.Unmarshal(body, &fields) // a field of another type stays empty
	var inner struct{ Message string }
	_ = json.Unmarshal(fields.Error, &inner.Message)
	_ = json.Unmarshal(fields.Error, &inner)
	return cmp.Or(inner.Message, fields.Message, fields.Detail)
}

// secretsOf returns the longest first, so that none is left in part.
func secretsOf(req *http.Request) (secrets []string) {
	if req == nil {
		return nil
	}
	_, password, _ := req.BasicAuth()
	inURL, _ := req.URL.User.Password()
	_, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	secrets = []string{password, inURL, token, req.Header.Get("Api-Key"), req.Header.Get("X-Api-Key"), req.URL.RawQuery}
	for _, values := range req.URL.Query() {
		secrets = append(secrets, values...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecretBytes })
}

// WantsNoReasoning reports whether a request was refused because, on Chat Completions, this
// model takes tools only with the reasoning_effort "none". Other models refuse that value,
// so it is sent only after such a refusal.
func WantsNoReasoning(status int, cause string) bool {
	return status == http.StatusBadRequest && strings.Contains(cause, "reasoning_effort")
}
