package sqlite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// owners is a folder with a locked file for each open store. The system drops a
// lock when its process dies, so a crash is known at once, and a process that is
// only slow or asleep is never taken for dead.
type owners struct {
	dir  string
	mine *os.File
}

// join adds this store's locked file to the folder, and removes those of dead
// processes. It runs under the database's write lock, so that it never removes a file
// that another process has made and not yet locked.
func (o *owners) join(owner string) (err error) {
	if err := os.MkdirAll(o.dir, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(o.dir) // sweeping is only tidiness
	ownerName := regexp.MustCompile(`^[A-Z2-7]{26}$`)
	for _, entry := range entries {
		if !ownerName.MatchString(entry.Name()) {
			continue
		}
		if alive, err := o.alive(entry.Name()); err == nil && !alive {
			_ = os.Remove(filepath.Join(o.dir, entry.Name()))
		}
	}
	if o.mine, err = os.OpenFile(filepath.Join(o.dir, owner), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	return hold(o.mine)
}

func (o *owners) alive(owner string) (bool, error) {
	alive, err := held(filepath.Join(o.dir, filepath.Base(owner)))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return alive, err
}

func (o *owners) leave() error {
	if o.mine == nil {
		return nil
	}
	err := o.mine.Close()
	_ = os.Remove(o.mine.Name()) // another process may have swept it
	return err
}
