package migrate

import (
	"cmp"
	"slices"

	"rouse/boltstore"
	"rouse/model"
)

// graph is a format 1 graph, folded by the rules of that format as far as the
// upgrade has to know.
type graph struct {
	tables
	closing *update
	items   []*item
	byID    map[string]*item
	runs    []*run
	// before is the graph that it is the successor of.
	before *graph
	// stack is set once it has been built.
	stack *stack
}

// item is the newest version of a piece of work.
type item struct {
	*work
	// revision scheduled this version, and starts are all the revisions at which
	// a set of attempts began.
	revision int
	starts   []int
	runs     []*run
	// last is this version's newest recorded run.
	last            *run
	stopped         bool
	merged, dropped bool
}

type run struct {
	*claim
	item   *item
	record *model.Record
	// saved is its operator's newest run before it that had left work in a tree.
	saved *run
}

func readGraph(former boltstore.FormerGraph) (*graph, error) {
	t, err := readTables(former)
	if err != nil {
		return nil, err
	}
	g := &graph{tables: t, byID: map[string]*item{}}
	for _, u := range g.updates {
		g.foldUpdate(u)
	}
	g.foldRuns()
	g.markMerged()
	return g, nil
}

func (g *graph) foldUpdate(u *update) {
	for i := range u.Works {
		w := &u.Works[i]
		it := g.byID[w.ID]
		if it == nil {
			it = new(item)
			g.items, g.byID[w.ID] = append(g.items, it), it
		}
		it.work, it.revision, it.starts, it.stopped = w, u.Revision, append(it.starts, u.Revision), false
	}
	for _, w := range u.Works {
		if old := g.byID[w.Replaces]; old != nil && old.ID != w.ID {
			old.stopped = true
		}
	}
	for _, redo := range u.Retry {
		it := g.byID[redo.WorkID]
		it.starts, it.stopped = append(it.starts, u.Revision), false
	}
	for _, stop := range u.Stop {
		if stop.WorkID == "" {
			g.closing = u
		} else {
			g.stop(g.byID[stop.WorkID], stop.Cascade, u.Revision, map[*item]bool{})
		}
	}
	if u.Finish != nil {
		g.closing = u
	}
}

func (g *graph) stop(target *item, cascade bool, revision int, seen map[*item]bool) {
	if target.stopped, seen[target] = true, true; !cascade {
		return
	}
	for _, it := range g.items {
		if !seen[it] && it.revision < revision && slices.Contains(slices.Concat(it.Needs, it.Inputs), target.ID) {
			g.stop(it, true, revision, seen)
		}
	}
}

func (g *graph) foldRuns() {
	records := make(map[string]*model.Record, len(g.records))
	for _, record := range g.records {
		records[record.ClaimID] = record
	}
	saved := map[string]*run{}
	for _, c := range g.claims {
		it := g.byID[c.WorkID]
		r := &run{claim: c, item: it, record: records[c.ID], saved: saved[c.OperatorID]}
		g.runs, it.runs = append(g.runs, r), append(it.runs, r)
		if r.record != nil && r.Revision >= it.revision {
			it.last = r
		}
		if r.record != nil && r.Commit != "" {
			saved[c.OperatorID] = r
		}
	}
}

// finish is how a finished graph's results were selected, or nil.
func (g *graph) finish() *model.Finish {
	if g.closing == nil {
		return nil
	}
	return cmp.Or(g.header.Choice, g.closing.Finish)
}

func (g *graph) markMerged() {
	var selected []string
	for _, it := range g.items {
		if it.succeeded() && it.last.record.Stage == merged {
			selected = append(selected, it.ID)
		}
	}
	if finish := g.finish(); finish != nil {
		selected = finish.WorkIDs
	}
	for _, it := range g.carried(selected) {
		it.dropped = slices.Contains(g.header.Dropped, it.ID)
		it.merged = it.last.record.Commit != "" && !it.dropped
	}
}

// carried returns some items that succeeded, and all whose code they hold.
func (g *graph) carried(ids []string) (items []*item) {
	seen := map[*item]bool{}
	for ids = slices.Clone(ids); len(ids) > 0; ids = ids[1:] {
		if it := g.byID[ids[0]]; !seen[it] {
			seen[it], items, ids = true, append(items, it), append(ids, it.last.Carries...)
		}
	}
	return items
}

func (it *item) isAgent() bool { return it.Run == "" }

func (it *item) succeeded() bool { return it.last != nil && good(it.last.record) }

// since is the revision that began the set of attempts in force at another.
func (it *item) since(revision int) (start int) {
	for _, at := range it.starts {
		if at <= revision {
			start = at
		}
	}
	return start
}

// retried reports whether the item has been given a new set of attempts since its last run.
func (it *item) retried() bool { return it.last.Revision < it.starts[len(it.starts)-1] }

func (it *item) patch() model.Patch {
	return model.Patch{Base: it.last.Base, Commit: it.last.record.Commit}
}

// again reports whether a run that was no good is followed by another without anyone asking.
func (r *run) again() (again bool) {
	it := r.item
	var failures, repairs, resumes int
	for _, other := range it.runs {
		if other.record == nil || other.Seq > r.Seq || other.Revision < it.since(r.Revision) {
			continue
		}
		switch outcome := other.record.Outcome; {
		case outcome == model.RunLimited, outcome == model.RunStopped:
			again = true
		case it.isAgent() && rejected(other.record):
			repairs++
			again = repairs <= maxRepairs
		case it.isAgent() && outcome == model.RunInterrupted:
			if other.Admission != model.Cancelled {
				resumes++
			}
			again = resumes <= maxResumes
		case outcome == model.RunSucceeded && !rejected(other.record):
			again = false
		default:
			failures++
			again = failures <= it.Retries
		}
	}
	return again
}

// prior is the run whose unfinished work this one takes up, or nil.
func (r *run) prior() *run {
	if r.saved != nil && r.item.isAgent() && (r.saved.item == r.item || !good(r.saved.record)) {
		return r.saved
	}
	return nil
}

// firstAtStart is the first of the runs that share this one's start. Only that
// one names the conflicts which they all have to resolve.
func (r *run) firstAtStart() *run {
	for r.prior() != nil && r.prior().Commit == r.Commit {
		r = r.prior()
	}
	return r
}
