package harness

import (
	"context"
	"errors"
	"fmt"
)

// ErrUnfit marks the error of a [Program.Probe] whose program is there, but
// could not take a turn.
var ErrUnfit = errors.New("cannot work with rouse")

// Unfit is such an error. It names the release to install instead. A probe that
// ran out of time has shown nothing.
func Unfit(ctx context.Context, program, version, release string, why error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s %s did not start: %w", program, version, ctx.Err())
	}
	return fmt.Errorf("%s %s %w: %w; %s works", program, version, ErrUnfit, why, release)
}
