// Package browser tests the browser through kit, in real Chromium and the real sandbox.
// The tests run in a network of their own that has only a loopback, so even the browser
// that is the guard's control can reach nothing else.
//
// testdata/shop is a React app, which the benchmark uses too.
// scripts/install-browser-tools installs what they need.
package browser
