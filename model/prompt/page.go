package prompt

import (
	"cmp"
	"encoding/json"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"

	"rouse/model"
	"rouse/model/words"
)

// MaxReplyBytes bounds a tool's reply as JSON. Agent programs cut or refuse one
// that is much longer.
const MaxReplyBytes = 16_000

const (
	pageEntries = 64
	// itemBytes is what an item's own page may take before its detail.
	itemBytes = 8_000
)

// cuts bound what a page shows of each text, in characters, and of each list.
type cuts struct{ instruction, summary, prose, list int }

// A page is roomy if all its items then fit. Otherwise it is tight, and has as
// many as fit. It is bare only for one item that is too large by itself.
var (
	roomy = cuts{instruction: 2000, summary: 512, prose: model.MaxReasonChars, list: model.MaxInputsPerWork}
	tight = cuts{instruction: 200, summary: 512, prose: 500, list: model.MaxInputsPerWork}
	bare  = cuts{instruction: 100, summary: 100, prose: 100, list: 2}
)

// Page is a bounded view of a graph, for a supervisor.
type Page struct {
	GraphID     string            `json:"graphId"`
	Status      model.GraphStatus `json:"status"`
	Reason      string            `json:"reason,omitempty"`
	Closed      bool              `json:"closed"`
	Revision    int               `json:"revision"`
	UpdateCount int               `json:"updateCount"`
	Goal        string            `json:"goal,omitempty"`
	Tally       model.Tally       `json:"tally"`
	Result      model.Result      `json:"result,omitzero"`
	Agents      []string          `json:"agents"`

	Work           []PageWork   `json:"work"`
	Records        []PageRecord `json:"records"`
	StoppedTargets []PageStop   `json:"stoppedTargets"`
	Readiness      Readiness    `json:"readiness"`
	Finish         *PageFinish  `json:"finish,omitempty"`
	Omitted        Omitted      `json:"omitted"`
	NextCursor     string       `json:"nextCursor,omitempty"`
	// Detail is set when the view is of one item.
	Detail *PageDetail `json:"detail,omitempty"`
}

// PageWork is an item on a page.
type PageWork struct {
	WorkID               string           `json:"workId"`
	Target               Target           `json:"target"`
	Instruction          string           `json:"instruction"`
	InstructionTruncated bool             `json:"instructionTruncated"`
	Needs                []string         `json:"needs"`
	InputIDs             []string         `json:"inputIds"`
	SelectedResultInputs []Selected       `json:"selectedResultInputs,omitempty"`
	Replaces             string           `json:"replaces,omitempty"`
	Status               model.WorkStatus `json:"status"`
	Reason               string           `json:"reason,omitempty"`
	OperatorID           string           `json:"operatorId"`
	RecordID             string           `json:"recordId,omitempty"`
	Merged               bool             `json:"merged"`
	// An item with BestOf has attempts, of which only the Winner goes on.
	BestOf    int    `json:"bestOf,omitempty"`
	AttemptAt string `json:"attemptAt,omitempty"`
	Winner    string `json:"winner,omitempty"`
	// Verdict is that of its newest review, by Reviewer.
	Reviewer string        `json:"reviewer,omitempty"`
	Verdict  model.Verdict `json:"verdict,omitempty"`
	// OmittedIDs counts the needs and inputs that are not listed.
	OmittedIDs int `json:"omittedIds,omitempty"`
}

// Target is what runs an item: an agent, an existing operator or a command.
type Target struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// Selected names a result of an earlier graph.
type Selected struct {
	SourceGraphID string `json:"sourceGraphId"`
	ResultID      string `json:"resultId"`
}

// PageRecord is the newest record of an item on the page.
type PageRecord struct {
	RecordID         string           `json:"recordId"`
	WorkID           string           `json:"workId"`
	OperatorID       string           `json:"operatorId"`
	Status           model.WorkStatus `json:"status"`
	Summary          string           `json:"summary"`
	SummaryTruncated bool             `json:"summaryTruncated"`
	Facets           []string         `json:"facets"`
	EmittedAt        model.Time       `json:"emittedAt"`
}

// PageStop is a stopped item on the page.
type PageStop struct {
	TargetID string `json:"targetId"`
	Reason   string `json:"reason"`
}

// Readiness lists the page's items whose needs are met and which wait to start.
type Readiness struct {
	Intents []Intent `json:"intents"`
	// RoutesCount counts the results that they will be handed.
	RoutesCount int `json:"routesCount"`
}

// Intent is an item that is ready to start.
type Intent struct {
	IntentID   string   `json:"intentId"`
	WorkID     string   `json:"workId"`
	OperatorID string   `json:"operatorId"`
	InputIDs   []string `json:"inputIds"`
}

// PageFinish is the finish of a closed graph.
type PageFinish struct {
	ResultIDs []string `json:"resultIds"`
	Reason    string   `json:"reason"`
}

// Omitted counts what the graph has and the page does not.
type Omitted struct {
	Work           int `json:"work"`
	StoppedTargets int `json:"stoppedTargets"`
	Records        int `json:"records"`
	// PartialRecords is always zero: a run is recorded only when it has ended.
	PartialRecords int `json:"partialRecords"`
	Readiness      int `json:"readiness"`
}

const cursorPrefix = "work:"

// View gives the page that follows a cursor, and the part of the graph that is
// on it. A cursor stays good however the graph changes. beside is the size of
// the rest of the reply.
func View(g *model.Graph, cursor string, beside int) (Page, model.Listing, error) {
	after, wellFormed := strings.CutPrefix(cursor, cursorPrefix)
	listing, found := g.List(after, pageEntries)
	if cursor != "" && (!wellFormed || !found || after == "") {
		return Page{}, model.Listing{}, model.Errorf(model.InvalidInput, "the cursor %q names no entry; use a nextCursor from a view, or leave it out", model.Head(cursor, 300))
	}
	page, shown := fit(listing, MaxReplyBytes-beside)
	return page, shown, nil
}

