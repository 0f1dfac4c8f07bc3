package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"rouse/model"
	"rouse/model/words"
)

// Outcome is how a night went.
type Outcome struct {
	model.Snapshot
	Took time.Duration
	// ChecksRun counts those that began. Repairs are turns for a failure, and
	// Needless those of them in a tree with nothing wrong.
	ChecksRun, Turns, Conflicts, Repairs, Needless int
	// Wrongs are breaches of what must always hold.
	Wrongs   []string
	Timeline []string
}

// host does to a graph what the real one does.
type host struct {
	night  Night
	random *rand.Rand
	graph  *model.Graph
	// stored are the rows as the store would have them, by table and number.
	stored map[string]map[int][]byte
	repo   repository
	now    model.Time
	// due are the ends of runs and checks, by their id.
	due map[string]event
	// warm are the trees that have had their setup, and slots the check in each check tree.
	warm  map[string]bool
	slots []string
	// passed are the trees that a check has passed.
	passed  map[string]bool
	base    string
	outcome Outcome
}

type event struct {
	at  model.Time
	end func()
}

// Run plays a night until nothing moves.
func Run(night Night) Outcome {
	const dusk, maxSteps = model.Time(1000), 5000
	h := &host{
		night: night, random: rand.New(rand.NewPCG(night.Seed, 1)), now: dusk, stored: map[string]map[int][]byte{},
		repo: repository{map[string]files{}, map[string]string{}}, due: map[string]event{}, warm: map[string]bool{},
		slots: make([]string, night.Checks), passed: map[string]bool{},
	}
	tree := files{}
	if night.RedBase {
		tree.add(healthFile, bad)
	}
	h.base = h.repo.commit("", tree, "base")
	settings := model.DefaultSettings()
	settings.Jobs, settings.Checks, settings.Check, settings.Agents = night.Jobs, night.Checks, "check", map[string]model.Agent{"agent": {}}
	h.graph = model.NewGraph(model.Header{ID: "g", Base: h.base, Settings: settings})
	h.step(func(g *model.Graph) error { _, _, err := g.Commit(model.Request{Add: night.work()}, ""); return err })
	for steps := 0; h.dispatch() || h.advance(); steps++ {
		if steps == maxSteps {
			h.wrong("the night never ends")
			break
		}
	}
	h.outcome.Snapshot, h.outcome.Took = h.graph.Snapshot(), h.now.Sub(dusk)
	if !h.outcome.Status.Closed() && !h.outcome.Stuck {
		h.wrong("nothing moves, and the graph does not say that it is stuck")
	}
	return h.outcome
}

func (h *host) wrong(format string, args ...any) {
	h.outcome.Wrongs = append(h.outcome.Wrongs, fmt.Sprintf(format, args...))
}

func (h *host) chance(p float64) bool { return h.random.Float64() < p }

func (h *host) change(change func(*model.Graph)) {
	h.step(func(g *model.Graph) error { change(g); return nil })
}

func (h *host) step(change func(*model.Graph) error) {
	rows, err := h.graph.Step(h.now, change)
	if err != nil {
		h.wrong("a step was refused: %v", err)
	}
	for _, e := range rows.Events {
		h.outcome.Timeline = append(h.outcome.Timeline, fmt.Sprintf("%6.1f %s %s %s", h.now.Sub(0).Minutes(), e.Kind, e.WorkID, words.Event(*e).Text))
	}
	if h.night.Crashes > 0 {
		h.store(rows)
	}
}

// dispatch starts one thing that is due to start, and reports whether there was any.
func (h *host) dispatch() bool {
	h.change((*model.Graph).Admit)
	if step, wanted := h.graph.NextMerge(); wanted {
		h.merge(step)
		return true
	}
	for _, claim := range h.graph.LiveClaims() {
		if _, begun := h.due[claim.ID]; !begun {
			h.start(claim)
			return true
		}
	}
	for _, check := range h.graph.LiveChecks() {
		_, begun := h.due[check.ID]
		if slot := slices.Index(h.slots, ""); check.Cancelled {
			h.endCheck(check, false, nil)
			return true
		} else if !begun && slot >= 0 {
			h.startCheck(check, slot)
			return true
		}
	}
	return false
}

// advance goes on to the next end of a run or a check.
func (h *host) advance() bool {
	if len(h.due) == 0 {
		return false
	}
	id := slices.MinFunc(slices.Sorted(maps.Keys(h.due)), func(a, b string) int { return cmp.Compare(h.due[a].at, h.due[b].at) })
	next := h.due[id]
	delete(h.due, id)
	// No two things end at the very same moment on a real machine either.
	h.now = max(h.now+1, next.at)
	if next.end(); h.chance(h.night.Crashes) {
		h.restart()
	}
	return true
}

