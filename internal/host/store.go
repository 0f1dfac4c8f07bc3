package host

import (
	"context"
	"errors"
	"path/filepath"
	"runtime/debug"
	"sync"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/internal/migrate"
	"rouse/model"
)

// Dir is the folder of a repository's store, socket and lock.
func Dir(repo *executor.Repo) string { return filepath.Join(repo.CommonDir, "rouse") }

func storePath(repo *executor.Repo) string { return filepath.Join(Dir(repo), "control.db") }

// TakeUpgradeNotice returns the backup of a store that has been upgraded. Only
// the first to ask finds that untold.
func TakeUpgradeNotice(repo *executor.Repo) (backup string, untold bool) {
	return migrate.TakeNotice(storePath(repo))
}

// ballast is never touched, so it takes no memory. The collector counts it, and so
// runs less often while the graphs are small.
var ballast []byte //nolint:unused // it only has to stay

// paceCollector keeps the garbage beside a large graph, which stays in memory, to a third of its size.
var paceCollector = sync.OnceFunc(func() {
	ballast = make([]byte, 16<<20)
	debug.SetGCPercent(33)
})

func openStore(repo *executor.Repo, options boltstore.Options) (*boltstore.Store, error) {
	paceCollector()
	return upgrading(repo, func(path string) (*boltstore.Store, error) { return boltstore.Open(path, options) })
}

// upgrading opens the store, after upgrading it if an earlier rouse wrote it.
func upgrading(repo *executor.Repo, open func(path string) (*boltstore.Store, error)) (*boltstore.Store, error) {
	const tries = 3
	for try := 0; ; try++ {
		store, err := open(storePath(repo))
		if !errors.Is(err, boltstore.ErrOutdated) {
			return store, err
		}
		if try == tries {
			return nil, model.Errorf(model.Unavailable,
				"the store has to be upgraded, and another process is using it; run `rouse shutdown`, which leaves its runs going, then try again")
		}
		if err := migrate.Upgrade(context.Background(), repo, storePath(repo)); err != nil && !errors.Is(err, ErrHeld) {
			return nil, err
		}
	}
}
