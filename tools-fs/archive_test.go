package fstools_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"image"
	"image/png"
	"io"
	"io/fs"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/picture"
)

// Each packer takes entries such as "name=content", "link -> target" and "folder/".
var packers = map[string]func(t testing.TB, entries ...string) string{
	"zip": zipOf, "tar": tarOf,
	"tar.gz": func(t testing.TB, entries ...string) string { return gzipOf(t, "", tarOf(t, entries...)) },
}

func zipOf(t testing.TB, entries ...string) string {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, "=")
		h := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if link, target, isLink := strings.Cut(name, " -> "); isLink {
			h.Name, content = link, target
			h.SetMode(fs.ModeSymlink)
		}
		f, err := w.CreateHeader(h)
		must(t, err)
		if content != "" {
			_, err = io.WriteString(f, content)
			must(t, err)
		}
	}
	must(t, w.Close())
	return buf.String()
}

func tarOf(t testing.TB, entries ...string) string {
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, "=")
		h := &tar.Header{Name: name, Size: int64(len(content))}
		if link, target, isLink := strings.Cut(name, " -> "); isLink {
			h.Name, h.Linkname, h.Typeflag = link, target, tar.TypeSymlink
		}
		must(t, w.WriteHeader(h))
		_, err := io.WriteString(w, content)
		must(t, err)
	}
	must(t, w.Close())
	return buf.String()
}

func gzipOf(t testing.TB, name, content string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	w.Name = name
	_, err := io.WriteString(w, content)
	must(t, errors.Join(err, w.Close()))
	return buf.String()
}

func archiveDecoder(t testing.TB, opts fstools.ArchiveOptions) core.Decoder {
	decoder, err := fstools.NewArchiveDecoder(opts)
	must(t, err)
	return decoder
}

func TestANegativeArchiveLimitIsRefused(t *testing.T) {
	if _, err := fstools.NewArchiveDecoder(fstools.ArchiveOptions{MaxBytes: -1}); core.CodeOf(err) != core.ErrInvalidInput {
		t.Errorf("got %v", err)
	}
}

func withArchives(t testing.TB, opts fstools.ArchiveOptions, entries ...string) *workspace {
	return open(t, fstools.Options{Write: true, Decoders: []core.Decoder{archiveDecoder(t, opts)}}, entries...)
}

func TestArchives(t *testing.T) {
	var small bytes.Buffer
	must(t, png.Encode(&small, image.NewGray(image.Rect(0, 0, 2, 2))))
	for format, pack := range packers {
		w := withArchives(t, fstools.ArchiveOptions{}, "a.txt="+pack(t, "./d/", "./d/notes.txt=\xff\xfeo\x00k\x00", "../up=1\r\n2\r\n3\r\n",
			"l -> /etc/hosts", "p="+small.String(), "in.zip="+zipOf(t, "x=y")))
		before, header := w.tree(".."), "a.txt ("+format+" archive; pass entry to read one of its files)"
		w.gives("read_file", `{"path":"a.txt","limit":4}`, header, "d/", "d/notes.txt\t6 B", "up\t9 B", "l\tlink",
			"[more follow; continue with offset=5, or narrow the search]")
		contains(t, w.ok("read_file", `{"path":"a.txt","offset":5}`), header+"\np\t")
		w.gives("read_file", `{"path":"a.txt","entry":"d/notes.txt"}`, "a.txt: d/notes.txt (1 line, utf-16le, BOM)", "1\tok")
		w.gives("read_file", `{"path":"a.txt","entry":"up","offset":-1}`, "a.txt: up (3 lines, CRLF)", "3\t3")
		contains(t, w.ok("read_file", `{"path":"a.txt","entry":"in.zip"}`), "application/zip", "not shown")
		if res, _ := w.call("read_file", `{"path":"a.txt","entry":"p"}`); len(res.Images) != 1 || !bytes.Equal(res.Images[0].Data, small.Bytes()) {
			t.Errorf("%s: %s", format, res.Text)
		}
		w.fails(core.ErrInvalidInput, "read_file", `{"path":"a.txt","entry":"l"}`, "a link")
		w.fails(core.ErrNotFound, "read_file", `{"path":"a.txt","entry":"d/note.txt"}`, `did you mean "d/notes.txt"`)
		w.fails(core.ErrInvalidInput, "read_file", `{"path":"a.txt","pages":"1"}`)
		if w.tree("..") != before {
			t.Errorf("%s: something was extracted", format)
		}
		whole := pack(t, "f="+numbered(5000))
		w.put("cut=" + whole[:len(whole)/2])
		w.fails(core.ErrFailed, "read_file", `{"path":"cut","entry":"f"}`, "damaged")
	}
}

