// Package codetools is the module of two families that understand source code: lsp asks
// language servers about it, and debug runs it under a debugger.
//
// Both drive the user's installed programs, and only inside a sandbox that the host gives them.
package codetools
