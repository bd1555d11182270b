package mask

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// maxPathBytes leaves room for the root within the system's limit on a path.
// A folder that lies deeper is denied whole.
const maxPathBytes = 3000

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
	return &Scanner{root: root, policy: place.AnySpelling(policy), fixed: isRuleList(policy), sockets: sockets, top: folder{rel: "."}}
}

// isRuleList reports whether a policy came from [core.NewPathPolicy], so that its
// answers never change and can be kept between scans. A host's own policy may answer
// otherwise next time. Core does not export the type, so it is compared with that of
// the default policy, which is such a list. A wrong "no" only makes scans slower.
func isRuleList(policy core.PathPolicy) bool {
	return reflect.TypeOf(policy) == reflect.TypeOf(core.DefaultPaths())
}

type folder struct {
	rel     string
	stamp   stamp   // zero if the listing cannot be used again
	entries []entry // sorted; only the protected ones, once a fixed policy has judged them

	masks    []Mask
	children []*folder
	takesNew bool     // a new file may be written in it
	open     []string // if not, the files in it that may be
}

type entry struct {
	rel  string
	kind fs.FileMode
}

// A pass is one scan.
type pass struct {
	*Scanner
	ctx      context.Context
	stamps   *stamper
	view     *View
	shortage error
}

// Scan returns the masks as of now.
func (s *Scanner) Scan(ctx context.Context) (*View, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &pass{Scanner: s, ctx: ctx, view: &View{listings: map[string][]entry{}, closed: map[string]bool{}}}
	var err error
	p.stamps, err = newStamper(s.root)
	if err == nil {
		defer p.stamps.close()
		err = p.refresh(&s.top)
	}
	if err == nil {
		p.view.Masks, _ = p.collect(&s.top)
		err = p.shortage
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if err != nil {
		return nil, core.Errorf(core.ErrUnavailable, "cannot list the workspace: %w", err)
	}
	return p.view, core.ContextError(ctx)
}

// collect returns the masks of a folder and all below it, and whether anything
// there may be written.
func (p *pass) collect(f *folder) (masks []Mask, writable bool) {
	p.view.listings[f.rel] = f.entries
	p.protect(f.masks...)
	masks, writable = slices.Clone(f.masks), f.takesNew || len(f.open) > 0
	open := slices.Clip(f.open)
	for _, child := range f.children {
		if p.ctx.Err() != nil || p.shortage != nil {
			break
		}
		err := p.refresh(child)
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP): // gone since its parent was listed
		case place.IsShortage(err):
			p.shortage = err
		case err != nil: // a command could make it readable again
			masks = append(masks, Mask{Path: child.rel})
			p.protect(Mask{Path: child.rel})
		default:
			inner, innerWritable := p.collect(child)
			masks, writable = append(masks, inner...), writable || innerWritable
			if child.takesNew && !f.takesNew {
				open = append(open, child.rel)
			}
		}
	}
	if f.takesNew {
		return masks, true
	}
	return freeze(f.rel, open, masks, writable), writable
}

func (p *pass) protect(masks ...Mask) {
	p.view.Protected = append(p.view.Protected, masks...)
	for _, m := range masks {
		if m.Kind == Denied {
			p.view.closed[m.Path] = true
		}
	}
}

// freeze returns the masks for a folder in which no new file may be written.
func freeze(rel string, open []string, inside []Mask, writable bool) []Mask {
	masks := []Mask{{Path: rel, Kind: ReadOnly}}
	if writable || rel == "." { // the root may have a writable .git or grant in it
		masks[0].Kind = Frozen
	}
	for _, name := range open {
		masks = append(masks, Mask{Path: name, Kind: Open})
	}
	for _, m := range inside {
		// The folder's own mask serves for what is directly in it.
		if m.Kind != ReadOnly || m.IsGit() || path.Dir(m.Path) != rel {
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
	list, listed, err := p.stamps.list(f.rel)
	if err != nil {
		return err
	}
	f.stamp, f.entries = listed, make([]entry, len(list))
	for i, e := range list {
		f.entries[i] = entry{path.Join(f.rel, e.Name()), e.Type()}
	}
	slices.SortFunc(f.entries, func(a, b entry) int { return strings.Compare(a.rel, b.rel) })
	p.judge(f)
	if p.fixed {
		f.entries = make([]entry, len(f.masks))
		for i, m := range f.masks {
			f.entries[i].rel = m.Path
		}
	}
	return nil
}

func (p *pass) judge(f *folder) {
	known := make(map[string]*folder, len(f.children))
	for _, child := range f.children {
		known[child.rel] = child
	}
	f.masks, f.children, f.open = nil, nil, nil
	f.takesNew = p.allowsNew(f, "")
	for _, e := range f.entries {
		switch {
		case isGit(e.rel):
			f.masks = append(f.masks, Mask{Path: e.rel, Kind: ReadOnly})
		case isStaged(e):
		case IsAside(e.rel):
			f.masks = append(f.masks, Mask{Path: e.rel})
		case e.kind.IsDir() && p.policy.Allows(e.rel, core.ListAccess):
			if known[e.rel] == nil {
				known[e.rel] = &folder{rel: e.rel}
			}
			f.children = append(f.children, known[e.rel])
		case e.kind.IsDir(), p.sockets && e.kind == fs.ModeSocket, !p.policy.Allows(e.rel, core.ReadAccess):
			f.masks = append(f.masks, Mask{Path: e.rel})
		case !p.policy.Allows(e.rel, core.WriteAccess):
			f.masks = append(f.masks, Mask{Path: e.rel, Kind: ReadOnly})
		case !f.takesNew:
			f.takesNew = p.allowsNew(f, path.Ext(e.rel))
			f.open = append(f.open, e.rel)
		}
	}
	if f.takesNew {
		f.open = nil
	}
}

// allowsNew guesses whether new files with this extension may be written in a folder.
// A policy can be asked only about names, so it is asked about two unlike ones.
func (p *pass) allowsNew(f *folder, extension string) bool {
	return p.policy.Allows(path.Join(f.rel, "new"+extension), core.WriteAccess) ||
		p.policy.Allows(path.Join(f.rel, "x0"+extension), core.WriteAccess)
}
