// Package browsertools gives an agent a real browser: browser acts on pages, and
// browser_read looks at them.
//
// It drives the user's installed Chromium or Chrome, and never downloads one. Each
// conversation gets a browser of its own when it first opens a page, in a [Sandbox] of
// its own, with a profile that is thrown away. That browser's only way out is the two
// dial functions of [Options].
//
// # Pages
//
// A page is text, with each control in its place as [11 button Refund]. The number is the
// control's ref. It is never given to another, and it lapses when the control, or the row
// that it is in, comes to mean something else.
//
// # Steps
//
// [Browser.Run] takes steps in order, and stops at the first that fails. A step waits
// until its control is there, enabled, still and uncovered, and then uses the mouse or
// the keyboard. The result has the lines that changed, new console errors, dialogs and
// the hosts that were refused.
//
// All that a page says is untrusted. The guard is stated in guard.go.
package browsertools
