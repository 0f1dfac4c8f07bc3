package merge

import (
	"context"

	"rouse/model"
)

// Choose makes an attempt the winner, and names the items that start again for it.
func (m *Merger) Choose(ctx context.Context, workID string) (redone []string, err error) {
	err = m.WithBranch(ctx, func(header model.Header) error {
		standing, err := m.standing(ctx, header, header.BaseBranch)
		if err != nil {
			return err
		}
		return m.Store.Update(m.GraphID, func(g *model.Graph) (err error) {
			redone, err = g.Choose(workID, standing)
			return err
		})
	})
	return redone, err
}
