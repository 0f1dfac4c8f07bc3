package executor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"rouse/executor/git"
)

// `git gc --prune=now` deletes every object that no ref held when it looked,
// even one that is about to get a ref. So while a gc is about, a commit first gets
// a ref that nothing relies on, and the real one only if it outlives that gc.
const pendingRefs = "refs/rouse/pending/"

var errPruned = errors.New("git has lost an object that no ref held yet, as after a gc")

// collector returns the process of the git gc that is at work, or 0.
func (r *Repo) collector() (pid int) {
	if _, err := fmt.Sscan(readLine(r.CommonDir, "gc.pid"), &pid); err != nil || pid <= 0 || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return 0
	}
	return pid
}

// collecting reports whether a git gc is at work, or has just been.
func (r *Repo) collecting() bool {
	const lately = 10 * time.Second
	if r.collector() != 0 {
		return true
	}
	packs, err := os.Stat(filepath.Join(r.CommonDir, "objects", "pack"))
	return err == nil && time.Since(packs.ModTime()).Abs() < lately && exists(filepath.Join(r.CommonDir, "objects", "info", "packs"))
}

// shelter keeps the commits of updates from any git gc until release is called.
func (r *Repo) shelter(ctx context.Context, g git.Runner, updates []refUpdate) (release func(), err error) {
	var pins, unpins []refUpdate
	var commits []string
	for _, update := range updates {
		ref := pendingRefs + rand.Text()
		pins, unpins, commits = append(pins, put(ref, update.to)), append(unpins, drop(ref)), append(commits, update.to)
	}
	if err := r.writeRefs(ctx, g, pins); err != nil {
		r.stacks.forget()
		return nil, err
	}
	release = func() { _ = r.writeRefs(context.WithoutCancel(ctx), g, unpins) } // one that stays only keeps a commit
	// A gc that outlasts this wait has a long way to its pruning, and will see the refs.
	pid := r.collector()
	if err = poll(ctx, 2*time.Second, func() bool { return pid == 0 || r.collector() != pid }); err == nil {
		err = g.Input("\n", commits...).Run(ctx, "rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin",
			"--not", "--exclude="+pendingRefs+"*", "--glob=refs/*")
	}
	if err != nil {
		release()
		r.stacks.forget()
		return nil, fmt.Errorf("%w: %w", errPruned, err)
	}
	return release, nil
}
