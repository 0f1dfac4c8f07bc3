package executor

import (
	"cmp"
	"context"
	"os"

	"rouse/model"
)

// Landing asks for From..Result to be put on Branch.
type Landing struct {
	Branch       string
	From, Result string
	// Pieces are the items in Result, steps included, in order.
	Pieces []Piece
	Squash bool
	// Message is for a squash, or for changes that belong to no piece.
	Message string
	// Tree is a scratch tree in which the commits are made.
	Tree Tree
	// Setup, if set, readies Tree for the user's hooks once it is checked out.
	Setup func(ctx context.Context) error
	// Env is the user's, for their identity, signing and hooks.
	Env []string
}

// Landed is the outcome of a landing.
type Landed struct {
	// Commit is the branch afterwards.
	Commit string
	// Commits counts those made by this call: none if all had landed already.
	Commits int
	// Rechecked says that the files differed from the result's, and passed the check.
	Rechecked bool
}

// Land makes one commit for each piece, or one for all, as the user would, and
// fast-forwards the branch to them. If the files then differ from the result's,
// it checks them first. It refuses rather than touch anything uncommitted.
func (r *Repo) Land(ctx context.Context, l Landing, check Check) (Landed, error) {
	if l.Env == nil {
		l.Env = os.Environ()
	}
	unlock, err := r.LockLanding(ctx)
	if err != nil {
		return Landed{}, err
	}
	defer unlock()
	l.Message = cmp.Or(l.Message, "Land the work of rouse")
	receipt := landedRefs + model.NewID("", l.Branch, l.Result)
	found, err := readCommits(ctx, r.git(), heads+l.Branch, l.Result, receipt)
	if err != nil {
		return Landed{}, err
	}
	target, result, earlier := found[0], found[1], found[2]
	switch {
	case target.missing():
		return Landed{}, model.Errorf(model.Refused, "there is no branch %q to land on; make it, or name another with --onto", l.Branch)
	case result.missing():
		return Landed{}, errNoCommit(l.Result)
	case !earlier.missing():
		if done, err := isAncestor(ctx, r.git(), earlier.id, target.id); done || err != nil {
			return Landed{Commit: target.id}, err
		}
	}
	l.Result = result.id
	steps, err := r.planLanding(ctx, l, target)
	if err != nil || len(steps) == 0 {
		return Landed{Commit: target.id}, err
	}
	// This is asked again at the end; asking now spares the hooks and the check.
	if _, err := r.clearWay(ctx, l.Branch, target.id, steps[len(steps)-1].tree); err != nil {
		return Landed{}, err
	}
	for i := range steps {
		steps[i].message = tidyMessage(steps[i].message)
	}
	top, err := r.commitSteps(ctx, LandRequest{Tree: l.Tree, Setup: l.Setup, Env: l.Env}, r.Root, target, steps)
	if err != nil {
		return Landed{}, err
	}
	landed := Landed{Commit: top.id, Commits: len(steps), Rechecked: check != nil && top.tree != result.tree}
	if landed.Rechecked {
		if err := recheck(ctx, check, l.Branch, top.id); err != nil {
			return Landed{}, err
		}
	}
	// The receipt comes first, and counts only once the branch has reached it.
	if err := r.updateRefs(ctx, r.git(), put(receipt, top.id)); err != nil {
		return Landed{}, err
	}
	if err := r.FastForward(ctx, model.Landing{Branch: l.Branch, From: target.id, To: top.id}, l.Env); err != nil {
		return Landed{}, err
	}
	return landed, nil
}

func (r *Repo) planLanding(ctx context.Context, l Landing, target commit) ([]step, error) {
	m, err := r.merger(ctx)
	if err != nil {
		return nil, err
	}
	// The branch need not descend from From: it may have been rebased since.
	onto, err := m.assume(ctx, target, l.From)
	if err != nil {
		return nil, err
	}
	final, err := m.merge(ctx, onto.id, l.Result)
	switch {
	case err != nil:
		return nil, err
	case len(final.conflicts) > 0:
		return nil, model.Errorf(model.Refused, "the result conflicts with newer commits on %s, in %s; merge it by hand: git merge %.12s",
			l.Branch, model.List(final.conflicts), l.Result)
	case final.tree == target.tree:
		return nil, nil
	case l.Squash:
		return []step{{final.tree, l.Message}}, nil
	}
	return m.planSteps(ctx, l, onto, final.tree)
}

func recheck(ctx context.Context, check Check, branch, commit string) error {
	outcome, err := check(ctx, commit)
	if err != nil || outcome.Passed {
		return err
	}
	return model.Errorf(model.Refused, "the check fails once the result is on %s, so nothing was landed; commit %.12s shows it:\n%s",
		branch, commit, model.Tail(model.Printable(outcome.Output), model.MaxEvidenceBytes))
}
