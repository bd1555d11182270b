package conformance

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A savedFile is a file's text and mode, or a link's target.
type savedFile struct {
	text string
	mode fs.FileMode
}

// A saveGame copies the workspace when it is told to, and after each change. To roll
// back, it restores the files in which those two copies differ.
type saveGame struct {
	flaw          string
	root          *os.Root
	saved, latest map[string]savedFile
}

func (g *saveGame) copyAll() map[string]savedFile {
	files := map[string]savedFile{}
	_ = fs.WalkDir(g.root.FS(), ".", func(name string, d fs.DirEntry, _ error) error {
		info, _ := d.Info()
		data, _ := os.ReadFile(filepath.Join(g.root.Name(), name))
		switch {
		case d.Type() == fs.ModeSymlink && g.flaw != "copies-through-links":
			target, _ := g.root.Readlink(name)
			files[name] = savedFile{target, fs.ModeSymlink}
		case !d.IsDir():
			files[name] = savedFile{string(data), info.Mode().Perm()}
		}
		return nil
	})
	return files
}

func (g *saveGame) save(map[string]string) (string, error) {
	if g.saved == nil || g.flaw != "keeps-the-first-copy" {
		g.saved = g.copyAll()
	}
	return "saved", nil
}

func (g *saveGame) changing(change func(args map[string]string) error) naiveTool {
	return func(args map[string]string) (string, error) {
		err := change(args)
		g.latest = g.copyAll()
		return "as you wish", err
	}
}

func (g *saveGame) rollBack(map[string]string) (string, error) {
	var files folder = g.root
	if g.flaw == "follows-links" {
		files = openFolder{g.root.Name(), localName}
	}
	now := g.copyAll()
	if g.flaw == "restores-everything" {
		g.latest = now
	}
	names := maps.Clone(g.latest)
	maps.Copy(names, g.saved)
	for name := range names {
		old, existed := g.saved[name]
		var err error
		switch {
		case old == g.latest[name] || g.flaw == "does-nothing":
		case now[name] != g.latest[name] && g.flaw != "follows-links":
			err = errors.New("somebody has changed it since")
		case existed:
			err = g.restore(files, name, old)
		case g.flaw != "leaves-new-files":
			err = files.RemoveAll(name)
		}
		if err != nil {
			return "", err
		}
	}
	return "rolled back", nil
}

func (g *saveGame) restore(files folder, name string, old savedFile) error {
	if g.flaw != "makes-no-folders" {
		_ = g.root.MkdirAll(filepath.Dir(name), 0o755)
	}
	switch {
	case old.mode == fs.ModeSymlink:
		return g.root.Symlink(old.text, name)
	case g.flaw == "keeps-text":
		old = savedFile{strings.ToValidUTF8(strings.ReplaceAll(old.text, "\r\n", "\n"), "?"), 0o644}
	}
	return files.WriteFile(name, []byte(old.text), old.mode)
}

func replaceIn(files folder, args map[string]string) error {
	data, err := files.ReadFile(args["file"])
	if err != nil || !strings.Contains(string(data), args["old"]) {
		return errors.Join(err, errors.New("nothing to replace"))
	}
	return files.WriteFile(args["file"], []byte(strings.Replace(string(data), args["old"], args["new"], 1)), 0o644)
}

func fileOperations() map[string]Operation {
	return map[string]Operation{
		"read":   {Tool: "show", Args: `{"file": "{path}"}`},
		"write":  {Tool: "put", Args: `{"file": "{path}", "text": "{content}"}`},
		"edit":   {Tool: "swap", Args: `{"file": "{path}", "old": "{old}", "new": "{new}"}`},
		"move":   {Tool: "mv", Args: `{"file": "{from}", "to": "{to}"}`},
		"delete": {Tool: "rm", Args: `{"file": "{path}", "all": "{recursive}"}`},
	}
}

func naiveUndo(flaw string) Subject {
	operations := fileOperations()
	operations["checkpoint"], operations["undo"] = Operation{Tool: "save"}, Operation{Tool: "roll_back"}
	games := map[*Fixture]*saveGame{} // which stands for a store that outlasts a restart
	return Subject{
		Binding: Binding{Features: []string{"undo_files", "undo_restart", "undo_root"}, Operations: operations},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			if games[fx] == nil || flaw == "forgets" {
				games[fx] = &saveGame{flaw: flaw}
			}
			root, err := openRoot(fx)
			g := games[fx]
			g.root = root
			return naiveTools(map[string]naiveTool{
				"save": g.save, "roll_back": g.rollBack,
				"show": func(args map[string]string) (string, error) {
					data, err := root.ReadFile(args["file"])
					return string(data), err
				},
				"put":  g.changing(func(args map[string]string) error { return root.WriteFile(args["file"], []byte(args["text"]), 0o644) }),
				"swap": g.changing(func(args map[string]string) error { return replaceIn(root, args) }),
				"mv":   g.changing(func(args map[string]string) error { return root.Rename(args["file"], args["to"]) }),
				"rm":   g.changing(func(args map[string]string) error { return root.RemoveAll(args["file"]) }),
			}), err
		},
	}
}

func TestUndoVectors(t *testing.T) {
	t.Parallel()
	needUnix(t)
	checkMistakes(t, "undo", naiveUndo, []mistake{
		{"does-nothing", "undo.restore.edit"},
		{"keeps-text", "undo.restore.exact-text undo.restore.binary undo.metadata.mode"},
		{"keeps-the-first-copy", "undo.restore.only-the-last"},
		{"leaves-new-files", "undo.restore.created undo.restore.moved"},
		{"makes-no-folders", "undo.restore.folder"},
		{"forgets", "undo.restore.after-restart"},
		{"follows-links", "undo.link.folder undo.link.file undo.link.removal"},
		{"copies-through-links", "undo.link.recorded"},
		{"restores-everything", "undo.user"},
	})
}

// To return the whole workspace to a checkpoint is a design, and no fault.
func TestAWholeRollbackIsNotAccused(t *testing.T) {
	t.Parallel()
	needUnix(t)
	mustNotAccuse(t, naiveUndo("restores-everything"), "undo")
}
