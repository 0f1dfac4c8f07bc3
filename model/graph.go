package model

import (
	"slices"

	"rouse/model/queue"
)

// Graph is the fold of one graph's rows. Every index in it is kept up to date
// as rows change, so that no decision rereads the history.
type Graph struct {
	header  Header
	updates []*Update
	closing *Update
	items   []*item
	runs    []*run
	changes []*change
	checks  []*Check
	repairs []*repair
	wakes   []*wake
	// results are the runs that ended their item, by Record.Result.
	results []*run

	updateByID   map[string]*Update
	itemByID     map[string]*item
	itemByFolded map[string]*item
	operatorByID map[string]*operator
	runByID      map[string]*run // by claim id and by record id
	wakeByID     map[string]*wake
	attemptByID  map[string]*Attempt

	ready   map[string]*readyQueue // by provider
	running []*run
	// lostRuns may still be going on at their workers.
	lostRuns []*run
	// unheard have lately become ready for a verdict, which they may not need.
	unheard   []*item
	openWakes []*wake
	// delivering holds the attempts that have begun and not completed.
	delivering []*Attempt
	pool       pool

	// byOrigin has each change as it now stands. stack has the merged ones in order.
	byOrigin              map[int]*change
	stack, waiting, mends []*change
	// shownChecks are those that run, by Check.Number, and openChecks those that
	// the queue still weighs. passes has them by what they proved.
	shownChecks, liveChecks, openChecks []*Check
	passes                              map[string]*Check
	openRepairs                         []*repair
	conflictsIn                         map[string]int
	// decision is the queue's last, which is out of date while queueStale is set.
	// pulled are the changes kept aside that it took along, and probed those
	// last seen to build in order.
	decision   queue.Decision
	queueStale bool
	pulled     map[*change]bool
	probed     []queue.ID
	hasTrees   bool
	// blocked is why some changes can go no further, if that is so.
	blocked Reason
	// takenOut are the items that the stack lost when the graph was last reopened, or by a choice since.
	takenOut []string
	reopened bool

	tally  Tally
	spent  Usage
	turns  int
	counts struct{ provisions, records, attempts, events int }
	// lastFailure numbers the newest result that is a failure, other than those in failedAttempts.
	lastFailure    int
	failedAttempts []*run

	// What the host sees of the world outside. It is told again after a restart.
	session      SessionState
	sessionWhy   string
	holdup       string
	holdupPasses bool
	// crowdedBy is the cap on all graphs, while that keeps an item from starting.
	crowdedBy int
	// heldChecks has the fault that keeps each of some checks from running.
	heldChecks map[int]string
	// checkWaits has why some checks are without their worker.
	checkWaits map[int]Reason

	now       Time
	restoring bool
	unsaved   Rows
	touched   touchLog
}

// NewGraph begins a graph. Its first [Graph.Step] yields the header's row.
func NewGraph(header Header) *Graph {
	header.Result = Result{Branch: ResultBranch(header.ID), Commit: header.Base, Check: CheckNone}
	g := emptyGraph(header)
	g.now = header.CreatedAt
	g.saveHeader()
	g.emit(EventCreated, "", header.Origin())
	return g
}

// Origin says what the graph's work starts from.
func (h Header) Origin() Reason {
	origin := because(StartsFrom, h.BaseBranch).saying(h.Base)
	if h.EditsLeftOut {
		origin.Number = 1
	}
	return origin
}

func emptyGraph(header Header) *Graph {
	return &Graph{
		header:       header,
		updateByID:   map[string]*Update{},
		itemByID:     map[string]*item{},
		itemByFolded: map[string]*item{},
		operatorByID: map[string]*operator{},
		runByID:      map[string]*run{},
		wakeByID:     map[string]*wake{},
		attemptByID:  map[string]*Attempt{},
		ready:        map[string]*readyQueue{},
		pool:         pool{holder: map[string]*operator{}},
		byOrigin:     map[int]*change{},
		passes:       map[string]*Check{},
		conflictsIn:  map[string]int{},
		heldChecks:   map[int]string{},
		checkWaits:   map[int]Reason{},
		session:      SessionUnknown,
	}
}

