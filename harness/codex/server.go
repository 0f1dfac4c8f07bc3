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

// privateServer is an app server that only this process knows of.
type privateServer struct {
	socket  string
	process *proc.Child
}

// startPrivateServer adds --listen to spec, and returns once the server answers.
func startPrivateServer(ctx context.Context, spec proc.Spec) (*privateServer, error) {
	dir, err := os.MkdirTemp("", "rouse-codex")
	if err != nil {
		return nil, err
	}
	server := &privateServer{socket: filepath.Join(dir, "server.sock")}
	spec.Argv = append(spec.Argv, "--listen", "unix://"+server.socket)
	if server.process, err = spec.Start(ctx); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	for deadline := time.After(socketTimeout); ; {
		client, err := dialSocket(ctx, server.socket, nil)
		if err == nil {
			client.Close()
			return server, nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-server.process.Running.Done():
			err = cmp.Or(server.process.Wait(), err)
		case <-deadline:
		}
		server.stop()
		return nil, fmt.Errorf("`codex app-server` did not start: %w", err)
	}
}

func (s *privateServer) stop() {
	s.process.Stop()
	_ = os.RemoveAll(filepath.Dir(s.socket))
}
