package migrate

import (
	"context"
	"slices"

	"rouse/executor/git"
	"rouse/model"
)

// Items' own changes need not add up to a merge: steps may conflict with each
// other, and the item that joins them began on conflict markers. The steps keep
// their changes all the same, and the merge's last item gets what makes them
// fit: changes that clear the way for a step, and its own stated again.
//
// That item holds the code of all whose work it clears away, so a drop of any of
// them takes it out too. What stays is as the items made it, conflicts included.

// restate makes the changes of each merge lead to exactly its files.
func (s *stack) restate(ctx context.Context, g *graph, merges []*merge) error {
	var earlier []*item
	for _, m := range merges {
		if len(m.items) == 0 {
			continue
		}
		parts, err := s.splitAtJoins(ctx, g, *m)
		if err != nil {
			return err
		}
		m.changes = nil
		for _, part := range parts {
			if err := s.restateMerge(ctx, &part, earlier); err != nil {
				return err
			}
			m.changes, earlier = append(m.changes, part.changes...), append(earlier, part.items...)
		}
	}
	return nil
}

// splitAtJoins makes a merge of its own for each step that resolved conflicts,
// so that dropping what came after it does not bring those back.
func (s *stack) splitAtJoins(ctx context.Context, g *graph, m merge) (parts []merge, err error) {
	before := m.Base
	for _, join := range m.items[:len(m.items)-1] {
		if len(join.last.firstAtStart().ConflictPaths) == 0 {
			continue
		}
		fork, err := plumbing(s.repo).Line(ctx, "merge-base", before, join.patch().Commit)
		var joined string
		if err == nil {
			joined, err = s.apply(ctx, m.Base, m.Base, model.Patch{Base: fork, Commit: join.patch().Commit})
		}
		if err != nil && !git.SaidNo(err) {
			return nil, err
		} else if joined == "" {
			continue
		}
		first, rest := merge{Patch: model.Patch{Base: m.Base, Commit: joined}}, merge{Patch: model.Patch{Base: joined, Commit: m.Commit}}
		held := g.carried([]string{join.ID})
		for i, it := range m.items {
			part := &rest
			if slices.Contains(held, it) {
				part = &first
			}
			part.items, part.changes = append(part.items, it), append(part.changes, m.changes[i])
		}
		if err := s.pin(ctx, joined); err != nil {
			return nil, err
		}
		parts, m = append(parts, first), rest
	}
	return append(parts, m), nil
}

func (s *stack) restateMerge(ctx context.Context, m *merge, earlier []*item) error {
	last := len(m.items) - 1
	joiner, own, at := m.items[last], m.changes[last], m.Base
	var changes []model.Change
	for i, step := range m.changes[:last] {
		// The way is clear as it is, or without the steps before, or surely at the step's own start.
		for _, from := range []string{at, m.Base, step.Base} {
			next, err := s.apply(ctx, at, from, step.Patch)
			if err != nil {
				return err
			} else if next == "" {
				continue
			}
			if clearing := (model.Patch{Base: at, Commit: from}); from != at {
				changes = append(changes, model.Change{WorkID: joiner.ID, Patch: clearing, At: own.At, Mend: true})
				if err := s.hold(ctx, joiner, clearing, slices.Concat(earlier, m.items[:i])); err != nil {
					return err
				}
			}
			changes, at = append(changes, step), next
			break
		}
	}
	next, err := s.apply(ctx, at, at, own.Patch)
	var differing []string
	if err == nil && next != "" {
		differing, err = s.filesOf(ctx, model.Patch{Base: next, Commit: m.Commit})
	}
	if err == nil && (next == "" || len(differing) > 0) {
		own.Patch = model.Patch{Base: at, Commit: m.Commit}
		err = s.hold(ctx, joiner, own.Patch, m.items[:last])
	}
	m.changes = slices.Concat(changes, []model.Change{own})
	if err != nil || last == 0 {
		return err
	}
	return s.pin(ctx, at)
}

// apply returns a descendant of parent that has the files of from with a patch,
// or "" if that conflicts.
func (s *stack) apply(ctx context.Context, parent, from string, patch model.Patch) (string, error) {
	built, err := s.repo.Stack(ctx, parent, []model.Layer{{Patches: []model.Patch{{Base: parent, Commit: from}, patch}, Message: "A part of a merge"}})
	if err != nil || built.Conflict != nil {
		return "", err
	}
	return built.Commits[0], nil
}

// hold has an item carry those of some others that share a file with a patch of its own.
func (s *stack) hold(ctx context.Context, it *item, patch model.Patch, others []*item) error {
	files, err := s.filesOf(ctx, patch)
	for _, other := range others {
		shares := slices.ContainsFunc(s.files[other.patch()], func(file string) bool { return slices.Contains(files, file) })
		if shares && !slices.Contains(it.last.Carries, other.ID) {
			it.last.Carries = append(it.last.Carries, other.ID)
		}
	}
	return err
}