// ViewOne is [View] for one item. It leaves room for [Page.AddDetail].
func ViewOne(g *model.Graph, workID string) (Page, model.Listing, error) {
	listing, err := g.ListOne(workID)
	page, shown := fit(listing, itemBytes)
	return page, shown, err
}

func fit(l model.Listing, room int) (Page, model.Listing) {
	for _, c := range []cuts{roomy, tight} {
		if page := c.page(l); sizeOf(page) <= room {
			return page, l
		}
	}
	n := sort.Search(len(l.Entries), func(n int) bool { return sizeOf(tight.page(first(l, n+1))) > room })
	if n == 0 {
		return bare.page(first(l, 1)), first(l, 1)
	}
	return tight.page(first(l, n)), first(l, n)
}

func first(l model.Listing, n int) model.Listing {
	if n < len(l.Entries) {
		l.Entries, l.More = l.Entries[:n], true
	}
	return l
}

func sizeOf[T any](value T) int {
	encoded, _ := json.Marshal(value) // plain data
	return len(encoded)
}

func (c cuts) say(text string) string {
	text, _ = cutChars(text, c.prose)
	return text
}

func (c cuts) ids(ids []string) []string { return sortedIDs(ids[:min(len(ids), c.list)]) }

// page puts each item of a listing beside its record.
func (c cuts) page(l model.Listing) Page {
	voice := words.Voice{GraphID: l.GraphID}
	page := Page{
		GraphID: l.GraphID, Status: l.Status, Reason: c.say(voice.Say(l.Why)), Closed: l.Status.Closed() || l.Dismissed,
		Revision: l.Revision, UpdateCount: l.Revision, Goal: c.say(l.Goal), Tally: l.Tally, Result: l.Result, Agents: l.Agents[:min(len(l.Agents), c.list)],
		Work: []PageWork{}, Records: []PageRecord{}, StoppedTargets: []PageStop{}, Readiness: Readiness{Intents: []Intent{}},
	}
	for _, entry := range l.Entries {
		page.add(entry, voice, c)
	}
	if l.Finish != nil {
		page.Finish = &PageFinish{ResultIDs: c.ids(l.Finish.WorkIDs), Reason: c.say(voice.Say(l.Finish.Reason))}
	}
	if l.More {
		page.NextCursor = cursorPrefix + l.Entries[len(l.Entries)-1].WorkID
	}
	page.Omitted = Omitted{
		Work: l.Items - len(page.Work), StoppedTargets: l.Tally.Stopped - len(page.StoppedTargets),
		Records: l.Records - len(page.Records), Readiness: l.Ready - len(page.Readiness.Intents),
	}
	return page
}

func (p *Page) add(e model.Entry, voice words.Voice, c cuts) {
	w := e.Work
	work := PageWork{
		WorkID: w.ID, Target: targetOf(w), Needs: c.ids(w.Needs), InputIDs: c.ids(w.Inputs),
		Replaces: w.Replaces, Status: e.Status, Reason: c.say(voice.Say(e.Why)), OperatorID: e.OperatorID, RecordID: e.RecordID, Merged: e.Merged,
		BestOf: e.BestOf, AttemptAt: e.AttemptAt, Winner: e.Winner, Reviewer: e.Reviewer, Verdict: e.Verdict,
	}
	work.Instruction, work.InstructionTruncated = cutChars(w.Prompt+w.Run, c.instruction)
	for _, earlier := range w.Earlier[:min(len(w.Earlier), c.list)] {
		work.SelectedResultInputs = append(work.SelectedResultInputs, Selected{earlier.GraphID, cmp.Or(earlier.RecordID, earlier.WorkID)})
	}
	work.OmittedIDs = len(w.Needs) + len(w.Inputs) + len(w.Earlier) - len(work.Needs) - len(work.InputIDs) - len(work.SelectedResultInputs)
	if p.Work = append(p.Work, work); e.RecordID != "" {
		record := PageRecord{
			RecordID: e.RecordID, WorkID: w.ID, OperatorID: e.OperatorID, Status: e.Status, Facets: []string{"message", "terminal"}, EmittedAt: e.RecordedAt,
		}
		record.Summary, record.SummaryTruncated = cutChars(e.Summary, c.summary)
		p.Records = append(p.Records, record)
	}
	if e.Status == model.Stopped {
		p.StoppedTargets = append(p.StoppedTargets, PageStop{w.ID, c.say(voice.Cause(e.Why))})
	}
	if e.Ready {
		inputs := slices.Concat(work.InputIDs, work.Needs)
		p.Readiness.RoutesCount += len(inputs)
		p.Readiness.Intents = append(p.Readiness.Intents, Intent{model.NewID("graph_intent_", p.GraphID, w.ID), w.ID, e.OperatorID, sortedIDs(inputs)})
	}
}

func targetOf(w model.Work) Target {
	switch {
	case w.Operator != "":
		return Target{"operator", w.Operator}
	case w.Run != "":
		return Target{"command", "sh"}
	}
	return Target{"agent", w.Agent}
}

func sortedIDs(ids []string) []string {
	sorted := append([]string{}, ids...)
	slices.SortFunc(sorted, model.CompareIDs)
	return sorted
}

func cutChars(text string, maxChars int) (string, bool) {
	for i, r := range text {
		if maxChars -= utf16.RuneLen(r); maxChars < 0 {
			return text[:i] + "…", true
		}
	}
	return text, false
}
