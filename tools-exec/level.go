package exectools

import (
	"example.com/toolports.git/tools-exec/internal/jail"
)

// A Level is an amount of confinement. [Sandbox.Guarantees] says exactly what
// holds at the level in use.
type Level string

// The levels, from the highest.
const (
	// Full uses namespaces, Landlock and seccomp.
	Full Level = "full"
	// Basic uses Landlock and seccomp, for systems that forbid user namespaces.
	// On macOS it uses Seatbelt.
	Basic Level = "basic"
	// UnsafeNone confines nothing: a command can do whatever the host can.
	UnsafeNone Level = "unsafe-none"
)

var levels = []Level{jail.None: UnsafeNone, jail.Basic: Basic, jail.Full: Full}

// A Guarantee is one promise that a sandbox may make.
type Guarantee struct {
	// Name is stable, such as "network".
	Name string `json:"name"`
	// Promise says what is true if it holds.
	Promise string `json:"promise"`
	Holds   bool   `json:"holds"`
}

// Guarantees returns every promise, and whether it holds with these options on
// this system. Those of NoFollow and ReadOnly are listed only with these options.
func (s *Sandbox) Guarantees() []Guarantee {
	h, masked := s.jail.Holds(), !s.opts.UnsafeNoMasks
	networkPromise := "the network cannot be reached"
	if s.opts.Dial != nil {
		networkPromise = "only the granted hosts can be reached"
	}
	all := []Guarantee{
		{"reads", "only the system's program folders, the workspace and granted folders can be read", h.Reads},
		{"writes", "only granted and private folders can be written", h.Writes},
		{"metadata", "the modes and times of other files cannot be changed", h.Metadata},
		{"denied-paths", "files that the path policy denies cannot be read", h.Masks && masked},
		{"git", ".git cannot be changed", h.Git && masked && !s.opts.WriteGit},
		{"root-files", "files that only root may read cannot be read", h.RootFiles},
		{"network", networkPromise, h.Network},
		{"loopback", "commands can start servers on loopback, and reach them", h.Loopback},
		{"sockets", "the host's Unix sockets cannot be reached, except perhaps in granted folders", h.Sockets && (masked || !s.jail.MasksSockets())},
		{"processes", "the host's processes and their command lines cannot be seen", h.Processes},
		{"signals", "the host's processes cannot be signalled", h.Signals},
		{"descendants", "nothing that a command starts can outlive the call or the host", h.Descendants},
		{"process-limit", "the number of processes is limited", h.ProcessLimit},
		{"size-limits", "each process's memory and each file's size are limited", h.SizeLimits},
	}
	if len(s.opts.NoFollow) > 0 {
		all = append(all, Guarantee{"no-follow", "no link in the named folders is followed", h.NoFollow})
	}
	if len(s.opts.ReadOnly)+len(s.opts.Absent) > 0 {
		all = append(all, Guarantee{"read-only-paths", "the named paths cannot be changed, replaced or created", h.ReadOnly})
	}
	return all
}
