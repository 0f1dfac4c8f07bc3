package model

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Request is a change to the schedule, from a supervisor or the person.
type Request struct {
	// Source is the session that asks; empty is the person.
	Source string `json:"source,omitempty"`
	// Key makes the request idempotent for its source.
	Key    string  `json:"key,omitempty"`
	Add    []Work  `json:"add,omitempty"`
	Stop   []Stop  `json:"stop,omitempty"`
	Retry  []Redo  `json:"retry,omitempty"`
	Finish *Finish `json:"finish,omitempty"`
	Reopen *Reopen `json:"reopen,omitempty"`
	Choose *Choice `json:"choose,omitempty"`
	// Listed is the listing that Add came of, and Unlisted are its earlier items that it has left out.
	Listed   string   `json:"listed,omitempty"`
	Unlisted []string `json:"unlisted,omitempty"`
}

// Reopen has a finished graph go on under its own name.
type Reopen struct {
	// Left are the items that had not succeeded, and without which it finishes again.
	Left []string `json:"left,omitempty"`
	// Cut are those of them that the finish stopped, and that stay so.
	Cut []string `json:"cut,omitempty"`
	// TakenOut are items that the stack has lost, for the agents that rebuild it.
	TakenOut []string `json:"takenOut,omitempty"`
}

// Stop ends an item, or with no WorkID the graph.
type Stop struct {
	WorkID  string `json:"workId,omitempty"`
	Reason  string `json:"reason"`
	Cascade bool   `json:"cascade,omitempty"`
}

// Redo gives an item that did not succeed a fresh set of attempts.
type Redo struct {
	WorkID string `json:"workId"`
	// Note is passed to the agent.
	Note string `json:"note,omitempty"`
}

// Finish closes the graph with the named results, and what they need.
type Finish struct {
	WorkIDs []string `json:"workIds"`
	Reason  Reason   `json:"reason,omitzero"`
}

// Update is a request that was accepted: one row of the schedule.
type Update struct {
	Revision int    `json:"revision"`
	ID       string `json:"id"`
	// Fingerprint tells a replay from another request under the same key.
	Fingerprint string `json:"fingerprint,omitempty"`
	At          Time   `json:"at"`
	Request
}

// Fingerprint identifies a request by its content, as the caller gave it.
func Fingerprint[T any](request T) string {
	content, _ := json.Marshal(request) // requests are plain data
	return NewID("", string(content))
}

func (g *Graph) updateID(source, key string) string {
	if key == "" {
		return NewID("graph_update_", g.header.ID, strconv.Itoa(g.Revision()+1))
	}
	return NewID("graph_update_", g.header.ID, source, key)
}

// Replay returns the update already stored under a source's key, or nil.
func (g *Graph) Replay(source, key, fingerprint string) (*Update, error) {
	stored := g.updateByID[g.updateID(source, key)]
	if stored != nil && stored.Fingerprint != fingerprint {
		return nil, Errorf(UpdateConflict, "the key %q was used at revision %d for a different update; use a new key", key, stored.Revision)
	}
	return stored, nil
}

// Commit appends a request to the schedule, or refuses it whole. Runs that it
// stops or replaces are cancelled in the same step. A replay returns the stored
// update, and created is false.
func (g *Graph) Commit(request Request, fingerprint string) (_ Update, created bool, err error) {
	if stored, err := g.Replay(request.Source, request.Key, fingerprint); err != nil {
		return Update{}, false, err
	} else if stored != nil {
		return *stored, false, nil
	}
	id := g.updateID(request.Source, request.Key)
	if request.Add, err = g.complete(request, id); err != nil {
		return Update{}, false, err
	}
	if err := g.CheckRequest(request); err != nil {
		return Update{}, false, err
	}
	if request.Stop, err = g.completeStops(request); err != nil {
		return Update{}, false, err
	}
	if g.closing != nil && request.Finish == nil && request.Reopen == nil {
		request.Reopen = g.reopening()
	}
	g.takeBack(request)
	update := &Update{Revision: g.Revision() + 1, ID: id, Fingerprint: fingerprint, At: g.now, Request: request}
	save(&g.unsaved.Updates, update)
	if g.closing != nil && update.Reopen != nil {
		g.emit(EventReopened, "", Reason{})
	}
	if len(update.Add) > 0 {
		g.emit(EventScheduled, "", Naming(Listed, WorkIDs(update.Add)))
	}
	touched := g.fold(update)
	g.measureChains(g.itemsOf(WorkIDs(update.Add)))
	g.cancelUnwanted()
	for _, it := range touched {
		if it.replacedBy != nil || it.stoppedAt == update.Revision || g.closing != nil && it.gaveUp() == "" {
			g.withdraw(it)
		}
	}
	for _, it := range touched {
		for _, attempt := range it.attempts {
			g.refresh(attempt) // a contest is derived from them
		}
		g.refresh(it)
	}
	g.afterUpdate(update)
	return *update, true, nil
}

