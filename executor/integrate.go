package executor

import (
	"context"
	"errors"
	"slices"

	"rouse/internal/sys/crashpoint"
)

// Piece is the result of one item.
type Piece struct {
	Name string
	// Commit is a full commit id.
	Commit string
	// Base is where its own change begins: its start or, after a repair, the
	// result that was merged into it.
	Base string
	// Message is its commit message when it is landed.
	Message string
}

// Checked is the outcome of a check.
type Checked struct {
	Passed bool
	Output string
}

// Check tests a commit. A nil Check passes everything.
type Check func(ctx context.Context, commit string) (Checked, error)

func (check Check) run(ctx context.Context, commit string) (Checked, error) {
	if check == nil {
		return Checked{Passed: true}, nil
	}
	return check(ctx, commit)
}

// Verdict reports pieces that were merged, or one that was rejected. When
// Integrate has no pieces, it reports the check of the tip and names none.
type Verdict struct {
	Merged []string
	// Tip is the branch after this verdict.
	Tip      string
	Rejected string
	// Conflicts are the files that Rejected conflicts in; with none, it failed the check.
	Conflicts []string
	// Failed says that the check failed, and Output is what it printed.
	Failed bool
	Output string
}

// Integrate merges pieces onto branch, which it makes at base if need be, and
// reports each verdict after the branch has moved. The branch advances only to
// commits that passed the check; tested is the last one known to have. Pieces
// are checked together, and a failing batch is bisected.
//
// A branch that is checked out is not moved: the error is a [*CheckedOutError].
func (r *Repo) Integrate(ctx context.Context, branch, base, tested string, pieces []Piece, check Check, report func(Verdict) error) error {
	m, err := r.merger(ctx)
	if err != nil {
		return err
	}
	q := queue{repo: r, merger: m, branch: branch, waiting: slices.Clone(pieces), check: check, report: report,
		checked: map[string]Checked{tested: {Passed: true}}}
	for {
		// The git of a killed host may move the branch after we have read it.
		if err := q.run(ctx, base); !errors.Is(err, errMoved) {
			return err
		}
	}
}

// A queue is one call of Integrate.
type queue struct {
	merger
	repo        *Repo
	branch, tip string
	waiting     []Piece
	check       Check
	checked     map[string]Checked
	report      func(Verdict) error
}

// A link is a piece merged onto the links before it.
type link struct{ name, commit string }

func (q *queue) run(ctx context.Context, base string) error {
	unresolved, err := q.read(ctx, base)
	if err != nil {
		return err
	}
	if len(q.waiting) == 0 {
		return q.checkTip(ctx)
	}
	for _, verdict := range unresolved {
		if err := q.decide(verdict); err != nil {
			return err
		}
	}
	// One bad piece is bad luck. After more, batches shrink to the length of
	// the last good run, so that many bad pieces cost about one check each.
	for size, failures := len(q.waiting), 0; len(q.waiting) > 0; {
		chain, err := q.chain(ctx, size)
		if err != nil {
			return err
		}
		good, err := q.bisect(ctx, chain)
		if err != nil {
			return err
		}
		if good == len(chain) {
			size = min(2*size, len(q.waiting))
		} else if failures++; failures > 1 {
			size = max(good, 1)
		}
	}
	return nil
}

// read finds the branch or makes it, and rejects the pieces that were saved
// with conflict markers.
func (q *queue) read(ctx context.Context, base string) (unresolved []Verdict, err error) {
	found, err := readCommits(ctx, q.git, append([]string{heads + q.branch}, commitsOf(q.waiting)...)...)
	if err != nil {
		return nil, err
	}
	if q.tip = found[0].id; q.tip == "" {
		if err := q.repo.advance(ctx, q.branch, "", base); err != nil {
			return nil, err
		}
		q.tip = base
	}
	for i, c := range found[1:] {
		if c.id != q.waiting[i].Commit {
			return nil, errNoCommit(q.waiting[i].Commit)
		}
		if len(c.conflicts) > 0 {
			unresolved = append(unresolved, Verdict{Rejected: q.waiting[i].Name, Conflicts: c.conflicts})
		}
	}
	return unresolved, nil
}

