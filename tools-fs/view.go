package fstools

import (
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// FS returns a read-only view of the tree under the same guard and policy. A
// link appears as what it leads to, but a folder lists only the links to files,
// so that a walk ends. Ignore files play no part. Its files are also
// [io.ReaderAt]s and [io.Seeker]s.
func (f *Files) FS() fs.FS { return view{f.root} }

type view struct{ root *confine.Root }

func (v view) Open(name string) (fs.File, error) {
	file, err := v.open(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file, nil
}

func (v view) find(name string) (*confine.Place, error) {
	if !fs.ValidPath(name) || filepath.ToSlash(name) != name { // Windows would split it at a backslash
		return nil, fs.ErrInvalid
	}
	p, err := v.root.Find("./"+name, 0)
	if err == nil && !p.Exists {
		p.Close()
		return nil, fs.ErrNotExist
	}
	return p, err
}

func (v view) open(name string) (fs.File, error) {
	if err := v.root.Check(); err != nil {
		return nil, err
	}
	p, err := v.find(name)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if p.Info.Mode.IsDir() {
		entries, err := v.entries(p)
		return &viewDir{info: fileInfo{path.Base(name), p.Info}, entries: entries}, err
	}
	file, err := p.Open()
	if err != nil {
		return nil, err
	}
	return &viewFile{SectionReader: io.NewSectionReader(file, 0, file.Info.Size), file: file, name: path.Base(name)}, nil
}

func (v view) entries(p *confine.Place) ([]fs.DirEntry, error) {
	dir, err := p.OpenDir()
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	all, err := dir.Entries()
	var entries []fs.DirEntry
	for _, e := range all {
		name := path.Join(p.Path, e.Name)
		if !confine.Addressable(e.Name) || !v.root.Shows(name, path.Join(p.Real, e.Name), e) {
			continue
		}
		info, listed, err := v.describe(dir, name, e)
		if confine.IsShortage(err) {
			return nil, confine.Explain(err, name)
		}
		if listed {
			entries = append(entries, fs.FileInfoToDirEntry(fileInfo{e.Name, info}))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, confine.Explain(err, p.Path)
}

// describe reports false for an entry that the view leaves out.
func (v view) describe(dir *confine.Dir, name string, e confine.Entry) (_ confine.Info, listed bool, _ error) {
	if e.Type != fs.ModeSymlink {
		info, err := dir.Lstat(e.Name)
		return info, err == nil && (info.Mode.IsRegular() || info.Mode.IsDir()), err
	}
	target, err := v.find(name)
	if err != nil {
		return confine.Info{}, false, err
	}
	defer target.Close()
	return target.Info, target.Info.Mode.IsRegular(), nil
}

type viewFile struct {
	*io.SectionReader
	file *confine.File
	name string
}

func (f *viewFile) Stat() (fs.FileInfo, error) { return fileInfo{f.name, f.file.Info}, nil }
func (f *viewFile) Close() error               { return f.file.Close() }

type viewDir struct {
	info    fileInfo
	entries []fs.DirEntry
}

func (d *viewDir) Stat() (fs.FileInfo, error) { return d.info, nil }
func (d *viewDir) Close() error               { return nil }

func (d *viewDir) Read([]byte) (int, error) {
	return 0, core.Errorf(core.ErrInvalidInput, "%s is a folder", confine.Quote(d.info.name))
}

func (d *viewDir) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(d.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.entries) {
		n = len(d.entries)
	}
	next := d.entries[:n:n]
	d.entries = d.entries[n:]
	return next, nil
}

type fileInfo struct {
	name string
	info confine.Info
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.info.Size }
func (i fileInfo) Mode() fs.FileMode  { return i.info.Mode }
func (i fileInfo) ModTime() time.Time { return i.info.ModTime }
func (i fileInfo) IsDir() bool        { return i.info.Mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }
