package walk

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// randomTree makes folders of uneven depth and width, with denied and ignored
// files among them, and one folder that has more than a walker may run ahead.
func randomTree(t *testing.T, seed uint64) string {
	t.Helper()
	random, dirs := rand.New(rand.NewPCG(seed, 0)), []string{t.TempDir()}
	put := func(dir, name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 120 {
		dir := filepath.Join(dirs[random.IntN(len(dirs))], fmt.Sprint(random.IntN(9), i))
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		dirs = append(dirs, dir)
		for range random.IntN(4) {
			put(dir, []string{"0", "5.txt", "z", ".env", ".gitignore"}[random.IntN(5)], "3*\nz\n")
		}
	}
	for i := range 2 * maxAhead {
		put(dirs[1], fmt.Sprint("f", i), "")
	}
	return dirs[0]
}

func TestFindAgreesWithWalk(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(maxWalkers))
	choose := func(item *Item) Action {
		switch {
		case item.Ignored:
			return Next
		case item.Type.IsDir():
			return Enter
		}
		return Keep
	}
	for seed := range uint64(4) {
		root, err := confine.Open(randomTree(t, seed), core.DefaultPaths(), false)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { root.Close() })
		top, err := root.Find(".", 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(top.Close)

		var want []string
		wantSkipped, err := Walk(t.Context(), root, top, func(item *Item) Action {
			if action := choose(item); action != Keep {
				return action
			}
			want = append(want, item.Path)
			return Next
		})
		if err != nil || wantSkipped.Denied == 0 {
			t.Fatalf("seed %d: Walk gave %+v, %v", seed, wantSkipped, err)
		}
		for _, limit := range []int{1, 30, len(want) / 2, len(want), len(want) + 1, len(want) + 1, len(want) + 1} {
			var got []string
			skipped, err := Find(t.Context(), root, top, choose, func(path string) bool {
				got = append(got, path)
				return len(got) < limit
			})
			if err != nil || !slices.Equal(got, want[:min(limit, len(want))]) || limit > len(want) && skipped != wantSkipped {
				t.Errorf("seed %d, limit %d: got %d paths, %+v, %v; Walk gave %d, %+v", seed, limit, len(got), skipped, err, len(want), wantSkipped)
			}
		}
	}
}