func (h *host) merge(step model.MergeStep) {
	if step.MoveTo == "" {
		h.change(func(g *model.Graph) { g.Built(step, h.repo.stack(step.Onto, step.Layers)) })
		return
	}
	if step.MoveTo != h.base && !h.passed[h.repo.trees[step.MoveTo].id()] {
		h.wrong("the branch moved to a tree that no check has passed")
	}
	for commit := step.MoveTo; commit != h.base && commit != step.Branch; commit = h.repo.parents[commit] {
		if faults := h.night.faults(h.repo.trees[commit]); len(faults) > 0 {
			h.wrong("a commit on the branch is red: %s", faults[0].text)
		}
	}
	h.change(func(g *model.Graph) { g.Moved(step) })
}

// setup returns what it costs to ready a tree.
func (h *host) setup(tree string) time.Duration {
	if h.warm[tree] {
		return 0
	}
	h.warm[tree] = true
	return h.night.Setup
}

func (h *host) startCheck(check model.Check, slot int) {
	h.slots[slot] = check.ID
	h.outcome.ChecksRun++
	h.change(func(g *model.Graph) { g.BeginCheck(check.Seq) })
	h.due[check.ID] = event{h.now.Add(h.setup(fmt.Sprint("check", slot)) + h.night.Check), func() {
		tree := h.repo.trees[check.Commit]
		switch faults := h.night.faults(tree); {
		case h.chance(h.night.Crashes):
			h.endCheck(check, false, nil)
		case h.chance(h.night.Flakes):
			flaky := h.night.Items[h.random.IntN(min(3, len(h.night.Items)))].ID
			h.endCheck(check, false, h.night.failure(append([]fault{{text: "the test of " + flaky + " timed out", file: file(flaky)}}, faults...)))
		case len(faults) > 0:
			h.endCheck(check, false, h.night.failure(faults))
		default:
			h.passed[tree.id()] = true
			h.endCheck(check, true, nil)
		}
	}}
}

func (h *host) endCheck(check model.Check, passed bool, failure *model.Failure) {
	if slot := slices.Index(h.slots, check.ID); slot >= 0 {
		h.slots[slot] = ""
	}
	delete(h.due, check.ID)
	h.change(func(g *model.Graph) { g.EndCheck(check.Seq, passed, failure) })
}

func (h *host) store(rows model.Rows) {
	put := func(table string, seq int, row any) {
		if h.stored[table] == nil {
			h.stored[table] = map[int][]byte{}
		}
		h.stored[table][seq], _ = json.Marshal(row) // rows are plain data
	}
	if rows.Header != nil {
		put("header", 1, rows.Header)
	}
	for _, row := range rows.Updates {
		put("updates", row.Revision, row)
	}
	for _, row := range rows.Claims {
		put("claims", row.Seq, row)
	}
	for _, row := range rows.Provisions {
		put("provisions", row.Seq, row)
	}
	for _, row := range rows.Records {
		put("records", row.Seq, row)
	}
	for _, row := range rows.Changes {
		put("changes", row.Seq, row)
	}
	for _, row := range rows.Checks {
		put("checks", row.Seq, row)
	}
	for _, row := range rows.Repairs {
		put("repairs", row.Seq, row)
	}
}

func load[Row any](table map[int][]byte) []*Row {
	rows := make([]*Row, len(table))
	for i := range rows {
		_ = json.Unmarshal(table[i+1], &rows[i]) // it was written above
	}
	return rows
}

// restart replaces the graph by the fold of its rows, which must be the same.
func (h *host) restart() {
	s := h.stored
	restored, err := model.Restore(model.Rows{
		Header: load[model.Header](s["header"])[0], Updates: load[model.Update](s["updates"]), Claims: load[model.Claim](s["claims"]),
		Provisions: load[model.Provision](s["provisions"]), Records: load[model.Record](s["records"]), Changes: load[model.Change](s["changes"]),
		Checks: load[model.Check](s["checks"]), Repairs: load[model.Repair](s["repairs"]), LastEvent: len(h.outcome.Timeline),
	})
	if err != nil {
		h.wrong("restoring: %v", err)
		return
	}
	show := func(g *model.Graph) []string {
		snapshot := g.Snapshot()
		snapshot.Live, snapshot.Stuck = false, false // a new host looks for conflicts once more
		text, _ := json.MarshalIndent(snapshot.Work, "", "")
		return strings.Split(string(text), `"index"`)
	}
	was := show(h.graph)
	for i, row := range show(restored) {
		if row != was[i] {
			h.wrong("the rows fold to another graph:\n%s\nwas\n%s", row, was[i])
		}
	}
	h.graph = restored
}
