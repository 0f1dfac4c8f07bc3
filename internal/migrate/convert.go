package migrate

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"rouse/model"
)

// convert returns the graph's rows, and then those of any step that follows from them.
func (g *graph) convert() ([]model.Rows, error) {
	rows, s := g.same, g.stack
	rows.Header, rows.Updates, rows.LastEvent = g.convertHeader(s), g.convertSchedule(), len(rows.Events)
	rows.Changes = g.convertChanges(s)
	own := map[*run]int{}
	for _, c := range rows.Changes {
		if c.WorkID != "" && !c.Mend {
			own[g.byID[c.WorkID].last] = c.Seq
		}
	}
	for _, r := range g.runs {
		rows.Claims = append(rows.Claims, r.convertClaim(len(rows.Changes)))
		if r.record != nil {
			rows.Records = append(rows.Records, r.convertRecord(own[r]))
		}
	}
	slices.SortFunc(rows.Records, func(a, b *model.Record) int { return cmp.Compare(a.Seq, b.Seq) })

	folded, err := model.Restore(rows)
	if err != nil {
		return nil, err
	}
	// The person has been told of this already, in other words.
	if needs := folded.Overview().Needs; !rows.Header.Attention.IsZero() && !needs.IsZero() {
		rows.Header.Attention = needs
	}
	all := []model.Rows{rows}
	for _, r := range g.runs {
		if r.Draft == nil {
			continue
		}
		ended, err := folded.Step(r.Draft.EndedAt, func(folded *model.Graph) error { return r.endDraft(folded, s) })
		if err != nil {
			return nil, err
		}
		ended.Header = new(folded.Header())
		all = append(all, ended)
	}
	return all, nil
}

// endDraft ends a run that was in its own check, which the model then starts anew.
func (r *run) endDraft(folded *model.Graph, s *stack) error {
	ending := model.Ending{Record: *r.Draft}
	if ending.Commit != "" {
		ending.Changed = ending.Commit != r.Commit
		ending.Files = s.files[model.Patch{Base: r.Base, Commit: ending.Commit}]
	}
	return folded.End(r.ID, ending)
}

func (g *graph) convertHeader(s *stack) *model.Header {
	h := g.header.Header
	h.Settings.Repairs = maxRepairs
	h.Supervisor.Dismissed = h.Supervisor.SessionID != "" && g.finish() != nil
	h.Base, h.EditsLeftOut, h.Result.Commit, h.Branch, h.Landings = s.base, s.editsLeftOut, s.top(), s.branch, s.landings
	return &h
}

// landing is that of a graph that has landed.
func (g *graph) landing() model.Landing {
	landing := model.Landing{Branch: g.header.BaseBranch, To: g.header.Landed}
	for _, event := range g.same.Events {
		if event.Kind == model.EventLanded {
			_, _ = fmt.Sscanf(event.Text, "on %s at", &landing.Branch) // only this says so, if it was another branch
		}
	}
	return landing
}

func (g *graph) convertSchedule() (updates []*model.Update) {
	for _, u := range g.updates {
		converted := u.Update
		for i := range u.Works {
			converted.Add = append(converted.Add, g.convertWork(&u.Works[i]))
		}
		if u.Finish != nil {
			converted.Finish = g.finish()
		}
		updates = append(updates, &converted)
	}
	return updates
}

// convertWork puts in the prompt of a successor's item that has not begun what
// it was to be given by other means.
func (g *graph) convertWork(w *work) model.Work {
	converted := w.Work
	if slices.ContainsFunc(g.byID[w.ID].runs, func(r *run) bool { return r.BeganAt != 0 }) {
		return converted
	}
	for earlier := g.before; w.Continued != nil && earlier != nil; earlier = earlier.before {
		if told := w.Earlier[0]; told.GraphID == earlier.header.ID {
			converted.Prompt += "\n\nThis follows on from your earlier task, which was:\n" + earlier.byID[told.WorkID].Prompt
		}
	}
	if w.Unmerged != "" {
		converted.Prompt += "\n\nYour earlier work is not in your tree. It is saved as the commit " + w.Unmerged + "; bring it in first."
	}
	return converted
}

