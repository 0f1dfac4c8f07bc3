package model

import (
	"strconv"
	"strings"
)

// GraphStatus is the state of a graph.
type GraphStatus string

// The states of a graph. Stopped is final; the person can reopen one that has finished.
const (
	GraphActive   GraphStatus = "active"
	GraphPaused   GraphStatus = "paused"
	GraphStopped  GraphStatus = "stopped"
	GraphFinished GraphStatus = "finished"
)

// Closed reports whether the schedule takes no more updates.
func (s GraphStatus) Closed() bool { return s == GraphStopped || s == GraphFinished }

// WorkStatus is the state of an item. One that has succeeded runs again only
// to resolve a conflict, or when the stack is rebuilt.
type WorkStatus string

// The states of an item.
const (
	Waiting     WorkStatus = "waiting"
	Running     WorkStatus = "running"
	Succeeded   WorkStatus = "succeeded"
	Failed      WorkStatus = "failed"
	Interrupted WorkStatus = "interrupted"
	Blocked     WorkStatus = "blocked"
	Stopped     WorkStatus = "stopped"
	Superseded  WorkStatus = "superseded"
)

// CheckStatus is what the graph's check said of a commit.
type CheckStatus string

// The values of a check.
const (
	CheckNone   CheckStatus = "none"
	CheckPassed CheckStatus = "passed"
	CheckFailed CheckStatus = "failed"
)

// Result is the tip of a graph's result branch.
type Result struct {
	Branch string      `json:"branch"`
	Commit string      `json:"commit"`
	Check  CheckStatus `json:"check"`
}

// Tally counts a graph's items by status. Total leaves out superseded ones.
type Tally struct {
	Total       int `json:"total"`
	Waiting     int `json:"waiting"`
	Running     int `json:"running"`
	Succeeded   int `json:"succeeded"`
	Failed      int `json:"failed"`
	Interrupted int `json:"interrupted"`
	Blocked     int `json:"blocked"`
	Stopped     int `json:"stopped"`
}

// Overview is a graph in brief. Its size does not grow with the graph.
type Overview struct {
	GraphID string      `json:"graphId"`
	Status  GraphStatus `json:"status"`
	Plan    string      `json:"plan,omitempty"`
	// Why says why the graph is paused, closed or held up, and Needs what the
	// person should do. Package words puts them in Reason and Attention, and
	// does the like for each view below.
	Why       Reason `json:"why,omitzero"`
	Needs     Reason `json:"needs,omitzero"`
	Reason    string `json:"reason"`
	Attention string `json:"attention,omitempty"`
	// Trouble is what the merge queue cannot get past, and a retry checks again.
	Trouble Reason `json:"trouble,omitzero"`
	// Stuck means nothing more happens until someone acts.
	Stuck bool `json:"stuck"`
	// Live means a run, a merge, a timer or an open wake needs a host.
	Live bool `json:"live"`
	// Waking means that a turn started by a wake is not known to have ended.
	Waking bool `json:"waking,omitempty"`

	Revision   int    `json:"revision"`
	Base       string `json:"base"`
	BaseBranch string `json:"baseBranch,omitempty"`
	// Behind counts the commits that BaseBranch has gained. Only git can tell, so
	// it is zero until whoever shows the graph has asked.
	Behind int `json:"behind,omitempty"`
	// EditsLeftOut means the checkout had uncommitted edits, which Base lacks.
	EditsLeftOut bool   `json:"editsLeftOut,omitempty"`
	Result       Result `json:"result"`
	// Landed is the commit that land made.
	Landed   string `json:"landed,omitempty"`
	TornDown bool   `json:"tornDown,omitempty"`

	Root string `json:"rootSessionId,omitempty"`
	Goal string `json:"goal,omitempty"`
	// Dismissed means that a finish has closed the graph to its supervisor.
	Dismissed bool `json:"dismissed,omitempty"`

	Jobs  int   `json:"jobs"`
	Tally Tally `json:"tally"`
	// Queued counts those of the running items that only wait to merge.
	Queued    int   `json:"queued,omitempty"`
	Usage     Usage `json:"usage"`
	CreatedAt Time  `json:"createdAt"`
	ClosedAt  Time  `json:"closedAt,omitempty"`
	// Rows counts what the graph has stored, by which a lost row is noticed.
	Rows int `json:"rows"`
	// LastEvent is the sequence number of the newest event.
	LastEvent int `json:"lastEvent"`
}

// HasResult reports whether the result branch holds any work.
func (o Overview) HasResult() bool { return o.Result.Commit != "" && o.Result.Commit != o.Base }

// MayFallBehind reports whether it matters to the graph that its branch moves.
func (o Overview) MayFallBehind() bool {
	return o.BaseBranch != "" && o.Landed == "" && (!o.Status.Closed() || o.Status == GraphFinished && o.HasResult())
}

