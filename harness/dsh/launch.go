package dsh

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/internal/sys"
	"rouse/model"
)

// Supervise implements [harness.Supervisor].
func (Sessions) Supervise(ctx context.Context, l harness.Interactive) (int, error) {
	dir, err := os.MkdirTemp("", "rouse-dsh")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	patch := filepath.Join(dir, "patch.yml")
	if err := harness.ReplaceJSON(patch, toolRows(l.Tools, l.Env)); err != nil {
		return 0, err
	}
	argv := slices.Concat(harness.TurnCommand(l.Agent, programName, "--profile", "web", "--patch", patch), l.Agent.Args, l.Args)
	// The tools learn the port from this command line, so dsh must not be left to choose.
	if port := proc.FlagValue(argv, "--port"); port == "" || port == "0" {
		if port, err = freePort(); err != nil {
			return 0, err
		}
		argv = append(argv, "--port", port)
	}
	return proc.Foreground(ctx, l, argv, func(process sys.ProcessID) model.Session {
		return harness.Linked(programName, "", sessionLink{Process: process})
	})
}

func freePort() (string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
