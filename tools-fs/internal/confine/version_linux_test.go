//go:build !toolports_portable

package confine

import (
	"testing"

	"golang.org/x/sys/unix"
)

// /proc stands in for a 9p mount: it has no inode flags either.
func TestAFileSystemThatOnlyClaimsToBeExt4(t *testing.T) {
	h, err := openTop("/proc")
	if err != nil {
		t.Fatal(err)
	}
	defer h.close()
	if newDir(h).isOnDisk(unix.EXT4_SUPER_MAGIC) {
		t.Error("its times are trusted")
	}
}
