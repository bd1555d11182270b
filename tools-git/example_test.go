package gittools_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	gittools "example.com/toolports.git/tools-git"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary folder
	_ = exec.Command("git", "init", dir).Run()
	_ = os.WriteFile(filepath.Join(dir, "plan.txt"), []byte("ship it\n"), 0o644)
	_ = os.WriteFile(filepath.Join(dir, "id_rsa"), []byte("a private key\n"), 0o600)

	repo, err := gittools.New(dir, gittools.Options{Write: true})
	if err != nil {
		log.Print(err)
		return
	}
	defer repo.Close()

	ctx := context.Background()
	added, _ := repo.Add(ctx, gittools.AddArgs{Paths: []string{"."}})
	diff, _ := repo.Diff(ctx, gittools.DiffArgs{Staged: true, Stat: true})
	_, err = repo.Show(ctx, gittools.ShowArgs{Ref: "HEAD"})
	fmt.Printf("%v\n%v\n%v\n", added, diff, err)
	// Output:
	// Staged 1 file: plan.txt
	// [1 protected path left out]
	// added plan.txt +1 -0
	// 1 file changed, +1 -0
	// not_found: there are no commits yet
}
