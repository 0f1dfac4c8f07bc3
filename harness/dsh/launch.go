package dsh

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"rouse/harness"
	"rouse/model"
)

// Supervise implements [harness.Supervisor].
func (Sessions) Supervise(ctx context.Context, l harness.Launch) (int, error) {
	dir, err := os.MkdirTemp("", "rouse-dsh")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	// dsh keeps its own variables from the servers that it starts.
	tools := slices.Concat([]string{"env", "DSH_HOME=" + l.Getenv("DSH_HOME")}, l.Tools)
	server := &turnServer{Name: harness.ToolServer, Transport: "stdio", Command: tools[0], Args: tools[1:], Required: true}
	patch := filepath.Join(dir, "patch.yml")
	if err := harness.ReplaceJSON(patch, []turnRow{{Insert: []turnRow{{ID: "rouse-supervise-tools", Name: "@deepseek-ai/dsh-mcp-client", Config: server}}}}); err != nil {
		return 0, err
	}
	argv := slices.Concat(harness.TurnCommand(l.Agent, Format, "--profile", "web", "--patch", patch), l.Agent.Args, l.Args)
	// The tools learn the port from this command line, so dsh must not be left to choose.
	if port := harness.FlagValue(argv, "--port"); port == "" || port == "0" {
		if port, err = freePort(); err != nil {
			return 0, err
		}
		argv = append(argv, "--port", port)
	}
	return l.Foreground(ctx, argv, func(process harness.Process) model.Session {
		return harness.Linked(Format, "", sessionLink{Process: process})
	})
}

func freePort() (string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
