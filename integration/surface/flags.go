package main

import "context"

func askFlags(ctx context.Context, b binary) ([]entry, error) {
	out, err := b.output(ctx, "print-grammar")
	if err != nil {
		return nil, err
	}
	entries, err := parse(string(out))
	if err != nil {
		return nil, err
	}
	// The binary answers these before its parser sees them.
	for _, word := range []string{"help", "--version"} {
		if _, err := b.output(ctx, word); err == nil {
			entries = append(entries, entry{name: "toolports " + word, kind: "command"})
		}
	}
	return entries, nil
}
