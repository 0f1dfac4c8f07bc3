package merge

import (
	"cmp"
	"context"
	"slices"

	"rouse/boltstore"
	"rouse/executor"
	"rouse/model"
)

// aim works out where a landing goes, and what it has to bring there.
func (m *Merger) aim(ctx context.Context, header model.Header, command model.Command) (request executor.LandRequest, shipment model.Shipment, err error) {
	for _, name := range []string{command.Onto, command.Branch} {
		if name != "" {
			if err := m.Repo.CheckBranchName(ctx, name); err != nil {
				return request, shipment, err
			}
		}
	}
	if command.Branch != "" {
		return m.aimAside(ctx, header, command)
	}
	request.Branch = cmp.Or(command.Onto, header.BaseBranch)
	if shipment, err = m.lacking(ctx, header, request.Branch); err == nil && request.Branch == "" {
		err = model.Errorf(model.Refused, "graph %s did not begin on a branch; name one with --onto, or a new one with --branch", header.ID)
	}
	return request, shipment, err
}

func (m *Merger) lacking(ctx context.Context, header model.Header, branch string) (model.Shipment, error) {
	standing, err := m.standing(ctx, header, branch)
	if err != nil {
		return model.Shipment{}, err
	}
	return boltstore.Read(m.Store, m.GraphID, func(g *model.Graph) (model.Shipment, error) { return g.ToLand(standing) })
}

// aimAside takes a new branch, or one that is just as an earlier landing left it.
func (m *Merger) aimAside(ctx context.Context, header model.Header, command model.Command) (request executor.LandRequest, shipment model.Shipment, err error) {
	request.Branch, request.Aside = command.Branch, true
	parent, start, err := m.startOfBranch(ctx, header, command.Onto)
	if err != nil {
		return request, shipment, err
	}
	tip, err := m.Repo.Tip(ctx, command.Branch)
	if err != nil {
		return request, shipment, err
	}
	if tip == "" {
		request.Start = start
		shipment, err = m.lacking(ctx, header, parent)
		return request, shipment, err
	}
	if !slices.ContainsFunc(header.Landings, func(l model.Landing) bool { return l.Branch == command.Branch && l.To == tip }) {
		return request, shipment, model.Errorf(model.Refused, "the branch %s exists already; choose another name, or add to it with %s",
			command.Branch, model.Typed("land --onto "+model.Quote(command.Branch), header.ID))
	}
	current := parent != ""
	if shipment, err = m.lacking(ctx, header, command.Branch); err == nil && !current {
		current, err = m.Repo.Contains(ctx, tip, start)
	}
	if err == nil && (!current || shipment.Outdated) {
		err = model.Errorf(model.Refused, "the branch %s has the result as it was before a sync or a drop, and rouse does not rewrite it; choose another name", command.Branch)
	}
	return request, shipment, err
}

// startOfBranch finds the commit at which a new branch begins, and the branch
// whose tip that is. By default it is the graph's base, on which the result was
// checked. A base that has been amended or reset away is not brought back.
func (m *Merger) startOfBranch(ctx context.Context, header model.Header, onto string) (branch, commit string, err error) {
	branch = cmp.Or(onto, header.BaseBranch)
	tip, err := m.Repo.Tip(ctx, branch)
	switch {
	case err != nil:
		return "", "", err
	case onto != "" && tip == "":
		return "", "", model.Errorf(model.Refused, "there is no branch %q for the new one to begin at", onto)
	case onto != "":
		return branch, tip, nil
	case tip == "" || header.PlanBase != "" && header.PlanBase != branch:
		return "", header.Base, nil
	}
	if kept, err := m.Repo.Contains(ctx, tip, header.Base); err != nil || kept {
		return "", header.Base, err
	}
	return branch, tip, nil
}
