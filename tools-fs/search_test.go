package fstools_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func TestList(t *testing.T) {
	w := open(t, fstools.Options{}, "a/x=12", "a-b=", "a0=", ".gitignore=vendor\n", "vendor/big/y=", "empty/", "l -> a")
	top := []string{".gitignore\t7 B", "a-b\t0 B", "a/", "a0\t0 B", "empty/", "l\tlink", "vendor/\tignored"}
	w.gives("list_dir", `{}`, top...)
	w.gives("read_file", `{"path":"."}`, top...)
	w.gives("read_file", `{"path":".","offset":2,"limit":1}`, top[1], "[more follow; continue with list_dir with offset=2, or narrow the search]")
	w.gives("list_dir", `{"depth":9}`, slices.Insert(slices.Clone(top), 3, "a/x\t2 B")...)
	w.gives("list_dir", `{"path":"vendor","depth":2}`, "vendor/big/", "vendor/big/y\t0 B")
	w.gives("list_dir", `{"path":"l"}`, "l/x\t2 B")
	w.gives("list_dir", `{"path":"empty"}`, `no entries in "empty"`)
	w.fails(core.ErrInvalidInput, "list_dir", `{"path":"a0"}`, "is a file")
	w.fails(core.ErrInvalidInput, "list_dir", `{"offset":7}`, "there are 7 results")
}

func TestListQuotesANameWithALineBreak(t *testing.T) {
	if onWindows {
		t.Skip("Windows allows no such name")
	}
	w := open(t, fstools.Options{}, "bad\nname=")
	w.gives("list_dir", `{}`, `"bad\nname"`+"\t0 B")
	w.gives("read_file", `{"path":"."}`, `"bad\nname"`+"\t0 B")
}

func TestGlob(t *testing.T) {
	w := open(t, fstools.Options{}, "a.go=", "src/b.go=", "src/c.ts=", "src/deep/d.go=", ".hidden/e.go=", "src/l.go -> ../a.go", "src/[id].ts=")
	for pattern, want := range map[string]string{
		"*.go": "a.go", "**/*.go": ".hidden/e.go a.go src/b.go src/deep/d.go src/l.go", "src/[bc].{go,ts}": "src/b.go src/c.ts",
		"./src/*/?.go": "src/deep/d.go", "src/[id].ts": "src/[id].ts", `**/\[*`: "src/[id].ts", w.path("src/deep/**"): "src/deep/d.go",
		"{src/deep,.hidden}/*": ".hidden/e.go src/deep/d.go", "none/*": "", "a.go/*": "",
	} {
		found, err := w.Glob(t.Context(), fstools.GlobArgs{Pattern: pattern})
		must(t, err)
		if strings.Join(found.Paths, " ") != want {
			t.Errorf("%s: got %q, want %s", pattern, found.Paths, want)
		}
	}
	w.gives("glob", `{"pattern":"deep/*","path":"src"}`, "src/deep/d.go")
	w.gives("glob", `{"pattern":"*.ts"}`, "no files match; start the pattern with **/ to look in subfolders too")
	w.fails(core.ErrNotFound, "glob", `{"pattern":"*","path":"scr"}`, `"src"`)
	for _, bad := range []string{"", "[", "{a", strings.Repeat("{a,b}", 40)} {
		w.fails(core.ErrInvalidInput, "glob", fstools.GlobArgs{Pattern: bad})
	}
}

