package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"rouse/executor"
	"rouse/internal/fleet/wire"
	"rouse/internal/worker"
	"rouse/model"
)

// maxIncludedBytes bounds what both sides hold in memory for one call.
const maxIncludedBytes = 256 << 20

// included is the files that a checkout's .worktreeinclude lists.
type included struct {
	checkout string
	// files have no content yet, unless they are links.
	files []wire.File
	// digest changes with any of them, and is empty if there are none.
	digest string
}

func (f *Fleet) included(ctx context.Context, tree worker.Tree) (in included, err error) {
	in.checkout = cmp.Or(tree.Checkout, f.repo.Root)
	if tree.Scratch {
		return in, nil
	}
	paths, err := executor.Includes(ctx, in.checkout)
	if err != nil {
		return in, err
	}
	var size int64
	var stamps []string
	for _, path := range paths {
		full := filepath.Join(in.checkout, path)
		// A link that leads out of the checkout would lead nowhere there, so its file travels.
		if target, err := os.Readlink(full); err == nil && !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(path), target)) {
			in.files, stamps = append(in.files, wire.File{Path: path, Mode: fs.ModeSymlink, Content: []byte(target)}), append(stamps, path, target)
		} else if info, err := os.Stat(full); err == nil && info.Mode().IsRegular() {
			in.files, stamps = append(in.files, wire.File{Path: path, Mode: info.Mode()}), append(stamps, path, fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano()))
			size += info.Size()
		}
	}
	if size > maxIncludedBytes {
		return in, model.Errorf(model.InvalidInput, ".worktreeinclude lists %d MiB, and a worker is sent at most %d; have `setup` make the large files", size>>20, maxIncludedBytes>>20)
	}
	if len(stamps) > 0 {
		in.digest = model.NewID("", stamps...)
	}
	return in, nil
}

func (in included) read() (files []wire.File, err error) {
	for _, file := range in.files {
		if file.Mode.IsRegular() {
			if file.Content, err = os.ReadFile(filepath.Join(in.checkout, file.Path)); err != nil {
				return nil, fmt.Errorf("send %s, which .worktreeinclude lists: %w", file.Path, err)
			}
		}
		files = append(files, file)
	}
	return files, nil
}
