package helper

import (
	"errors"
	"strconv"
	"syscall"
)

// The root holds what covers are made of. Nobody may open the first two.
const deniedFolder, deniedFile, textFile = "/.denied", "/.denied-file", "/.text-"

// makeCoverFiles puts those files in the working directory, which becomes the root.
func makeCoverFiles(covers []Mount) error {
	err := errors.Join(syscall.Mkdir("."+deniedFolder, 0), syscall.Mknod("."+deniedFile, syscall.S_IFREG, 0))
	for i, m := range covers {
		if m.Kind == Text && err == nil {
			err = writeText("."+textFile+strconv.Itoa(i), m)
		}
	}
	return err
}

func writeText(path string, m Mount) error {
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, uint32(m.Mode))
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	n, err := syscall.Write(fd, []byte(m.Target))
	if err == nil && n < len(m.Target) {
		return syscall.ENOSPC
	}
	return err
}

// pin stops paths from being renamed, which would carry a denied file to a path
// that the policy allows. The kernel refuses to rename what is a mount point
// anywhere in the namespace, so the pins lie in a hidden copy of the mount. There
// they do not get in the way of moving files between folders, and they stay if
// the mount itself is detached.
func pin(m Mount, number int) error {
	hidden := "./.pins-" + strconv.Itoa(number)
	if err := syscall.Mkdir(hidden, 0); err != nil {
		return err
	}
	if err := onto(hidden, func(target int) error { return over(m.Tree, target, nil) }); err != nil {
		return err
	}
	for _, path := range m.Pins {
		if err := blank(hidden + path[len(m.Path):]); err != nil {
			return err
		}
	}
	return blank(hidden)
}

// blank covers a path with something that cannot be opened. The working
// directory is the new root.
func blank(path string) error {
	return onto(path, func(target int) error {
		if isFolder(target) {
			return bind("."+deniedFolder, target)
		}
		return bind("."+deniedFile, target)
	})
}

// bind mounts a file of the new root on target. The kernel goes through all the
// mounts on a source's own, so a source in the workspace would take quadratic time.
func bind(source string, target int) error {
	from, err := openExactly(source)
	if err != nil {
		return err
	}
	defer syscall.Close(from)
	if isFolder(from) != isFolder(target) {
		return syscall.ENOTDIR
	}
	return over(from, target, nil)
}

// addCovers mounts a plan's covers, in an order that lets each rest on the last.
func addCovers(covers []Mount) error {
	if err := coverWithCopies(covers, Writable); err != nil {
		return err
	}
	for i := range covers {
		m := covers[len(covers)-1-i] // the deepest first, while its parent is still writable
		if m.Kind == Frozen {
			if err := onto(m.Path, freeze); err != nil {
				return err
			}
		}
	}
	if err := coverWithCopies(covers, ReadOnly); err != nil {
		return err
	}
	for i, m := range covers {
		var err error
		switch m.Kind {
		case Denied:
			err = blank(m.Path)
		case Text:
			err = onto(m.Path, func(target int) error { return bind(textFile+strconv.Itoa(i), target) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// freeze makes a folder read-only, and leaves the mounts in it as they are.
func freeze(target int) error {
	tree, err := copyTree(target)
	if err != nil {
		return err
	}
	defer syscall.Close(tree)
	if err := attributes(ReadOnly).apply(tree, "", atEmptyPath); err != nil {
		return err
	}
	return attach(tree, target)
}

// coverWithCopies mounts each path of one kind on itself. It takes as many
// copies as it can before it attaches them, since each mount slows later copies.
func coverWithCopies(covers []Mount, kind Kind) error {
	var attr *mountAttr
	if kind == ReadOnly {
		attr = attributes(ReadOnly)
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	var batch []Mount
	for _, m := range covers {
		if m.Kind != kind {
			continue
		}
		err := onto(m.Path, func(source int) (err error) {
			m.Tree, err = clone(source, attr)
			return err
		})
		batch = append(batch, m)
		if err == nil && uint64(len(batch)) >= limit.Cur/2 {
			err = attachAll(batch)
			batch = nil
		}
		if err != nil {
			return err // and the supervisor ends, which closes the copies
		}
	}
	return attachAll(batch)
}

func attachAll(copies []Mount) error {
	for _, m := range copies {
		err := onto(m.Path, func(target int) error {
			if !sameFile(m.Tree, target) {
				return syscall.ENOENT
			}
			return attach(m.Tree, target)
		})
		syscall.Close(m.Tree)
		if err != nil {
			return err
		}
	}
	return nil
}