// KeepSeen takes over, from an earlier fold of the same graph, what the host
// has seen of the world outside. No row holds that.
func (g *Graph) KeepSeen(earlier *Graph) {
	g.session, g.sessionWhy, g.holdup, g.heldChecks = earlier.session, earlier.sessionWhy, earlier.holdup, earlier.heldChecks
	g.holdupPasses, g.crowdedBy, g.checkWaits = earlier.holdupPasses, earlier.crowdedBy, earlier.checkWaits
	for _, r := range g.running {
		if seen := earlier.runByID[r.ID]; seen != nil {
			r.progress = seen.progress
		}
	}
}

// Header returns the graph's header.
func (g *Graph) Header() Header { return g.header }

// Revision is the number of updates in the schedule.
func (g *Graph) Revision() int { return len(g.updates) }

// Closed reports whether the graph is finished or stopped.
func (g *Graph) Closed() bool { return g.closing != nil }

// Step makes one change at the time now, then draws what follows from it: the
// queue's verdicts, a pause at the budget, a wake, a word to the person. It returns the rows to
// write. Methods check before they change anything, so after an error there are
// rows only if change did several things; the fold must then be thrown away.
func (g *Graph) Step(now Time, change func(*Graph) error) (Rows, error) {
	g.now = now
	err := change(g)
	if err == nil {
		g.Settle()
		g.finishByItself()
		g.enforceBudget()
		g.liftFaultHolds()
		g.raiseWake()
		g.callForAttention()
	}
	rows := g.unsaved
	g.unsaved = Rows{}
	return rows, err
}

func (g *Graph) saveHeader() { g.unsaved.Header = &g.header }

// save notes a changed row once, however often a step touches it in a row.
func save[Row any](table *[]*Row, row *Row) {
	if n := len(*table); n == 0 || (*table)[n-1] != row {
		*table = append(*table, row)
	}
}

func without[T comparable](list []T, gone T) []T {
	if i := slices.Index(list, gone); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

func (g *Graph) emit(kind EventKind, workID string, why Reason) Event {
	if g.restoring {
		return Event{}
	}
	g.counts.events++
	event := Event{Seq: g.counts.events, At: g.now, GraphID: g.header.ID, Kind: kind, WorkID: workID, Why: why}
	g.unsaved.Events = append(g.unsaved.Events, &event)
	return event
}

// notify emits an event that the person should hear of even when away.
func (g *Graph) notify(kind EventKind, workID string, why Reason) {
	event := g.emit(kind, workID, why)
	if g.header.Settings.Notify != "" {
		g.header.Notices = append(slices.Clip(g.header.Notices), event)
		g.saveHeader()
	}
}

// Notified forgets the notices up to the event numbered seq.
func (g *Graph) Notified(seq int) {
	g.header.Notices = slices.DeleteFunc(slices.Clone(g.header.Notices), func(e Event) bool { return e.Seq <= seq })
	g.saveHeader()
}

// command spells out what the person can type, for errors.
func (g *Graph) command(verb string) string { return Typed(verb, g.header.ID) }

func (g *Graph) item(id string) (*item, error) {
	if it := g.itemByID[id]; it != nil {
		return it, nil
	}
	return nil, Errorf(InvalidInput, "graph %s has no item %q; %s lists them", g.header.ID, id, g.command("status"))
}

// addressed is the item that words or a look are meant for: of a contest, its winner.
func (g *Graph) addressed(id string) (*item, error) {
	it, err := g.item(id)
	if err != nil {
		return nil, err
	}
	return it.winner(), nil
}

func (g *Graph) checkOpen() error { return g.Overview().CheckOpen() }

func (g *Graph) checkRevision(read int) error {
	if read != g.Revision() {
		return Errorf(RevisionConflict, "the schedule is at revision %d, not %d", g.Revision(), read)
	}
	return nil
}

func setOf[T comparable](members []T) map[T]bool {
	set := make(map[T]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}

// Flag puts something that the person should know in the timeline.
func (g *Graph) Flag(text string) { g.emit(EventFlagged, "", Said(text)) }

// TearDown records that the graph's trees and run files are gone.
func (g *Graph) TearDown() {
	g.header.TornDown = true
	g.saveHeader()
	g.touched.noteAll()
	g.emit(EventTornDown, "", because(TreesRemoved))
}
