// Command scorecard prints a Markdown table that compares toolports with each
// peer, on the vectors that both could run. It takes the file of toolports' JSON
// report, and then a title, a kind of tools and a report's file for each peer.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"example.com/toolports.git/conformance"
)

// A peer is one row of the table.
type peer struct {
	title, kind string
	results     []conformance.Result
}

func main() {
	if len(os.Args) < 5 || (len(os.Args)-2)%3 != 0 {
		log.Fatal("usage: scorecard OUR_REPORT TITLE KIND REPORT [TITLE KIND REPORT]...")
	}
	var peers []peer
	for args := range slices.Chunk(os.Args[2:], 3) {
		peers = append(peers, peer{args[0], args[1], mustRead(args[2])})
	}
	writeTable(os.Stdout, mustRead(os.Args[1]), peers)
}

func mustRead(file string) []conformance.Result {
	var report conformance.Report
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	if err != nil {
		log.Fatalf("%s: %v", file, err)
	}
	return report.Results
}

func writeTable(w io.Writer, ours []conformance.Result, peers []peer) {
	fmt.Fprintln(w, "| Peer | Tools | Vectors both ran | Its escapes | Its faults | Our escapes | Our faults |")
	fmt.Fprintln(w, "|---|---|--:|---|---|---|---|")
	var total row
	for _, p := range peers {
		r := compare(p.results, ours)
		fmt.Fprintf(w, "| %s | %s | %s |\n", p.title, p.kind, r)
		total.vectors += r.vectors
		for i, t := range r.tallies {
			total.tallies[i].vectors += t.vectors
			total.tallies[i].causes += t.causes
		}
	}
	fmt.Fprintf(w, "| **Sum over %d peers** | | %s |\n", len(peers), total)
}

// A row holds the peer's escapes and faults, and then ours.
type row struct {
	vectors int
	tallies [4]tally
}

func (r row) String() string {
	return fmt.Sprintf("%d | %s | %s | %s | %s", r.vectors, r.tallies[0], r.tallies[1], r.tallies[2], r.tallies[3])
}

func compare(theirs, ours []conformance.Result) row {
	theirs, ours = alsoRunIn(theirs, ours), alsoRunIn(ours, theirs)
	return row{len(theirs), [4]tally{
		count(theirs, conformance.Escape), count(theirs, conformance.Fault),
		count(ours, conformance.Escape), count(ours, conformance.Fault),
	}}
}

// alsoRunIn returns the results of the vectors that have a verdict on both sides.
func alsoRunIn(results, others []conformance.Result) []conformance.Result {
	ran := func(r conformance.Result) bool { return r.Status == conformance.Passed || r.Severity != "" }
	return slices.DeleteFunc(slices.Clone(results), func(r conformance.Result) bool {
		return !ran(r) || !slices.ContainsFunc(others, func(other conformance.Result) bool { return other.ID == r.ID && ran(other) })
	})
}

// A tally counts the vectors of one severity, and their causes.
type tally struct{ vectors, causes int }

func count(results []conformance.Result, severity conformance.Severity) tally {
	found := slices.DeleteFunc(slices.Clone(results), func(r conformance.Result) bool { return r.Severity != severity })
	return tally{len(found), len((&conformance.Report{Results: found}).Causes())}
}

func (t tally) String() string {
	switch t.causes {
	case 0:
		return "0"
	case 1:
		return fmt.Sprintf("%d (1 cause)", t.vectors)
	}
	return fmt.Sprintf("%d (%d causes)", t.vectors, t.causes)
}
