// Package signing lets the person type the passphrase of their signing key for
// a host, which has no terminal. It goes to ssh-add or pinentry, never to rouse.
package signing

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"rouse/model"
)

// TerminalVariable tells gpg where its agent is to ask.
const TerminalVariable = "GPG_TTY"

// AtTerminal follows a [model.Unsigned] refusal. It calls again with the
// variables that let git sign, and needs the terminal on standard input until that returns.
func AtTerminal(ctx context.Context, refusal error, again func(env []string) error) error {
	if unsigned, ok := errors.AsType[*model.Error](refusal); ok && unsigned.SSHKey != "" {
		socket, stop, err := startAgent(ctx)
		if err != nil {
			return errors.Join(refusal, fmt.Errorf("ssh-agent: %w", err))
		}
		defer stop()
		env := []string{"SSH_AUTH_SOCK=" + socket}
		add := exec.CommandContext(ctx, "ssh-add", "-q", unsigned.SSHKey)
		add.Stdin, add.Stdout, add.Stderr, add.Env = os.Stdin, os.Stderr, os.Stderr, append(os.Environ(), env...)
		if add.Run() != nil {
			return refusal
		}
		return again(env)
	}
	tty := exec.CommandContext(ctx, "tty")
	tty.Stdin = os.Stdin
	name, err := tty.Output()
	if err != nil {
		return refusal
	}
	return again([]string{TerminalVariable + "=" + strings.TrimSpace(string(name))})
}

// startAgent starts an ssh-agent that holds the key for one landing. Its shell
// ends it when its input closes, and so also if this process is killed.
func startAgent(ctx context.Context) (socket string, stop func(), err error) {
	agent := exec.CommandContext(context.WithoutCancel(ctx), "ssh-agent", "sh", "-c", `trap '' HUP INT; echo "$SSH_AUTH_SOCK"; read -r _; kill "$SSH_AGENT_PID"`)
	input, inputErr := agent.StdinPipe()
	output, outputErr := agent.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return "", nil, err
	}
	if err := agent.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		input.Close()
		_ = agent.Wait() // the agent may have gone by itself
	}
	if socket, err = bufio.NewReader(output).ReadString('\n'); err != nil {
		stop()
		return "", nil, err
	}
	return strings.TrimSuffix(socket, "\n"), stop, nil
}
