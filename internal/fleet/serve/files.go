package serve

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"rouse/internal/fleet/wire"
	"rouse/internal/worker"
)

// checkout is the folder that stands in for the host's checkout. It has only the
// included files, and goes with the graph.
func (m *mirror) checkout(graph, digest string) string {
	if digest == "" {
		return ""
	}
	return worker.Run{Dir: within(m.graphs, graph), ID: "checkout-" + digest}.Folder()
}

func (c *request) furnish(_ context.Context, furnishing wire.Furnishing) (bool, error) {
	path := c.checkout(furnishing.Graph, furnishing.Checkout)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	// To git, each of the files is ignored and included, but these are not.
	files := append(furnishing.Files, //nolint:gocritic // the request is not used again
		wire.File{Path: ".git", Mode: 0o600, Content: []byte("gitdir: " + c.Dir + "\n")},
		wire.File{Path: ".gitignore", Mode: 0o600, Content: []byte("*\n")},
		wire.File{Path: ".worktreeinclude", Mode: 0o600, Content: []byte("*\n!/.gitignore\n!/.worktreeinclude\n")})
	if err := makeFolder(path, files); err != nil {
		return false, cmp.Or(c.machine.Excuse(err, c.graphs, 0), err)
	}
	return true, nil
}

// install puts an agent's scripts in a new folder, and their paths in its command.
func install(dir string, scripts wire.Scripts, command []string) error {
	if len(scripts) == 0 {
		return nil
	}
	for i := range command {
		if script, sent := scripts[i]; sent {
			command[i] = filepath.Join(dir, script.Path)
		}
	}
	// A child that was forked meanwhile would hold the file open, and then it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return makeFolder(dir, slices.Collect(maps.Values(scripts)))
}

// makeFolder makes all of a folder or none, and leaves alone one that is there.
func makeFolder(path string, files []wire.File) error {
	draft, err := os.MkdirTemp(filepath.Dir(path), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	root, err := os.OpenRoot(draft)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if err := cmp.Or(root.MkdirAll(filepath.Dir(file.Path), 0o700), write(root, file)); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, path); !os.IsExist(err) {
		return err
	}
	return nil
}

func write(root *os.Root, file wire.File) error {
	if file.Mode&fs.ModeSymlink != 0 {
		return root.Symlink(string(file.Content), file.Path)
	}
	return root.WriteFile(file.Path, file.Content, file.Mode.Perm())
}