func TestGrep(t *testing.T) {
	w := open(t, fstools.Options{}, "a.go=one\nTwo\nthree\nfour\nfive\ntwo\n", "d/b.txt=a.c --version two", "d/bin=two\x00", ".dot=two\n")
	const binary = "[left out: 1 binary]"
	w.gives("grep", `{"pattern":"two"}`, ".dot:1:two", "a.go:6:two", "d/b.txt:1:a.c --version two", binary)
	w.gives("grep", `{"pattern":"two","ignore_case":true,"mode":"count"}`, "4 matching lines in 3 files", ".dot:1", "a.go:2", "d/b.txt:1", binary)
	w.gives("grep", `{"pattern":"two","mode":"files","glob":"!d"}`, ".dot", "a.go")
	w.gives("grep", `{"pattern":"[tT]wo","glob":"*.go","context":1}`, "a.go-1-one", "a.go:2:Two", "a.go-3-three", "--", "a.go-5-five", "a.go:6:two")
	w.gives("grep", `{"pattern":"--version","glob":"d/*.txt","path":"d"}`, "d/b.txt:1:a.c --version two")
	w.gives("grep", `{"pattern":".","literal":true,"mode":"files"}`, "d/b.txt", binary)
	w.gives("grep", `{"pattern":"two","path":"d/bin"}`, "no matches", binary)
	w.gives("grep", `{"pattern":"one\\nTwo","path":"a.go"}`, "no matches; a match cannot span lines unless multiline is set")
	w.gives("grep", `{"pattern":"wo\\nth|^five$","path":"a.go","multiline":true,"context":1}`, "a.go-1-one", "a.go:2:Two", "a.go:3:three", "a.go-4-four", "a.go:5:five", "a.go-6-two")
	w.gives("grep", `{"pattern":"(?s)three.*five|o","path":"a.go","multiline":true,"offset":2,"limit":3}`, "a.go:3:three", "a.go:4:four", "a.go:5:five", "[more follow; continue with offset=5, or narrow the search]")
	w.gives("grep", `{"pattern":"two","mode":"files","limit":1}`, ".dot", "[more follow; continue with offset=1, or narrow the search]")
	w.gives("grep", `{"pattern":"two","limit":3}`, ".dot:1:two", "a.go:6:two", "d/b.txt:1:a.c --version two", binary)
	w.gives("grep", `{"pattern":"zzz","path":"a.go","mode":"count"}`, "0 matching lines in 0 files")
	w.fails(core.ErrInvalidInput, "grep", `{"pattern":"f(x"}`, "missing closing )", "literal")
	w.fails(core.ErrInvalidInput, "grep", `{"pattern":"two","offset":3}`, "there are 3 results")
}

func TestGrepLongLines(t *testing.T) {
	for _, size := range []int{3000, 300_000, 9_000_000} {
		pad := strings.Repeat("x", size)
		w := open(t, fstools.Options{}, "f=first\n"+pad+"needle"+pad[:1000]+"\r\nneedle\n"+pad)
		clipped := "…" + pad[:125] + "needle" + pad[:369] + "…"
		if size > 4<<20 { // only the end of the match is known
			clipped = "…" + pad[:119] + "needle" + pad[:375] + "…"
		}
		w.gives("grep", `{"pattern":"needle","context":1}`, "f-1-first", "f:2:"+clipped, "f:3:needle", "f-4-"+pad[:500]+"…")
		w.gives("grep", `{"pattern":"^x+$","mode":"count"}`, "1 matching lines in 1 files", "f:1")
	}
}

// Neither the first string that any match must hold, nor the end of the part
// that regexp is shown, is taken for the match.
func TestGrepShowsAFarMatch(t *testing.T) {
	for _, size := range []int{2_000_000, 5_000_000} {
		w := open(t, fstools.Options{}, "f=key=x "+strings.Repeat("é,", size/3)+" key=42,é,\r\n")
		for _, pattern := range []string{`key=\d+`, `\w+=\d`, `[^a-z ]{2}$`, `[^é]\d`} {
			contains(t, w.ok("grep", fstools.GrepArgs{Pattern: pattern}), "f:1:…", " key=42,é,")
		}
	}
}

// Each byte of a line that matches comes to lie on the edge of the first block.
func TestGrepAcrossBlockEdges(t *testing.T) {
	const block, lines = 128 << 10, "a\u212aé語🙂\r\nak\xe9語🙂\r\naKé語🙂x\r\n"
	w := open(t, fstools.Options{})
	for shift := range len(lines) {
		w.put("f=" + strings.Repeat("x", block-shift-1) + "\n" + lines)
		w.gives("grep", fstools.GrepArgs{Pattern: "(?i)^akÉ語.$"}, "f:2:a\u212aé語🙂", "f:3:aké語🙂")
	}
}

