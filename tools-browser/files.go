package browsertools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/chrome"
)

// The browser sees no workspace. Files cross as copies in its temporary folder, which is as
// hostile as a page that has taken the browser over, so it is only opened as an os.Root.
const (
	uploadsFolder   = "uploads"
	downloadsFolder = "downloads"
	maxUploadFiles  = 20
)

func planUpload(s Step) (action, error) {
	paths := splitLines(s.Value)
	if len(paths) == 0 || len(paths) > maxUploadFiles {
		return nil, invalid("the value must have from 1 to %d paths, one on each line", maxUploadFiles)
	}
	return func(ctx context.Context, r *run) error {
		if _, err := r.current(); err != nil {
			return err
		}
		var copies []string
		for _, name := range paths {
			copied, err := r.lend(ctx, name)
			if err != nil {
				return err
			}
			copies = append(copies, copied)
		}
		return onControl(s.Ref, func(ctx context.Context, t target) error {
			if t.Role == "file" && len(copies) > 1 && !t.Multiple() {
				return invalid("%v takes one file", t.Control)
			}
			return t.view.Upload(ctx, t.Control, copies)
		})(ctx, r)
	}, nil
}

// lend copies a file of the workspace to where the browser can read it, and returns that path.
func (r *run) lend(ctx context.Context, name string) (string, error) {
	workspace := r.owner.opts.Workspace
	if workspace == nil {
		return "", core.Errorf(core.ErrDenied, "there is no workspace to upload from")
	}
	file, err := workspace.Load(ctx, name)
	if err != nil {
		return "", err
	}
	if !file.Exists {
		return "", core.Errorf(core.ErrNotFound, "%q does not exist", core.Clip(name, 200))
	}
	r.running.uploads++
	copied := filepath.Join(uploadsFolder, fmt.Sprint(r.running.uploads), filepath.Base(name))
	if err := r.running.put(copied, file.Content); err != nil {
		return "", &core.Error{Code: core.ErrFailed, Message: "the file could not be copied for the browser", Cause: err}
	}
	return filepath.Join(r.running.sandbox.TempDir(), copied), nil
}

func (in *instance) put(name string, content []byte) error {
	root, err := os.OpenRoot(in.sandbox.TempDir())
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// take returns a file's content, and removes it.
func (in *instance) take(ctx context.Context, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(in.sandbox.TempDir())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would never open
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_ = root.Remove(name) // or it goes with the sandbox
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil, core.Errorf(core.ErrTooLarge, "it is not a file of at most %d bytes", limit)
	}
	if _, err := core.Reserve(ctx, info.Size()); err != nil {
		return nil, err
	}
	content := make([]byte, info.Size())
	_, err = io.ReadFull(file, content)
	return content, err
}

func (r *run) awaitDownload(ctx context.Context) error {
	if _, err := r.current(); err != nil {
		return err
	}
	opts := &r.owner.opts
	switch {
	case opts.DownloadDir == "":
		return core.Errorf(core.ErrDenied, "downloads are refused, since writing is not granted (--write)")
	case len(r.report.Downloads) > 0 || r.running.AwaitDownload(ctx, opts.StepTimeout):
		return nil
	}
	return core.Errorf(core.ErrTimeout, "no download began within %v", opts.StepTimeout)
}

// saveDownloads moves the finished ones into the workspace.
func (r *run) saveDownloads(ctx context.Context) {
	for _, download := range r.running.TakeDownloads(ctx, r.owner.opts.StepTimeout) {
		saved, err := r.save(ctx, download)
		if err == nil {
			r.report.Downloads = append(r.report.Downloads, saved)
			continue
		}
		why := "it could not be read"
		if e, ok := errors.AsType[*core.Error](err); ok {
			why = e.Message
		}
		r.report.Events = append(r.report.Events, fmt.Sprintf("The download of %q was not saved: %s.", download.Name, why))
	}
}

// save never replaces a file. It numbers the name instead.
func (r *run) save(ctx context.Context, download *chrome.Download) (string, error) {
	const mostAlike = 100
	opts := &r.owner.opts
	content, err := r.running.take(ctx, filepath.Join(downloadsFolder, download.File), opts.MaxDownloadBytes)
	if err != nil {
		return "", err
	}
	name := plainName(download.Name)
	extension := path.Ext(name)
	for number := 1; ; number++ {
		saved := path.Join(opts.DownloadDir, name)
		if number > 1 {
			saved = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(saved, extension), number, extension)
		}
		err := opts.Workspace.Apply(ctx, []core.FileChange{{Path: saved, New: core.FileState{Exists: true, Content: content}}})
		if !errors.Is(err, core.ErrConflict) || number == mostAlike {
			return saved, err
		}
	}
}

// plainName makes a page's name for a file one that is not hidden, and that no shell or
// program would read as more than a name.
func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name)
	name = strings.Trim(name, ".-")
	if name == "" {
		return "download"
	}
	return name
}
