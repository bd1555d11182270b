// Package responsestools gives a [core.Toolset] to a model behind OpenAI's
// Responses API.
//
// [RunAgent] is the whole loop. A host with its own loop sends [Tools] and passes
// each response to [CallTools]. To save a transcript, encode it with
// encoding/json and load it with [DecodeMessages]; [agentloop] explains resuming.
//
// This API has no error flag, so a failed call is known by its text, which
// starts with the error's code. Images are part of a call's output. Reasoning
// items go back to the model as they came; with Store off, ask for
// "reasoning.encrypted_content" in Include.
//
// The tests and examples run the real SDK against a scripted local server. No
// live model was called.
package responsestools
