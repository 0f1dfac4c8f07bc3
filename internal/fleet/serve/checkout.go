package serve

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"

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
	draft, err := os.MkdirTemp(filepath.Dir(path), "draft-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(draft)
	root, err := os.OpenRoot(draft)
	if err != nil {
		return false, err
	}
	defer root.Close()
	// To git, each of the files is ignored and included, but these are not.
	files := append(furnishing.Files, //nolint:gocritic // the request is not used again
		wire.File{Path: ".git", Mode: 0o600, Content: []byte("gitdir: " + c.Dir + "\n")},
		wire.File{Path: ".gitignore", Mode: 0o600, Content: []byte("*\n")},
		wire.File{Path: ".worktreeinclude", Mode: 0o600, Content: []byte("*\n!/.gitignore\n!/.worktreeinclude\n")})
	for _, file := range files {
		if err := cmp.Or(root.MkdirAll(filepath.Dir(file.Path), 0o700), write(root, file)); err != nil {
			return false, cmp.Or(c.machine.Excuse(err, c.graphs, 0), err)
		}
	}
	if err := os.Rename(draft, path); err != nil && !os.IsExist(err) {
		return false, err
	}
	return true, nil
}

func write(root *os.Root, file wire.File) error {
	if file.Mode&fs.ModeSymlink != 0 {
		return root.Symlink(string(file.Content), file.Path)
	}
	return root.WriteFile(file.Path, file.Content, file.Mode.Perm())
}
