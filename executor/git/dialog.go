package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os/exec"
	"strings"
)

// Dialog is a git that stays, and answers each line with a line. It starts at
// the first question.
type Dialog struct {
	cmd       *exec.Cmd
	name      string
	questions io.WriteCloser
	answers   *bufio.Reader
	stderr    bytes.Buffer
}

// Dialog prepares a command that reads its standard input line by line.
func (g Runner) Dialog(ctx context.Context, args ...string) *Dialog {
	return &Dialog{cmd: g.Env("GIT_FLUSH=1").command(ctx, args), name: args[0]}
}

// Ask returns git's answer to one line. After an error the dialog is over.
func (d *Dialog) Ask(ctx context.Context, line string) (string, error) {
	answer, err := d.exchange(line)
	if err != nil {
		d.Close()
		return "", cmp.Or[error](ctx.Err(), &Error{Command: d.name, Stderr: d.stderr.String(), cause: err})
	}
	return strings.TrimSuffix(answer, "\n"), nil
}

func (d *Dialog) exchange(line string) (string, error) {
	if d.answers == nil {
		if err := d.start(); err != nil {
			return "", err
		}
	}
	if _, err := io.WriteString(d.questions, line+"\n"); err != nil {
		return "", err
	}
	return d.answers.ReadString('\n')
}

func (d *Dialog) start() (err error) {
	if d.questions, err = d.cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := d.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	d.answers, d.cmd.Stderr = bufio.NewReader(answers), &d.stderr
	return d.cmd.Start()
}

// Close waits for git to end.
func (d *Dialog) Close() {
	if d.questions != nil {
		d.questions.Close()
		_ = d.cmd.Wait() // a failure has shown as a missing answer
	}
}
