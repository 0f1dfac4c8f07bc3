package migrate

import (
	"context"
	"errors"
	"slices"

	"rouse/executor"
	"rouse/model"
)

// stack is a graph's result as format 2 has it, on top of the results of any
// graphs before it.
type stack struct {
	repo    *executor.Repo
	graphID string

	base         string
	editsLeftOut bool
	layers       []layer
	landings     []model.Landing
	// branch is the commit at which git's result branch was left.
	branch string

	// files are those of each patch. missing are commits that git has lost.
	files   map[model.Patch][]string
	missing map[string]bool
}

// layer is the changes that share a commit.
type layer struct {
	changes         []model.Change
	message, commit string
	at              model.Time
}

func (s *stack) top() string {
	if len(s.layers) == 0 {
		return s.base
	}
	return s.layers[len(s.layers)-1].commit
}

func (s *stack) lost(p model.Patch) bool { return s.missing[p.Base] || s.missing[p.Commit] }

// restack gives the graph its stack, and the graphs before it theirs.
func (g *graph) restack(ctx context.Context, repo *executor.Repo) error {
	if g.stack != nil {
		return nil
	}
	h := &g.header
	s := &stack{repo: repo, graphID: h.ID, base: h.Base, editsLeftOut: h.EditsLeftOut, branch: h.Result.Commit, files: map[model.Patch][]string{}}
	whole := model.Patch{Base: h.Base, Commit: h.Result.Commit}
	if g.before != nil {
		if err := g.before.restack(ctx, repo); err != nil {
			return err
		}
		s.inherit(g.before.stack)
		whole.Base = g.before.header.Result.Commit
	}
	if err := s.survey(ctx, append(g.patches(), whole)); err != nil {
		return err
	}
	items := slices.DeleteFunc(slices.Clone(g.items), func(it *item) bool { return !it.merged })
	slices.SortFunc(items, func(a, b *item) int { return a.last.record.Result - b.last.record.Result })
	if s.lost(whole) || slices.ContainsFunc(items, func(it *item) bool { return s.lost(it.patch()) }) {
		s.keepWhole(g, items, whole)
	} else if err := s.rebuild(ctx, g, items, whole); err != nil {
		return err
	}
	if h.Landed != "" {
		s.land(g.landing())
	}
	g.stack = s
	return nil
}

// inherit takes over each commit of an earlier graph as work that no item did.
func (s *stack) inherit(earlier *stack) {
	s.base, s.editsLeftOut, s.landings = earlier.base, earlier.editsLeftOut, slices.Clone(earlier.landings)
	for _, l := range earlier.layers {
		if l.commit != s.top() {
			patch := model.Patch{Base: s.top(), Commit: l.commit}
			l.changes = []model.Change{{Patch: patch, Message: l.message, At: l.at, Landings: l.changes[0].Landings}}
			s.layers = append(s.layers, l)
		}
	}
}

// patches are those of the results that may become changes.
func (g *graph) patches() (patches []model.Patch) {
	for _, r := range g.runs {
		if r == r.item.last && r.record.Commit != "" {
			patches = append(patches, r.item.patch())
		} else if r.Draft != nil && r.Draft.Commit != "" {
			patches = append(patches, model.Patch{Base: r.Base, Commit: r.Draft.Commit})
		}
	}
	return patches
}

// survey finds what git has of some patches, and of those that are on the stack.
func (s *stack) survey(ctx context.Context, patches []model.Patch) (err error) {
	for _, l := range s.layers {
		patches = append(patches, l.changes[0].Patch)
	}
	var ids []string
	for _, p := range patches {
		ids = append(ids, p.Base, p.Commit)
	}
	if s.missing, err = findMissing(ctx, s.repo, ids); err != nil {
		return err
	}
	for _, p := range patches {
		if _, err := s.filesOf(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (s *stack) filesOf(ctx context.Context, p model.Patch) (files []string, err error) {
	files, known := s.files[p]
	if !known && !s.lost(p) && p.Base != p.Commit {
		files, err = s.repo.Files(ctx, p.Base, p.Commit)
		s.files[p] = files
	}
	return files, err
}

// keepWhole leaves a result as the one commit that it is, because the person
// has deleted some of what it was made of.
func (s *stack) keepWhole(g *graph, items []*item, whole model.Patch) {
	l := layer{commit: whole.Commit, message: s.graphID + ": its result"}
	for _, it := range items {
		l.changes = append(l.changes, it.change())
	}
	if len(items) == 0 && whole.Base != whole.Commit {
		l.changes = []model.Change{{Patch: whole, Message: l.message, At: g.header.CreatedAt}}
	}
	if len(l.changes) > 0 {
		s.layers = append(s.layers, l)
	}
}

// rebuild adds the layers that lead to the files of the old result. It takes
// the first way that does, and each changes more of what was recorded.
func (s *stack) rebuild(ctx context.Context, g *graph, items []*item, whole model.Patch) (err error) {
	if s.branch, err = leftAt(ctx, s.repo, g.header.Result); err != nil {
		return err
	}
	merges, err := s.readMerges(ctx, items, whole)
	if err != nil {
		return err
	}
	places := g.group(merges)
	done, err := s.try(ctx, g.layersOf(merges, places), whole.Commit)
	if err == nil && !done {
		if err = s.restate(ctx, g, merges); err == nil {
			done, err = s.try(ctx, g.layersOf(merges, places), whole.Commit)
		}
	}
	if err == nil && !done {
		done, err = s.try(ctx, g.layersOf(merges, inOrder(places)), whole.Commit)
	}
	if err != nil {
		return err
	} else if !done {
		return errors.New("its result could not be stated as a stack, which is a bug in rouse")
	}
	for _, it := range items {
		if len(s.files[it.patch()]) == 0 {
			s.layers = append(s.layers, layer{changes: []model.Change{it.change()}, commit: s.top()})
		}
	}
	// Changes name commits of the old branch, which is going to move.
	return errors.Join(s.pin(ctx, s.top()), s.pin(ctx, whole.Commit))
}

// try adds layers to the stack if they lead to the files of a commit.
func (s *stack) try(ctx context.Context, layers []layer, want string) (bool, error) {
	requests := make([]model.Layer, len(layers))
	for i, l := range layers {
		requests[i] = model.Layer{Message: l.message, At: l.at}
		for _, c := range l.changes {
			requests[i].Patches = append(requests[i].Patches, c.Patch)
		}
	}
	built, err := s.repo.Stack(ctx, s.top(), requests)
	if err != nil || built.Conflict != nil {
		return false, err
	}
	top := s.top()
	for i, commit := range built.Commits {
		layers[i].commit, top = commit, commit
	}
	if differing, err := s.filesOf(ctx, model.Patch{Base: top, Commit: want}); err != nil || len(differing) > 0 {
		return false, err
	}
	s.layers = append(s.layers, layers...)
	return true, nil
}

func (s *stack) pin(ctx context.Context, commit string) error {
	if commit == s.base {
		return nil
	}
	return s.repo.Pin(ctx, "refs/rouse/"+model.Slug(s.graphID)+"/upgraded/"+commit, commit)
}

// land notes a landing of the whole stack.
func (s *stack) land(landing model.Landing) {
	for _, l := range s.layers {
		for i := range l.changes {
			l.changes[i].Landings = append(slices.Clip(l.changes[i].Landings), len(s.landings))
		}
	}
	s.landings = append(s.landings, landing)
}
