package fstools

import (
	"context"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

func TestLargeFilesWaitForRoom(t *testing.T) {
	f, err := New(t.TempDir(), Options{Write: true})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	content := map[string]string{"small": "a", "large": "a" + strings.Repeat("x", largeBytes)}
	for name, text := range content {
		if err := f.WriteFile(t.Context(), name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	check := func(name string, patience time.Duration, want core.Code) {
		for tool, call := range map[string]func(context.Context) error{
			"read": func(ctx context.Context) error { _, err := f.Read(ctx, ReadArgs{Path: name}); return err },
			"edit": func(ctx context.Context) error {
				_, err := f.Edit(ctx, EditArgs{Path: name, OldString: "a", NewString: new("b"), DryRun: true})
				return err
			},
			"write": func(ctx context.Context) error { return f.WriteFile(ctx, name, []byte(content[name])) },
		} {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			if err := call(ctx); core.CodeOf(err) != want {
				t.Errorf("%s %s: got %v, want %q", tool, name, err, want)
			}
			cancel()
		}
	}
	for range maxLargeLoads {
		f.loads <- struct{}{}
	}
	check("small", time.Minute, "")
	check("large", 50*time.Millisecond, core.ErrTimeout)
	<-f.loads
	check("large", time.Minute, "")
}
