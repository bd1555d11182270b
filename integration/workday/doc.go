// Package workday tests the binary as a developer meets it: from init to a project's
// passing tests, with real toolchains, and with downloads, dev servers and terminals.
//
// The tests run in a network of their own, which has only a loopback. Their registries
// are servers on it, under names in .test.
package workday
