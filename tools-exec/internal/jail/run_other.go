//go:build !linux && !windows

package jail

import (
	"context"

	"example.com/toolports.git/core"
)

func (j *Jail) run(ctx context.Context, cmd core.Command) (core.Exit, error) {
	return core.PlainRunner{Grace: j.Grace}.Run(ctx, cmd)
}