// complete gives a request's work all that it leaves to the graph.
func (g *Graph) complete(request Request, updateID string) ([]Work, error) {
	add := slices.Clone(request.Add)
	for i := range add {
		work := &add[i]
		if work.ID == "" {
			work.ID = NewID("graph_work_", updateID, strconv.Itoa(i))
		}
		if op := g.operatorByID[work.Operator]; op.takesWork() {
			work.Operator = op.items[0].winner().operator.id
		}
		if old := g.itemByID[work.Replaces]; old != nil && old.ID != work.ID {
			work.Replaces = old.winner().ID
		}
		if request.Source == "" {
			continue
		}
		if err := g.keepReviews(work); err != nil {
			return nil, err
		}
	}
	return g.withAttempts(add), nil
}

// completeStops has the stop of a contest or a listing reach the items that it stands for.
func (g *Graph) completeStops(request Request) (stops []Stop, err error) {
	for _, stop := range request.Stop {
		stops = append(stops, stop)
		it := g.itemByID[stop.WorkID]
		if it == nil || !it.resolved {
			continue
		}
		unfinished := slices.DeleteFunc(it.meant(), func(meant *item) bool { return meant.status == Succeeded })
		if len(unfinished) == 0 && request.Source == "" {
			return nil, errNothingToStop(it.ID, it.status)
		}
		for _, meant := range unfinished {
			stops = append(stops, Stop{meant.ID, stop.Reason, stop.Cascade})
		}
	}
	return stops, nil
}

// takeBack withdraws the work of items that are about to get a new version.
func (g *Graph) takeBack(request Request) {
	for _, work := range request.Add {
		if it := g.itemByID[work.ID]; it != nil {
			g.withdraw(it)
		}
	}
}

func (g *Graph) reopening() *Reopen {
	var reopen Reopen
	for _, it := range g.items {
		if it.status != Succeeded && it.status != Superseded {
			reopen.Left = append(reopen.Left, it.ID)
		}
		if it.phase != ended {
			reopen.Cut = append(reopen.Cut, it.ID)
		}
	}
	return &reopen
}

func (g *Graph) itemsOf(ids []string) []*item {
	items := make([]*item, len(ids))
	for i, id := range ids {
		items[i] = g.itemByID[id]
	}
	return items
}

// WorkIDs lists the ids of work.
func WorkIDs(work []Work) []string {
	ids := make([]string, len(work))
	for i, w := range work {
		ids[i] = w.ID
	}
	return ids
}

func (g *Graph) afterUpdate(update *Update) {
	supervisor := &g.header.Supervisor
	if supervisor.Reminders = 0; update.Source != "" {
		supervisor.Unheard = ""
	}
	g.saveHeader()
	if len(update.Retry) > 0 {
		g.forgive()
	}
	if update.Reopen != nil {
		g.header.Landed, g.header.TornDown = "", false
		g.touched.noteAll()
	}
	if g.queueStale = true; g.closing != nil {
		g.dropChecks()
	}
	switch {
	case update.Finish != nil:
		g.dismissSupervisor(update)
		g.notify(EventFinished, "", g.DescribeResult())
	case g.closing != nil:
		g.closeWakes(update, g.endReason())
		g.emit(EventStopped, "", g.closeReason())
	case supervisor.Approve && len(update.Add) > 0 && update.Listed == "":
		supervisor.Approve = false
		g.pause(Pause{Cause: ForApproval, Reason: because(AwaitsApproval)})
	}
}

func (g *Graph) endReason() Reason { return because(GraphEnded).saying(string(g.status())) }

