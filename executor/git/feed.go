package git

import (
	"bytes"
	"cmp"
	"context"
	"io"
)

// Feed runs git with an input that is too large to hold.
func (g Runner) Feed(ctx context.Context, stdin io.Reader, args ...string) error {
	var stderr bytes.Buffer
	cmd := g.command(ctx, args)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	if err := cmd.Run(); err != nil {
		return cmp.Or[error](ctx.Err(), &Error{Command: args[0], Stderr: stderr.String(), cause: err})
	}
	return nil
}
