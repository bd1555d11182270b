// Package genaitools gives a [core.Toolset] to a Gemini model, through Google's
// genai SDK.
//
// [RunAgent] is the whole loop. A host with its own loop sends [Tools] and passes
// each reply to [CallTools]. To save a transcript, encode it with encoding/json
// and load it with [DecodeMessages]; [agentloop] explains resuming.
//
// A result's text is under the key "output", or "error" if the call failed. PNG,
// JPEG and WebP images are parts of the function response; set Options.TextOnly
// for a model that does not take those. Gemini does not always give a call an id.
// RunAgent then makes one, which stays in the transcript and is never sent.
//
// The tests and examples run the real SDK against a scripted local server. No
// live model was called.
package genaitools
