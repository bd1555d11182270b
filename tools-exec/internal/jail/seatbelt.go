package jail

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/tools-exec/internal/mask"
	"example.com/toolports.git/tools-exec/internal/place"
)

// seatbeltBase lets programs start and talk to their own kin. Of two rules that
// match, the later one wins. The default does not cover process-info, and the
// sysctls are listed because kern.procargs2 holds other processes' environments.
// Apple's git and python3 are shims, which ask dirhelper for a folder and read
// the preferences. A terminal opens only for the sandbox that made it.
const seatbeltBase = `(version 1)
(deny default)
(deny process-info*)
(allow process-exec process-fork file-read-metadata ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name
  "kern.argmax" "kern.boottime" "kern.hostname" "kern.ipc.somaxconn" "kern.maxfiles" "kern.maxfilesperproc" "kern.maxproc"
  "kern.ngroups" "kern.osproductversion" "kern.osrelease" "kern.ostype" "kern.osvariant_status" "kern.osversion"
  "kern.secure_kernel" "kern.usrstack64" "kern.version" "sysctl.proc_cputype" "sysctl.proc_translated" "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (subpath "/Library/Preferences"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow file-read* file-write-data file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
`

const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow sysctl-read (sysctl-name-prefix "net.routetable."))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
`

// SeatbeltCommand returns all of the arguments for sandbox-exec. That starts
// unconfined, so the model's variables are set only once it is in the sandbox.
func (c *Config) SeatbeltCommand(cmd Command, masks []mask.Mask) []string {
	program := c.Root // which is readable anyway
	if c.ownProgram(cmd.Path) != "" {
		program = place.Real(cmd.Path)
	}
	args := append(c.Seatbelt(program, masks), "--")
	if len(cmd.ModelEnv) > 0 {
		args = slices.Concat(args, []string{"/usr/bin/env", "--"}, cmd.ModelEnv)
	}
	return slices.Concat(args, []string{cmd.Path}, cmd.Args)
}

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
	writable := c.Writable()
	denied, readOnly := slices.Clone(c.Hide), slices.Concat(c.ReadOnly, c.Absent)
	var frozen []string
	for _, m := range masks {
		path := filepath.Join(c.Root, m.Path)
		switch {
		case m.Kind == mask.Frozen:
			frozen = append(frozen, path)
			rule("deny file-write*", "subpath", path)
			// A folder that is granted by name stays as it was granted.
			rule("allow file-write*", "subpath", slices.DeleteFunc(slices.Clone(writable), func(dir string) bool { return dir == path || !place.Within(dir, path) })...)
		case m.Kind == mask.Open && place.Within(path, writable...):
			rule("allow file-write*", "subpath", path)
		case m.Kind == mask.Open:
		case m.Kind == mask.ReadOnly, m.Kind == mask.Redacted && m.Whole:
			readOnly = append(readOnly, path)
		default:
			denied = append(denied, path)
		}
	}
	rule("deny file-write*", "subpath", readOnly...)
	rule("deny file-read* file-write*", "subpath", denied...)
	pins := pinned(writable, slices.Concat(denied, readOnly, frozen, c.Links, writable, []string{c.Root}))
	rule("deny file-write-unlink file-write-create", "literal", append(pins, c.Links...)...)
	return append(args, "-p", profile.String())
}

// pinned returns the writable folders, and all in them that lie above one of the
// paths. Rules go by name, so moving one would carry a path out from under its
// rule, or bring in a ready-made one.
func pinned(writable, paths []string) []string {
	pins := map[string]bool{}
	for _, dir := range writable {
		pins[dir] = true
	}
	for _, path := range paths {
		for dir := filepath.Dir(path); place.Within(dir, writable...) && !pins[dir]; dir = filepath.Dir(dir) {
			pins[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(pins))
}
