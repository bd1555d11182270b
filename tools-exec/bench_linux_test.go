package exectools

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

// BenchmarkTrue runs the contestants in turn, so that all meet the same load, and
// reports the median of each.
func BenchmarkTrue(b *testing.B) {
	bwrap := exectest.Need(b, "bwrap")
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	empty, source := b.TempDir(), filepath.Join(strings.TrimSpace(string(goroot)), "src")
	ours := func(level Level, dir string, write bool) func() error {
		s := open(b, level, dir, SandboxOptions{Write: write})
		return func() error {
			_, err := s.Run(b.Context(), core.Command{Path: "/usr/bin/true"})
			return err
		}
	}
	peer := append(strings.Fields(`--unshare-user --unshare-pid --unshare-net --unshare-ipc --unshare-uts --die-with-parent --new-session
		--ro-bind /usr /usr --ro-bind /etc /etc --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64
		--proc /proc --dev /dev --tmpfs /tmp --bind`), empty, empty, "/usr/bin/true")
	contestants := map[string]func() error{
		"bare":       func() error { return exec.Command("/usr/bin/true").Run() },
		"bwrap":      func() error { return exec.Command(bwrap, peer...).Run() },
		"empty":      ours(Full, empty, true),
		"basic":      ours(Basic, empty, true),
		"tree":       ours(Full, source, false),
		"tree-write": ours(Full, source, true),
	}
	times := map[string][]float64{}
	for b.Loop() {
		for name, run := range contestants {
			start := time.Now()
			must(b, run())
			times[name] = append(times[name], time.Since(start).Seconds()*1000)
		}
	}
	for name, all := range times {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2], name+"-ms")
	}
}
