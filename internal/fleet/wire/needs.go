package wire

import (
	"slices"

	"rouse/internal/worker"
)

// NeedsOf returns what a request that has been made fit to travel needs.
func NeedsOf(request any) (needs Needs) {
	switch r := request.(type) {
	case Preparing:
		needs = Needs{r.Graph, r.Checkout, []string{r.Commit}}
		for _, handout := range r.Handouts {
			needs.Commits = append(needs.Commits, handout.Commit)
		}
	case worker.SaveRequest:
		needs = Needs{r.Graph, r.Checkout, []string{r.Start, r.Base}}
		for _, side := range r.Take {
			needs.Commits = append(needs.Commits, side.Commit)
		}
	case worker.CheckRequest:
		needs = Needs{r.Run.Dir, r.Tree.Checkout, []string{r.Commit}}
	case Diffing:
		needs = Needs{r.Tree.Graph, "", []string{r.From}}
	}
	slices.Sort(needs.Commits)
	needs.Commits = slices.DeleteFunc(slices.Compact(needs.Commits), func(id string) bool { return id == "" })
	return needs
}
