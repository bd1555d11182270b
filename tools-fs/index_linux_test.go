//go:build !toolports_portable

package fstools_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// An indexed workspace has tools with an index, and the same tools without one.
type indexed struct {
	*workspace
	index *fstools.Index
	scan  *workspace
}

func openIndexed(t *testing.T, maxBytes int64, opts fstools.Options, entries ...string) indexed {
	t.Helper()
	scan := open(t, opts, entries...)
	if !slices.Contains([]uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC}, systemOf(scan.dir)) {
		const why = "the temporary folder is not on ext4, XFS or Btrfs"
		if os.Getenv("CI") == "true" {
			t.Fatal(why)
		}
		t.Skip(why)
	}
	return withIndex(scan, maxBytes, opts)
}

func withIndex(scan *workspace, maxBytes int64, opts fstools.Options) indexed {
	opts.Index = fstools.NewIndex(maxBytes)
	return indexed{workspace: scan.reopen(opts), index: opts.Index, scan: scan}
}

func systemOf(dir string) uint32 {
	var system unix.Statfs_t
	_ = unix.Statfs(dir, &system)
	return uint32(system.Type)
}

// learn lets the files grow old enough, and has them recorded.
func (w indexed) learn() {
	time.Sleep(60 * time.Millisecond)
	w.ok("grep", fstools.GrepArgs{Pattern: "^", Mode: fstools.GrepCount})
	w.index.Wait()
}

func (w indexed) agrees(tool string, args any) {
	w.t.Helper()
	got, gotCode := w.call(tool, args)
	want, wantCode := w.scan.call(tool, args)
	if got.Text != want.Text || gotCode != wantCode {
		w.t.Fatalf("%s %+v:\n%s\na full scan gives:\n%s", tool, args, got.Text, want.Text)
	}
}

// opens returns the files of the top folder that the kernel saw opened.
func (w indexed) opens(during func()) string {
	return strings.TrimPrefix(strings.TrimPrefix(w.events(unix.IN_OPEN, during), "/"), " ")
}

