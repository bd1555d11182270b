// Package ssh runs one command on a named host, through the system's ssh.
//
// The model chooses a host from a list, and the command for that host's shell.
// It never gives ssh an option. There are no prompts, a host's key must already
// be known, and nothing is forwarded.
//
// Nothing confines the command on the other side: the remote account is the
// boundary. A timeout ends the connection, which may leave the command running.
//
// Give ssh a sandbox of its own, since whatever else runs in it can read the same
// keys. Make it around an empty folder: ssh starts there, and so do the programs
// that its configuration names. To use the user's agent and configuration as they
// are, that sandbox needs MinLevel and MaxLevel [exectools.UnsafeNone], and
// SSH_AUTH_SOCK in its Env.
package ssh

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
)

// Options configures [Hosts].
type Options struct {
	// ConfigFile replaces the user's and the system's ssh configuration. The
	// sandbox must be able to read it, and the keys that it names.
	ConfigFile string
}

// Hosts runs commands on the allowed hosts. It is safe for concurrent use.
type Hosts struct {
	sandbox *exectools.Sandbox
	names   []string
	path    string
	options []string
	recent  atomic.Pointer[bool] // what knowsRecent found
}

// fixed wins over every configuration file, since ssh takes the first value.
var fixed = []string{
	"BatchMode=yes", "StrictHostKeyChecking=yes", "NoHostAuthenticationForLocalhost=no", "UpdateHostKeys=no", "AddKeysToAgent=no",
	"ForwardAgent=no", "ForwardX11=no", "ClearAllForwardings=yes", "Tunnel=no", "GSSAPIDelegateCredentials=no",
	"PermitLocalCommand=no", "RemoteCommand=none", "RequestTTY=no", "EscapeChar=none", "ControlMaster=no", "ControlPath=none",
	"ConnectTimeout=15", "LogLevel=ERROR",
}

// recent would otherwise let ssh report success for a command that has not run.
// OpenSSH before 8.7 refuses them, in its configuration too.
var recent = []string{"-o", "ForkAfterAuthentication=no", "-o", "SessionType=default"}

// knowsRecent asks ssh at the first command, so that an unused tool starts no process.
func (h *Hosts) knowsRecent(ctx context.Context) bool {
	if known := h.recent.Load(); known != nil {
		return *known
	}
	ctx, cancel := context.WithTimeout(ctx, h.sandbox.Options().Timeout)
	defer cancel()
	exit, err := h.sandbox.Run(ctx, core.Command{Path: h.path, Args: slices.Concat(recent, []string{"-V"})})
	if err != nil || exit.Signal != "" {
		return true // the safe guess, and the next command asks again
	}
	known := exit.Code == 0
	h.recent.Store(&known)
	return known
}

// New allows the hosts, each as ssh would take it: an alias from its
// configuration, user@host, or ssh://user@host:port. The sandbox stays the
// caller's to close.
func New(sandbox *exectools.Sandbox, hosts []string, opts Options) (*Hosts, error) {
	if sandbox == nil || len(hosts) == 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "ssh needs a sandbox and at least one host")
	}
	for _, host := range hosts {
		if host == "" || host[0] == '-' || strings.ContainsFunc(host, notInHost) {
			return nil, core.Errorf(core.ErrInvalidInput, "%q is not a host for ssh; give an alias, user@host or ssh://user@host:port", host)
		}
	}
	path, err := sandbox.LookPath("ssh")
	if err != nil {
		return nil, err
	}
	h := &Hosts{sandbox: sandbox, names: slices.Compact(slices.Sorted(slices.Values(hosts))), path: path}
	for _, option := range fixed {
		h.options = append(h.options, "-o", option)
	}
	if opts.ConfigFile != "" {
		file, err := filepath.Abs(opts.ConfigFile)
		if err != nil {
			return nil, core.Errorf(core.ErrInvalidInput, "ConfigFile: %w", err)
		}
		h.options = append(h.options, "-F", file)
	}
	return h, nil
}

func notInHost(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-@:/[]", r)
}

// ExecArgs are the arguments of ssh_exec.
type ExecArgs struct {
	Host           string `json:"host"`
	Command        string `json:"command" desc:"A command line for the host's shell."`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" min:"0"`
}

// Exec runs a command on a host, as [exectools.Sandbox.Capture] does. The exit
// code 255, by which ssh reports its own failures, is [core.ErrUnavailable], and
// also comes with the output.
func (h *Hosts) Exec(ctx context.Context, args ExecArgs) (*exectools.Output, error) {
	switch {
	case !h.sandbox.Options().Network:
		return nil, core.Errorf(core.ErrDenied, "ssh_exec is disabled, because its sandbox has no network")
	case !slices.Contains(h.names, args.Host):
		return nil, core.Errorf(core.ErrDenied, "%q is not an allowed host; these are: %s", core.Clip(args.Host, 100), strings.Join(h.names, ", "))
	case strings.TrimSpace(args.Command) == "":
		return nil, core.Errorf(core.ErrInvalidInput, "command is empty")
	}
	options := h.options
	if h.knowsRecent(ctx) {
		options = slices.Concat(recent, options)
	}
	out, err := h.sandbox.Capture(ctx, exectools.Job{
		Path: h.path, Args: slices.Concat(options, []string{"--", args.Host, args.Command}), TimeoutSeconds: args.TimeoutSeconds,
	})
	if out == nil {
		return nil, err
	}
	// The notes on grants would be about the wrong machine.
	out.Notes = slices.DeleteFunc(out.Notes, func(note string) bool { return strings.HasPrefix(note, "Sandbox:") })
	if err != nil || out.Exit.Code != 255 {
		return out, err
	}
	if strings.Contains(out.Text, "Host key verification failed") {
		return out, core.Errorf(core.ErrUnavailable, "the key of %s is unknown or has changed; the user must check it, and connect once by hand", args.Host)
	}
	return out, core.Errorf(core.ErrUnavailable, "ssh could not connect to %s or lost the connection, or the command exited with 255", args.Host)
}

// Tools returns ssh_exec.
func (h *Hosts) Tools() []core.ToolDefinition {
	tool := core.NewTool(core.Spec[ExecArgs]{
		Name:        "ssh_exec",
		Description: "Run one command on another machine and get its exit code and output. Hosts: " + core.Clip(strings.Join(h.names, ", "), 600) + ".",
		Run:         func(ctx context.Context, a ExecArgs) (core.Result, error) { return exectools.Present(h.Exec(ctx, a)) },
		Destructive: true,
		EffectsOf: func(a ExecArgs) core.Effects {
			if slices.Contains(h.names, a.Host) {
				return core.Effects{}.On("host", a.Host)
			}
			return core.Effects{}
		},
	})
	tool.Forget = h.sandbox.Forget
	return []core.ToolDefinition{tool}
}
