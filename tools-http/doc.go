// Package httptools lets an agent read the web, and nothing behind the firewall.
//
//	web, err := httptools.New(httptools.Options{})
//	defer web.Close()
//	set, err := core.NewToolset(core.Options{}, web.Tools())
//
// The tools are thin layers over [Web.Get] and [Web.Post], and those use
// [Web.Client], an ordinary [net/http.Client] that any Go program can adopt.
//
// # Addresses
//
// A name is resolved once for each connection. If any answer is not public the
// request is refused, and otherwise a checked address is dialed. Only
// [Options.AllowAddrs] admits other addresses: allowing a host by name does not.
//
// # Hosts and redirects
//
// A URL is put in one normal form, which is matched against the allow and block
// lists and then sent. Each hop of a redirect is checked like the first. Once a
// redirect leaves the origin, credentials and the caller's own headers are
// dropped for good, and a request's body is never sent on.
//
// # Pages
//
// HTML becomes Markdown, without scripts, styles, or text that the page's markup
// hides. Style sheets are not applied, and visible text can mislead a model just
// as well, so every result is marked as untrusted; see [core.ConfirmTainted].
// A long page comes in parts, from one copy.
//
// # What is not covered
//
// A public server can be asked to fetch things itself, and a public address can
// belong to this machine or its router: block those with [Options.DenyHosts].
// Even a GET can carry data away in its URL, which only an allow list prevents.
package httptools
