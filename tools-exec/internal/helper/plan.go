// Package helper is the part of the Linux sandbox that runs in other processes.
// The host starts its own executable again under one of two names, and this
// package's init function takes over before main:
//
//   - The keeper lives as long as a sandbox. It holds the user and network
//     namespaces, and starts one supervisor for each command.
//   - A supervisor confines and starts one command, and ends all that it leaves.
//
// Whatever Go initialises before this package runs again for every command. Go
// takes packages in the order of their paths, as their imports allow, so this
// one imports nothing that comes after os: not even strings or reflect.
package helper

import "errors"

// A Plan tells a supervisor what to run, and how to confine it.
type Plan struct {
	Path, Dir   string
	Argv, Env   []string
	GraceMillis int
	// Rows and Columns, if not zero, give the command a terminal of that size.
	Rows, Columns int

	// Mounts builds a new root, in order. If it is empty the host's stays.
	Mounts []Mount
	// Covers are mounted over single paths of the new root, last of all.
	Covers []Mount
	// SwitchUser makes the command run as UID and GID.
	SwitchUser bool
	UID, GID   int

	// Landlock is the version to use. Zero leaves the command unconfined.
	Landlock int
	Rules    []Rule
	// Filter is the seccomp program.
	Filter []Instruction

	// The limits, where they are above zero.
	Processes, MemoryKiB, FileKiB int
}

// An Instruction is one step of a seccomp program.
type Instruction struct {
	Code   uint16
	Jt, Jf uint8
	K      uint32
}

// OwnThread is the K that stands for the thread that installs the program.
const OwnThread = 0x7fff_dead

// A Mount is one thing in the new root.
type Mount struct {
	Kind Kind
	Path string
	// Target is where a Link leads, or what a Text holds.
	Target string
	// Mode is that of a Text.
	Mode int
	// Tree, if not zero, is the descriptor of a mount that the host made.
	Tree int
	// Pins are paths in a Writable mount that must keep their names, the deepest first.
	Pins []string
	// NoFollow lets links in the mount be read, and never followed.
	NoFollow bool
}

// A Kind is a kind of [Mount].
type Kind int

// The kinds of mount.
const (
	ReadOnly Kind = iota // the host's Path, or its Target if that is set
	Writable             // the same, for writing
	Device               // the host's device
	Link                 // a symbolic link
	Scaffold             // an empty read-only folder that holds other mounts
	Memory               // an empty writable folder
	Proc                 // the command's own processes
	Terminal             // new pseudo-terminals
	Denied               // something that cannot be opened; only in Covers
	Frozen               // a read-only folder whose mounts stay as they are; only in Covers
	Text                 // a read-only file that holds Target; only in Covers
)

// A Rule is one Landlock grant, for a path and all below it.
type Rule struct {
	Path   string
	Access Access
}

// An Access is what a [Rule] grants. Each includes those before it.
type Access int

// The kinds of access.
const (
	List    Access = iota // see names
	Read                  // read and run files
	Write                 // change anything
	Connect               // reach other commands' Unix sockets
)

// A Report is a supervisor's last message: how the command ended, or which step failed.
type Report struct {
	// Step names what failed, with Errno. It is empty if the command ran.
	Step  string
	Errno int
	// Status is the command's wait status.
	Status int
}

// Steps that the host tells apart.
const (
	StepExec       = "starting the program"
	StepNamespaces = "creating the command's namespaces"
	StepStale      = "covering a path that has moved"
)

// Encode returns the plan, after its length.
func (p *Plan) Encode() []byte {
	var body, head coder
	p.code(&body)
	head.ints(new(len(body.data)))
	return append(head.data, body.data...)
}

func decodePlan(data []byte) (*Plan, error) {
	p, c := new(Plan), coder{data: data, reading: true}
	p.code(&c)
	return p, c.err
}

func (p *Plan) code(c *coder) {
	c.strings(&p.Path, &p.Dir)
	c.ints(&p.GraceMillis, &p.UID, &p.GID, &p.Landlock, &p.Processes, &p.MemoryKiB, &p.FileKiB, &p.Rows, &p.Columns)
	c.bool(&p.SwitchUser)
	word := func(s *string) { c.strings(s) }
	mount := func(m *Mount) {
		c.ints((*int)(&m.Kind), &m.Tree, &m.Mode)
		c.strings(&m.Path, &m.Target)
		list(c, &m.Pins, word)
		c.bool(&m.NoFollow)
	}
	list(c, &p.Argv, word)
	list(c, &p.Env, word)
	list(c, &p.Mounts, mount)
	list(c, &p.Covers, mount)
	list(c, &p.Filter, func(in *Instruction) {
		code, jt, jf, k := int(in.Code), int(in.Jt), int(in.Jf), int(in.K)
		c.ints(&code, &jt, &jf, &k)
		if c.reading { // commands share the filter that is being sent
			*in = Instruction{uint16(code), uint8(jt), uint8(jf), uint32(k)}
		}
	})
	list(c, &p.Rules, func(r *Rule) {
		c.strings(&r.Path)
		c.ints((*int)(&r.Access))
	})
}

// DecodeReport reads all that a supervisor wrote.
func DecodeReport(data []byte) (Report, error) {
	r, c := Report{}, coder{data: data, reading: true}
	r.code(&c)
	return r, c.err
}

func (r *Report) code(c *coder) {
	c.strings(&r.Step)
	c.ints(&r.Errno, &r.Status)
}

// A coder writes or reads values, so that one function describes both
// directions. Unlike JSON it keeps any bytes, and needs no reflection.
type coder struct {
	data    []byte
	reading bool
	err     error
}

var errDamaged = errors.New("the message is damaged")

const intBytes = 8

func (c *coder) ints(values ...*int) {
	for _, v := range values {
		switch {
		case !c.reading:
			for i := range intBytes {
				c.data = append(c.data, byte(*v>>(8*i)))
			}
		case len(c.data) < intBytes:
			c.err = errDamaged
		default:
			*v = 0
			for i, b := range c.data[:intBytes] {
				*v |= int(b) << (8 * i)
			}
			c.data = c.data[intBytes:]
		}
	}
}

func (c *coder) bool(v *bool) {
	n := 0
	if *v {
		n = 1
	}
	c.ints(&n)
	*v = n == 1
}

// length codes a count of things that each take at least a byte.
func (c *coder) length(n int) int {
	c.ints(&n)
	if c.reading && (n < 0 || n > len(c.data)) {
		c.err = errDamaged
		return 0
	}
	return n
}

func (c *coder) strings(values ...*string) {
	for _, v := range values {
		n := c.length(len(*v))
		if c.reading {
			*v, c.data = string(c.data[:n]), c.data[n:]
		} else {
			c.data = append(c.data, *v...)
		}
	}
}

func list[T any](c *coder, items *[]T, code func(*T)) {
	if n := c.length(len(*items)); c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		code(&(*items)[i])
	}
}
