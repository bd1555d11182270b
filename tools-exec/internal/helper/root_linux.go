package helper

import (
	"cmp"
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// stage is where the new root is put together. Any folder would do.
	stage = "/dev"
	// Denied paths are covered with these, which nobody may open.
	deniedFolder, deniedFile = "/.denied", "/.denied-file"
)

// buildRoot replaces the root with one that holds only the plan's mounts.
func buildRoot(p *Plan) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return during("making mounts private", err)
	}
	// The host's folders are taken first, as the user who can reach them.
	for i := range p.Mounts {
		if m := &p.Mounts[i]; m.Tree == 0 && m.Kind <= Device {
			var err error
			if m.Tree, err = CloneTree(cmp.Or(m.Target, m.Path), Attributes(m.Kind)); err != nil {
				return during("mounting a granted folder", err)
			}
		}
	}
	if err := switchUser(p); err != nil {
		return err
	}
	defer unix.Umask(unix.Umask(0))
	if err := errors.Join(newFileSystem("tmpfs", stage, "mode=755"), unix.Chdir(stage)); err != nil {
		return during("making the root", err)
	}
	sealed := []string{"/"}
	for _, m := range p.Mounts {
		if err := place(m); err != nil {
			return during("filling the root", err)
		}
		if m.Kind == Scaffold {
			sealed = append(sealed, m.Path)
		}
	}
	if err := enterRoot(sealed); err != nil {
		return during("entering the root", err)
	}
	for _, m := range p.Covers {
		if err := cover(m); err != nil {
			return during("covering a denied path", err)
		}
	}
	return nil
}

func enterRoot(sealed []string) error {
	err := errors.Join(unix.Mkdir("."+deniedFolder, 0), unix.Mknod("."+deniedFile, unix.S_IFREG, 0), unix.PivotRoot(".", "."))
	if err != nil {
		return err
	}
	err = errors.Join(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"))
	for _, path := range sealed {
		err = errors.Join(err, unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, Attributes(ReadOnly)))
	}
	return err
}

// Attributes returns the flags for a mount of the host's files.
func Attributes(kind Kind) *unix.MountAttr {
	attr := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID, Propagation: unix.MS_PRIVATE}
	if kind != Device {
		attr.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	if kind != Writable {
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	return attr
}

// CloneTree returns a copy of the mounts at a path, attached nowhere.
func CloneTree(path string, attr *unix.MountAttr) (int, error) {
	source, err := OpenExactly(unix.AT_FDCWD, path)
	if err != nil {
		return 0, err
	}
	defer unix.Close(source)
	return clone(source, attr)
}

func clone(source int, attr *unix.MountAttr) (int, error) {
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|whole)
	if err != nil || attr == nil {
		return tree, err
	}
	if err := unix.MountSetattr(tree, "", whole, attr); err != nil {
		unix.Close(tree)
		return 0, err
	}
	return tree, nil
}

func attach(tree, target int) error {
	return unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

func newFileSystem(kind, path, options string) error {
	return unix.Mount(kind, path, kind, unix.MS_NOSUID|unix.MS_NODEV, options)
}

// place adds one mount below the working directory.
func place(m Mount) error {
	here := "." + m.Path
	switch m.Kind {
	case Link:
		return create(here, func(dir int, name string) error { return unix.Symlinkat(m.Target, dir, name) })
	case Proc:
		return errors.Join(create(here, makeFolder), unix.Mount("proc", here, "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""))
	case Terminal:
		return errors.Join(create(here, makeFolder), unix.Mount("devpts", here, "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "ptmxmode=666"))
	case Memory:
		return errors.Join(create(here, makeFolder), newFileSystem("tmpfs", here, "size=1g"))
	case Scaffold:
		var err error
		if m.Tree, err = emptyTree(); err != nil {
			return err
		}
	}
	defer unix.Close(m.Tree)
	makePoint := makeFolder
	if !isFolder(m.Tree) {
		makePoint = func(dir int, name string) error { return unix.Mknodat(dir, name, unix.S_IFREG|0o444, 0) }
	}
	if err := create(here, makePoint); err != nil {
		return err
	}
	if err := onto(here, func(target int) error { return attach(m.Tree, target) }); err != nil || len(m.Pins) == 0 {
		return err
	}
	return pin(m)
}

func emptyTree() (int, error) {
	system, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(system)
	if err := unix.FsconfigCreate(system); err != nil {
		return 0, err
	}
	return unix.Fsmount(system, unix.FSMOUNT_CLOEXEC, 0)
}

func makeFolder(dir int, name string) error { return unix.Mkdirat(dir, name, 0o755) }

// create makes something and the folders above it, unless it exists.
func create(path string, makeIt func(dir int, name string) error) error {
	slash := strings.LastIndexByte(path, '/')
	dir, err := OpenExactly(unix.AT_FDCWD, path[:slash])
	if errors.Is(err, unix.ENOENT) {
		if err = create(path[:slash], makeFolder); err == nil {
			dir, err = OpenExactly(unix.AT_FDCWD, path[:slash])
		}
	}
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	if err := makeIt(dir, path[slash+1:]); !errors.Is(err, unix.EEXIST) {
		return err
	}
	return nil
}

// onto calls mount with a handle on a path that existed a moment ago.
func onto(path string, mount func(target int) error) error {
	target, err := OpenExactly(unix.AT_FDCWD, path)
	if err == nil {
		err = mount(target)
		unix.Close(target)
	}
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return during(StepStale, err)
	}
	return err
}

// over mounts a copy of source on target.
func over(source, target int, attr *unix.MountAttr) error {
	tree, err := clone(source, attr)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	return attach(tree, target)
}

// pin stops folders from being renamed, which would carry a denied file to a
// path that the policy allows. The kernel refuses to rename what is a mount
// point anywhere in the namespace, so the pins lie under a second copy of the
// mount, where they do not get in the way of moving files between folders.
func pin(m Mount) error {
	clean, err := clone(m.Tree, nil)
	if err != nil {
		return err
	}
	defer unix.Close(clean)
	for _, path := range m.Pins {
		if err := onto("."+path, func(target int) error { return over(target, target, nil) }); err != nil {
			return err
		}
	}
	return attach(clean, m.Tree)
}

func cover(m Mount) error {
	return onto(m.Path, func(target int) error {
		if m.Kind == ReadOnly {
			return over(target, target, Attributes(ReadOnly))
		}
		blank := deniedFile
		if isFolder(target) {
			blank = deniedFolder
		}
		return onto(blank, func(source int) error { return over(source, target, nil) })
	})
}
