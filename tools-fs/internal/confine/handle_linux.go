//go:build !toolports_portable

package confine

import (
	"encoding/binary"
	"io/fs"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
}

var direntBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// The layout of struct linux_dirent64.
const direntLength, direntType, direntName = 16, 18, 19

func (h handle) entries(more func(read int) error) ([]Entry, error) {
	buf, _ := direntBuffers.Get().(*[32 << 10]byte)
	defer direntBuffers.Put(buf)
	var entries []Entry
	for {
		n, err := retry(func() (int, error) { return unix.Getdents(int(h), buf[:]) })
		if n <= 0 {
			return entries, err
		}
		if entries == nil {
			entries = make([]Entry, 0, n/32)
		}
		block := string(buf[:n]) // one allocation serves all the names
		for at := 0; at < n; at += int(binary.NativeEndian.Uint16(buf[at+direntLength:])) {
			name := block[at+direntName:]
			name = name[:strings.IndexByte(name, 0)]
			if name != "." && name != ".." {
				entries = append(entries, Entry{Name: name, Type: h.typeOf(name, buf[at+direntType])})
			}
		}
		if err := more(len(entries)); err != nil {
			return nil, err
		}
	}
}

func (h handle) typeOf(name string, kind byte) fs.FileMode {
	switch kind {
	case unix.DT_REG:
		return 0
	case unix.DT_DIR:
		return fs.ModeDir
	case unix.DT_LNK:
		return fs.ModeSymlink
	case unix.DT_UNKNOWN:
		if info, err := h.lstat(name); err == nil {
			return info.Mode.Type()
		}
	}
	return fs.ModeIrregular
}

func (h handle) born(name string) (time.Time, bool) {
	var st unix.Statx_t
	err := unix.Statx(int(h), name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &st)
	return time.Unix(st.Btime.Sec, int64(st.Btime.Nsec)), err == nil && st.Mask&unix.STATX_BTIME != 0
}
