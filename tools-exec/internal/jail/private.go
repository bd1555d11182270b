package jail

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/place"
)

// restorePrivate makes the private folders again, empty, if a cleaner of
// temporary files has removed them. They keep their names, which commands have
// in their environment.
func (j *Jail) restorePrivate(folders ...string) error {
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
		return core.Errorf(core.ErrUnavailable, "the commands' private folder was removed, and cannot be made again: %w", err)
	}
	return nil
}
