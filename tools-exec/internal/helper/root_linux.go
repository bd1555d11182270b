package helper

import (
	"cmp"
	"errors"
	"os"
	"syscall"
)

// stage is where the new root is put together. Any folder would do.
const stage = "/dev"

// buildRoot replaces the root with one that holds only the plan's mounts.
func buildRoot(p *Plan) error {
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return during("making mounts private", err)
	}
	// The host's folders are taken first, as the user who can reach them.
	for i := range p.Mounts {
		if m := &p.Mounts[i]; m.Tree == 0 && m.Kind <= Device {
			var err error
			if m.Tree, err = m.CloneTree(nil); err != nil {
				return during("mounting a granted folder", err)
			}
		}
	}
	if err := switchUser(p); err != nil {
		return err
	}
	defer syscall.Umask(syscall.Umask(0))
	if err := errors.Join(newFileSystem("tmpfs", stage, "mode=755"), syscall.Chdir(stage)); err != nil {
		return during("making the root", err)
	}
	if err := makeCoverFiles(p.Covers); err != nil {
		return during("making the root", err)
	}
	sealed := []string{"/"}
	for i, m := range p.Mounts {
		if err := place(m, i); err != nil {
			return during("filling the root", err)
		}
		if m.Kind == Scaffold {
			sealed = append(sealed, m.Path)
		}
	}
	if err := enterRoot(sealed); err != nil {
		return during("entering the root", err)
	}
	return during("covering a denied path", addCovers(p.Covers))
}

func enterRoot(sealed []string) error {
	if err := syscall.PivotRoot(".", "."); err != nil {
		return err
	}
	err := errors.Join(syscall.Unmount(".", syscall.MNT_DETACH), syscall.Chdir("/"))
	for _, path := range sealed {
		err = errors.Join(err, attributes(ReadOnly).apply(atWorkingDir, path, atNoFollow))
	}
	return err
}

// attributes returns the flags for a mount of the host's files.
func attributes(kind Kind) *mountAttr {
	attr := &mountAttr{set: mountNoSetUID, propagation: syscall.MS_PRIVATE}
	if kind != Device {
		attr.set |= mountNoDevices
	}
	if kind != Writable {
		attr.set |= mountReadOnly
	}
	return attr
}

// CloneTree returns the mount's files, attached nowhere. If users is not nil,
// their owners are mapped through that user namespace.
func (m *Mount) CloneTree(users *os.File) (int, error) {
	source, err := openExactly(cmp.Or(m.Target, m.Path))
	if err != nil {
		return 0, err
	}
	defer syscall.Close(source)
	attr := attributes(m.Kind)
	if m.NoFollow {
		attr.set |= mountNoFollow // the copies that pins and covers make inherit it
	}
	if users != nil {
		attr.set, attr.users = attr.set|mountIDMapped, uint64(users.Fd())
	}
	return clone(source, attr)
}

func clone(source int, attr *mountAttr) (int, error) {
	tree, err := copyTree(source)
	if err != nil || attr == nil {
		return tree, err
	}
	if err := attr.apply(tree, "", atEmptyPath|atRecursive); err != nil {
		syscall.Close(tree)
		return 0, err
	}
	return tree, nil
}

func newFileSystem(kind, path, options string) error {
	return syscall.Mount(kind, path, kind, syscall.MS_NOSUID|syscall.MS_NODEV, options)
}

// place adds one mount below the working directory.
func place(m Mount, number int) error {
	here := "." + m.Path
	switch m.Kind {
	case Link:
		return create(here, func(dir int, name string) error { return symlinkat(m.Target, dir, name) })
	case Proc:
		return errors.Join(create(here, makeFolder), syscall.Mount("proc", here, "proc", syscall.MS_RDONLY|syscall.MS_NOSUID|syscall.MS_NODEV|syscall.MS_NOEXEC, ""))
	case Terminal:
		return errors.Join(create(here, makeFolder), syscall.Mount("devpts", here, "devpts", syscall.MS_NOSUID|syscall.MS_NOEXEC, "ptmxmode=666"))
	case Memory:
		return errors.Join(create(here, makeFolder), newFileSystem("tmpfs", here, "size=1g"))
	case Scaffold:
		var err error
		if m.Tree, err = emptyTree(); err != nil {
			return err
		}
	}
	defer syscall.Close(m.Tree)
	makePoint := makeFolder
	if !isFolder(m.Tree) {
		makePoint = func(dir int, name string) error { return syscall.Mknodat(dir, name, syscall.S_IFREG|0o444, 0) }
	}
	if err := create(here, makePoint); err != nil {
		return err
	}
	if err := onto(here, func(target int) error { return attach(m.Tree, target) }); err != nil || len(m.Pins) == 0 {
		return err
	}
	return pin(m, number)
}

func makeFolder(dir int, name string) error { return syscall.Mkdirat(dir, name, 0o755) }

// create makes something and the folders above it, unless it exists.
func create(path string, makeIt func(dir int, name string) error) error {
	parent, name := afterLast(path, '/')
	dir, err := openExactly(parent)
	if errors.Is(err, syscall.ENOENT) {
		if err = create(parent, makeFolder); err == nil {
			dir, err = openExactly(parent)
		}
	}
	if err != nil {
		return err
	}
	defer syscall.Close(dir)
	if err := makeIt(dir, name); !errors.Is(err, syscall.EEXIST) {
		return err
	}
	return nil
}

// onto calls mount with a handle on a path that existed a moment ago.
func onto(path string, mount func(target int) error) error {
	target, err := openExactly(path)
	if err == nil {
		err = mount(target)
		syscall.Close(target)
	}
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) {
		return during(StepStale, err)
	}
	return err
}

// over mounts a copy of source on target.
func over(source, target int, attr *mountAttr) error {
	tree, err := clone(source, attr)
	if err != nil {
		return err
	}
	defer syscall.Close(tree)
	return attach(tree, target)
}
