// Package debug gives a model a debugger: the tool debug, for Go, Python, Rust, C and C++.
//
// One call starts a program or a test with its breakpoints, and runs it to the first stop.
// Every stop says all that a person would look at, so a bug takes few calls.
//
// Each conversation has one session, which ends when it is idle or that conversation ends.
// For Go, the host's own executable is started again in the sandbox, as a relay to dlv.
//
// The guard is in guard.go.
package debug
