package jail

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// PrivateName returns a path in parent for a private folder, which nobody can guess.
// It is short, because commands make Unix sockets below it.
func PrivateName(parent string) string {
	return filepath.Join(parent, "toolports-exec-"+strings.ToLower(rand.Text()[:10]))
}

// ensurePrivate makes the private folders, at first and again if a cleaner of
// temporary files has removed them. They keep their names, which commands have
// in their environment.
func (j *Jail) ensurePrivate(folders ...string) error {
	err := os.Mkdir(j.Private, 0o700)
	if errors.Is(err, fs.ErrExist) {
		var info fs.FileInfo
		info, err = os.Lstat(j.Private)
		if err == nil && (!info.IsDir() || !place.IsOurs(info)) {
			err = errors.New("someone else has taken its name; restart the server")
		}
	}
	missing := func(dir string) bool {
		_, err := os.Lstat(dir)
		return err != nil
	}
	if err == nil && slices.ContainsFunc(folders, missing) {
		err = j.makePrivate()
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	if err != nil {
		return core.Errorf(core.ErrUnavailable, "cannot make the commands' private folder: %w", err)
	}
	return nil
}