// Pages, joined, are what a line-by-line search gives, context included.
func TestGrepPagesAgainstRegexp(t *testing.T) {
	random, w, files := rand.New(rand.NewPCG(3, 1)), open(t, fstools.Options{}), map[string][]string{}
	var names []string
	for i := range 90 {
		name := fmt.Sprintf("d%d/f%d", random.IntN(5), i)
		for range random.IntN(30) + i/88*9000 { // the last two span several blocks
			files[name] = append(files[name], fmt.Sprintf("%x %s", random.Uint32(), strings.Repeat("é", random.IntN(30))))
		}
		w.put(name + "=" + strings.Join(files[name], "\r\n"))
		names = append(names, name)
	}
	slices.Sort(names)
	for _, args := range []fstools.GrepArgs{{Pattern: "^[0-3]"}, {Pattern: "ab", Context: 2}, {Pattern: `\d{3}a é`, Context: 40}} {
		var want, got []fstools.Match
		re := regexp.MustCompile(args.Pattern)
		for _, name := range names {
			for i, line := range files[name] {
				if re.MatchString(line) {
					want = append(want, fstools.Match{Path: name, Line: i + 1, Text: line})
				}
			}
		}
		pages := 0
		for more := true; more; pages++ {
			res, _ := w.call("grep", args)
			page := res.Data.(*fstools.Matches)
			checkContext(t, files, page, args.Context)
			if res.Text != page.String() {
				t.Fatal("a page does not fit")
			}
			got = append(got, slices.DeleteFunc(page.Matches, func(m fstools.Match) bool { return m.Context })...)
			args.Offset, more = page.NextOffset, page.NextOffset > 0
		}
		if !slices.Equal(got, want) || pages < 3 {
			t.Errorf("%s: %d matches in %d pages, want %d in several", args.Pattern, len(got), pages, len(want))
		}
	}
}

func checkContext(t *testing.T, files map[string][]string, page *fstools.Matches, context int) {
	t.Helper()
	for i, m := range page.Matches {
		lines := files[m.Path]
		if m.Text != lines[m.Line-1] {
			t.Fatalf("%+v is not that line", m)
		}
		for _, step := range []int{-min(context, m.Line-1), min(context, len(lines)-m.Line)} {
			if j := i + step; !m.Context && j < len(page.Matches) && (j < 0 || page.Matches[j].Line != m.Line+step) {
				t.Fatalf("%+v lacks context", m)
			}
		}
	}
}

func TestGlobAndListPages(t *testing.T) {
	w := open(t, fstools.Options{})
	var want []string
	for i := range 400 {
		want = append(want, fmt.Sprintf("%0200d", i))
		w.put(want[i] + "=x")
	}
	for _, c := range []struct{ tool, args string }{{"glob", `"pattern":"*",`}, {"list_dir", ""}, {"grep", `"pattern":"x","mode":"files",`}} {
		var got []string
		for offset := "0"; offset != ""; {
			text := w.ok(c.tool, `{`+c.args+`"offset":`+offset+`}`)
			got = append(got, regexp.MustCompile(`\d{200}`).FindAllString(text, -1)...)
			offset = strings.TrimPrefix(regexp.MustCompile(`offset=\d+`).FindString(text), "offset=")
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gave %d of %d names", c.tool, len(got), len(want))
		}
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	w := open(t, fstools.Options{}, ".gitignore=\xef\xbb\xbf*.log\r\n/build\r\ngen/\r\n!keep.log\r\n", "a.log=x", "keep.log=x", "build/o=x", "gen/g=x", "main=x", "local=x",
		"sub/.gitignore=!gen/\n/only\n!b.log\n", "sub/gen/g=x", "sub/build/o=x", "sub/only=x", "sub/deep/only=x", "sub/b.log=x", "sub/c.log=x", "only=x", "gen/a.log=x")
	visible := func() []string {
		found, err := w.Glob(t.Context(), fstools.GlobArgs{Pattern: "**"})
		must(t, err)
		return found.Paths
	}
	outsideRepository := visible()
	w.gives("grep", `{"pattern":"^x","path":"sub","mode":"files"}`, "sub/b.log", "sub/build/o", "sub/deep/only", "sub/gen/g",
		"[left out: 2 ignored by .gitignore (give one as path to look in it)]")
	w.gives("glob", `{"pattern":"gen/*"}`, "gen/a.log", "gen/g")
	w.gives("grep", `{"pattern":"x","path":"a.log"}`, "a.log:1:x")

	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git is not installed")
	}
	git := func(args ...string) []string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = w.dir, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + t.TempDir()}
		out, err := cmd.Output()
		must(t, err)
		return strings.Fields(string(out))
	}
	git("init", "-q")
	if want := git("ls-files", "--others", "--exclude-standard"); !slices.Equal(outsideRepository, want) {
		t.Errorf("got %q, git gives %q", outsideRepository, want)
	}
	w.put(".git/info/exclude=local\n")
	if got, want := visible(), git("ls-files", "--others", "--exclude-standard"); !slices.Equal(got, want) || len(got) == len(outsideRepository) {
		t.Errorf("got %q, git gives %q", got, want)
	}
}