// convertChanges gives the stack, and then the results that are not on it.
func (g *graph) convertChanges(s *stack) (changes []*model.Change) {
	add := func(c model.Change) {
		c.Seq, c.Origin = len(changes)+1, len(changes)+1
		c.Files = slices.Sorted(slices.Values(s.files[c.Patch]))
		c.Files = c.Files[:min(len(c.Files), model.MaxChangeFiles)]
		changes = append(changes, &c)
	}
	stacked := map[string]bool{}
	for i, l := range s.layers {
		for _, c := range l.changes {
			c.State, c.Place, c.Layer, c.Stacked = model.ChangeMerged, len(changes)+1, i+1, l.commit
			stacked[c.WorkID] = true
			add(c)
		}
	}
	aside := map[string]bool{} // by operator
	for _, r := range g.runs {
		it := r.item
		if r != it.last || r.record.Commit == "" || stacked[it.ID] {
			continue
		}
		c := it.change()
		switch {
		case it.dropped:
			c.State = model.ChangeDropped
		case !it.succeeded() && (!g.queued(it) || s.lost(c.Patch)):
			continue
		case g.closing != nil, s.lost(c.Patch), it.Merge == model.MergeNever,
			it.succeeded() && aside[r.OperatorID]: // it follows on from work that is kept off
			c.State, aside[r.OperatorID] = model.ChangeAside, true
		default:
			c.State = model.ChangeWaiting
		}
		add(c)
	}
	return changes
}

func (it *item) change() model.Change {
	return model.Change{WorkID: it.ID, Patch: it.patch(), At: it.last.record.EndedAt}
}

// queued reports whether an item's result waited to merge, or for the repair of
// a clash. The queue finds such a clash again, and says more about it.
func (g *graph) queued(it *item) bool {
	newest := it.runs[len(it.runs)-1]
	switch stage := it.last.record.Stage; {
	case g.closing != nil || it.stopped || it.retried():
		return false
	case stage == clashing:
		return it.isAgent() && it.last.again() && (newest.EndedAt != 0 || newest.givenUp())
	default:
		return stage == merging
	}
}

// givenUp is true of a claim that was yet to begin on the tip of the old branch.
func (r *run) givenUp() bool { return r.EndedAt == 0 && r.BeganAt == 0 && r.Onto != "" }

func (r *run) convertClaim(changes int) *model.Claim {
	c := r.Claim
	// No change is newer than a run, which would have a command run again.
	c.Sees = changes
	if c.Tree != "" {
		c.Tree = path.Base(r.Tree)
	}
	if c.BeganAt != 0 {
		c.Where = r.Tree
	}
	if r.givenUp() {
		c.Admission, c.CancelledAs, c.EndedAt = model.Cancelled, model.RunStopped, c.ClaimedAt
	}
	first := r.firstAtStart()
	for _, file := range first.ConflictPaths {
		c.Conflicts = append(c.Conflicts, model.ConflictFile{Path: file})
	}
	if prior := first.prior(); prior != nil && len(c.Conflicts) > 0 {
		c.Own = prior.record.Commit
	}
	if prior := r.prior(); prior != nil && prior.record.Commit != "" {
		c.Continues = prior.Seq
	}
	return &c
}

// convertRecord takes the number of the change that the run made, if that counts.
func (r *run) convertRecord(change int) *model.Record {
	record := *r.record
	record.Change, record.Again = change, change == 0 && r.again()
	// A summary is that of the first run that changed something, and was that of the last run.
	record.Changed = r == r.item.last && record.Commit != "" && record.Commit != r.Commit
	switch {
	case record.Stage == clashing && change == 0:
		record.Stage, record.Clashed = model.Faulty, true
	case record.Stage == clashing:
		record.Stage, record.Reason = model.Accepted, model.Reason{}
	case record.Stage != model.Faulty:
		record.Stage = model.Accepted
	}
	switch {
	case record.Result == 0:
	case good(r.record):
		record.Ending = model.Succeeded
	case record.Outcome == model.RunInterrupted:
		record.Ending = model.Interrupted
	default:
		record.Ending = model.Failed
	}
	return &record
}
