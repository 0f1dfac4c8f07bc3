package executor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"rouse/model"
)

// ConflictError says that a piece does not merge with the others.
type ConflictError struct {
	Name  string
	Files []string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s conflicts in %s", e.Name, model.List(e.Files))
}

// Build makes a commit that holds base, the pieces in keep and none of those
// in leave. It moves no branch, and extends tip if that holds nothing to leave;
// otherwise the commits that the person made on tip are made again.
// keep lists needs before their dependents. A conflict is a [*ConflictError].
func (r *Repo) Build(ctx context.Context, base, tip string, keep, leave []Piece) (string, error) {
	m, err := r.merger(ctx)
	if err != nil {
		return "", err
	}
	ends, err := requireCommits(ctx, m.git, base, cmp.Or(tip, base))
	if err != nil {
		return "", err
	}
	h, err := readHistory(ctx, m.git, base, append(commitsOf(keep), ends[1].id)...)
	if err != nil {
		return "", err
	}
	b := builder{merger: m, history: h, kept: setOf(commitsOf(keep)), left: set{}, merged: set{}, held: set{}, top: ends[0]}
	for _, piece := range leave {
		// A piece that changed nothing shares its commit with what it needed.
		b.left[piece.Commit] = b.left[piece.Commit] || piece.Commit != piece.Base
	}
	var byHand []commit
	if len(b.unwanted(ends[1].id)) == 0 {
		b.extend(ends[1])
	} else {
		byHand = h.madeByHand(ends[1].id, b.left)
	}
	// A step that conflicts is passed over: a dependent may have resolved that.
	var passedOver []Piece
	for _, piece := range keep {
		if conflicts, err := b.add(ctx, piece); err != nil {
			return "", err
		} else if len(conflicts) > 0 {
			passedOver = append(passedOver, piece)
		}
	}
	for _, piece := range passedOver {
		if conflicts, err := b.add(ctx, piece); err != nil {
			return "", err
		} else if len(conflicts) > 0 {
			return "", &ConflictError{Name: piece.Name, Files: conflicts}
		}
	}
	for _, c := range byHand {
		if err := b.replay(ctx, c); err != nil {
			return "", err
		}
	}
	return b.top.id, nil
}

// madeByHand finds the commits on a result branch that bring no piece, oldest first.
// Those of a former base, which is to be left, are in the new one.
func (h history) madeByHand(tip string, left set) (commits []commit) {
	for c := h[tip]; len(c.parents) > 0 && !left[c.id]; c = h[c.parents[0]] {
		if len(c.parents) == 1 && len(c.holds) == 0 {
			commits = append(commits, c)
		}
	}
	slices.Reverse(commits)
	return commits
}

// replay puts the change of one commit on top.
func (b *builder) replay(ctx context.Context, c commit) error {
	ours, err := b.assume(ctx, b.top, c.parents[0])
	if err != nil {
		return err
	}
	next, err := b.merge(ctx, ours.id, c.id)
	if err != nil || next.tree == b.top.tree {
		return err
	}
	if len(next.conflicts) > 0 {
		return &ConflictError{Name: "your own commit " + model.ShortCommit(c.id), Files: next.conflicts}
	}
	next.parents = []string{b.top.id}
	b.top, err = next.write(ctx, b.git, "Keep "+model.ShortCommit(c.id)+", which was made by hand")
	return err
}

// A builder is one call of Build.
type builder struct {
	merger
	history    history
	kept, left set
	top        commit
	// merged are the ancestors of top, and held the commits whose change it has besides.
	merged, held set
}

func (b *builder) extend(top commit) {
	b.top, b.history[top.id] = top, top
	for _, c := range b.history.since(b.merged, top.id) {
		b.merged[c.id] = true
		for _, id := range c.holds {
			b.held[id] = true
		}
	}
}

// unwanted returns the ancestors of id that bring a piece to leave.
func (b *builder) unwanted(id string) (ids []string) {
	for _, c := range b.history.since(b.merged, id) {
		if slices.ContainsFunc(c.standsFor(), b.left.has) {
			ids = append(ids, c.id)
		}
	}
	return ids
}

// add puts a piece on top, unless it conflicts.
func (b *builder) add(ctx context.Context, piece Piece) (conflicts []string, err error) {
	if _, afterBase := b.history[piece.Commit]; !afterBase || b.merged[piece.Commit] || b.held[piece.Commit] {
		return nil, nil
	}
	var next commit
	if unwanted := b.unwanted(piece.Commit); len(unwanted) > 0 {
		next, err = b.transplant(ctx, piece, unwanted)
	} else {
		next, err = b.merge(ctx, b.top.id, piece.Commit)
	}
	if err != nil || len(next.conflicts) > 0 {
		return next.conflicts, err
	}
	if next, err = next.write(ctx, b.git, "Merge "+piece.Name); err == nil {
		b.extend(next)
	}
	return nil, err
}

// transplant takes a piece without the unwanted commits that it was built on.
// The result must not descend from those, or git would count them as merged for
// ever, so it does not descend from the piece either: it names what it holds.
func (b *builder) transplant(ctx context.Context, piece Piece, unwanted []string) (commit, error) {
	known := slices.Clone(unwanted)
	for _, c := range b.history.since(b.merged, piece.Commit) {
		if b.held[c.id] {
			known = append(known, c.id)
		}
	}
	ours, err := b.assume(ctx, b.top, known...)
	if err != nil {
		return commit{}, err
	}
	next, err := b.merge(ctx, ours.id, piece.Commit)
	next.parents, next.holds = []string{b.top.id}, []string{piece.Commit}
	skipped := setOf(idsOf(b.history.since(b.merged, known...)))
	for _, c := range b.history.since(b.merged, piece.Commit) {
		for _, id := range c.standsFor() {
			if b.kept[id] && !skipped[c.id] {
				next.holds = append(next.holds, id)
			}
		}
	}
	next.holds = sortedUnion(next.holds)
	return next, err
}
