//go:build !unix

package main

// No signal ends a process here.
func signalNumber(string) int { return 0 }
