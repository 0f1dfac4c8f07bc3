package model

import (
	"slices"
	"strconv"

	"rouse/model/queue"
)

// Check is one run of a check command on one commit.
type Check struct {
	Seq int `json:"seq"`
	// Number counts the checks that run. It is zero for a row that needs no run:
	// a tree that has passed before, any tree if there is no check command, and
	// the output of a command that failed.
	Number int `json:"number,omitempty"`
	// ID names its run too.
	ID      string       `json:"id"`
	Why     CheckPurpose `json:"why"`
	Commit  string       `json:"commit"`
	Tree    string       `json:"tree,omitempty"`
	WorkIDs []string     `json:"workIds,omitempty"`
	// Recipe identifies the commands that it runs.
	Recipe string `json:"recipe,omitempty"`

	// Layers are the changes on top of Onto, by their commits.
	Onto    string   `json:"onto,omitempty"`
	Layers  [][]int  `json:"layers,omitempty"`
	Commits []string `json:"commits,omitempty"`
	// RecordID is the run whose result an item's own check, or an attempt's, is about.
	RecordID string `json:"recordId,omitempty"`

	// Worker is set if it runs on another machine, and Lost if it was given up there.
	Worker WorkerRef `json:"worker,omitzero"`
	Lost   bool      `json:"lost,omitempty"`

	Cancelled bool         `json:"cancelled,omitempty"`
	Outcome   CheckOutcome `json:"outcome,omitempty"`
	Failure   Failure      `json:"failure,omitzero"`
	Flake     bool         `json:"flake,omitempty"`
	// Closed means that the queue has no more use for it.
	Closed bool `json:"closed,omitempty"`
	// EndedAfter is the newest check at its end.
	EndedAfter int  `json:"endedAfter,omitempty"`
	QueuedAt   Time `json:"queuedAt"`
	BeganAt    Time `json:"beganAt,omitempty"`
	EndedAt    Time `json:"endedAt,omitempty"`
}

// CheckPurpose says why a check ran.
type CheckPurpose = queue.Purpose

// The purposes besides those of the queue's own proposals.
const (
	ForBase    CheckPurpose = "base"
	ForItem    CheckPurpose = "item"
	ForAttempt CheckPurpose = "attempt"
	ForCommand CheckPurpose = "command"
	ForFinish  CheckPurpose = "finish"
	ForDrop    CheckPurpose = "drop"
	ForLand    CheckPurpose = "land"
)

// CheckOutcome is how a check ended. It is empty until then.
type CheckOutcome string

// The outcomes of a check.
const (
	Pass CheckOutcome = "passed"
	Fail CheckOutcome = "failed"
	// Overtaken was cancelled, and CutShort was ended from outside.
	Overtaken CheckOutcome = "cancelled"
	CutShort  CheckOutcome = "interrupted"
)

// TipProof is what the checks of the result branch by itself have shown.
type TipProof struct {
	// Passed is the newest that passed. Failures counts those since, of which
	// Failed is the newest.
	Passed   int `json:"passed,omitempty"`
	Failures int `json:"failures,omitempty"`
	Failed   int `json:"failed,omitempty"`
}

func (s Settings) recipe() string { return NewID("", s.Check, s.Setup) }

// passKey identifies what is not checked twice.
func (c *Check) passKey() string { return c.Recipe + c.Tree }

func (c *Check) ofTip() bool { return c.Why == ForBase || c.Why == queue.ForTip }

// startCheck stores a check that is to run.
func (g *Graph) startCheck(row Check) *Check {
	row.Number = len(g.shownChecks) + 1
	row.ID = NewID("graph_check_", g.header.Dir, strconv.Itoa(row.Number))
	return g.newCheck(row)
}

func (g *Graph) newCheck(row Check) *Check {
	row.Seq, row.QueuedAt = len(g.checks)+1, g.now
	row.Closed = row.Layers == nil && !row.ofTip()
	if row.Outcome != "" {
		row.EndedAt, row.EndedAfter = g.now, row.Seq
	}
	g.addCheck(&row)
	g.saveCheck(&row)
	return &row
}