func (q *queue) checkTip(ctx context.Context) error {
	if _, known := q.checked[q.tip]; known {
		return nil
	}
	outcome, err := q.outcome(ctx, q.tip)
	if err != nil {
		return err
	}
	return q.decide(Verdict{Failed: !outcome.Passed, Output: outcome.Output})
}

// chain merges up to size waiting pieces, one onto another, beginning with
// those already on the branch. A piece that conflicts with the branch is
// rejected. One that conflicts further up waits, since what it conflicts with
// may yet fail.
func (q *queue) chain(ctx context.Context, size int) (chain []link, err error) {
	ids, err := commitsSince(ctx, q.git, q.tip, commitsOf(q.waiting)...)
	if err != nil {
		return nil, err
	}
	missing, top := setOf(ids), q.tip
	var unmerged []Piece
	for _, piece := range q.waiting {
		if missing[piece.Commit] {
			unmerged = append(unmerged, piece)
		} else {
			chain = append(chain, link{piece.Name, top})
		}
	}
	if len(unmerged) > 0 && q.check != nil { // spend no check on a branch that cannot move
		if err := q.repo.refuseCheckedOut(ctx, q.branch, ""); err != nil {
			return nil, err
		}
	}
	for _, piece := range unmerged[:min(size, len(unmerged))] {
		merged, err := q.merge(ctx, top, piece.Commit)
		switch {
		case err != nil:
		case len(merged.conflicts) == 0:
			merged, err = merged.write(ctx, q.git, "Merge "+piece.Name)
			top, chain = merged.id, append(chain, link{piece.Name, merged.id})
		case top == q.tip:
			err = q.decide(Verdict{Rejected: piece.Name, Conflicts: merged.conflicts})
		}
		if err != nil {
			return nil, err
		}
	}
	return chain, nil
}

// bisect advances the branch as far along chain as passes, rejects the piece
// that follows, and returns how many were merged.
func (q *queue) bisect(ctx context.Context, chain []link) (good int, err error) {
	bad := len(chain) + 1
	for probe := len(chain); probe > good; probe = (good + bad) / 2 {
		outcome, err := q.outcome(ctx, chain[probe-1].commit)
		if err != nil {
			return 0, err
		}
		if !outcome.Passed {
			bad = probe
			continue
		}
		if err := q.accept(ctx, chain[good:probe], outcome); err != nil {
			return 0, err
		}
		good = probe
	}
	if good == len(chain) {
		return good, nil
	}
	culprit := chain[good]
	return good, q.decide(Verdict{Rejected: culprit.name, Failed: true, Output: q.checked[culprit.commit].Output})
}

// outcome checks a commit at most once.
func (q *queue) outcome(ctx context.Context, commit string) (outcome Checked, err error) {
	outcome, known := q.checked[commit]
	if !known {
		if outcome, err = q.check.run(ctx, commit); err == nil {
			q.checked[commit] = outcome
		}
	}
	return outcome, err
}

func (q *queue) accept(ctx context.Context, links []link, outcome Checked) error {
	if top := links[len(links)-1].commit; top != q.tip {
		if err := q.repo.advance(ctx, q.branch, q.tip, top); err != nil {
			return err
		}
		crashpoint.At("result-moved")
		q.tip = top
	}
	verdict := Verdict{Output: outcome.Output}
	for _, link := range links {
		verdict.Merged = append(verdict.Merged, link.name)
	}
	return q.decide(verdict)
}

// decide reports a verdict and takes its pieces off the queue.
func (q *queue) decide(verdict Verdict) error {
	verdict.Tip = q.tip
	merged := setOf(verdict.Merged)
	q.waiting = slices.DeleteFunc(q.waiting, func(p Piece) bool { return merged[p.Name] || p.Name == verdict.Rejected })
	return q.report(verdict)
}

func commitsOf(pieces []Piece) []string {
	ids := make([]string, len(pieces))
	for i, piece := range pieces {
		ids[i] = piece.Commit
	}
	return ids
}
