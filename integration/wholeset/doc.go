// Package wholeset tests the families together, as they are used.
//
// An episode builds a workspace full of canaries, starts the binary or a Go host on
// kit with a random combination of grants, and makes random calls of the granted tools, some at
// once. Meanwhile the program in ./intruder runs as a sandboxed command, and
// faults are injected. After each step no canary may have been shown or changed,
// no marker program may have run, and a reported success must have happened.
//
// Arguments come from each tool's schema, so a new tool joins by itself once
// grants_test.go and host_test.go can grant it. If it never succeeds the test fails: give its
// arguments some values in arguments_test.go. If it writes, say in
// effects_test.go how to see that it did.
//
//	go test ./integration/wholeset                   a short run
//	make soak SOAK=1h                                a long one, from a new seed
//	make soak SOAK='1h -every-family'                the same, with every tool in each episode
//	go test ./integration/wholeset -episode 1234     the episode that a failure names, with that flag if it was given
package wholeset