func TestAZipAfterAScript(t *testing.T) {
	app := zipOf(t, "__main__.py=print(1)\n")
	for _, script := range []string{"#!/usr/bin/env python3\n", "#!/bin/sh\r\nexec java -jar \"$0\"\r\n"} {
		w := withArchives(t, fstools.ArchiveOptions{}, "app="+script+app)
		w.gives("read_file", `{"path":"app"}`, "app (zip archive; pass entry to read one of its files)", "__main__.py\t9 B")
		w.gives("read_file", `{"path":"app","entry":"__main__.py"}`, "app: __main__.py (1 line)", "1\tprint(1)")
		contains(t, w.ok("read_file", `{"path":"app","view":"raw"}`), "binary file")
	}
	w := withArchives(t, fstools.ArchiveOptions{}, "script=#!/bin/sh\ncat <<END\nPK\x03\x04\nEND\n")
	contains(t, w.ok("read_file", `{"path":"script"}`), "cat <<END")
}

func TestAnEntryTakesAnEncoding(t *testing.T) {
	w := withArchives(t, fstools.ArchiveOptions{}, "a="+zipOf(t, "f=\x95\x5c\n"))
	contains(t, w.ok("read_file", `{"path":"a","entry":"f"}`), "is a guess")
	contains(t, w.ok("read_file", `{"path":"a","entry":"f","encoding":"shift_jis"}`), "1\t表")
	w.fails(core.ErrInvalidInput, "read_file", `{"path":"a","encoding":"shift_jis"}`, "encoding does not apply")
	w.fails(core.ErrInvalidInput, "read_file", `{"path":"a","entry":"f","region":"0,0,1,1"}`, "region does not apply")
}

func TestAnImageInAnArchiveIsScaled(t *testing.T) {
	var tall bytes.Buffer
	must(t, png.Encode(&tall, image.NewGray(image.Rect(0, 0, 90, 9000))))
	file := "a=" + zipOf(t, "tall="+tall.String())
	contains(t, withArchives(t, fstools.ArchiveOptions{}, file).ok("read_file", `{"path":"a","entry":"tall"}`), "not shown")

	images, err := picture.New(picture.Options{})
	must(t, err)
	w := withArchives(t, fstools.ArchiveOptions{Images: images}, file)
	for region, height := range map[string]int{"": 2000, "0,100,90,50": 50} {
		res, _ := w.call("read_file", fstools.ReadArgs{Path: "a", Entry: "tall", Region: region})
		if len(res.Images) != 1 {
			t.Fatalf("region %q: %s", region, res.Text)
		}
		sent, _, err := image.DecodeConfig(bytes.NewReader(res.Images[0].Data))
		if err != nil || sent.Height != height {
			t.Errorf("region %q: the height is %d, %v", region, sent.Height, err)
		}
	}
}

func TestTheLastEntryOfANameIsRead(t *testing.T) {
	for _, pack := range packers {
		w := withArchives(t, fstools.ArchiveOptions{}, "a="+pack(t, "f=old", "g=other", "./f=new", "h=other"))
		w.gives("read_file", `{"path":"a","entry":"f"}`, "a: f (1 line)", "1\tnew")
	}
}

func TestGzip(t *testing.T) {
	w := withArchives(t, fstools.ArchiveOptions{}, "log="+gzipOf(t, "", numbered(20000)), "bin="+gzipOf(t, "", "\x00\x01\x02"))
	contains(t, w.ok("read_file", `{"path":"log"}`), "log (20000 lines)\n1\tline 1\n", "left out", "20000\tline 20000")
	w.gives("read_file", `{"path":"bin"}`, "bin (application/octet-stream) is a binary file, and its content is not shown")
	w.fails(core.ErrInvalidInput, "read_file", `{"path":"log","entry":"x"}`, "no entries")
	members := gzipOf(t, "", "a\n") + strings.Repeat(gzipOf(t, "", ""), 200) + gzipOf(t, "", "b\n")
	w.put("padded="+members+"\x00\x00\x00", "junk="+members+"not a gzip member")
	w.gives("read_file", `{"path":"padded"}`, "padded (2 lines)", "1\ta", "2\tb")
	w.fails(core.ErrFailed, "read_file", `{"path":"junk"}`, "damaged")
}

