package tui

import (
	"fmt"
	"io"

	tea "charm.land/bubbletea/v2"

	"rouse/internal/sys/signing"
)

// A signingTry sends a landing again with the terminal given up, so that a
// passphrase can be typed there.
type signingTry struct {
	answered
	host host
	out  io.Writer
}

func (c *console) signAtTerminal(refused answered) tea.Cmd {
	try := &signingTry{answered: refused, host: c.host}
	try.atTerminal = true
	return tea.Exec(try, func(error) tea.Msg { return try.answered })
}

func (t *signingTry) Run() error {
	fmt.Fprintf(t.out, "%s: your key has to sign the commits. The console comes back when that is done.\n", t.doing)
	t.err = signing.AtTerminal(t.host.ctx, t.err, func(env []string) (err error) {
		command := t.Command
		command.Env = env
		t.receipt, err = t.host.Do(t.host.ctx, command)
		return err
	})
	return nil
}

func (t *signingTry) SetStdout(out io.Writer) { t.out = out }
func (*signingTry) SetStdin(io.Reader)        {}
func (*signingTry) SetStderr(io.Writer)       {}
