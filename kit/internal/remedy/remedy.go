// Package remedy says what a user must change for the full sandbox to work.
package remedy

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
)

// ForThisSystem returns the steps, for a system that does not give the full level.
func ForThisSystem() string {
	if runtime.GOOS != "linux" {
		return "the full level needs Linux; here, accept the best that there is with --sandbox basic on macOS, or --sandbox unsafe-none"
	}
	program, _ := os.Executable() // the steps are of use without it
	return forLinux(os.DirFS("/"), program)
}

func forLinux(system fs.FS, program string) string {
	read := func(path string) string {
		text, _ := fs.ReadFile(system, path) // a missing setting restricts nothing
		return strings.TrimSpace(string(text))
	}
	exists := func(path string) bool {
		_, err := fs.Stat(system, path)
		return err == nil
	}
	modules := read("sys/kernel/security/lsm")
	var steps []string
	if modules != "" && !strings.Contains(modules, "landlock") {
		steps = append(steps, "Landlock is off. With Linux 5.13 or later, add this to the kernel's command line and restart:\n  lsm=landlock,"+modules)
	}
	inContainer := exists(".dockerenv") || exists("run/.containerenv")
	if inContainer {
		steps = append(steps, "A container forbids the namespaces. Start it with:\n"+
			"  --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined\n"+
			"That weakens the container itself. If it holds only the project, --sandbox basic may be the better choice.")
	}
	if read("proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1" && !inContainer {
		steps = append(steps, fmt.Sprintf(appArmor, program))
	}
	if read("proc/sys/kernel/unprivileged_userns_clone") == "0" {
		steps = append(steps, sysctl("kernel.unprivileged_userns_clone=1"))
	}
	for _, kind := range []string{"user", "mnt", "pid", "net", "ipc", "uts"} {
		if read("proc/sys/user/max_"+kind+"_namespaces") == "0" {
			steps = append(steps, sysctl("user.max_"+kind+"_namespaces=15000"))
		}
	}
	if len(steps) == 0 {
		return "the full level needs Linux 5.13 with Landlock, and the right to make user namespaces, which a sandbox or a service manager around this process may have taken away (such as systemd's RestrictNamespaces)"
	}
	return strings.Join(steps, "\n")
}

const appArmor = `AppArmor lets only listed programs make user namespaces. Save this as /etc/apparmor.d/toolports:
  abi <abi/4.0>,
  profile toolports %q flags=(unconfined) {
    userns,
  }
Then run: sudo apparmor_parser -r /etc/apparmor.d/toolports`

func sysctl(setting string) string {
	return fmt.Sprintf("Namespaces are turned off. Run:\n  echo %s | sudo tee -a /etc/sysctl.d/60-toolports.conf && sudo sysctl --system", setting)
}
