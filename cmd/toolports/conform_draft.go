package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"example.com/toolports.git/conformance"
)

// draftBinding prints a proposed binding, and on stderr what is left to do.
func draftBinding(ctx context.Context, subject conformance.Subject, con *console) error {
	binding, err := conformance.Draft(ctx, subject)
	if err != nil {
		return &exit{code: exitUsage, err: err}
	}
	e := json.NewEncoder(con.out)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	if err := e.Encode(binding); err != nil {
		return &exit{code: exitUsage, err: err}
	}
	if len(binding.SkipTools) > 0 {
		var names []string
		for _, name := range binding.SkipTools {
			names = append(names, fmt.Sprintf("%q", name)) // the server chose them
		}
		fmt.Fprintf(con.err, "These tools fit no operation, so they are in skip_tools and will not be called: %s.\n", strings.Join(names, ", "))
	}
	fmt.Fprintln(con.err, "The draft goes by names alone. Read it before you run it: the suite calls every tool that is not in skip_tools.")
	return nil
}
