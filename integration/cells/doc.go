// Package cells tests eval with the real parts around it: the binary, the state store, the
// sandbox and Python. It also measures the figures of docs/performance.md.
//
//	go test ./integration/cells -v -run 'Kill|Tasks'
//	go test ./integration/cells -run '^$' -bench .
package cells
