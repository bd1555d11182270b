//go:build !(linux || darwin || freebsd || netbsd || openbsd)

package conformance

func makeFIFO(*Fixture, string) error { return skip("this system has no FIFOs") }
