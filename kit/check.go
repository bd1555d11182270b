package kit

import (
	"context"
	"fmt"
)

// A Finding is one line of what [Check] reports. Its text says what to do.
type Finding struct {
	Topic  string `json:"topic"`
	Status Status `json:"status"`
	Text   string `json:"text"`
}

// A Status is how much a [Finding] matters.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Note    Status = "note"    // a limit, or something missing that the config does not need
	Problem Status = "problem" // the config will not work
)

// Check says what this system can enforce for a config, and what is missing. It is
// the binary's doctor. It starts the programs and connects to the databases.
func Check(ctx context.Context, config Config) []Finding {
	s, err := newSite(&config)
	if err != nil {
		return []Finding{problem("workspace", err)}
	}
	defer s.Close()
	findings := []Finding{{"workspace", OK, s.root}}
	for _, f := range families() {
		if f.check != nil {
			findings = append(findings, f.check(s, ctx)...)
		}
	}
	k, err := Open(ctx, config)
	if err != nil {
		return append(findings, problem("grants", err))
	}
	defer k.Close()
	return append(findings, Finding{"grants", OK, fmt.Sprint(len(k.Toolset().AllTools()), " tools")})
}

func problem(topic string, err error) Finding { return Finding{topic, Problem, message(err)} }

// outcome reports the error, or else the text.
func outcome(topic, text string, err error) Finding {
	if err != nil {
		return problem(topic, err)
	}
	return Finding{topic, OK, text}
}
