package github_test

import (
	"context"
	"fmt"
	"log"

	"example.com/toolports.git/tools-git/github"
)

// Without Write, a command that changes something is refused before gh starts.
func Example() {
	hub, err := github.New(".", github.Options{Repo: "owner/project"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hub.Tools()[0].Name)

	_, err = hub.Run(context.Background(), github.RunArgs{Args: []string{"pr", "merge", "12"}})
	fmt.Println(err)
	// Output:
	// github
	// denied: that can change something on GitHub, which the user can grant with --write (Write in Go); only views, lists, searches, diffs, checks and GETs are allowed
}
