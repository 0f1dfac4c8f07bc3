package model

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"
)

// Bounds of one page of a supervisor's view.
const (
	pageEntries          = 64
	pageInstructionChars = 2000
	pageSummaryChars     = 512
)

// Page is a bounded view of a graph, for a supervisor.
type Page struct {
	GraphID     string      `json:"graphId"`
	Status      GraphStatus `json:"status"`
	Reason      string      `json:"reason,omitempty"`
	Closed      bool        `json:"closed"`
	Revision    int         `json:"revision"`
	UpdateCount int         `json:"updateCount"`
	Goal        string      `json:"goal,omitempty"`
	Tally       Tally       `json:"tally"`
	Result      Result      `json:"result,omitzero"`
	Agents      []string    `json:"agents"`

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
	WorkID               string     `json:"workId"`
	Target               Target     `json:"target"`
	Instruction          string     `json:"instruction"`
	InstructionTruncated bool       `json:"instructionTruncated"`
	Needs                []string   `json:"needs"`
	InputIDs             []string   `json:"inputIds"`
	SelectedResultInputs []Selected `json:"selectedResultInputs,omitempty"`
	Replaces             string     `json:"replaces,omitempty"`
	Status               WorkStatus `json:"status"`
	Reason               string     `json:"reason,omitempty"`
	OperatorID           string     `json:"operatorId"`
	RecordID             string     `json:"recordId,omitempty"`
	Merged               bool       `json:"merged"`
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
	RecordID         string     `json:"recordId"`
	WorkID           string     `json:"workId"`
	OperatorID       string     `json:"operatorId"`
	Status           WorkStatus `json:"status"`
	Summary          string     `json:"summary"`
	SummaryTruncated bool       `json:"summaryTruncated"`
	Facets           []string   `json:"facets"`
	EmittedAt        Time       `json:"emittedAt"`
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

// PageDetail is the whole of one item's result.
type PageDetail struct {
	WorkID       string   `json:"workId"`
	Summary      string   `json:"summary"`
	ChangedFiles []string `json:"changedFiles"`
	OmittedFiles int      `json:"omittedFiles,omitempty"`
	CheckOutput  string   `json:"checkOutput"`
	Denied       []string `json:"deniedTools,omitempty"`
	Flags        []string `json:"flags,omitempty"`
}

// ForSupervisor bounds a detail for a page.
func (d Detail) ForSupervisor() PageDetail {
	const maxFiles = 200
	files := append([]string{}, d.Files[:min(len(d.Files), maxFiles)]...)
	return PageDetail{
		WorkID: d.WorkID, Summary: d.Summary, ChangedFiles: files, OmittedFiles: len(d.Files) - len(files),
		CheckOutput: d.CheckOutput, Denied: d.Denied, Flags: d.Flags,
	}
}

// Page lists items in the order they were scheduled, from after the cursor,
// each beside its record. A cursor stays good however the graph changes.
func (g *Graph) Page(cursor string) (Page, error) {
	from := 0
	if cursor != "" {
		id, ok := strings.CutPrefix(cursor, "work:")
		if !ok || g.itemByID[id] == nil {
			return Page{}, Errorf(InvalidInput, "the cursor %q names no entry; use a nextCursor from a view, or leave it out", Head(cursor, 300))
		}
		from = g.itemByID[id].index + 1
	}
	to := min(from+pageEntries, len(g.items))
	page := g.pageOf(g.items[from:to])
	if to < len(g.items) {
		page.NextCursor = "work:" + g.items[to-1].ID
	}
	return page, nil
}

// PageOf is a page with one item.
func (g *Graph) PageOf(id string) (Page, error) {
	it, err := g.resolve(id)
	if err != nil {
		return Page{}, err
	}
	return g.pageOf([]*item{it}), nil
}

func (g *Graph) pageOf(items []*item) Page {
	page := Page{
		GraphID: g.header.ID, Status: g.status(), Reason: g.graphReason(), Closed: g.closing != nil,
		Revision: g.Revision(), UpdateCount: g.Revision(), Goal: g.header.Supervisor.Goal, Tally: g.tally,
		Result: g.header.Result, Agents: g.header.Settings.AgentNames(),
		Work: []PageWork{}, Records: []PageRecord{}, StoppedTargets: []PageStop{}, Readiness: Readiness{Intents: []Intent{}},
	}
	for _, it := range items {
		g.addToPage(&page, it)
	}
	if g.status() == GraphFinished {
		ids := g.closing.Finish.WorkIDs
		page.Finish = &PageFinish{ResultIDs: sortedIDs(ids[:min(len(ids), MaxResultIDs)]), Reason: g.closing.Finish.Reason}
	}
	page.Omitted = Omitted{
		Work: len(g.items) - len(page.Work), StoppedTargets: g.tally.Stopped - len(page.StoppedTargets),
		Records: g.counts.records - len(page.Records), Readiness: g.readyCount() - len(page.Readiness.Intents),
	}
	return page
}

func (g *Graph) addToPage(page *Page, it *item) {
	work := PageWork{
		WorkID: it.ID, Target: it.target(), Needs: sortedIDs(it.Needs[:min(len(it.Needs), MaxInputsPerWork)]), InputIDs: sortedIDs(it.Inputs),
		Replaces: it.Replaces, Status: it.status, Reason: g.reason(it), OperatorID: it.operator.id, Merged: it.merged,
	}
	work.Instruction, work.InstructionTruncated = cutChars(it.Prompt+it.Run, pageInstructionChars)
	for _, earlier := range it.Earlier {
		work.SelectedResultInputs = append(work.SelectedResultInputs, Selected{earlier.GraphID, cmp.Or(earlier.RecordID, earlier.WorkID)})
	}
	if it.last != nil {
		record := PageRecord{
			RecordID: it.last.record.ID, WorkID: it.ID, OperatorID: it.operator.id, Status: it.status,
			Facets: []string{"message", "terminal"}, EmittedAt: it.last.EndedAt,
		}
		record.Summary, record.SummaryTruncated = cutChars(it.last.record.Summary, pageSummaryChars)
		work.RecordID, page.Records = record.RecordID, append(page.Records, record)
	}
	page.Work = append(page.Work, work)
	if it.status == Stopped {
		page.StoppedTargets = append(page.StoppedTargets, PageStop{it.ID, cmp.Or(it.stopReason, work.Reason)})
	}
	if it.phase == ready {
		inputs := slices.Concat(work.InputIDs, work.Needs)
		page.Readiness.RoutesCount += len(inputs)
		page.Readiness.Intents = append(page.Readiness.Intents,
			Intent{NewID("graph_intent_", g.header.ID, it.ID), it.ID, it.operator.id, sortedIDs(inputs)})
	}
}

func (w *Work) target() Target {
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
	slices.SortFunc(sorted, CompareIDs)
	return sorted
}

func cutChars(text string, maxChars int) (string, bool) {
	for i, r := range text {
		if maxChars -= utf16.RuneLen(r); maxChars < 0 {
			return text[:i] + ellipsis, true
		}
	}
	return text, false
}

// WorkID returns the item that an id names, which may be that of a record.
func (g *Graph) WorkID(id string) (string, bool) {
	it, err := g.resolve(id)
	if err != nil {
		return id, false
	}
	return it.ID, true
}