func (g *Graph) addCheck(c *Check) {
	if g.checks = append(g.checks, c); c.Number > 0 {
		g.shownChecks = append(g.shownChecks, c)
	}
	if !c.Closed {
		g.openChecks = append(g.openChecks, c)
	}
	if c.Outcome != "" {
		g.noteVerdict(c)
		return
	}
	if g.liveChecks = append(g.liveChecks, c); c.RecordID != "" && !c.Cancelled {
		g.runByID[c.RecordID].item.ownCheck = c
	}
}

func (g *Graph) noteVerdict(c *Check) {
	if c.Outcome == Pass && c.Number > 0 && c.Tree != "" {
		g.passes[c.passKey()] = c
	}
}

func (g *Graph) saveCheck(c *Check) {
	save(&g.unsaved.Checks, c)
	if g.queueStale = true; c.Number > 0 {
		g.touched.note(checkRow, c.Number-1)
	}
}

func (g *Graph) closeCheck(c *Check) {
	if !c.Closed {
		c.Closed, g.openChecks = true, without(g.openChecks, c)
		g.saveCheck(c)
	}
}

func (g *Graph) cancelCheck(c *Check) {
	c.Cancelled = true
	g.closeCheck(c)
	g.saveCheck(c)
	if c.RecordID != "" {
		g.runByID[c.RecordID].item.ownCheck = nil
	}
}

// LiveChecks returns the checks that have not ended.
func (g *Graph) LiveChecks() []Check {
	checks := make([]Check, len(g.liveChecks))
	for i, c := range g.liveChecks {
		checks[i] = *c
	}
	return checks
}

// CheckAt returns the check with a sequence number.
func (g *Graph) CheckAt(seq int) Check { return *g.checks[seq-1] }

// FindCheck takes a check's id or its number.
func (g *Graph) FindCheck(id string) (Check, error) {
	number, _ := strconv.Atoi(id)
	i := slices.IndexFunc(g.shownChecks, func(c *Check) bool { return c.ID == id || c.Number == number })
	if i < 0 {
		return Check{}, Errorf(InvalidInput, "graph %s has no check %q; %s lists them", g.header.ID, id, g.command("report"))
	}
	return *g.shownChecks[i], nil
}

// HoldUpCheck says what keeps a check from running just now.
func (g *Graph) HoldUpCheck(seq int, fault string) {
	if g.heldChecks[seq] != fault {
		g.heldChecks[seq] = fault
		g.touched.noteAll()
	}
}

// heldCheck returns the fault that holds up the oldest check that any does.
func (g *Graph) heldCheck() string {
	for _, c := range g.liveChecks {
		if fault := g.heldChecks[c.Seq]; fault != "" {
			return fault
		}
	}
	return ""
}

// BeginCheck notes that a check no longer waits for its turn.
func (g *Graph) BeginCheck(seq int) {
	g.HoldUpCheck(seq, "")
	if c := g.checks[seq-1]; c.BeganAt == 0 && c.Outcome == "" {
		c.BeganAt = g.now
		g.saveCheck(c)
		g.emit(EventChecking, "", Naming(CheckBegins, c.WorkIDs).saying(string(c.Why)).numbered(c.Number))
	}
}

// EndCheck records a verdict. With neither a pass nor a failure, the check was cut short.
func (g *Graph) EndCheck(seq int, passed bool, failure *Failure) {
	c := g.checks[seq-1]
	if c.Outcome != "" {
		return
	}
	switch {
	case passed:
		c.Outcome = Pass
	case c.Cancelled:
		c.Outcome = Overtaken
	case failure != nil:
		c.Outcome, c.Failure = Fail, *failure
	default:
		c.Outcome = CutShort
	}
	c.EndedAt, c.EndedAfter, g.liveChecks = g.now, len(g.checks), without(g.liveChecks, c)
	delete(g.checkWaits, seq)
	g.noteVerdict(c)
	g.saveCheck(c)
	if c.Cancelled {
		return
	}
	why := Said(c.Failure.Headline)
	if c.Lost {
		why = because(WorkerLost, c.Worker.Name)
	}
	g.emit(EventChecked, "", because(CheckEnds).numbered(c.Number).saying(string(c.Outcome)).after(why))
	if g.header.CutChecks >= MaxResumes {
		g.touched.noteAll() // what waits says whether checks keep dying
	}
	if c.Outcome != CutShort {
		g.header.CutChecks = 0
	} else if !c.Lost {
		g.header.CutChecks++
	}
	g.saveHeader()
	switch c.Outcome {
	case Pass:
		g.excuse(c)
	case Fail:
		g.refund(c, g.changesAt(slices.Concat(c.Layers...)))
	}
	switch {
	case c.RecordID != "":
		g.endOwnCheck(c)
	case c.ofTip():
		g.endTipCheck(c)
	case c.Outcome == CutShort:
		g.closeCheck(c)
	}
}

