package executor

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"rouse/model"
)

// A codeLog knows which commits may have been built since each tree was placed.
// A build cache that trees share, and that goes by file times, would take a file
// older than such a build for the one that it built.
type codeLog struct {
	mu sync.Mutex
	// current has each tree's commit, and since all that any tree has had since
	// that one was placed.
	current map[string]string
	since   map[string]set
}

func (l *codeLog) note(tree, commit string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == nil {
		l.current = map[string]string{}
	}
	l.current[tree] = commit
	for _, commits := range l.since {
		commits.add(commit)
	}
}

// take returns nil for a tree that this process has not placed.
func (l *codeLog) take(tree string) set {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.since == nil {
		l.since = map[string]set{}
	}
	commits := l.since[tree]
	delete(l.current, tree)
	l.since[tree] = setOf(slices.Collect(maps.Values(l.current)))
	return commits
}

func (l *codeLog) forget(tree string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.current, tree)
	delete(l.since, tree)
}

// touch gives the present time to those files of c that other code may have
// been built in place of. The rest keep theirs, so that a cache still serves.
func (w *worktree) touch(ctx context.Context, c commit) (files []string, err error) {
	others := w.repo.code.take(w.Path)
	if !isDir(w.Path) {
		return nil, nil
	}
	var patches []model.Patch
	for other := range others {
		if other != c.id && other != w.notes.Head { // the checkout writes what differs from its own
			patches = append(patches, model.Patch{Base: other, Commit: c.id})
		}
	}
	changes, err := w.repo.compare(ctx, "--no-renames", patches...)
	for _, change := range changes {
		if change.to.mode != noMode {
			files = append(files, change.path)
		}
	}
	if files = sortedUnion(files); others == nil || err != nil || w.notes.Changing {
		if files, err = w.repo.Tracked(ctx, c.id); err != nil {
			return nil, err
		}
	}
	tree, err := os.OpenRoot(w.Path)
	if err != nil {
		return nil, nil // a tree that cannot be entered is replaced
	}
	defer tree.Close()
	now := time.Now()
	for _, file := range files {
		_ = tree.Chtimes(file, now, now) // the checkout writes one that is missing
	}
	return files, nil
}
