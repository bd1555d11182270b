// Package parts reads the XML parts of a zipped document, within limits on work
// and memory. It is the only way by which the readers of each format get input.
//
// As with a bufio.Scanner, the first error is kept and ends every loop, so a reader
// goes through a document without checks, and its caller asks [Package.Err].
package parts

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/archive"
)

const (
	// MaxMemoryBytes bounds what one call holds: shared strings, styles, notes, and
	// the paragraph, row or slide at hand.
	MaxMemoryBytes = 128 << 20
	// freeBytes needs no reservation, so that small documents never queue.
	freeBytes = 256 << 10
	// A part is a bomb if it is over bombBytes, and bombRatio times its packed size.
	// Real parts stay well below that, and deflate itself ends near 1,000.
	bombBytes = 32 << 20
	bombRatio = 500
	// openCost is spent on each opening of a part, since even an empty one takes time.
	openCost = 4 << 10
)

// ErrBudget ends a pass that has read as much as it may.
var ErrBudget = errors.New("the budget is used up")

// A LimitError says which limit a document passes. It reads on from the file's name.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// A Package is an open document. It is not for concurrent use.
type Package struct {
	ctx      context.Context
	members  map[string]archive.Member
	fileSize int64
	err      error

	left int64 // of the bytes that this pass may read

	used, reserved int64 // bytes of memory
	releases       []func()
}

// Open indexes the parts of a zip file. The first pass may read budget bytes.
func Open(ctx context.Context, zip *archive.Archive, fileSize, budget int64) *Package {
	const memberBytes = 160
	p := &Package{ctx: ctx, members: map[string]archive.Member{}, fileSize: fileSize, left: budget, reserved: freeBytes}
	for m, err := range zip.Members() {
		p.Fail(err)
		if !p.Keep(memberBytes + len(m.Name)) {
			break
		}
		if m.Type.IsRegular() {
			p.members[Key(m.Name)] = m
		}
	}
	return p
}

// Key is the form in which names are compared. Writers differ in case and in slashes.
func Key(name string) string {
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:])
}

// Close gives back the memory.
func (p *Package) Close() {
	for _, release := range p.releases {
		release()
	}
}

// Has reports whether there is a part of this name.
func (p *Package) Has(name string) bool {
	_, ok := p.members[Key(name)]
	return ok && name != ""
}

// Size is the length of a part, which reading it cannot exceed.
func (p *Package) Size(name string) int64 { return p.members[Key(name)].Size }

// Err returns the error that ended the reading, if any.
func (p *Package) Err() error { return p.err }

// Fail ends the reading, unless err is nil. The first error stays.
func (p *Package) Fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Left is how many more bytes may be read.
func (p *Package) Left() int64 { return p.left }

// Allow sets how many more bytes may be read.
func (p *Package) Allow(bytes int64) { p.left = bytes }

// Spend counts work that is worth reading so many bytes, such as that of a repeat
// count. It reports whether the reading goes on.
func (p *Package) Spend(bytes int) bool {
	p.left -= int64(bytes)
	if p.left < 0 {
		p.Fail(ErrBudget)
	}
	if p.ctx.Err() != nil {
		p.Fail(core.ContextError(p.ctx))
	}
	return p.err == nil
}

// Keep counts memory that is held until the call ends, and waits for it if need be.
// It reports whether the reading goes on.
func (p *Package) Keep(bytes int) bool {
	p.used += int64(bytes)
	if p.used <= p.reserved || p.err != nil {
		return p.err == nil
	}
	if p.used > MaxMemoryBytes {
		p.Fail(LimitError(fmt.Sprintf("needs over %d MiB of memory for its strings and styles, or for one paragraph, row or slide", MaxMemoryBytes>>20)))
		return false
	}
	wanted := min(2*p.used, MaxMemoryBytes)
	release, err := core.Reserve(p.ctx, wanted-p.reserved)
	if err != nil {
		p.Fail(err)
		return false
	}
	p.reserved = wanted
	p.releases = append(p.releases, release)
	return true
}

// Kept is [Package.Keep] for a string in a map or a slice, which it returns. It also
// suits a string that is copied once for each reference to it.
func (p *Package) Kept(text string) string {
	const entryBytes = 48
	if !p.Keep(entryBytes + len(text)) {
		return ""
	}
	return text
}

// Read gives a part's root element to use, which may go through it once. An empty
// name stands for an optional part that is absent, and use is then not called.
func (p *Package) Read(name string, use func(root *Node)) {
	root, done := p.Start(name)
	defer done()
	if root != nil {
		use(root)
	}
}

// Start is [Package.Read] for a part that is read bit by bit. The root may be nil.
func (p *Package) Start(name string) (root *Node, done func()) {
	done = func() {}
	if name == "" || !p.Spend(openCost) {
		return nil, done
	}
	m, ok := p.members[Key(name)]
	if !ok {
		p.Fail(fmt.Errorf("its part %q is missing", core.Clip(name, 100)))
		return nil, done
	}
	if m.Size > bombBytes && m.Size/bombRatio > min(m.PackedSize, p.fileSize) {
		p.Fail(LimitError(fmt.Sprintf("has a part that unpacks to over %d times its size, as only a zip bomb does", bombRatio)))
		return nil, done
	}
	content, err := m.Open()
	if err != nil {
		p.Fail(err)
		return nil, done
	}
	s := newScanner(p, name, content)
	return s.nextChild(0), s.close
}
