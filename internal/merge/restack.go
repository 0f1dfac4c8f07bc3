package merge

import (
	"cmp"
	"context"
	"fmt"

	"rouse/boltstore"
	"rouse/internal/sys"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Restacked is the outcome of a finish or a drop.
type Restacked struct {
	// WorkIDs are the items selected, or taken out.
	WorkIDs []string
	Update  model.Update
	// Conflicts are files that the agents have to resolve first. If there are
	// any, the graph is open until they have.
	Conflicts []string
}

// Finish builds and checks the stack that a request selects, then closes the
// graph. If that stack is red, nothing changes.
func (m *Merger) Finish(ctx context.Context, request model.Request, fingerprint string) (done Restacked, err error) {
	err = m.WithBranch(ctx, func(header model.Header) error {
		done, err = m.restack(ctx, header, model.ForFinish, request, fingerprint, func(g *model.Graph) (model.Selection, error) {
			if err := g.CheckRequest(request); err != nil {
				return model.Selection{}, err
			}
			return g.Select(request.Finish.WorkIDs)
		})
		return err
	})
	return done, err
}

// Drop builds and checks a finished graph's stack without some items and their dependents.
func (m *Merger) Drop(ctx context.Context, workIDs []string) (done Restacked, err error) {
	err = m.WithBranch(ctx, func(header model.Header) error {
		standing, err := m.standing(ctx, header, header.BaseBranch)
		if err != nil {
			return err
		}
		done, err = m.restack(ctx, header, model.ForDrop, model.Request{}, "", func(g *model.Graph) (model.Selection, error) {
			return g.SelectDrop(workIDs, standing)
		})
		return err
	})
	return done, err
}

// standing asks git which of a graph's landings a branch has.
func (m *Merger) standing(ctx context.Context, header model.Header, branch string) ([]bool, error) {
	if len(header.Landings) == 0 || branch == "" {
		return nil, nil
	}
	return m.Repo.From(header.Checkout).Standing(ctx, branch, header.Landings)
}

func (m *Merger) restack(ctx context.Context, header model.Header, why model.CheckPurpose, request model.Request, fingerprint string,
	choose func(*model.Graph) (model.Selection, error)) (done Restacked, err error) {
	selection, err := boltstore.Read(m.Store, m.GraphID, choose)
	if err != nil {
		return done, err
	}
	tip, edits, err := m.edits(ctx, header)
	if err != nil {
		return done, err
	}
	selection, done.WorkIDs = selection.With(edits), selection.WorkIDs
	built, err := m.Repo.From(header.Checkout).Stack(ctx, selection.Onto, selection.Layers)
	if err != nil {
		return done, err
	}
	if built.Conflict != nil {
		done.Conflicts = built.Conflict.Paths()
		return done, m.Store.Update(m.GraphID, func(g *model.Graph) (err error) {
			if err = g.CheckResolvable(selection, *built.Conflict); err == nil {
				done.Update, err = g.Requeue(selection, request, fingerprint)
			}
			return err
		})
	}
	// The base by itself is nobody's result, and may well be red.
	top := selection.Top(built)
	if top != header.Base {
		advice := fmt.Sprintf("leave out more, or %s an item that mends it", model.Typed("add", header.ID))
		if _, err := m.verify(ctx, why, top, built.Tree, selection.WorkIDs, "on that result", advice); err != nil {
			return done, err
		}
	}
	if err := m.Store.Change(m.GraphID, func(g *model.Graph) { g.Intend(top) }); err != nil {
		return done, err
	}
	if err := m.Repo.Move(ctx, header.Result.Branch, tip, top); err != nil {
		return done, err
	}
	crashpoint.At("rebuilt")
	return done, m.Store.Update(m.GraphID, func(g *model.Graph) (err error) {
		if request.Finish == nil {
			return g.Restack(selection, built)
		}
		done.Update, err = g.Finish(request, fingerprint, selection, built)
		return err
	})
}

// verify refuses a commit on which the check fails twice, and says whether any had to run.
func (m *Merger) verify(ctx context.Context, why model.CheckPurpose, commit, tree string, workIDs []string, where, advice string) (ran bool, err error) {
	for tries, failures := 0, 0; ; tries++ {
		var seq int
		if err := m.Store.Change(m.GraphID, func(g *model.Graph) { seq = g.Verify(why, commit, tree, workIDs) }); err != nil || seq == 0 {
			return tries > 0, err
		}
		check, err := m.await(ctx, seq)
		if err != nil {
			return true, cmp.Or(m.Store.Change(m.GraphID, func(g *model.Graph) { g.CancelCheck(seq) }), err)
		}
		if check.Outcome == model.Fail {
			failures++
		}
		if check.Outcome != model.Pass && (failures == 2 || tries > model.MaxResumes) {
			return true, model.Errorf(model.Refused, "the check fails %s (%s), so nothing was changed; %s. %s has all of this:\n%s",
				where, model.ShortCommit(commit), advice, model.Typed(fmt.Sprint("logs --check ", check.Number), m.GraphID),
				model.Head(model.Printable(cmp.Or(check.Failure.Excerpt, string(check.Outcome))), 2000))
		}
	}
}

func (m *Merger) await(ctx context.Context, seq int) (model.Check, error) {
	for {
		next := m.Changed.Next()
		check, err := boltstore.Read(m.Store, m.GraphID, func(g *model.Graph) (model.Check, error) { return g.CheckAt(seq), nil })
		if err != nil || check.Outcome != "" {
			return check, err
		}
		if err := sys.Await(ctx, next); err != nil {
			return check, err
		}
	}
}

// Sync moves the stack to a revision, by default the tip of the graph's branch,
// and returns that commit and whether it is another than before.
func (m *Merger) Sync(ctx context.Context, revision string) (commit string, moved bool, err error) {
	err = m.WithBranch(ctx, func(header model.Header) error {
		name := cmp.Or(revision, header.BaseBranch)
		if name == "" {
			return model.Errorf(model.Refused, "graph %s did not begin on a branch; name a revision with --onto", header.ID)
		}
		base, err := m.Repo.Resolve(ctx, m.Repo.Checkout(header.Checkout), name)
		if err != nil {
			return err
		}
		onto := model.Rebase{Commit: base.Commit, Revision: revision}
		if commit, moved = base.Commit, base.Commit != header.Base; base.Branch == name {
			onto.Branch = name
		}
		if onto.Standing, err = m.standing(ctx, header, onto.Branch); err != nil {
			return err
		}
		if _, onto.Edits, err = m.edits(ctx, header); err != nil {
			return err
		}
		defer crashpoint.At("synced")
		return m.Store.Update(m.GraphID, func(g *model.Graph) error { return g.Sync(onto) })
	})
	return commit, moved, err
}