// Snapshot is a graph in full, or the rows of it that changed.
type Snapshot struct {
	Overview
	// HostPID is zero when the store was read with no host running.
	HostPID    int          `json:"hostPid"`
	Supervisor SessionState `json:"supervisor,omitempty"`
	// Agents are the names that new work may use; the default is first.
	Agents []string    `json:"agents"`
	Work   []WorkView  `json:"work"`
	Claims []ClaimView `json:"claims"`
	Checks []CheckView `json:"checks"`
	Wakes  []WakeView  `json:"wakes"`
	// Workers are known while the host has use for a hub.
	Workers *Workers `json:"workers,omitempty"`
}

// WorkView is an item's row.
type WorkView struct {
	// Index is the row's place among the graph's items, from 0. It never changes.
	Index  int        `json:"index"`
	WorkID string     `json:"workId"`
	Status WorkStatus `json:"status"`
	// Why says why the item is not moving and what would move it, or which step
	// a running item is at.
	Why    Reason `json:"why,omitzero"`
	Reason string `json:"reason"`
	// Title is the start of the prompt or command, on one line.
	Title string `json:"title"`
	// Agent is empty for a command.
	Agent string `json:"agent,omitempty"`
	// Needs holds every item that this one waits for. They may come later in
	// the list.
	Needs      []string `json:"needs,omitempty"`
	OperatorID string   `json:"operatorId,omitempty"`
	// Conversation is the agent program's own id for its latest run's conversation.
	Conversation string `json:"conversation,omitempty"`

	Summary  string `json:"summary"`
	RecordID string `json:"recordId"`
	Commit   string `json:"commit"`
	Branch   string `json:"branch,omitempty"`
	// Worktree is empty if that is on another machine. Worker is where it runs, or its own last run was.
	Worktree string `json:"worktree"`
	Worker   string `json:"worker,omitempty"`
	// Queued means that its change waits to merge.
	Queued bool `json:"queued,omitempty"`
	Merged bool `json:"merged"`
	// Optional marks merge: false, which a default finish leaves out.
	Optional bool `json:"optional,omitempty"`
	Dropped  bool `json:"dropped,omitempty"`
	// BestOf counts the attempts that this item judges, and Winner is the one taken.
	BestOf int    `json:"bestOf,omitempty"`
	Winner string `json:"winner,omitempty"`
	// AttemptAt is the item that this one attempts. Choosable means that it could be made the winner.
	AttemptAt string `json:"attemptAt,omitempty"`
	Choosable bool   `json:"choosable,omitempty"`
	// Reviewer is the agent of its newest review, and Verdict what that came to.
	Reviewer string  `json:"reviewer,omitempty"`
	Verdict  Verdict `json:"verdict,omitempty"`
	// Flagged counts the notes for a reviewer, and Flag is the one to read first.
	Flagged int    `json:"flagged,omitempty"`
	Flag    Reason `json:"flag,omitzero"`

	Attempts  int   `json:"attempts"`
	Repairs   int   `json:"repairs,omitempty"`
	Usage     Usage `json:"usage,omitzero"`
	StartedAt Time  `json:"startedAt,omitempty"`
	EndedAt   Time  `json:"endedAt,omitempty"`
	// RepairUsage is the part of Usage that went on repairs.
	RepairUsage Usage `json:"repairUsage,omitzero"`
	// BetweenMs is the time between its runs, such as a wait for a limit.
	BetweenMs int64 `json:"betweenMs,omitempty"`
	// Activity is a live run's latest line of output.
	Activity   string `json:"activity,omitempty"`
	ActivityAt Time   `json:"activityAt,omitempty"`
	Ask        *Ask   `json:"ask,omitempty"`
}

// Gist is the summary in one line. An agent leads with its outcome, and a
// command ends with it.
func (w *WorkView) Gist() string {
	if w.Agent == "" {
		return LastLine(w.Summary)
	}
	return opening(w.Summary)
}

func opening(answer string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(Head(answer, 1000)), "\n\n")
	return OneLine(paragraph, 200)
}

// ClockStart is when a clock that counts only the item's runs would have started.
func (w *WorkView) ClockStart() Time { return w.StartedAt + Time(w.BetweenMs) }

// Admission is how far a claim got. It never moves backwards.
type Admission string

// The states of a claim.
const (
	Claimed   Admission = "claimed"
	Executing Admission = "executing"
	Cancelled Admission = "cancelled"
)

// Purpose says why a claim was made.
type Purpose string

// The purposes of a claim.
const (
	FirstRun  Purpose = "first"
	RetryRun  Purpose = "retry"
	ResumeRun Purpose = "resume"
	RepairRun Purpose = "repair"
	// These keep nothing of their tree.
	ReviewRun Purpose = "review"
	JudgeRun  Purpose = "judge"
	ListRun   Purpose = "list"
	// ByHand is what the person does in the item's tree.
	ByHand Purpose = "hand"
)

