// Package mask finds the paths of a workspace that commands must not read or
// change.
package mask

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"

	"example.com/toolports.git/core"
)

// maxPathBytes leaves room for the root within the system's limit on a path.
// A folder that lies deeper is denied whole.
const maxPathBytes = 3000

// A Mask is a path, relative to the root, with all below it.
type Mask struct {
	Path string
	// Readable says that only changing it is denied.
	Readable bool
}

// IsGit reports whether the mask is on a repository's metadata.
func (m Mask) IsGit() bool { return isGit(m.Path) }

func isGit(rel string) bool { return strings.EqualFold(path.Base(rel), ".git") }

// A Scanner finds the masks of one tree, again and again. It asks the system
// about every folder each time, and lists those that may have changed.
type Scanner struct {
	root   string
	policy core.PathPolicy
	// fixed says that the policy always gives a path the same answer.
	fixed   bool
	sockets bool

	mu  sync.Mutex
	top folder
}

// NewScanner returns a scanner. With sockets, it denies Unix sockets too.
func NewScanner(root string, policy core.PathPolicy, sockets bool) *Scanner {
	// Only core's own rules are known never to change their mind.
	fixed := reflect.TypeOf(policy) == reflect.TypeOf(core.DefaultPaths())
	return &Scanner{root: root, policy: policy, fixed: fixed, sockets: sockets, top: folder{rel: "."}}
}

type folder struct {
	rel     string
	stamp   stamp   // zero if the listing cannot be used again
	entries []entry // dropped once a fixed policy has judged them

	masks    []Mask
	children []*folder
	writable bool // something directly in it, or a new file, may be written
}

type entry struct {
	rel  string
	kind fs.FileMode
}

// A pass is one scan.
type pass struct {
	*Scanner
	ctx    context.Context
	stamps *stamper
	found  []Mask
}

// Scan returns the masks as of now, each before any that lies below it.
func (s *Scanner) Scan(ctx context.Context) ([]Mask, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &pass{Scanner: s, ctx: ctx, stamps: newStamper(s.root)}
	defer p.stamps.close()
	if err := p.refresh(&s.top); err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "cannot list the workspace: %w", errors.Unwrap(err))
	}
	p.collect(&s.top)
	return p.found, core.ContextError(ctx)
}

// collect reports whether anything in the folder may be written.
func (p *pass) collect(f *folder) bool {
	writable := f.writable
	p.found = append(p.found, f.masks...)
	for _, child := range f.children {
		if p.ctx.Err() != nil {
			break
		}
		before := len(p.found)
		switch err := p.refresh(child); {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR): // gone since its parent was listed
		case err != nil: // a command could make it readable again
			p.found = append(p.found, Mask{Path: child.rel})
		case p.collect(child):
			writable = true
		default:
			p.found = append(p.found[:before], readOnly(child.rel, p.found[before:])...)
		}
	}
	return writable
}

// readOnly returns the masks for a folder in which nothing may be written.
func readOnly(rel string, inside []Mask) []Mask {
	masks := []Mask{{Path: rel, Readable: true}}
	for _, m := range inside {
		if !m.Readable {
			masks = append(masks, m)
		}
	}
	return masks
}

func (p *pass) refresh(f *folder) error {
	now := p.stamps.of(f.rel)
	if now != (stamp{}) && now == f.stamp {
		if !p.fixed {
			p.judge(f)
		}
		return nil
	}
	f.stamp = stamp{}
	if len(f.rel) > maxPathBytes {
		return syscall.ENAMETOOLONG
	}
	// Asked before listing, so that a change during the listing shows next time.
	settled := p.stamps.settled(f.rel, now)
	list, err := os.ReadDir(filepath.Join(p.root, f.rel))
	if err != nil {
		return err
	}
	f.entries = make([]entry, len(list))
	for i, e := range list {
		f.entries[i] = entry{path.Join(f.rel, e.Name()), e.Type()}
	}
	if p.judge(f); p.fixed {
		f.entries = nil
	}
	if settled {
		f.stamp = now
	}
	return nil
}

func (p *pass) judge(f *folder) {
	known := make(map[string]*folder, len(f.children))
	for _, child := range f.children {
		known[child.rel] = child
	}
	f.masks, f.children = nil, nil
	f.writable = p.policy.Allows(path.Join(f.rel, "new"), core.WriteAccess)
	for _, e := range f.entries {
		switch {
		case isGit(e.rel):
			f.masks = append(f.masks, Mask{Path: e.rel, Readable: true})
		case e.kind.IsDir() && p.policy.Allows(e.rel, core.ListAccess):
			if known[e.rel] == nil {
				known[e.rel] = &folder{rel: e.rel}
			}
			f.children = append(f.children, known[e.rel])
		case e.kind.IsDir(), p.sockets && e.kind == fs.ModeSocket, !p.policy.Allows(e.rel, core.ReadAccess):
			f.masks = append(f.masks, Mask{Path: e.rel})
		case !p.policy.Allows(e.rel, core.WriteAccess):
			f.masks = append(f.masks, Mask{Path: e.rel, Readable: true})
		default:
			f.writable = true
		}
	}
}
