// Package openaitools gives a [core.Toolset] to a model behind OpenAI's Chat
// Completions API, which most local model servers also speak. The Responses API
// has the same functions in the package responses, below this one.
//
// [RunAgent] is the whole loop. A host with its own loop sends [Tools] and passes
// each reply to [CallTools]. To save a transcript, encode it with encoding/json
// and load it with [DecodeMessages]; [agentloop] explains resuming.
//
// This API has no error flag, so a failed call is known by its text, which
// starts with the error's code. It also has no images in tool results, so they
// follow in a user message that names the call. Set Options.TextOnly for a model
// that cannot see.
//
// The tests and examples run the real SDK against a scripted local server. No
// hosted model was called.
package openaitools
