package executor

import (
	"context"
	"slices"
	"strings"

	"rouse/model"
)

// Standing says, for each of some earlier landings, whether a branch has it:
// as its own commits, unless they were wholly reverted, or as others with the
// same content. A landing with no From is known by its own commits alone.
func (r *Repo) Standing(ctx context.Context, branch string, landings []model.Landing) ([]bool, error) {
	return r.StandingAt(ctx, heads+branch, landings)
}

// StandingAt is [Repo.Standing] for a full ref or a commit.
func (r *Repo) StandingAt(ctx context.Context, tip string, landings []model.Landing) ([]bool, error) {
	names := []string{tip}
	for _, landing := range landings {
		names = append(names, landing.From, landing.To)
	}
	found, err := readCommits(ctx, r.git(), names...)
	if err != nil {
		return nil, err
	}
	bench, err := r.openWorkbench(ctx)
	if err != nil {
		return nil, err
	}
	defer bench.close()
	bench.literal = true // a union puts back the lines that it is asked to remove
	standing := make([]bool, len(landings))
	for i := range landings {
		if standing[i], err = bench.stands(ctx, found[0], found[1+2*i], found[2+2*i]); err != nil {
			return nil, err
		}
	}
	return standing, nil
}

func (b *workbench) stands(ctx context.Context, tip, from, to commit) (bool, error) {
	if tip.missing() || to.missing() {
		return false, nil
	}
	reached, err := isAncestor(ctx, b.repo.git(), to.id, tip.id)
	switch {
	case err != nil, from.missing():
		return reached, err
	case !reached:
		return b.applied(ctx, tip, from, to)
	case from.tree == to.tree:
		return true, nil
	}
	reverted, err := b.applied(ctx, tip, to, from)
	return !reverted, err
}

// applied reports whether tip has the change from one commit to another. Where
// later edits to the same lines hide the answer, it asks as of before them.
func (b *workbench) applied(ctx context.Context, tip, from, to commit) (bool, error) {
	merge, err := b.apply(ctx, tip.tree, from.tree, to.tree)
	if err != nil || merge.clean {
		return merge.tree == tip.tree, err
	}
	earlier, err := b.repo.beforeEdits(ctx, from, tip, parseClashes(merge.report))
	for _, c := range earlier {
		if merge, err := b.apply(ctx, c.tree, from.tree, to.tree); err != nil || merge.clean {
			return merge.tree == c.tree, err
		}
	}
	return false, err
}

// maxPathArgs is how many paths surely fit a command line.
const maxPathArgs = 200

// beforeEdits returns the branch as it was before each of its commits since
// base that touched a file of clashes, newest first.
func (r *Repo) beforeEdits(ctx context.Context, base, tip commit, clashes []*clash) ([]commit, error) {
	args := []string{"rev-list", "--first-parent", tip.id, "^" + base.id, "--"}
	for _, c := range clashes[:min(len(clashes), maxPathArgs)] {
		args = append(args, c.path)
	}
	out, err := r.git().Options("--literal-pathspecs").Output(ctx, args...)
	if err != nil {
		return nil, err
	}
	var parents []string
	for id := range strings.FieldsSeq(out) {
		parents = append(parents, id+"~")
	}
	found, err := readCommits(ctx, r.git(), parents...)
	return slices.DeleteFunc(found, commit.missing), err // a root has no parent
}