func TestPolicyAppliesToEntries(t *testing.T) {
	paths, err := core.NewPathPolicy(core.PathRules{Deny: []string{"conf/prod.yml"}})
	must(t, err)
	anything := fstools.Options{Decoders: []core.Decoder{archiveDecoder(t, fstools.ArchiveOptions{Paths: core.PathPolicies()})}}
	check := func(w *workspace, args fstools.ReadArgs) {
		t.Helper()
		w.fails(core.ErrDenied, "read_file", args)
		contains(t, w.reopen(anything).ok("read_file", args), "CANARY")
	}
	names := []string{".env", `win\.ssh\config`, "x/../.GIT/config", "project/conf/prod.yml", "/abs/a.pem"}
	for format, pack := range packers {
		w := withArchives(t, fstools.ArchiveOptions{Paths: paths}, "a="+pack(t, strings.Split(strings.Join(names, "=CANARY|")+"=CANARY|ok=1", "|")...))
		w.gives("read_file", `{"path":"a"}`, "a ("+format+" archive; pass entry to read one of its files)", "ok\t1 B", "[left out: 5 denied by the path policy]")
		for _, name := range names {
			check(w, fstools.ReadArgs{Path: "a", Entry: name})
		}
	}
	w := withArchives(t, fstools.ArchiveOptions{}, "id_rsa.gz="+gzipOf(t, "", "CANARY"), "backup="+gzipOf(t, ".env", "CANARY"))
	check(w, fstools.ReadArgs{Path: "id_rsa.gz"})
	check(w, fstools.ReadArgs{Path: "backup"})

	// A decoder with no policy of its own has that of the files.
	w = open(t, fstools.Options{Paths: paths, Decoders: []core.Decoder{archiveDecoder(t, fstools.ArchiveOptions{})}}, "a="+zipOf(t, "conf/prod.yml=CANARY"))
	check(w, fstools.ReadArgs{Path: "a", Entry: "conf/prod.yml"})
}

func TestArchiveBudget(t *testing.T) {
	big := numbered(100_000)
	for format, pack := range packers {
		w := withArchives(t, fstools.ArchiveOptions{MaxBytes: 300 << 10}, "a="+pack(t, "big="+big, "after=x"))
		contains(t, w.ok("read_file", `{"path":"a","entry":"big"}`), "\n1\tline 1\n", "more lines follow")
		w.fails(core.ErrTooLarge, "read_file", `{"path":"a","entry":"big","offset":-1}`, "300.0 KiB")
		listing := w.ok("read_file", `{"path":"a"}`)
		if format == "tar.gz" {
			contains(t, listing, "big", "beyond the limit")
			w.fails(core.ErrTooLarge, "read_file", `{"path":"a","entry":"after"}`)
		} else {
			contains(t, listing, "after")
		}
		contains(t, withArchives(t, fstools.ArchiveOptions{}, "a="+w.content("a")).ok("read_file", `{"path":"a","entry":"big","offset":-1}`), "line 100000")
	}
}

func TestWorkOnEntryNamesIsBounded(t *testing.T) {
	for format, pack := range packers {
		asked := 0
		ctx, cancel := context.WithCancel(t.Context())
		decoder := archiveDecoder(t, fstools.ArchiveOptions{Paths: core.PathPolicyFunc(func(rel string, _ core.Access) bool {
			asked++
			if rel == "last" {
				cancel()
			}
			return true
		})})
		raw := pack(t, strings.Repeat("a/", 2000)+"deep=", "last=", "never=")
		_, err := decoder.Decode(ctx, core.Document{Name: "f", Content: strings.NewReader(raw), Size: int64(len(raw))})
		cancel()
		if !errors.Is(err, core.ErrCanceled) || asked > 2 {
			t.Errorf("%s: the policy was asked %d times, and the error is %v", format, asked, err)
		}
	}
}

func FuzzArchives(f *testing.F) {
	for _, pack := range packers {
		f.Add([]byte(pack(f, "a=b", ".env=CANARY")), "a")
	}
	decoder := archiveDecoder(f, fstools.ArchiveOptions{MaxBytes: 1 << 20})
	f.Fuzz(func(t *testing.T, raw []byte, entry string) {
		res, err := decoder.Decode(t.Context(), core.Document{Name: "f", Content: bytes.NewReader(raw), Size: int64(len(raw)), Entry: entry})
		if _, explained := errors.AsType[*core.Error](err); err != nil && !explained || len(res.Text) > core.DefaultMaxOutputBytes {
			t.Fatalf("got %d bytes, %v", len(res.Text), err)
		}
	})
}

// A gzip file of many members, here 10 GB of short lines, is one stream.
func BenchmarkGzipBomb(b *testing.B) {
	w := withArchives(b, fstools.ArchiveOptions{}, "bomb="+strings.Repeat(gzipOf(b, "", strings.Repeat("a\n", 5_000_000)), 1000))
	for b.Loop() {
		contains(b, w.ok("read_file", `{"path":"bomb"}`), "length unknown")
	}
}