// events returns the files of the top folder that had such an event, after "/" if any folder did.
func (w indexed) events(kind uint32, during func()) string {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	must(w.t, err)
	defer unix.Close(fd)
	_, err = unix.InotifyAddWatch(fd, w.dir, kind)
	must(w.t, err)
	during()
	events := make([]byte, 1<<20)
	n, _ := unix.Read(fd, events)
	var names []string
	for events = events[:max(n, 0)]; len(events) > 0; {
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		if binary.NativeEndian.Uint32(events[4:])&unix.IN_ISDIR == 0 {
			names = append(names, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")))
		} else {
			names = append(names, "/")
		}
		events = events[end:]
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func (w indexed) reads(pattern, want string) {
	w.t.Helper()
	args := fstools.GrepArgs{Pattern: pattern}
	if got := w.opens(func() { w.ok("grep", args) }); got != want {
		w.t.Errorf("a search for %s opened %q, want %q", pattern, got, want)
	}
	w.agrees("grep", args)
	w.index.Wait()
}

// mapFile leaves the mapping as the only hold on the file.
func mapFile(t testing.TB, path string) []byte {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	info, err := file.Stat()
	must(t, err)
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	return data
}

func TestIndexReadsOnlyWhatCanMatch(t *testing.T) {
	t.Parallel()
	w := openIndexed(t, 1<<20, fstools.Options{}, "a=walrus tusks\n", "b=penguin feathers\n", "binary=\x00\x01\x02", "latin=caf\xe9\n", "wide=h\x00i\x00")
	w.reads("walrus", "a b binary latin wide")
	w.learn()
	w.reads("walrus", "a latin wide")
	w.reads(`(?i)PENGUIN\s+\w+`, "b latin wide")
	w.reads("albatross|cormorant", "latin wide")
	w.reads(`\w{5}`, "a b latin wide")
	w.put("b=walrus whiskers!\n")
	w.reads("walrus", "a b latin wide")
}

func TestIndexSeesStoresThroughAMapping(t *testing.T) {
	t.Parallel()
	w := openIndexed(t, 1<<20, fstools.Options{}, "early=nothing here\n", "late=nothing here\n")
	early := mapFile(t, w.path("early"))
	early[0] = 'N' // the last store that sets the times
	w.learn()
	w.reads("walrus", "early")

	var before, after unix.Stat_t
	must(t, unix.Stat(w.path("early"), &before))
	copy(early, "walrus")
	must(t, unix.Stat(w.path("early"), &after))
	t.Logf("the store left the change time alone: %v", before.Ctim == after.Ctim)
	w.gives("grep", fstools.GrepArgs{Pattern: "walrus"}, "early:1:walrusg here")

	late := mapFile(t, w.path("late"))
	copy(late, bytes.Replace(late, []byte("nothing"), []byte("walrus,"), 1)) // it reads first
	must(t, unix.Munmap(late))
	must(t, unix.Munmap(early))
	w.gives("grep", fstools.GrepArgs{Pattern: "walrus"}, "early:1:walrusg here", "late:1:walrus, here")
	w.learn()
	w.reads("penguin", "")
}

// Files that are written in one tick differ only in identity, and moving their folders changes no time of theirs.
func TestIndexTellsTwinsApart(t *testing.T) {
	t.Parallel()
	w := openIndexed(t, 1<<20, fstools.Options{})
	var a, b unix.Stat_t
	for try := 0; try == 0 || a.Ctim != b.Ctim; try++ {
		if try == 200 {
			t.Skip("this system gives no two files the same change time")
		}
		must(t, errors.Join(os.RemoveAll(w.path("a")), os.RemoveAll(w.path("b"))))
		w.put("a/", "b/", "a/twin=walrus\n", "b/twin=puffin\n")
		must(t, errors.Join(unix.Stat(w.path("a/twin"), &a), unix.Stat(w.path("b/twin"), &b)))
	}
	w.learn()
	must(t, unix.Renameat2(unix.AT_FDCWD, w.path("a"), unix.AT_FDCWD, w.path("b"), unix.RENAME_EXCHANGE))
	w.gives("grep", fstools.GrepArgs{Pattern: "walrus"}, "b/twin:1:walrus")
}

// On tmpfs, a mapping that is read before it is written never sets the times.
func TestIndexLeavesOtherFileSystemsAlone(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("/dev/shm", "toolports-") //nolint:usetesting // it must be on tmpfs
	if err != nil {
		t.Skipf("there is no tmpfs: %v", err)
	}
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	w := withIndex(workspace{t: t, dir: dir}.reopen(fstools.Options{}), 1<<20, fstools.Options{})
	w.put("a=nothing here\n")
	w.learn()
	data := mapFile(t, w.path("a"))
	copy(data, bytes.Replace(data, []byte("nothing"), []byte("walrus,"), 1))
	must(t, unix.Munmap(data))
	w.gives("grep", fstools.GrepArgs{Pattern: "walrus"}, "a:1:walrus, here")
	if held := w.index.Bytes(); held != 0 {
		t.Errorf("the index holds %d bytes", held)
	}
}

func TestIndexHoldsNothingFromADeniedFile(t *testing.T) {
	t.Parallel()
	var denying atomic.Bool
	policy := core.PathPolicyFunc(func(rel string, _ core.Access) bool { return !denying.Load() || !strings.HasPrefix(rel, "secret") })
	w := openIndexed(t, 1<<20, fstools.Options{Paths: policy}, "a=walrus\n", "secret=CANARY walrus\n", "secrets/b=CANARY walrus\n")
	denying.Store(true)
	if opened := w.opens(w.learn); opened != "a" {
		t.Errorf("opened %q", opened)
	}
	without := w.index.Bytes()

	denying.Store(false)
	w.learn()
	if with := w.index.Bytes(); with <= without {
		t.Errorf("the index holds %d bytes with the files, and %d without", with, without)
	}
	denying.Store(true)
	w.reads("CANARY", "")
	if held := w.index.Bytes(); held != without {
		t.Errorf("the index holds %d bytes, want %d again", held, without)
	}
}

// Neither of these calls walks the whole tree.
func TestIndexForgetsADeniedFolder(t *testing.T) {
	t.Parallel()
	for tool, args := range map[string]any{"glob": fstools.GlobArgs{Pattern: "*"}, "grep": fstools.GrepArgs{Pattern: "walrus", Glob: "!other/"}} {
		var denying atomic.Bool
		policy := core.PathPolicyFunc(func(rel string, _ core.Access) bool { return !denying.Load() || rel != "secrets" })
		w := openIndexed(t, 1<<20, fstools.Options{Paths: policy}, "other/a=walrus\n", "other/below/", "secrets2/b=walrus\n", "secrets/old/c=CANARY\n")
		denying.Store(true)
		w.learn()
		without := w.index.Bytes()
		denying.Store(false)
		w.ok("grep", fstools.GrepArgs{Pattern: "walrus", Path: "secrets/old"})
		w.index.Wait()
		with := w.index.Bytes()
		denying.Store(true)
		w.ok(tool, args)
		if held := w.index.Bytes(); held != without || with <= without {
			t.Errorf("after %s the index holds %d bytes: %d with the folder, and %d without", tool, held, with, without)
		}
	}
}

func TestIndexDropsAFileThatIsDeniedWhileItIsRead(t *testing.T) {
	t.Parallel()
	var w indexed
	var asked atomic.Int32
	policy := core.PathPolicyFunc(func(rel string, _ core.Access) bool {
		if rel != "secret" {
			return true
		}
		turn := asked.Add(1)
		if turn == 2 { // the builder's
			_, _ = w.call("glob", fstools.GlobArgs{Pattern: "*"})
		}
		return turn != 3
	})
	w = openIndexed(t, 1<<20, fstools.Options{Paths: policy}, "a=one\n", "secret=CANARY\n")
	w.learn()
	w.reads("walrus", "secret")
}

// Within one tick of the kernel's clock, a second change could keep the version of the first.
func TestIndexBelievesNothingRecent(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := openIndexed(t, 1<<20, fstools.Options{}, "a=one\n")
		var st unix.Stat_t
		must(t, unix.Stat(w.dir, &st))
		time.Sleep(time.Until(time.Unix(st.Ctim.Unix()))) // the test's own clock stops there
		listed := func() bool {
			return strings.Contains(w.events(unix.IN_ACCESS, func() { w.ok("glob", fstools.GlobArgs{Pattern: "*"}) }), "/")
		}
		w.reads("walrus", "a")
		w.reads("walrus", "a")
		if !listed() {
			t.Error("a recent listing was used again")
		}
		time.Sleep(time.Hour)
		w.reads("walrus", "a")
		w.reads("walrus", "")
		if listed() {
			t.Error("an old listing was not used again")
		}
	})
}

func TestIndexAsksThePolicyBeforeItReads(t *testing.T) {
	t.Parallel()
	for name, later := range map[string]func() bool{"denies": func() bool { return false }, "panics": func() bool { panic("policy") }} {
		var asked atomic.Int32
		policy := core.PathPolicyFunc(func(rel string, _ core.Access) bool { return rel != "b" || asked.Add(1) != 2 || later() })
		w := openIndexed(t, 1<<20, fstools.Options{Paths: policy}, "a=one\n", "b=two\n", "c=three\n")
		w.learn()
		t.Log("the policy", name)
		w.reads("walrus", "b")
	}
}

func TestIndexKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	var entries []string
	for i := range 100 {
		entries = append(entries, fmt.Sprintf("file%d=this is number %d\n", i, i))
	}
	const maxBytes = 8 << 10
	w := openIndexed(t, maxBytes, fstools.Options{}, entries...)
	w.learn()
	opened := len(strings.Fields(w.opens(func() { w.ok("grep", fstools.GrepArgs{Pattern: "walrus"}) })))
	if held := w.index.Bytes(); held > maxBytes || opened == 0 || opened == len(entries) {
		t.Errorf("the index holds %d bytes, and a search opened %d files", held, opened)
	}
	w.agrees("grep", fstools.GrepArgs{Pattern: "number 9"})
	must(t, w.Close())
	if held := w.index.Bytes(); held != 0 {
		t.Errorf("%d bytes are held after Close", held)
	}
}

func TestIndexReportsAFileTooLargeForThePattern(t *testing.T) {
	t.Parallel()
	w := openIndexed(t, 1<<20, fstools.Options{}, "large="+strings.Repeat("some text\n", 100_000))
	w.learn()
	args := fstools.GrepArgs{Pattern: `walrus.{1000}.{1000}.{1000}`, Multiline: true}
	contains(t, w.ok("grep", args), "1 unreadable")
	w.agrees("grep", args)
}

// Each writer must find its own last word, while the others search and the index is built.
func TestIndexUnderConcurrentUse(t *testing.T) {
	t.Parallel()
	w := openIndexed(t, 1<<20, fstools.Options{})
	var group sync.WaitGroup
	for writer := range 4 {
		group.Go(func() {
			for round := range 30 {
				name, word := fmt.Sprintf("d%d/f%d-%d", round%2, writer, round%10), fmt.Sprintf("word-%d-%02d", writer, round)
				w.put(name + "=" + word)
				w.gives("grep", fstools.GrepArgs{Pattern: word}, name+":1:"+word)
				w.ok("glob", fstools.GlobArgs{Pattern: "**"})
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	group.Wait()
}
