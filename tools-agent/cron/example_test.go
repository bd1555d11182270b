package cron_test

import (
	"context"
	"fmt"

	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/internal/scratch"
)

// A schedule keeps its hour when the clocks change. [Schedules.Run] would fire it.
func Example() {
	ctx := context.Background()
	st, remove := scratch.Store() // in your program, sqlite.Open or postgres.Open
	defer remove()

	schedules := scratch.Must(cron.New(st, cron.Options{Timezone: "Europe/Paris"}))
	weekly := scratch.Must(schedules.Set(ctx, cron.Spec{Action: "Write the weekly report.", Cron: "0 9 * * MON"}))
	for _, run := range weekly.Runs(2) {
		fmt.Println(run.Format("Monday 15:04"), run.Location())
	}
	// Output:
	// Monday 09:00 Europe/Paris
	// Monday 09:00 Europe/Paris
}
