package exectools

import (
	"fmt"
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

// BenchmarkMasks runs a command among denied or read-only files that each have a
// folder of their own, and so a pin too.
func BenchmarkMasks(b *testing.B) {
	for _, name := range []string{"x.pem", ".git"} {
		for _, count := range []int{2000, 8000} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				layout := files{}
				for i := range count {
					layout[fmt.Sprintf("d%d/%s", i, name)] = ""
				}
				s := open(b, Full, tree(b, layout), SandboxOptions{Write: true})
				sh(b, s, "sleep 0.1") // so that the listings are kept
				sh(b, s, "true")
				for b.Loop() {
					sh(b, s, "true")
				}
			})
		}
	}
}
