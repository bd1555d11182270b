// Package exectools runs commands for an LLM agent in a kernel sandbox, with
// nothing to install.
//
//	commands, err := exectools.New(dir, exectools.Allow("go", "make"), exectools.Options{
//		Sandbox: exectools.SandboxOptions{Write: true},
//	})
//	defer commands.Close()
//	set, err := core.NewToolset(core.Options{}, commands.Tools())
//
// # Commands
//
// The exec tool takes a program from the allowlist and an array of arguments.
// No shell reads them. A command gets no terminal and none of the host's
// variables, and everything that it starts ends with it. Its output is cut to
// its start and end while it streams. The process tool pages through the rest,
// and tends the commands that were started in the background. Those end with their
// conversation, at [core.Toolset.Forget].
//
// # The sandbox
//
// A command sees the system's program folders and the workspace, without the
// paths that the policy denies. It has a private home and temporary folder, and
// a loopback network that it shares with the sandbox's other commands.
// [SandboxOptions] grants more.
//
// To audit the guard, start at guard.go.
//
// [New] fails if the system cannot give [SandboxOptions.MinLevel].
// [Sandbox.Guarantees] says exactly what holds, and docs/sandbox.md in the
// repository what each level does not stop. Linux is the tested system: the code
// for macOS and Windows has been compiled and never run.
//
// A [Sandbox] is also a [core.Runner] for the host's own programs, and
// [Sandbox.Capture] is the base for more tools, such as those in the packages
// shell, ssh and astgrep.
//
// # The helper processes
//
// On Linux the host's executable is started again to set the sandbox up, and an
// init function in this module takes over before main. Packages that Go
// initialises earlier also run there, unconfined, so they should be quick and
// have no effects. The host must be a Go program, not a plugin or a C library.
package exectools
