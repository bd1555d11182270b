// Package integration tests the modules together: the conformance suite against
// every family, the binary as its users run it, and the benchmarks. It is never
// released.
package integration
