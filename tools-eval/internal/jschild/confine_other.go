//go:build !linux || !(amd64 || arm64 || riscv64)

package jschild

// Filtered says that the kernel confines the child on this system. Here the guard is
// that the engine offers cells nothing but tools.
const Filtered = false

func confine() error { return nil }
