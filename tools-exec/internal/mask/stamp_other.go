//go:build !linux

package mask

// Without stamps, every scan lists every folder.
type (
	stamp   struct{}
	stamper struct{}
)

func newStamper(string) *stamper            { return nil }
func (*stamper) close()                     {}
func (*stamper) of(string) stamp            { return stamp{} }
func (*stamper) settled(string, stamp) bool { return false }
