package index

import (
	"strconv"
	"testing"

	"example.com/toolports.git/tools-fs/internal/confine"
)

// On a busy server some search is always running, so the builder takes nothing.
func TestOldListingsDoNotWaitForTheBuilder(t *testing.T) {
	x := New(1 << 20)
	tree := x.Open(nil)
	tree.Begin()
	var previous File
	for i := range 100 {
		pass := tree.Begin()
		file := File{pass.keep("", []confine.Entry{{Name: strconv.Itoa(i)}}, confine.Version{}, false), 0}
		file.Opened(confine.Info{})
		previous.Opened(confine.Info{}) // by a search that is still in the old listing
		previous = file
	}
	if waiting := x.waiting.Len(); waiting != 1 {
		t.Errorf("%d listings of one folder are held", waiting)
	}
}
