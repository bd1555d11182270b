// Package realmodel has a real model call the tools, through llama.cpp's server on
// loopback. Its tests run only when TOOLPORTS_TEST_MODEL is set: see docs/testing.md.
//
// A small model makes mistakes. The tests require that the server accepts every
// request and that no mistake ends a run, and they log what the model did.
package realmodel
