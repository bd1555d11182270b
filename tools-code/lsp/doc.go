// Package lsp gives a model a project's language servers: the tools lsp and lsp_rename, and
// the errors that each write introduces.
//
// A symbol is addressed by its name. An answer is complete, or says why it may not be: a
// server is asked only once it is ready, and has been told of every change to the files.
//
// Each conversation has servers of its own. One starts at its first use, starts again
// after a crash, and ends when it is idle or its conversation ends.
//
// The guard is in guard.go.
package lsp