// fold applies a checked update, and returns the items whose state may differ.
func (g *Graph) fold(update *Update) (touched []*item) {
	g.updates = append(g.updates, update)
	g.updateByID[update.ID] = update
	if update.Reopen != nil {
		g.reopen(update)
	}
	added := make([]*item, len(update.Add))
	for i := range update.Add {
		added[i] = g.addItem(&update.Add[i], update.Revision)
	}
	for _, it := range added {
		if old := g.itemByID[it.Replaces]; old != nil && old != it {
			for _, old := range append([]*item{old}, old.attempts...) {
				touched = append(append(touched, old), g.supersede(old, it)...)
			}
		}
	}
	for _, it := range added {
		g.wire(it)
	}
	touched = append(touched, added...)
	if listing := g.itemByID[update.Listed]; listing != nil {
		touched = append(touched, listing.foldList(added, update.Unlisted)...)
	}
	if update.Choose != nil {
		touched = append(touched, g.foldChoice(update)...)
	}
	for _, redo := range update.Retry {
		it := g.itemByID[redo.WorkID]
		// A contest and its attempts are no use without each other.
		for _, other := range append(slices.Clip(it.attempts), it.contest) {
			if other != nil && other.stoppedAt > 0 {
				other.since, other.stoppedAt, other.leftAt, touched = update.Revision, 0, 0, append(touched, other)
			}
		}
		it.since, it.note, it.stoppedAt, it.leftAt = update.Revision, redo.Note, 0, 0
		touched = append(touched, it)
	}
	for _, stop := range update.Stop {
		if stop.WorkID == "" {
			g.closing = update
		} else {
			touched = append(touched, stopItem(g.itemByID[stop.WorkID], stop, update.Revision)...)
		}
	}
	if update.Finish != nil {
		g.closing = update
	}
	if g.closing != nil || update.Reopen != nil {
		return g.items
	}
	return touched
}

func (g *Graph) reopen(update *Update) {
	g.closing, g.reopened, g.takenOut = nil, true, update.Reopen.TakenOut
	for _, it := range g.itemsOf(update.Reopen.Left) {
		it.leftAt = update.Revision
	}
	for _, it := range g.itemsOf(update.Reopen.Cut) {
		it.stop, it.stoppedAt = because(GraphEnded).saying(string(GraphFinished)), update.Revision
	}
}

// addItem makes an item, or gives one a new version with an operator of its own.
func (g *Graph) addItem(work *Work, revision int) *item {
	it := g.itemByID[work.ID]
	if it == nil {
		it = &item{index: len(g.items), status: Waiting}
		g.items = append(g.items, it)
		g.itemByID[work.ID], g.itemByFolded[strings.ToLower(work.ID)] = it, it
		g.tally.add(Waiting, 1)
	} else {
		g.unwire(it)
		if it.phase == ready {
			g.setPhase(it, pending) // its agent, and so its queue, may differ
		}
	}
	it.Work, it.revision, it.since = work, revision, revision
	it.note, it.stoppedAt, it.leftAt, it.follows, it.waitsFor, it.redone = "", 0, 0, nil, nil, false
	it.last, it.task, it.own, g.hasTrees = nil, nil, nil, g.hasTrees || !work.Scratch
	if op := g.operatorByID[work.Operator]; op != nil {
		it.operator, it.follows = op, op.items[len(op.items)-1]
	} else {
		it.operator = &operator{id: NewID("graph_operator_", g.header.ID, work.ID, strconv.Itoa(revision)), first: work}
		g.operatorByID[it.operator.id] = it.operator
	}
	it.operator.items = append(it.operator.items, it)
	return it
}

// stopItem marks an item and, with cascade, all that waited on it before this revision.
func stopItem(target *item, stop Stop, revision int) []*item {
	reason := because(StoppedWith).after(Said(stop.Reason))
	target.stop, target.stoppedAt = reason, revision
	stopped := []*item{target}
	for _, attempt := range target.attempts {
		if attempt.contends() {
			attempt.stop, attempt.stoppedAt, stopped = reason, revision, append(stopped, attempt)
		}
	}
	// What waits for a contest may yet get another attempt.
	if !stop.Cascade || target.contends() {
		return stopped
	}
	seen := map[*item]bool{target: true}
	for i := 0; i < len(stopped); i++ {
		for _, e := range stopped[i].dependents {
			if !seen[e.to] && e.to.revision < revision {
				seen[e.to], e.to.stop, e.to.stoppedAt = true, reason.numbered(1), revision
				stopped = append(stopped, e.to)
			}
		}
	}
	return stopped
}

func (g *Graph) closeReason() Reason {
	if finish := g.closing.Finish; finish != nil {
		return finish.Reason
	}
	i := slices.IndexFunc(g.closing.Stop, func(s Stop) bool { return s.WorkID == "" })
	return Said(g.closing.Stop[i].Reason)
}
