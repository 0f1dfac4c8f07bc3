// Package awake keeps the machine from going to sleep, where the system offers a way.
package awake

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"

	"rouse/model"
)

// inhibitor holds off sleep for as long as the command after it runs.
func inhibitor(command string) *exec.Cmd {
	if runtime.GOOS == "darwin" {
		return exec.Command("caffeinate", "-i", command)
	}
	return exec.Command("systemd-inhibit", "--what=sleep:idle", "--who=rouse", "--why=work is running", command)
}

// Probe reports why the machine cannot be kept awake, if it cannot.
func Probe() error { return run(inhibitor("true")) }

// Keep keeps the machine awake until ctx ends, or says why it cannot.
func Keep(ctx context.Context) error {
	// cat ends when its input does, so the hold cannot outlive this process.
	cmd := inhibitor("cat")
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { input.Close() })()
	if err := run(cmd); ctx.Err() == nil {
		return err
	}
	return nil
}

func run(cmd *exec.Cmd) error {
	output, err := cmd.CombinedOutput()
	if err != nil && len(output) > 0 {
		return fmt.Errorf("%s: %s", cmd.Args[0], model.LastLine(string(output)))
	}
	return err
}
