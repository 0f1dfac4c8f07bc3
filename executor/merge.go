package executor

import (
	"context"

	"rouse/executor/git"
)

// A merger merges commits without a worktree, and never picks a side.
type merger struct{ git git.Runner }

// merger overrides the settings by which git would settle a conflict unseen.
// A custom merge driver may well be `true`, which discards one side, so each
// is replaced by the ordinary three-way merge.
func (r *Repo) merger(ctx context.Context) (merger, error) {
	const threeWay = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1"
	g := r.git().Config("merge.default=text", "merge.renames=true", "merge.directoryRenames=conflict", "merge.renormalize=false")
	drivers, err := g.Matches(ctx, "config", "-z", "--name-only", "--get-regexp", `^merge\..*\.driver$`)
	for _, key := range drivers {
		g = g.Config(key + "=" + threeWay)
	}
	return merger{g}, err
}

// merge returns the unwritten merge of two commits. If it has conflicts, its
// tree holds their markers.
func (m merger) merge(ctx context.Context, ours, theirs string) (commit, error) {
	out, err := m.git.Records(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	if len(out) == 0 || err != nil && !git.SaidNo(err) {
		return commit{}, err
	}
	merged := commit{tree: out[0], parents: []string{ours, theirs}, conflicts: out[1:]}
	if err != nil && len(merged.conflicts) == 0 {
		merged.conflicts = []string{"."} // a conflict between renamed folders names no file
	}
	return merged, nil
}

// assume returns a scratch commit with the files of c that also descends from
// others. Merging into it brings nothing that the others already had.
func (m merger) assume(ctx context.Context, c commit, others ...string) (commit, error) {
	return commit{tree: c.tree, parents: append([]string{c.id}, others...)}.write(ctx, m.git, "Set a merge base")
}

// join returns a commit that descends from all of commits, conflicts included.
func (r *Repo) join(ctx context.Context, commits []commit) (commit, error) {
	tips, err := independent(ctx, r.git(), commits)
	if err != nil {
		return commit{}, err
	}
	joined := tips[0]
	if len(tips) == 1 {
		return joined, nil
	}
	m, err := r.merger(ctx)
	if err != nil {
		return commit{}, err
	}
	for _, tip := range tips[1:] {
		merged, err := m.merge(ctx, joined.id, tip.id)
		if err != nil {
			return commit{}, err
		}
		merged.conflicts = sortedUnion(merged.conflicts, joined.conflicts, tip.conflicts)
		if joined, err = merged.write(ctx, m.git, "Merge the work that this item builds on"); err != nil {
			return commit{}, err
		}
	}
	return joined, nil
}
