package runner

import (
	"context"
	"sync"

	"rouse/executor"
)

// checkoutWatch notices a change to the user's own tree while agents run. Each
// change is reported once, and none is ever undone.
type checkoutWatch struct {
	mu     sync.Mutex
	agents int
	// seen is the tree's last fingerprint, or "" if it could not be read.
	seen string
}

// enter counts an agent in. What changed while none ran was the user's doing.
func (w *checkoutWatch) enter(ctx context.Context, repo *executor.Repo, dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.agents++; w.agents == 1 {
		w.seen, _ = repo.Fingerprint(ctx, dir)
	}
}

// leave counts an agent out, and reports whether the tree has changed.
func (w *checkoutWatch) leave(ctx context.Context, repo *executor.Repo, dir string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.agents--
	before := w.seen
	w.seen, _ = repo.Fingerprint(ctx, dir)
	return before != "" && w.seen != "" && before != w.seen
}
