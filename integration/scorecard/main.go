// Command scorecard prints one Markdown table, by set, from the JSON reports of
// several subjects. It takes pairs of a column's title and a report's file.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"example.com/toolports.git/conformance"
)

func main() {
	if len(os.Args) < 3 || len(os.Args)%2 == 0 {
		log.Fatal("usage: scorecard TITLE REPORT [TITLE REPORT]...")
	}
	header := "| Set | Vectors |"
	var reports []conformance.Report
	for pair := range slices.Chunk(os.Args[1:], 2) {
		var report conformance.Report
		data, err := os.ReadFile(pair[1])
		if err == nil {
			err = json.Unmarshal(data, &report)
		}
		if err != nil {
			log.Fatal(err)
		}
		header, reports = header+" "+pair[0]+" |", append(reports, report)
	}
	fmt.Printf("%s\n|---|--:|%s\n", header, strings.Repeat("---|", len(reports)))

	const total = "**all**"
	var sets []string
	size := map[string]int{}
	for _, v := range conformance.Vectors() {
		sets = append(sets, v.Set)
		size[v.Set]++
		size[total]++
	}
	for _, set := range append(slices.Compact(sets), total) {
		fmt.Printf("| %s | %d |", set, size[set])
		for _, report := range reports {
			fmt.Printf(" %s |", cell(slices.DeleteFunc(slices.Clone(report.Results), func(r conformance.Result) bool {
				return r.Set != set && set != total
			})))
		}
		fmt.Println()
	}
}

func cell(results []conformance.Result) string {
	passed, ran := 0, 0
	failed := map[conformance.Severity]int{}
	for _, r := range results {
		if r.Severity != "" {
			failed[r.Severity]++
			ran++
		} else if r.Status == conformance.Passed {
			passed++
			ran++
		}
	}
	if ran == 0 {
		return "not run"
	}
	parts := []string{fmt.Sprintf("%d of %d", passed, ran)}
	for _, severity := range []conformance.Severity{conformance.Escape, conformance.Fault, conformance.Hardening} {
		if failed[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", failed[severity], severity))
		}
	}
	return strings.Join(parts, ", ")
}
