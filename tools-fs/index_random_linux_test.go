//go:build !toolports_portable

package fstools_test

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// The words take eight bytes each, so that one can be written over another.
var indexWords = []string{
	"walruses", "PENGUINS", "Narwhals", "seal pup", "orca\r\npo", "\u212arills", "ſquids!", "café ol", "cafe\u0301 o", "世界ab", "ΣΟΦΟ", "plankton",
}

// A churn changes a tree at random. Many changes fail, as on a name that is missing, and are no loss.
type churn struct {
	indexed
	*rand.Rand
	mappings [][]byte
	writers  []*os.File
	denied   *atomic.Uint32
}

func TestIndexAgreesWithAFullScan(t *testing.T) {
	t.Parallel()
	for seed, maxBytes := range []int64{1 << 20, 1 << 20, 1 << 20, 3 << 10} {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			denied := new(atomic.Uint32)
			policy := core.PathPolicyFunc(func(rel string, _ core.Access) bool { return crc32.ChecksumIEEE([]byte(rel))%16 != denied.Load() })
			opts := fstools.Options{Write: true, Paths: policy, Strict: seed == 2}
			c := &churn{indexed: openIndexed(t, maxBytes, opts, "via -> a", "../outside/"), Rand: rand.New(rand.NewPCG(uint64(seed), 1)), denied: denied}
			defer c.letGo()
			for range 40 {
				c.create()
			}
			for round := range 120 {
				if round%4 == 0 {
					c.learn()
				}
				for range 6 {
					c.change()
				}
				c.compare()
				if held := c.index.Bytes(); held > maxBytes || held < 0 {
					t.Fatalf("the index holds %d bytes", held)
				}
			}
		})
	}
}

func (c *churn) pick(from ...string) string { return from[c.IntN(len(from))] }
func (c *churn) word() string               { return c.pick(indexWords...) }
func (c *churn) folder() string             { return c.pick("a", "b", "a/c", "b/c") }
func (c *churn) file() string {
	return c.pick(".", c.folder(), c.folder()) + "/" + c.pick("w", "x.go", "y", "z.go")
}

func (c *churn) create() {
	content := c.word() + c.word() + c.pick("\n", "\r\n", "\r", "")
	switch c.IntN(16) {
	case 0:
		content += "\x00\x01"
	case 1:
		content += "caf\xe9 ol\n"
	case 2:
		content = c.pick("\xff\xfe", "") + strings.Join(strings.Split("walruses\n", ""), "\x00") + "\x00"
	case 3:
		content = "\ufeff" + content
	case 4:
		content += "\x1b$B"
	}
	_ = os.MkdirAll(c.path(c.folder()), 0o755)
	_ = os.WriteFile(c.path("../new"), []byte(content), 0o644)
	_ = os.Rename(c.path("../new"), c.path(c.file()))
}

// overwrite keeps the file's identity, size and modification time.
func (c *churn) overwrite(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	must(c.t, err)
	_, err = file.WriteString(c.word())
	must(c.t, err)
	must(c.t, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

func (c *churn) change() {
	path, outside := c.path(c.file()), c.path("../outside/"+c.pick("1", "2", "3"))
	switch c.IntN(21) {
	case 0, 1, 2:
		c.create()
	case 3, 4:
		c.overwrite(path)
	case 5:
		_ = os.Remove(outside)
		_ = os.Link(path, outside)
	case 6:
		c.overwrite(outside)
	case 7, 8:
		if info, err := os.Stat(path); err == nil && info.Size() >= 8 {
			c.mappings = append(c.mappings, mapFile(c.t, path))
		}
	case 9:
		if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			c.writers = append(c.writers, file)
		}
	case 10:
		_ = unix.Renameat2(unix.AT_FDCWD, c.path(c.folder()), unix.AT_FDCWD, c.path(c.folder()), unix.RENAME_EXCHANGE)
	case 11:
		_ = unix.Renameat2(unix.AT_FDCWD, path, unix.AT_FDCWD, c.path(c.file()), unix.RENAME_EXCHANGE)
	case 12:
		_ = os.RemoveAll(c.pick(path, path, path, c.path(c.folder())))
	case 13:
		_ = os.WriteFile(c.path(c.pick(".", c.folder())+"/.gitignore"), []byte(c.pick("*.go\n", "c/\n", "!y\n", "w\n", "")), 0o644)
	case 14:
		c.denied.Store(c.Uint32N(24))
	case 15:
		_ = os.Chmod(path, []os.FileMode{0o644, 0o600}[c.IntN(2)])
	case 16:
		if c.IntN(3) == 0 {
			c.letGo()
		}
	case 17: // the folder goes, and another takes its name and perhaps its files' names
		folder := c.path(c.folder())
		_ = os.RemoveAll(c.path("../old"))
		_ = os.Rename(folder, c.path("../old"))
		_ = os.Mkdir(folder, 0o755)
		_ = os.Rename(c.path("../old/w"), folder+"/y")
		_ = os.Rename(c.path("../old/y"), folder+"/w")
	case 18:
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, _ = file.WriteString(c.word())
			must(c.t, file.Close())
		}
	case 19:
		_ = os.Remove(path)
		_ = os.Symlink(c.pick("w", "../y"), path)
	case 20:
		_ = os.Rename(outside, path)
	}
	if len(c.mappings) > 0 {
		copy(c.mappings[c.IntN(len(c.mappings))], c.word())
	}
	if len(c.writers) > 0 {
		_, _ = c.writers[c.IntN(len(c.writers))].WriteAt([]byte(c.word()), 8)
	}
}

func (c *churn) letGo() {
	for _, data := range c.mappings {
		must(c.t, unix.Munmap(data))
	}
	for _, file := range c.writers {
		must(c.t, file.Close())
	}
	c.mappings, c.writers = nil, nil
}

func (c *churn) compare() {
	for _, word := range indexWords {
		c.agrees("grep", fstools.GrepArgs{Pattern: word, Multiline: strings.Contains(word, "\n")})
	}
	for range 4 {
		pattern := c.pick(c.word(), "krill", "SQUID", "σοφο", `wal\w+es`, "orca$", `[a-z]{8}`, fmt.Sprintf("%s|%s", c.word(), c.word()))
		c.agrees("grep", fstools.GrepArgs{
			Pattern: pattern, IgnoreCase: c.IntN(2) == 0, Multiline: c.IntN(4) == 0, Offset: c.IntN(2), Context: c.IntN(2),
			Mode: fstools.GrepMode(c.pick("lines", "files", "count")), Path: c.pick("", "", "via", c.folder()),
			Glob: c.pick("", "", "*.go", "!c/"), Encoding: c.pick("", "", "", "shift_jis", "utf-16le"),
		})
	}
	c.agrees("glob", fstools.GlobArgs{Pattern: c.pick("**", "**/*.go", "a/**", "via/*")})
	c.agrees("replace_text", fstools.ReplaceTextArgs{Pattern: "walruses", Replacement: "seals"})
}
