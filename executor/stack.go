package executor

import (
	"context"

	"rouse/model"
)

// Stack builds layers on base, one commit after another, and stops at the first
// conflict. It needs no worktree and moves no ref: the caller pins what it keeps.
func (r *Repo) Stack(ctx context.Context, base string, layers []model.Layer) (model.Built, error) {
	built := model.Built{Commits: r.stacks.recall(base, layers)}
	top, found, err := r.readStack(ctx, base, built.Commits, layers)
	if err == nil && top.missing() && len(built.Commits) > 0 { // git gc has taken them
		built.Commits = nil
		top, found, err = r.readStack(ctx, base, nil, layers)
	}
	switch {
	case err != nil:
		return model.Built{}, err
	case top.missing():
		return model.Built{}, errNoCommit(base)
	}
	if built.Tree = top.tree; len(built.Commits) == len(layers) {
		return built, nil
	}
	bench, err := r.openWorkbench(ctx)
	if err != nil {
		return model.Built{}, err
	}
	defer bench.close()
	s := stacker{bench, &r.stacks, found}
	for i := len(built.Commits); i < len(layers); i++ {
		next, conflict, err := s.add(ctx, top, layers[i])
		if err != nil {
			return model.Built{}, err
		}
		if conflict != nil {
			conflict.Layer, built.Conflict = i, conflict
			break
		}
		top, built.Commits = next, append(built.Commits, next.id)
	}
	built.Tree = top.tree
	return built, nil
}

// readStack looks up, in one call, the top of what is built and the commits
// that the remaining layers name. git keeps all that is below a commit it keeps.
func (r *Repo) readStack(ctx context.Context, base string, built []string, layers []model.Layer) (top commit, found map[string]commit, err error) {
	names, seen := []string{base}, set{}
	if len(built) > 0 {
		names[0] = built[len(built)-1]
	}
	for _, layer := range layers[len(built):] {
		for _, patch := range layer.Patches {
			for _, name := range []string{patch.Base, patch.Commit} {
				if seen.add(name) {
					names = append(names, name)
				}
			}
		}
	}
	commits, err := readCommits(ctx, r.git(), names...)
	if err != nil {
		return commit{}, nil, err
	}
	found = make(map[string]commit, len(names))
	for i, name := range names {
		if found[name] = commits[i]; i > 0 && commits[i].missing() {
			return commit{}, nil, errNoCommit(name)
		}
	}
	return commits[0], found, nil
}

// A stacker adds layers to a stack.
type stacker struct {
	bench *workbench
	memo  *stackMemo
	found map[string]commit
}

// add returns the commit of a layer on below, or else its conflict.
func (s stacker) add(ctx context.Context, below commit, layer model.Layer) (top commit, conflict *model.Conflict, err error) {
	tree := below.tree
	resolved := model.Layer{Message: layer.Message, At: layer.At}
	for i, patch := range layer.Patches {
		from, to := s.found[patch.Base], s.found[patch.Commit]
		applied, err := s.bench.apply(ctx, tree, from.tree, to.tree)
		if err != nil {
			return commit{}, nil, err
		}
		if !applied.clean {
			conflict, err := s.conflict(ctx, below, layer, tree, applied)
			conflict.Patch = i
			return commit{}, &conflict, err
		}
		tree, resolved.Patches = applied.tree, append(resolved.Patches, model.Patch{Base: from.id, Commit: to.id})
	}
	if top, err = s.commit(ctx, below, layer, tree); err == nil {
		s.memo.remember(below.id, resolved, top.id)
	}
	return top, nil, err
}

// commit returns below itself if that has the tree already.
func (s stacker) commit(ctx context.Context, below commit, layer model.Layer, tree string) (commit, error) {
	if tree == below.tree {
		return below, nil
	}
	return s.bench.commits.write(ctx, tree, below.id, layer.Message, layer.At)
}

// conflict commits the tree that a layer had reached, and the failed merge on it.
func (s stacker) conflict(ctx context.Context, below commit, layer model.Layer, reached string, failed treeMerge) (model.Conflict, error) {
	below, err := s.commit(ctx, below, layer, reached)
	if err != nil {
		return model.Conflict{}, err
	}
	tree, files, err := s.bench.explain(ctx, failed)
	if err != nil {
		return model.Conflict{}, err
	}
	top, err := s.bench.commits.write(ctx, tree, below.id, layer.Message, layer.At)
	return model.Conflict{Below: below.id, Commit: top.id, Files: files}, err
}
