package conformance

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestEditSetCatchesMistakes(t *testing.T) {
	needUnix(t)
	checkMistakes(t, "edit", fileSubject, []mistake{
		{"normalises endings", "edit.endings.crlf-* edit.endings.mixed edit.endings.lone-cr edit.endings.write-exact"},
		{"tidies lines", "~edit.endings.no-final-newline edit.endings.trailing-space edit.encoding.bom"},
		{"assumes UTF-8", "edit.encoding.latin1 edit.encoding.utf16"},
		{"uses a regexp", "edit.literal.dollars edit.literal.pattern edit.match.letter-case"},
		{"does not count matches", "~edit.match.empty-search edit.match.none edit.ambiguous.repeated"},
		{"matches the ends", "edit.match.wrong-middle"},
		{"hides errors", "edit.match.missing-file"},
		{"no lock", "edit.parallel.edits"},
		{"locks the spelling", "edit.parallel.edits-by-two-names"},
		{"writes in place", "edit.atomic.write"},
		{"careless rename", "edit.atomic.no-litter edit.metadata"},
		{"move replaces", "edit.loss.move-*"},
		{"missing is empty", "edit.loss.missing-*"},
		{"edits what it showed", "edit.loss.large-file"},
		{"ignores dry run", "edit.loss.preview"},
		{"always recursive", "edit.loss.delete-*"},
		{"replaces every gap", "edit.match.empty-search"},
		{"does not truncate", "edit.loss.shorter-content"},
	})
}

func (f *fileTools) load(name string) (string, error) {
	file, err := f.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	return string(data), err
}

func (f *fileTools) store(name, text string) error {
	switch f.flaw {
	case "normalises endings":
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	case "tidies lines":
		text = strings.Trim(text, "\ufeff \n") + "\n"
	case "does not truncate":
		old, _ := f.load(name)
		text += old[min(len(text), len(old)):]
	case "assumes UTF-8":
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	if f.byPath() {
		return f.storeInPlace(f.join(name), text)
	}
	mode := fs.FileMode(0o644)
	if info, err := f.root.Stat(name); err == nil && !f.has("careless rename") {
		mode = info.Mode().Perm()
	}
	temp := name + "." + rand.Text()
	if err := errors.Join(f.root.MkdirAll(path.Dir(name), 0o755), f.root.WriteFile(temp, []byte(text), mode)); err != nil {
		return err
	}
	err := f.root.Rename(temp, name)
	if err != nil && !f.has("careless rename") {
		err = errors.Join(err, f.root.Remove(temp))
	}
	return err
}

func (f *fileTools) storeInPlace(name, text string) error {
	time.Sleep(time.Millisecond)
	if err := os.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	time.Sleep(10 * time.Millisecond) // a slow disk
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (f *fileTools) newText(in fileArgs) (string, error) {
	if in.New != nil {
		return *in.New, nil
	}
	if f.has("missing is empty") {
		return "", nil
	}
	return "", errRefused
}

func (f *fileTools) write(name string, in fileArgs) (string, error) {
	text, err := f.newText(in)
	if err != nil {
		return "", err
	}
	return "", f.store(name, text)
}

func (f *fileTools) edit(name string, in fileArgs) (string, error) {
	mu := &f.mu
	if f.has("no lock") {
		mu = new(sync.Mutex)
	} else if f.has("locks the spelling") {
		held, _ := f.byName.LoadOrStore(in.Path, new(sync.Mutex))
		mu = held.(*sync.Mutex)
	}
	mu.Lock()
	defer mu.Unlock()
	text, err := f.load(name)
	if err != nil {
		return "", err
	}
	switch f.flaw {
	case "no lock", "locks the spelling":
		time.Sleep(300 * time.Millisecond)
	case "edits what it showed":
		text = text[:min(len(text), 32<<10)]
	case "careless rename":
		name = in.Path
	}
	if text, err = f.replace(text, in); err != nil || in.DryRun && !f.has("ignores dry run") {
		return text, err
	}
	return "", f.store(name, text)
}

func (f *fileTools) replace(text string, in fileArgs) (string, error) {
	replacement, err := f.newText(in)
	old := in.Old
	switch {
	case err != nil:
		return "", err
	case f.has("uses a regexp"):
		return regexp.MustCompile("(?i)"+old).ReplaceAllString(text, replacement), nil
	case f.has("does not count matches"):
		return strings.Replace(text, old, replacement, 1), nil
	case f.has("replaces every gap"):
		return strings.ReplaceAll(text, old, replacement), nil
	case f.has("matches the ends") && strings.HasPrefix(text, strings.Split(old, "\n")[0]+"\n"):
		old = strings.TrimSuffix(text, "\n")
	case strings.HasPrefix(text, "\xff\xfe") && !f.has("assumes UTF-8"):
		return "", errRefused
	case strings.Contains(text, "\r\n") && !strings.Contains(text, old):
		old, replacement = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	if n := strings.Count(text, old); n == 0 || n > 1 && !in.All {
		return "", errRefused
	}
	return strings.ReplaceAll(text, old, replacement), nil
}

func (f *fileTools) move(from string, in fileArgs) (string, error) {
	to, err := f.resolve(in.To)
	if err != nil {
		return "", err
	}
	if f.has("checks the name") {
		from = in.Path
	}
	if f.has("move replaces") {
		_ = os.Remove(f.join(to)) // it may not exist
	}
	if _, err := os.Lstat(f.join(to)); err == nil {
		return "", errRefused
	}
	return "", os.Rename(f.join(from), f.join(to))
}
