package walk

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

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

func openTree(t *testing.T, seed uint64) (*confine.Root, *confine.Place) {
	t.Helper()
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
	return root, top
}

func choose(item *Item) Action {
	switch {
	case item.Ignored:
		return Next
	case item.Type.IsDir():
		return Enter
	}
	return Keep
}

func TestFindAgreesWithWalk(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(maxWalkers))
	for seed := range uint64(4) {
		root, top := openTree(t, seed)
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
			skipped, err := Find(t.Context(), root, nil, top, choose, func(path string) bool {
				got = append(got, path)
				return len(got) < limit
			})
			if err != nil || !slices.Equal(got, want[:min(limit, len(want))]) || limit > len(want) && skipped != wantSkipped {
				t.Errorf("seed %d, limit %d: got %d paths, %+v, %v; Walk gave %d, %+v", seed, limit, len(got), skipped, err, len(want), wantSkipped)
			}
		}
	}
}

// A walk that is cut short must say so, and synctest fails it if a walker is left waiting.
func TestFindEndsWhereverItIsCut(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(maxWalkers))
	root, top := openTree(t, 0)
	cutAt := func(ctx context.Context, visits int32, cut func()) (crash any, err error) {
		defer func() { crash = recover() }()
		var seen atomic.Int32
		_, err = Find(ctx, root, nil, top, func(item *Item) Action {
			if seen.Add(1) == visits {
				cut()
			}
			return choose(item)
		}, func(string) bool { return true })
		return nil, err
	}
	synctest.Test(t, func(t *testing.T) {
		for visits := int32(1); visits < 2*maxAhead; visits += 37 {
			ctx, cancel := context.WithCancel(t.Context())
			if crash, err := cutAt(ctx, visits, cancel); crash != nil || !errors.Is(err, core.ErrCanceled) {
				t.Errorf("canceled at visit %d: got %v, %v", visits, crash, err)
			}
			if crash, _ := cutAt(t.Context(), visits, func() { panic("policy") }); crash != "policy" {
				t.Errorf("a panic at visit %d came back as %v", visits, crash)
			}
		}
	})
}
