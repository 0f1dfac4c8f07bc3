package model

import (
	"slices"
	"strings"
)

// Graph is the fold of one graph's rows. Every index in it is kept up to date
// as rows change, so that no decision rereads the history.
type Graph struct {
	header  Header
	updates []*Update
	closing *Update
	items   []*item
	runs    []*run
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

	ready     map[string]*readyQueue // by provider
	live      []*run
	merging   []*item
	openWakes []*wake
	// delivering holds the attempts that have begun and not completed.
	delivering []*Attempt
	pool       pool

	tally       Tally
	spent       Usage
	turns       int
	lastFailure int
	counts      struct{ provisions, bindings, records, attempts, events int }

	// What the host sees of the world outside. It is told again after a restart.
	session    SessionState
	sessionWhy string
	holdup     string

	now       Time
	restoring bool
	unsaved   Rows
	changes   changeLog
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
func (h Header) Origin() string {
	text := "from " + ShortCommit(h.Base)
	switch {
	case h.Predecessor != "":
		text += ", the result of " + h.Predecessor
	case h.BaseBranch != "":
		text += " on " + h.BaseBranch
	}
	if h.EditsLeftOut {
		text += "; your uncommitted edits are left out"
	}
	return text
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
		session:      SessionUnknown,
	}
}

// Header returns the graph's header.
func (g *Graph) Header() Header { return g.header }

// Revision is the number of updates in the schedule.
func (g *Graph) Revision() int { return len(g.updates) }

// Closed reports whether the graph is finished or stopped.
func (g *Graph) Closed() bool { return g.closing != nil }

// Step makes one change at the time now, then draws what follows from it: a
// pause at the budget, a wake, a word to the person. It returns the rows to
// write. Methods check before they change anything, so after an error there are
// rows only if change did several things; the fold must then be thrown away.
func (g *Graph) Step(now Time, change func(*Graph) error) (Rows, error) {
	g.now = now
	err := change(g)
	if err == nil {
		g.enforceBudget()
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

func (g *Graph) emit(kind EventKind, workID, text string) Event {
	if g.restoring {
		return Event{}
	}
	g.counts.events++
	event := Event{Seq: g.counts.events, At: g.now, GraphID: g.header.ID, Kind: kind, WorkID: workID, Text: text}
	g.unsaved.Events = append(g.unsaved.Events, &event)
	return event
}

// notify emits an event that the person should hear of even when away.
func (g *Graph) notify(kind EventKind, workID, text string) {
	event := g.emit(kind, workID, text)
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

// command spells out what the person can type, for reasons and errors.
func (g *Graph) command(verb string, args ...string) string {
	words := []string{"rouse", verb, Quote(g.header.ID)}
	for _, arg := range args {
		words = append(words, Quote(arg))
	}
	return "`" + strings.Join(words, " ") + "`"
}

func (g *Graph) item(id string) (*item, error) {
	if it := g.itemByID[id]; it != nil {
		return it, nil
	}
	return nil, Errorf(InvalidInput, "graph %s has no item %q; %s lists them", g.header.ID, id, g.command("status"))
}

func (g *Graph) checkOpen() error {
	if g.closing != nil {
		return Errorf(GraphClosed, "graph %s is %s and takes no more changes", g.header.ID, g.status())
	}
	return nil
}

func (g *Graph) checkRevision(read int) error {
	if read != g.Revision() {
		return Errorf(RevisionConflict, "the schedule is at revision %d, not %d", g.Revision(), read)
	}
	return nil
}
