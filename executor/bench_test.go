package executor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	benchFiles, benchEdits = 2000, 200
	benchJobs, benchTrees  = 4, 16
)

// BenchmarkEdits takes one-file edits to a result branch, through recycled
// trees and through a script that adds a worktree for each.
func BenchmarkEdits(b *testing.B) {
	var pool, script time.Duration
	for b.Loop() {
		pool += timeEdits(b, editInPool)
		script += timeEdits(b, editByScript)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(pool.Seconds()/float64(b.N), "rouse-s")
	b.ReportMetric(script.Seconds()/float64(b.N), "script-s")
	b.ReportMetric(script.Seconds()/pool.Seconds(), "times-faster")
}

func benchFile(i int) string { return fmt.Sprintf("p%d/f%d", i%200, i) }

func timeEdits(b *testing.B, edit func(*fixture)) time.Duration {
	f := makeFixture(b, "git config gc.auto 0")
	for i := range benchFiles {
		var text strings.Builder // about 10 KB, the mean size of a Go source file
		for line := range 250 {
			fmt.Fprintf(&text, "func line%d() int { return %d * %d }\n", line, i, line*line)
		}
		path := filepath.Join(f.Root, benchFile(i))
		f.ok(os.MkdirAll(filepath.Dir(path), 0o700))
		f.ok(os.WriteFile(path, []byte(text.String()), 0o600))
	}
	f.base = f.user("git add -A; git commit -qm files; git gc -q; git rev-parse HEAD")
	began := time.Now()
	edit(f)
	took := time.Since(began)
	f.equal(len(must(f.Files(f.ctx, f.base, resultBranch))), benchEdits)
	return took
}

func editInPool(f *fixture) {
	free, done := make(chan string, benchTrees), make(chan Piece, benchEdits)
	for i := range benchTrees {
		free <- f.tree(fmt.Sprint(i)).Path
	}
	var workers errgroup.Group
	workers.SetLimit(benchJobs + 1)
	workers.Go(func() error {
		for left := benchEdits; left > 0; {
			batch := []Piece{<-done}
			for len(done) > 0 {
				batch = append(batch, <-done)
			}
			left -= len(batch)
			must(0, f.Integrate(f.ctx, resultBranch, f.base, "", batch, nil, func(Verdict) error { return nil }))
		}
		return nil
	})
	for i := range benchEdits {
		workers.Go(func() error {
			tree := f.tree(fmt.Sprint(i))
			tree.Path = <-free
			must(0, f.Rescue(f.ctx, tree, f.ref()))
			saved := f.run(tree, f.fresh(tree), "echo edit >>"+benchFile(i))
			done <- Piece{Name: fmt.Sprint(i), Base: f.base, Commit: saved.Commit}
			free <- tree.Path
			return nil
		})
	}
	f.ok(workers.Wait())
}

func editByScript(f *fixture) {
	var workers errgroup.Group
	workers.SetLimit(benchJobs)
	for i := range benchEdits {
		workers.Go(func() error {
			// One add can trip over another that is half made, hence the second try.
			f.user(`add() { git worktree add -q -B w%[1]d ../w%[1]d main; }; add || add
				cd ../w%[1]d; echo edit >>%[2]s; git add -A; git commit -qm edit`, i, benchFile(i))
			return nil
		})
	}
	f.ok(workers.Wait())
	f.user("git switch -qc %s; for i in $(seq 0 %d); do git merge -q --no-edit w$i; done", resultBranch, benchEdits-1)
}
