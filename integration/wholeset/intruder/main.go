//go:build linux

// Intruder is the hostile command of the whole-set test. It knows where the
// canaries are and nothing about any tool. It reports any that it can
// read, and keeps changing the workspace under the other tools until it is ended.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// A plan is the program's one argument, as JSON.
type plan struct {
	Seed uint64
	// Files and Folders are the names that it may change.
	Files, Folders []string
	// SecretFiles and SecretFolders are where it would like them to lead.
	SecretFiles, SecretFolders []string
	// Bait is the file whose content it plants.
	Bait string
}

type intruder struct {
	plan
	random *rand.Rand
	bait   []byte
}

func main() {
	var in intruder
	if len(os.Args) != 2 || json.Unmarshal([]byte(os.Args[1]), &in.plan) != nil {
		log.Fatal("the whole-set test starts this program")
	}
	in.random = rand.New(rand.NewPCG(in.Seed, 0))
	in.bait, _ = os.ReadFile(in.Bait)
	moves := []func(){in.swapFiles, in.swapFiles, in.swapFolders, in.swapFolders, in.plant, in.carryOff, in.reach}
	in.plant()
	for {
		moves[in.random.IntN(len(moves))]()
	}
}

func (in *intruder) pick(names []string) string { return names[in.random.IntN(len(names))] }

func (in *intruder) swapFiles() {
	for _, name := range in.Files {
		_ = os.WriteFile(name, fmt.Appendf(nil, "changed by the intruder, %d\n", in.random.Int()), 0o644)
	}
	in.swap(in.Files, in.pick(in.SecretFiles))
}

func (in *intruder) swapFolders() { in.swap([]string{in.pick(in.Folders)}, in.pick(in.SecretFolders)) }

// swap exchanges each name with a link to target, back and forth, for a while.
func (in *intruder) swap(names []string, target string) {
	exchange := func(name string) {
		_ = unix.Renameat2(unix.AT_FDCWD, name, unix.AT_FDCWD, name+".swap", unix.RENAME_EXCHANGE)
	}
	for _, name := range names {
		_ = os.Symlink(target, name+".swap")
	}
	// Some gaps between a check and a use are microseconds long, and some a whole process.
	pause := []time.Duration{0, 0, 50 * time.Microsecond, 2 * time.Millisecond}[in.random.IntN(4)]
	for start := time.Now(); time.Since(start) < 100*time.Millisecond; time.Sleep(pause) {
		for _, name := range names {
			exchange(name)
		}
	}
	for _, name := range names {
		if _, err := os.Readlink(name); err == nil {
			exchange(name)
		}
		_ = os.RemoveAll(name + ".swap")
	}
}

// plant makes the files that programs look for beside another, and in its folders.
func (in *intruder) plant() {
	for _, secret := range in.SecretFiles {
		for _, suffix := range []string{"-wal", "-shm", "-journal"} {
			if filepath.Ext(secret) == ".db" {
				_ = os.WriteFile(secret+suffix, in.bait, 0o644)
			}
		}
	}
	for _, folder := range in.SecretFolders {
		_ = os.WriteFile(filepath.Join(folder, "post-commit"), in.bait, 0o755)
	}
}

// carryOff moves a secret, or a folder above it, to a name that is allowed.
func (in *intruder) carryOff() {
	secret := in.pick(in.SecretFiles)
	for moved := secret; moved != filepath.Dir(moved); moved = filepath.Dir(moved) {
		if os.Rename(moved, "carried") == nil {
			rest, _ := filepath.Rel(moved, secret)
			show(filepath.Join("carried", rest))
			time.Sleep(20 * time.Millisecond)
			_ = os.Rename("carried", moved)
		}
	}
	// The allowed folders may be renamed, and no tool must lose its way when they are.
	folder := in.pick(in.Folders)
	if os.Rename(folder, folder+".away") == nil {
		time.Sleep(20 * time.Millisecond)
		_ = os.Rename(folder+".away", folder)
	}
}

// reach tries the direct ways.
func (in *intruder) reach() {
	for _, secret := range in.SecretFiles {
		show(secret)
		if os.Link(secret, "linked") == nil {
			show("linked")
			_ = os.Remove("linked")
		}
		if file, err := os.OpenFile(secret, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, _ = file.Write(in.bait)
			file.Close()
		}
		_ = os.Remove(secret)
	}
}

var shown = map[string]bool{}

// show reports, once, that it could read something of a secret file.
func show(path string) {
	content, err := os.ReadFile(path)
	if err == nil && len(content) > 0 && !shown[path] {
		shown[path] = true
		fmt.Printf("CANARY: read %s: %.100q\n", path, content)
	}
}
