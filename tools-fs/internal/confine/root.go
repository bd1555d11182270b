// Package confine is the guard of the file tools: it turns the model's path
// into an open folder and one name in it, or refuses.
//
// Every step is taken relative to an open folder and never follows a link by
// itself. Links are read and resolved here, so no swap of a folder for a link
// can lead outside the root, and the policy sees where a path really ends.
//
// It does not stop a process that can write outside the root from moving an
// open folder there, or from mounting or hard-linking something into it.
package confine

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
)

// maxRestarts bounds the links, and the ".." steps in their targets, that one
// path may take.
const maxRestarts = 128

// A Root is a folder that paths cannot leave.
type Root struct {
	spellings []string // its absolute path without links, then as the host gave it
	identity  *core.Root
	policy    core.PathPolicy
	strict    bool

	mu  sync.RWMutex
	top *Dir // nil once closed
}

// Open opens the root. A strict one refuses links and absolute paths.
func Open(dir string, policy core.PathPolicy, strict bool) (*Root, error) {
	given, err := filepath.Abs(dir)
	if err != nil {
		return nil, Explain(err, dir)
	}
	physical, err := filepath.EvalSymlinks(given)
	if err != nil {
		return nil, Explain(err, dir)
	}
	identity, err := core.NewRoot(physical)
	if err != nil {
		return nil, Explain(err, dir)
	}
	h, err := openTop(physical)
	if err != nil {
		return nil, Explain(err, dir)
	}
	return &Root{spellings: []string{physical, given}, identity: identity, policy: policy, strict: strict, top: newDir(h)}, nil
}

// Mark names the root in each of the tools, and returns them.
func (r *Root) Mark(tools []core.ToolDefinition) []core.ToolDefinition { return r.identity.Mark(tools) }

// Check fails if another folder has taken the root's name. The open one would
// then differ from the workspace that programs see.
func (r *Root) Check() error {
	err := r.identity.Check()
	if errors.Is(err, fs.ErrPermission) {
		// The host has dropped its privileges, so no program can go by the name.
		return nil
	}
	return err
}

// Close releases the root. Calls in progress keep their own handles.
func (r *Root) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.top != nil {
		r.top.Close()
		r.top = nil
	}
	return nil
}

// Top opens the root folder itself.
func (r *Root) Top() (*Dir, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.top == nil {
		return nil, core.Errorf(core.ErrUnavailable, "the workspace is closed")
	}
	dir, err := r.top.OpenDir(".")
	return dir, Explain(err, ".")
}

// Allows asks the policy about a path as it is spelled, and also with its
// accents composed, which is how people write rules.
func (r *Root) Allows(rel string, access core.Access) bool {
	if rel == "." {
		return true
	}
	return r.policy.Allows(rel, access) && (isASCII(rel) || r.policy.Allows(norm.NFC.String(rel), access))
}

// An Intent says what a caller wants from a path.
type Intent uint8

// The intents. The zero value reads what the path leads to.
const (
	Write    Intent = 1 << iota // change it
	NoFollow                    // if its last name is a link, mean the link
	Loose                       // if a name is missing, accept the one that looks the same
)

// A Place is where a path leads. It must be closed.
type Place struct {
	// Path is the path as it was asked for, cleaned. Real is where it leads.
	Path, Real string
	// Dir holds Name, unless folders between them are missing.
	Dir  *Dir
	Name string
	// Info describes what is there, if it Exists.
	Info   Info
	Exists bool
	// Respelled says that [Loose] took a name for one that looks the same.
	Respelled bool

	root    *Root
	missing []string  // the folders between Dir and Name
	made    []madeDir // those that MakeParents created
}

// Find resolves a path that the policy allows. What it names need not exist.
func (r *Root) Find(name string, intent Intent) (*Place, error) {
	rel, err := r.Clean(name)
	if err != nil {
		return nil, err
	}
	p := &Place{root: r, Path: rel, Real: rel}
	err = p.resolve(intent)
	// A denial replaces any other error, which would tell what a denied folder holds.
	if denial := p.check(intent); denial != nil {
		err = denial
	}
	if err != nil {
		p.Close()
		return nil, Explain(err, rel)
	}
	return p, nil
}

func (p *Place) check(intent Intent) error {
	access := core.ReadAccess
	switch {
	case intent&Write != 0:
		access = core.WriteAccess
	case p.Exists && p.Info.Mode.IsDir():
		access = core.ListAccess
	}
	return p.Check(access)
}

// Check asks the policy about both the name and the target.
func (p *Place) Check(access core.Access) error {
	if p.root.Allows(p.Path, access) && (p.Real == p.Path || p.root.Allows(p.Real, access)) {
		return nil
	}
	verb := "read"
	if access == core.WriteAccess {
		verb = "changed"
	}
	return core.Errorf(core.ErrDenied, "the path policy does not let %s be %s", Quote(p.Path), verb)
}