// excuse marks as flakes the failures of a commit that has now passed.
func (g *Graph) excuse(passed *Check) {
	for _, c := range slices.Backward(g.shownChecks[max(0, passed.Number-recentChecks):passed.Number]) {
		if c.Outcome == Fail && c.Commit == passed.Commit && c.Recipe == passed.Recipe {
			g.markFlake(c)
		}
	}
}

// recentChecks bounds the search for failures that a pass excuses.
const recentChecks = 64

func (g *Graph) markFlake(c *Check) {
	if !c.Flake {
		c.Flake = true
		g.closeCheck(c)
		g.saveCheck(c)
		g.emit(EventFlagged, "", because(Flaked).numbered(c.Number).saying(c.Failure.Headline))
	}
}

func (g *Graph) endTipCheck(c *Check) {
	h := &g.header
	switch g.closeCheck(c); {
	case c.Commit != h.Result.Commit:
	case c.Outcome == Pass:
		h.Result.Check, h.Proof = CheckPassed, TipProof{Passed: c.Seq}
	case c.Outcome == Fail:
		if h.Proof.Failures, h.Proof.Failed = h.Proof.Failures+1, c.Seq; g.tip().Red() {
			h.Result.Check = CheckFailed
		}
	}
}

// checksKeepDying holds off the queue once checks have been cut short so often
// in a row that they are likely to be the cause themselves.
func (g *Graph) checksKeepDying() bool { return g.header.CutChecks > MaxResumes }

// forget has some changes checked again, by closing the failures that they are in.
func (g *Graph) forget(changes []*change) {
	has := setOf(changes)
	for _, c := range slices.Clone(g.openChecks) {
		if c.Outcome == Fail && slices.ContainsFunc(g.changesAt(slices.Concat(c.Layers...)), func(held *change) bool { return has[held] }) {
			g.closeCheck(c)
		}
	}
}

// forgive forgets the failures so far, since what they met may have been mended.
func (g *Graph) forgive() {
	g.touched.noteAll()
	for _, c := range slices.Clone(g.openChecks) {
		if c.Outcome == Fail {
			g.closeCheck(c)
		}
	}
	h := &g.header
	if h.CutChecks, h.Proof.Failures = 0, 0; h.Result.Check == CheckFailed {
		h.Result.Check = CheckNone
	}
	g.saveHeader()
	g.queueStale = true
}

// Verify asks for the graph's check of a commit that the person wants, and
// returns its number. That is zero if there is no check, or the tree has passed.
func (g *Graph) Verify(why CheckPurpose, commit, tree string, workIDs []string) int {
	row := Check{Why: why, Commit: commit, Tree: tree, WorkIDs: workIDs, Recipe: g.header.Settings.recipe()}
	proven := commit == g.header.Result.Commit && g.header.Result.Check == CheckPassed
	if g.header.Settings.Check == "" || proven || g.passes[row.passKey()] != nil {
		return 0
	}
	for _, c := range g.liveChecks {
		if c.Why == why && c.passKey() == row.passKey() && !c.Cancelled {
			return c.Seq
		}
	}
	g.header.TornDown = false // it has run files again
	g.saveHeader()
	return g.startCheck(row).Seq
}

// CancelCheck ends a check for which nobody waits any more.
func (g *Graph) CancelCheck(seq int) {
	if c := g.checks[seq-1]; c.Outcome == "" {
		g.cancelCheck(c)
	}
}
