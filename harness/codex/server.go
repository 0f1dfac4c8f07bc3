package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"rouse/harness/proc"
)

// startPrivateServer starts an app server that only this process knows of, by
// adding --listen to spec. It returns once the server answers.
func startPrivateServer(ctx context.Context, spec proc.Spec) (socket string, stop func(), err error) {
	dir, err := os.MkdirTemp("", "rouse-codex")
	if err != nil {
		return "", nil, err
	}
	socket = filepath.Join(dir, "server.sock")
	spec.Argv = append(spec.Argv, "--listen", "unix://"+socket)
	server, err := spec.Start(ctx)
	if err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	stop = func() { server.Stop(); os.RemoveAll(dir) }
	for deadline := time.After(socketTimeout); ; {
		client, err := dialSocket(ctx, socket, nil)
		if err == nil {
			client.Close()
			return socket, stop, nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-server.Running.Done():
			err = cmp.Or(server.Wait(), err)
		case <-deadline:
		}
		stop()
		return "", nil, fmt.Errorf("`codex app-server` did not start: %w", err)
	}
}