// The policy is asked about each entry, so it can end a search in mid-walk.
func TestSearchStopsWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w := open(t, fstools.Options{Paths: core.PathPolicyFunc(func(rel string, _ core.Access) bool {
		if rel == "b" {
			cancel()
		}
		return true
	})}, "a/f=x", "b/f=x", "c/f=x")
	if _, err := w.Grep(ctx, fstools.GrepArgs{Pattern: "x"}); !errors.Is(err, core.ErrCanceled) {
		t.Errorf("got %v", err)
	}
	w.reopen(fstools.Options{Timeout: time.Nanosecond}).fails(core.ErrTimeout, "glob", `{"pattern":"**"}`)
}

func TestNestedIgnoreFilesAreBounded(t *testing.T) {
	filler := strings.Repeat("*x*\n", 30_000)
	w := open(t, fstools.Options{}, ".gitignore=one\n"+filler, "a/.gitignore=two\n"+filler, "a/b/.gitignore=three\n"+filler,
		"a/b/one=", "a/b/two=", "a/b/three=")
	contains(t, w.ok("list_dir", `{"path":"a/b"}`), "one\t0 B\tignored", "three\t0 B\n", "two\t0 B\tignored")
}

func TestGlobsMayNameFoldersWithBrackets(t *testing.T) {
	w := open(t, fstools.Options{}, "app/[id]/page.ts=x", "app/[[...slug]]/page.ts=x", "app/other/page.ts=x")
	w.gives("glob", `{"pattern":"app/[id]/*.ts"}`, "app/[id]/page.ts")
	w.gives("glob", `{"pattern":"**/[[...slug]]/**"}`, "app/[[...slug]]/page.ts")
	w.gives("grep", `{"pattern":"x","glob":"app/[id]/**"}`, "app/[id]/page.ts:1:x")
}

func TestAnEmptySearchSaysWhy(t *testing.T) {
	w := open(t, fstools.Options{}, "src/a.ts=x", "b.js=x")
	const missed = "no file fits the glob, so none was searched; write several as *.{ts,js}"
	w.gives("grep", `{"pattern":"x","glob":"*.ts,*.js"}`, missed)
	w.gives("grep", `{"pattern":"x","glob":"*.go","mode":"count"}`, "0 matching lines in 0 files", missed)
	w.gives("grep", `{"pattern":"y","glob":"*.ts"}`, "no matches")
	w.gives("grep", fstools.GrepArgs{Pattern: "x", Glob: w.path("src/*.ts")}, "src/a.ts:1:x")
	w.gives("glob", `{"pattern":"lib/*.ts"}`, `no files match; there is no folder "lib"`)
}

func TestAPolicysPanicFailsOnlyTheCall(t *testing.T) {
	w := open(t, fstools.Options{Paths: core.OwnedPaths(func(rel string) bool { return rel[3] == '/' })}, "src/a=x", "z=x")
	w.fails(core.ErrFailed, "grep", `{"pattern":"x"}`, "crashed")
	w.gives("grep", `{"pattern":"x","path":"src"}`, "src/a:1:x")
	w.fails(core.ErrFailed, "glob", `{"pattern":"**"}`, "crashed")
	w.gives("glob", `{"pattern":"src/**"}`, "src/a")
}

func TestGrepCountsTheMatchesInALongLine(t *testing.T) {
	for _, gap := range []int{1000, 85_000} { // the second makes a line that is streamed
		w := open(t, fstools.Options{}, "f="+strings.Repeat(`"id":17,`+strings.Repeat(" ", gap), 59)+"end\n")
		for _, args := range []fstools.GrepArgs{{Pattern: `"id"`}, {Pattern: `id":\d+`}, {Pattern: `ID`, IgnoreCase: true}, {Pattern: `id`, Multiline: true}} {
			contains(t, w.ok("grep", args), "… [59 matches in this line]")
		}
		if once := w.ok("grep", `{"pattern":"end"}`); strings.Contains(once, "matches in") {
			t.Errorf("one match is counted: %s", once)
		}
	}
}

func TestGlobCountsALinkedFolderAsLeftOut(t *testing.T) {
	w := open(t, fstools.Options{}, "real/a.go=", "src/linked -> ../real")
	w.gives("glob", `{"pattern":"src/**/*.go"}`, "no files match", "[left out: 1 links or special files (give a link as path to follow it)]")
	w.gives("glob", `{"pattern":"**/*.go","path":"src/linked"}`, "src/linked/a.go")
	w.gives("glob", `{"pattern":"src/*.go"}`, "no files match")
}
