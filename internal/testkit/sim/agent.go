package sim

import (
	"maps"
	"slices"
	"strings"

	"rouse/model"
)

// start does what the runner does with a claim.
func (h *host) start(claim model.Claim) {
	job, _ := h.graph.Job(claim.ID) // it is live
	start, from := model.Start{}, job.Left
	if job.Prior != nil {
		start = *job.Prior
	} else if conflict := h.build(job, &start); conflict != nil {
		h.step(func(g *model.Graph) error { return g.Obstruct(job, *conflict) })
		return
	} else {
		from = start.Commit
	}
	h.step(func(g *model.Graph) (err error) { job.Claim, err = g.Begin(job, start, job.Tree); return err })
	it := h.night.item(job.WorkID)
	takes := it.Takes
	if job.Repair != 0 {
		takes = h.night.Repair
	}
	h.due[claim.ID] = event{h.now.Add(h.setup(job.Tree) + takes), func() {
		tree := maps.Clone(h.repo.trees[from])
		ending := h.work(job, it, tree)
		ending.Commit = h.repo.commit(from, tree, job.RunID)
		ending.Files, ending.Changed = tree.differFrom(h.repo.trees[start.Base]), !maps.Equal(tree, h.repo.trees[start.Commit])
		h.step(func(g *model.Graph) error { return g.End(job.ID, ending) })
	}}
}

func (h *host) build(job model.Job, start *model.Start) (conflict *model.Conflict) {
	for _, recipe := range job.Recipes {
		built := h.repo.stack(recipe.Onto, []model.Layer{{Patches: recipe.Patches}})
		if conflict = built.Conflict; conflict == nil {
			start.Base, start.Commit = built.Commits[0], built.Commits[0]
			break
		}
	}
	if conflict != nil || job.OwnWork.Commit == "" {
		return conflict
	}
	if built := h.repo.stack(start.Base, []model.Layer{{Patches: []model.Patch{job.OwnWork}}}); built.Conflict == nil {
		start.Commit = built.Commits[0]
	} else {
		start.Commit, start.Conflicts = built.Conflict.Commit, built.Conflict.Files
	}
	return nil
}

// work plays one run in a tree.
func (h *host) work(job model.Job, it *Item, tree files) (ending model.Ending) {
	ending.Outcome = model.RunSucceeded
	switch {
	case it.Command:
		h.runCommand(it, tree, &ending)
		return ending
	case h.chance(h.night.Crashes) && job.Purpose != model.ResumeRun:
		ending.Outcome = model.RunInterrupted
	case job.Repair != 0:
		h.repair(job, tree)
	default:
		tree.add(file(it.ID), done)
		if it.Bad {
			tree.add(file(it.ID), bad)
		}
		if it.Typo {
			tree.add(file(it.ID), typo)
		}
		if it.Shares != "" {
			tree.add(it.Shares, it.ID)
		}
	}
	h.outcome.Turns++
	return ending
}

func (h *host) runCommand(it *Item, tree files, ending *model.Ending) {
	if it.Formats {
		typos := slices.DeleteFunc(h.night.faults(tree), func(f fault) bool { return !tree.has(f.file, typo) || f.mend == nil })
		if len(typos) > 0 {
			ending.Outcome, ending.Failure = model.RunFailed, *h.night.failure(typos)
			return
		}
		for _, need := range it.Needs {
			tree.add(file(need), formatted)
		}
	}
	if tree.add(file(it.ID), done); it.Bad {
		tree.add(file(it.ID), bad)
	}
}

// repair resolves every conflict, and mends the faults that it is shown and can see in its tree.
func (h *host) repair(job model.Job, tree files) {
	for _, conflict := range job.Conflicts {
		tree.remove(conflict.Path, marker)
	}
	if job.Brief.Failed == nil {
		h.outcome.Conflicts++
		return
	}
	faults := h.night.faults(tree)
	if h.outcome.Repairs++; len(faults) == 0 {
		h.outcome.Needless++
	}
	for _, f := range faults {
		if f.mend != nil && strings.Contains(job.Brief.Failed.Failure.Excerpt, f.text+"\n") {
			f.mend(tree, job.WorkID)
		}
	}
}