// Outcome is how a run ended.
type Outcome string

// The outcomes of a run.
const (
	RunSucceeded   Outcome = "succeeded"
	RunFailed      Outcome = "failed"
	RunInterrupted Outcome = "interrupted"
	RunStopped     Outcome = "stopped"
	// RunLimited met a provider's limit or an expired login, and spends no attempt.
	RunLimited Outcome = "limited"
)

// ClaimView is a claim's row, and one bar of the timeline.
type ClaimView struct {
	Index     int       `json:"index"`
	ClaimID   string    `json:"claimId"`
	WorkID    string    `json:"workId"`
	RunID     string    `json:"runId"`
	Admission Admission `json:"admissionStatus"`
	// Attempt counts the item's claims, from 1. Its reviews are counted apart.
	Attempt  int     `json:"attempt"`
	Purpose  Purpose `json:"purpose"`
	Reviewer string  `json:"reviewer,omitempty"`
	Verdict  Verdict `json:"verdict,omitempty"`
	Worker   string  `json:"worker,omitempty"`
	// Outcome is empty while the run lasts, and if it never began.
	Outcome   Outcome `json:"outcome,omitempty"`
	Why       Reason  `json:"why,omitzero"`
	Reason    string  `json:"reason,omitempty"`
	ClaimedAt Time    `json:"claimedAt"`
	EndedAt   Time    `json:"endedAt,omitempty"`
}

// CheckView is a check's row.
type CheckView struct {
	Number  int          `json:"number"`
	CheckID string       `json:"checkId"`
	Commit  string       `json:"commit"`
	WorkIDs []string     `json:"workIds"`
	Purpose CheckPurpose `json:"purpose"`
	Worker  string       `json:"worker,omitempty"`
	// Outcome is empty while it waits for its turn or runs.
	Outcome  CheckOutcome `json:"outcome,omitempty"`
	Flake    bool         `json:"flake,omitempty"`
	Headline string       `json:"headline,omitempty"`
	QueuedAt Time         `json:"queuedAt"`
	BeganAt  Time         `json:"beganAt,omitempty"`
	EndedAt  Time         `json:"endedAt,omitempty"`
}

// WakeView is a wake's row.
type WakeView struct {
	Index        int        `json:"index"`
	WakeID       string     `json:"wakeId"`
	Status       WakeStatus `json:"status"`
	AttemptCount int        `json:"attemptCount"`
	// DueAt is the earliest time of the next attempt; zero while the wake is
	// held for results.
	DueAt   Time   `json:"dueAt"`
	RecurMs int64  `json:"recurMs,omitempty"`
	Note    string `json:"note,omitempty"`
	// Why says what an open wake waits for, or why a closed one ended.
	Why       Reason    `json:"why,omitzero"`
	Reason    string    `json:"reason,omitempty"`
	CreatedAt Time      `json:"createdAt"`
	Attempts  []Attempt `json:"attempts,omitempty"`
}

// Name is the id that a person chose, or the number of a wake that rouse raised.
func (w *WakeView) Name() string {
	if strings.HasPrefix(w.WakeID, ownWakePrefix) {
		return strconv.Itoa(w.Index + 1)
	}
	return w.WakeID
}

// Detail is everything about one item.
type Detail struct {
	WorkView
	// Instruction is the whole prompt or command.
	Instruction string   `json:"instruction"`
	Files       []string `json:"files,omitempty"`
	// CheckOutput is the failing part of its last failed check, or the files of its last conflict.
	CheckOutput string       `json:"checkOutput,omitempty"`
	Denied      []string     `json:"denied,omitempty"`
	Reviews     []ReviewView `json:"reviews,omitempty"`
	// Redoes are the items that start again if this attempt is chosen.
	Redoes []string `json:"redoes,omitempty"`
	// Notes are what a reviewer should know, such as a resolved conflict.
	Notes []Reason `json:"notes,omitempty"`
	Flags []string `json:"flags,omitempty"`
}

// Outline is a graph's result, commit by commit.
type Outline struct {
	Commits []CommitView `json:"commits"`
	// Check is the command that each has passed, if there is one.
	Check string `json:"check,omitempty"`
	// Checkout is the person's folder, and Dir that of the graph's trees.
	Checkout string `json:"checkout"`
	Dir      string `json:"dir"`
}

// CommitView is one commit of a result, and the items in it.
type CommitView struct {
	Message string   `json:"message"`
	WorkIDs []string `json:"workIds"`
}

// SessionView is a session and what it is doing.
type SessionView struct {
	Session
	State SessionState `json:"state"`
}
