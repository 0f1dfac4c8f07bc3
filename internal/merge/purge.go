package merge

import (
	"context"
	"slices"
	"strings"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Remains is what git has of a closed graph.
type Remains struct {
	Refs []executor.Ref
	// Landed means that one of the person's branches has all of the result.
	Landed bool
	// Edits were made by hand, and neither the result nor that branch has them.
	Edits []executor.Ref
}

// Remains refuses while the person is on one of the graph's branches. The caller has the branch's turn.
func (m *Merger) Remains(ctx context.Context, header model.Header) (remains Remains, err error) {
	if remains.Refs, err = m.Repo.RefsOf(ctx, header.ID); err != nil {
		return remains, err
	}
	if err := m.Repo.RefuseInUse(ctx, remains.Refs, header.Dir); err != nil {
		return remains, err
	}
	known := []string{header.Base, header.Result.Commit, header.Branch, header.Intended}
	var editable []executor.Ref
	for _, ref := range remains.Refs {
		if ref.IsBranch() || strings.HasPrefix(ref.Name, model.RescueRefs(header.ID)+"/") {
			editable = append(editable, ref)
		} else if !strings.HasPrefix(ref.Name, model.LandedRefs(header.ID)+"/") {
			known = append(known, ref.Commit)
		}
	}
	edits, err := m.Repo.Beyond(ctx, editable, known)
	if err != nil {
		return remains, err
	}
	holder, err := m.holder(ctx, header)
	if err != nil {
		return remains, err
	}
	remains.Landed = holder != ""
	for _, tip := range []string{header.Result.Commit, holder} {
		if len(edits) == 0 || tip == "" {
			continue
		}
		has, err := m.Repo.From(header.Checkout).StandingAt(ctx, tip, edits)
		if err != nil {
			return remains, err
		}
		all := edits
		edits = nil
		for i, edit := range all {
			if !has[i] {
				edits = append(edits, edit)
			}
		}
	}
	for _, edit := range edits {
		if !slices.ContainsFunc(remains.Edits, func(ref executor.Ref) bool { return ref.Commit == edit.To }) {
			remains.Edits = append(remains.Edits, executor.Ref{Name: edit.Branch, Commit: edit.To})
		}
	}
	return remains, nil
}

// holder finds a branch that has all of a finished graph's result, by its
// landings or by its content, and returns its full ref.
func (m *Merger) holder(ctx context.Context, header model.Header) (string, error) {
	overview, err := m.Store.Overview(header.ID)
	if err != nil || overview.Status != model.GraphFinished || !overview.HasResult() && header.Landed == "" {
		return "", err
	}
	stretches := append(slices.Clip(header.Landings), model.Landing{From: header.Base, To: header.Result.Commit})
	tried := map[string]bool{}
	search := func(branches []executor.Ref) (string, error) {
		for _, branch := range branches {
			if tried[branch.Name] || tried[branch.Commit] {
				continue
			}
			tried[branch.Name], tried[branch.Commit] = true, branch.Commit != ""
			standing, err := m.Repo.From(header.Checkout).StandingAt(ctx, branch.Name, stretches)
			if err != nil {
				return "", err
			}
			has, err := boltstore.Read(m.Store, m.GraphID, func(g *model.Graph) (bool, error) { return g.WhollyLanded(standing), nil })
			if err != nil || has || standing[len(header.Landings)] {
				return branch.Name, err
			}
		}
		return "", nil
	}
	var likely []executor.Ref
	for _, landing := range slices.Backward(append([]model.Landing{{Branch: header.BaseBranch}}, header.Landings...)) {
		likely = append(likely, executor.Ref{Name: "refs/heads/" + landing.Branch})
	}
	if found, err := search(likely); err != nil || found != "" {
		return found, err
	}
	others, err := m.Repo.BranchesAfter(ctx, header.Base)
	if err != nil {
		return "", err
	}
	return search(others)
}

// Purge deletes a graph that has no trees. Its rows go last, since they are
// what a second try finds it by. The caller has the branch's turn.
func (m *Merger) Purge(ctx context.Context, remains Remains) error {
	var keep []string
	for _, edit := range remains.Edits {
		keep = append(keep, edit.Commit)
	}
	crashpoint.At("purge-decided")
	if err := m.Repo.DeleteRefs(context.WithoutCancel(ctx), remains.Refs, keep); err != nil {
		return err
	}
	crashpoint.At("purge-refs-deleted")
	defer crashpoint.At("purged")
	return m.Store.Delete(m.GraphID)
}
