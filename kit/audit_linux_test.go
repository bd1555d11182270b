package kit_test

import (
	"testing"

	"example.com/toolports.git/kit"
)

func TestAFullAuditFileStopsEveryCall(t *testing.T) {
	open(t, kit.Config{Audit: "/dev/null"}).expect("list_dir", `{}`, "a.txt")
	open(t, kit.Config{Audit: "/dev/full"}).expect("list_dir", `{}`, "denied: the audit file cannot be written")
}
