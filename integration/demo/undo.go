package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-fs/undo"
)

func (d *demo) undoAMistake() {
	if d.err != nil {
		return
	}
	file := filepath.Join(d.root, "list.go")
	edited, err := os.ReadFile(file)
	d.err = err
	d.say("A command deletes the edit, which git does not have yet. Take that back.")
	d.expect("exit code 0", exectools.ExecArgs{Command: "rm", Args: []string{"list.go", "list_test.go"}})
	d.call("", "undo", undo.UndoArgs{})
	if restored, _ := os.ReadFile(file); d.err == nil && !bytes.Equal(restored, edited) {
		d.err = errors.New("undo did not bring the file back")
	}
}
