package prompt

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"rouse/model"
	"rouse/model/words"
)

// Bounds of one page of a supervisor's view.
const (
	pageEntries          = 64
	pageInstructionChars = 2000
	pageSummaryChars     = 512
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

// DetailOf bounds an item's detail for a page.
func DetailOf(d model.Detail) PageDetail {
	const maxFiles = 200
	files := append([]string{}, d.Files[:min(len(d.Files), maxFiles)]...)
	return PageDetail{
		WorkID: d.WorkID, Summary: d.Summary, ChangedFiles: files, OmittedFiles: len(d.Files) - len(files),
		CheckOutput: d.CheckOutput, Denied: d.Denied, Flags: d.Flags,
	}
}

const cursorPrefix = "work:"

// List reads the entries of one page: the item workID, or else those after the
// cursor. A cursor stays good however the graph changes.
func List(g *model.Graph, cursor, workID string) (model.Listing, error) {
	if workID != "" {
		return g.ListOne(workID)
	}
	after, wellFormed := strings.CutPrefix(cursor, cursorPrefix)
	listing, found := g.List(after, pageEntries)
	if cursor != "" && (!wellFormed || !found || after == "") {
		return listing, model.Errorf(model.InvalidInput, "the cursor %q names no entry; use a nextCursor from a view, or leave it out", model.Head(cursor, 300))
	}
	return listing, nil
}

// PageOf puts each item of a listing beside its record.
func PageOf(l model.Listing) Page {
	voice := words.Voice{GraphID: l.GraphID}
	page := Page{
		GraphID: l.GraphID, Status: l.Status, Reason: voice.Say(l.Why), Closed: l.Status.Closed() || l.Dismissed,
		Revision: l.Revision, UpdateCount: l.Revision, Goal: l.Goal, Tally: l.Tally, Result: l.Result, Agents: l.Agents,
		Work: []PageWork{}, Records: []PageRecord{}, StoppedTargets: []PageStop{}, Readiness: Readiness{Intents: []Intent{}},
	}
	for _, entry := range l.Entries {
		page.add(entry, voice)
	}
	if l.Finish != nil {
		ids := l.Finish.WorkIDs
		page.Finish = &PageFinish{ResultIDs: sortedIDs(ids[:min(len(ids), model.MaxResultIDs)]), Reason: voice.Say(l.Finish.Reason)}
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

func (p *Page) add(e model.Entry, voice words.Voice) {
	w := e.Work
	work := PageWork{
		WorkID: w.ID, Target: targetOf(w), Needs: sortedIDs(w.Needs[:min(len(w.Needs), model.MaxInputsPerWork)]), InputIDs: sortedIDs(w.Inputs),
		Replaces: w.Replaces, Status: e.Status, Reason: voice.Say(e.Why), OperatorID: e.OperatorID, RecordID: e.RecordID, Merged: e.Merged,
	}
	work.Instruction, work.InstructionTruncated = cutChars(w.Prompt+w.Run, pageInstructionChars)
	for _, earlier := range w.Earlier {
		work.SelectedResultInputs = append(work.SelectedResultInputs, Selected{earlier.GraphID, cmp.Or(earlier.RecordID, earlier.WorkID)})
	}
	if p.Work = append(p.Work, work); e.RecordID != "" {
		record := PageRecord{
			RecordID: e.RecordID, WorkID: w.ID, OperatorID: e.OperatorID, Status: e.Status, Facets: []string{"message", "terminal"}, EmittedAt: e.RecordedAt,
		}
		record.Summary, record.SummaryTruncated = cutChars(e.Summary, pageSummaryChars)
		p.Records = append(p.Records, record)
	}
	if e.Status == model.Stopped {
		p.StoppedTargets = append(p.StoppedTargets, PageStop{w.ID, voice.Cause(e.Why)})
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
