// Package anthropictools gives a [core.Toolset] to a model behind Anthropic's
// Messages API.
//
// [RunAgent] is the whole loop. A host with its own loop sends [Tools] and passes
// each reply to [CallTools]. To save a transcript, encode it with encoding/json
// and load it with [DecodeMessages]; [agentloop] explains resuming. Results keep
// their call ids, error flags and images.
//
// [RunnerTools] serves the SDK's own tool runner, which tells a tool neither its
// call id nor its place in the reply. Prefer RunAgent where a journal, or the
// order of writes, matters.
//
// The tests and examples run the real SDK against a scripted local server. No
// live model was called.
package anthropictools
