package host

import (
	"cmp"

	"rouse/internal/plan"
	"rouse/model"
)

// checkPriced refuses agents whose spending a money budget could not count.
func checkPriced(settings model.Settings, names ...string) error {
	for _, name := range names {
		if err := plan.CheckPriced(settings, name); err != nil {
			return err
		}
	}
	return nil
}

// priced makes a change that gives agents work, or refuses it as [checkPriced] does.
func priced(change func(*model.Graph) error) func(*model.Graph) error {
	return func(g *model.Graph) error {
		if err := change(g); err != nil || g.Header().Settings.Budget.USD == 0 {
			return err
		}
		return checkPriced(g.Header().Settings, g.AgentsWithWork()...)
	}
}

// addWork is [priced] for a graph whose settings are not at hand. It takes up
// the prices that the person has written since, as a refusal asks them to.
func (h *Host) addWork(graphID string, change func(*model.Graph) error) error {
	header, err := h.store.Header(graphID)
	if err != nil || header.Settings.Budget.USD == 0 {
		return h.store.Update(graphID, change)
	}
	written, unreadable := plan.Settings(h.repo.Checkout(header.Checkout))
	err = h.store.Update(graphID, priced(func(g *model.Graph) error {
		g.TakePrices(written.Agents)
		return change(g)
	}))
	if model.CodeOf(err) == model.Configuration {
		return cmp.Or(unreadable, err)
	}
	return err
}
