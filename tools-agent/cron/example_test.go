package cron_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/store"
	"example.com/toolports.git/tools-agent/store/sqlite"
)

// A schedule keeps its hour when the clocks change. [Schedules.Run] would fire it.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	st := must(sqlite.Open(ctx, filepath.Join(dir, "state.db"), store.Options{}))
	defer st.Close()

	schedules := must(cron.New(st, cron.Options{Timezone: "Europe/Paris"}))
	weekly := must(schedules.Set(ctx, cron.Spec{Action: "Write the weekly report.", Cron: "0 9 * * MON"}))
	for _, run := range weekly.Runs(2) {
		fmt.Println(run.Format("Monday 15:04"), run.Location())
	}
	// Output:
	// Monday 09:00 Europe/Paris
	// Monday 09:00 Europe/Paris
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