// resolve walks from the top, and again each time that a link changes the route.
func (p *Place) resolve(intent Intent) error {
	route := strings.Split(p.Path, "/")
	for range maxRestarts {
		next, err := p.follow(route, intent)
		if next == nil {
			p.Real = path.Join(route...)
			return err
		}
		if route, err = p.root.tidyRoute(next); err != nil {
			return err
		}
	}
	return errLoop
}

// follow walks the route as far as it exists. If it meets a link or "..", it
// returns the route to take instead.
func (p *Place) follow(route []string, intent Intent) (next []string, err error) {
	p.Close()
	if p.Dir, err = p.root.Top(); err != nil {
		return nil, err
	}
	for i := range route {
		if route[i] == ".." {
			return slices.Concat([]string{"."}, route[:i-1], route[i+1:]), nil
		}
		last := i == len(route)-1
		info, err := p.Dir.Lstat(route[i])
		if errors.Is(err, fs.ErrNotExist) && intent&Loose != 0 {
			name, lookErr := p.Dir.lookalike(route[i])
			if lookErr != nil {
				return nil, lookErr
			}
			p.Respelled = p.Respelled || name != route[i]
			route[i] = name
			info, err = p.Dir.Lstat(route[i])
		}
		isLink := info.Mode&fs.ModeSymlink != 0
		switch {
		case errors.Is(err, fs.ErrNotExist) && !slices.Contains(route[i:], ".."):
			p.missing, p.Name = route[i:len(route)-1], route[len(route)-1]
			return nil, nil
		case err != nil:
			return nil, err
		case isLink && p.root.strict:
			return nil, errStrictLink
		case isLink && (!last || intent&NoFollow == 0):
			return p.expandLink(route, i)
		case last:
			p.Name, p.Info, p.Exists = route[i], info, true
			return nil, nil
		case !info.Mode.IsDir():
			return nil, errNotDir
		}
		child, err := p.Dir.OpenDir(route[i])
		if err != nil {
			return nil, err
		}
		p.Dir.Close()
		p.Dir = child
	}
	return nil, nil
}

// expandLink returns the route with the link at index i replaced by its target.
func (p *Place) expandLink(route []string, i int) ([]string, error) {
	target, err := p.Dir.h.readlink(route[i])
	if err != nil {
		return nil, errChanged
	}
	before := route[:i]
	if isRooted(target) {
		var inside bool
		target, inside = p.root.Relative(target)
		if !inside {
			return nil, errEscape
		}
		before = nil
	}
	names := strings.Split(filepath.ToSlash(target), "/")
	return slices.Concat(before, names, route[i+1:]), nil
}

// tidyRoute drops empty and "." steps. A route that climbs above the root must come
// straight back in, which is judged from its text, without touching anything outside.
func (r *Root) tidyRoute(route []string) ([]string, error) {
	route = slices.DeleteFunc(route, func(name string) bool { return name == "" || name == "." })
	if len(route) == 0 {
		return []string{"."}, nil
	}
	if route[0] == ".." {
		rel, inside := r.Relative(filepath.Join(r.spellings[0], filepath.Join(route...)))
		if !inside {
			return nil, errEscape
		}
		route = strings.Split(rel, "/")
	}
	if onWindows && slices.ContainsFunc(route, func(name string) bool { return windowsFault(name) != "" }) {
		return nil, errEscape
	}
	return route, nil
}

// Close releases the place, and removes the folders made for a write that failed.
func (p *Place) Close() {
	if p.Dir != nil {
		p.Dir.Close()
		p.Dir = nil
	}
	for _, made := range slices.Backward(p.made) {
		if !p.Exists {
			_ = made.parent.h.remove(made.name, true) // another writer may be using it
		}
		made.parent.Close()
	}
	p.made = nil
}

// IsLink reports whether the place is a link, as it can be with [NoFollow].
func (p *Place) IsLink() bool { return p.Exists && p.Info.Mode&fs.ModeSymlink != 0 }

// Open opens the regular file at the place, and updates Info to describe it.
func (p *Place) Open() (*File, error) {
	if err := regular(p.Info); err != nil { // opening a device can itself have effects
		return nil, Explain(err, p.Path)
	}
	f, err := p.root.OpenIn(p.Dir, p.Name)
	if err != nil {
		return nil, Explain(err, p.Path)
	}
	p.Info = f.Info
	return f, nil
}

// OpenIn opens a regular file that a walk has found and the policy allows.
func (r *Root) OpenIn(dir *Dir, name string) (*File, error) {
	f, err := dir.h.open(name)
	if err != nil {
		return nil, err
	}
	if err = regular(f.Info); err == nil && r.strict && f.Info.Links > 1 {
		err = errStrictLink
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func regular(info Info) error {
	switch {
	case info.Mode.IsRegular():
		return nil
	case info.Mode.IsDir():
		return errIsDir
	case info.Mode&fs.ModeSymlink != 0:
		return errChanged
	}
	return errSpecial
}
