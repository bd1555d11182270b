package jail

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/tools-exec/internal/mask"
)

// seatbeltBase lets programs start and talk to their own kin. Of two rules that
// match, the later one wins.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
`

const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
`

// Seatbelt returns the arguments for macOS's sandbox-exec that confine one
// program. Paths go in as parameters, so no name can change the profile.
func (c *Config) Seatbelt(program string, masks []mask.Mask) []string {
	var args []string
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	rule := func(action, match string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(args)/2)
			args = append(args, "-D", name+"="+path)
			fmt.Fprintf(&profile, "(%s (%s (param %q)))\n", action, match, name)
		}
	}
	rule("allow file-read*", "subpath", append(c.Readable(), program)...)
	rule("allow file-read* file-write*", "subpath", c.Writable()...)
	rule("allow network-bind network-outbound", "subpath", c.Home(), c.Temp())
	if c.Network {
		profile.WriteString(seatbeltNetwork)
	}
	denied, above := slices.Clone(c.Hide), slices.Clone(c.Links)
	for _, m := range masks {
		path := filepath.Join(c.Root, m.Path)
		if m.Readable {
			rule("deny file-write*", "subpath", path)
		} else {
			denied = append(denied, path)
		}
		for dir := filepath.Dir(path); len(dir) > len(c.Root); dir = filepath.Dir(dir) {
			above = append(above, dir)
		}
	}
	rule("deny file-write*", "subpath", slices.Concat(c.ReadOnly, c.Absent)...)
	rule("deny file-read* file-write*", "subpath", denied...)
	slices.Sort(above)
	rule("deny file-write-unlink", "literal", slices.Compact(above)...)
	return append(args, "-p", profile.String())
}
