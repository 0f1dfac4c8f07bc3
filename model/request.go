package model

import "time"

// Cursor marks what a watcher has seen. The zero cursor has seen nothing.
type Cursor struct {
	// Epoch differs for each host and each fold, which count changes afresh.
	Epoch   int64  `json:"epoch"`
	Change  int    `json:"change"`
	GraphID string `json:"graphId"`
	Row     int    `json:"row"`
}

// WatchRequest asks for what has changed since a frame.
type WatchRequest struct {
	// GraphID picks the graph to show; empty is the newest.
	GraphID string `json:"graphId"`
	Since   Cursor `json:"since"`
}

// Frame is one step of a watch.
type Frame struct {
	Cursor  Cursor `json:"cursor"`
	HostPID int    `json:"hostPid"`
	// Graphs are all graphs, newest first.
	Graphs []Overview `json:"graphs"`
	// Graph is nil when there is none. Unless Whole is set, it has only the rows
	// that changed, to be merged with [Snapshot.Merge].
	Graph *Snapshot `json:"graph"`
	Whole bool      `json:"whole"`
}

// Merge brings s up to date with the changed rows of a later snapshot.
func (s *Snapshot) Merge(changed Snapshot) {
	changed.Work = mergeRows(s.Work, changed.Work, func(w WorkView) int { return w.Index })
	changed.Claims = mergeRows(s.Claims, changed.Claims, func(c ClaimView) int { return c.Index })
	changed.Wakes = mergeRows(s.Wakes, changed.Wakes, func(w WakeView) int { return w.Index })
	changed.Checks = mergeRows(s.Checks, changed.Checks, func(c CheckView) int { return c.Number - 1 })
	*s = changed
}

// mergeRows relies on changed being in index order.
func mergeRows[Row any](rows, changed []Row, index func(Row) int) []Row {
	for _, row := range changed {
		if i := index(row); i < len(rows) {
			rows[i] = row
		} else {
			rows = append(rows, row)
		}
	}
	return rows
}

// WorkRef names an item, or with no WorkID its whole graph.
type WorkRef struct {
	GraphID string `json:"graphId"`
	WorkID  string `json:"workId,omitempty"`
}

// OutputRequest asks for the output of an item's latest run, or of a check.
type OutputRequest struct {
	WorkRef
	// CheckID is a check's id or number.
	CheckID string `json:"checkId,omitempty"`
	// RunID and Offset continue an earlier chunk. If a newer run has begun, the
	// answer starts that one. A negative Offset counts from the end.
	RunID  string `json:"runId,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	// Wait holds the answer until there is more output or the item has ended.
	Wait bool `json:"wait,omitempty"`
}

// Output is a chunk of a run's output, as it was written.
type Output struct {
	RunID string `json:"runId"`
	Text  string `json:"text"`
	// Offset is where the next chunk starts.
	Offset int64 `json:"offset"`
	// Done means the item has ended and all its output has been read.
	Done bool `json:"done"`
}

// Verb is something the person can do to a graph.
type Verb string

// The verbs, each with the fields of [Command] that it reads.
const (
	DoStop       Verb = "stop"        // WorkIDs; none stops the graph
	DoPause      Verb = "pause"       //
	DoInterrupt  Verb = "interrupt"   // pauses, then ends and saves the live runs
	DoResume     Verb = "resume"      //
	DoFinish     Verb = "finish"      // WorkIDs; none selects the default
	DoRetry      Verb = "retry"       // WorkIDs; none is all that failed or were interrupted
	DoTell       Verb = "tell"        // WorkIDs[0], or none for the supervisor; Text; Now
	DoAttach     Verb = "attach"      // WorkIDs[0]; the caller must be present
	DoDetach     Verb = "detach"      // ID of the attachment's claim
	DoAdd        Verb = "add"         // Work; an empty id or agent gets a default
	DoSync       Verb = "sync"        // Onto
	DoDrop       Verb = "drop"        // WorkIDs
	DoChoose     Verb = "choose"      // WorkIDs[0]
	DoLand       Verb = "land"        // Onto or Branch, NoVerify, Squash, Text as the squash's message
	DoAllow      Verb = "allow"       // WorkIDs[0], ID of the request if known
	DoDeny       Verb = "deny"        // as allow
	DoAddWake    Verb = "wake-add"    // ID, In, Every, Text
	DoCancelWake Verb = "wake-cancel" // ID
	DoRetryWake  Verb = "wake-retry"  // ID
)

// Command is one act of the person's, from the console or the command line.
type Command struct {
	Verb    Verb          `json:"verb"`
	GraphID string        `json:"graphId"`
	WorkIDs []string      `json:"workIds,omitempty"`
	ID      string        `json:"id,omitempty"`
	Text    string        `json:"text,omitempty"`
	Work    *Work         `json:"work,omitempty"`
	In      time.Duration `json:"in,omitempty"`
	Every   time.Duration `json:"every,omitempty"`
	Squash  bool          `json:"squash,omitempty"`
	Onto    string        `json:"onto,omitempty"`
	// Now asks for a running agent to be told at its next tool call.
	Now bool `json:"now,omitempty"`
	// Branch is a new branch to land on, and NoVerify skips the commit hooks.
	Branch   string `json:"branch,omitempty"`
	NoVerify bool   `json:"noVerify,omitempty"`
	// Env is the caller's environment, for the runs that the command leads to.
	Env Env `json:"env,omitempty"`
}

// Receipt says what a request did.
type Receipt struct {
	GraphID string `json:"graphId"`
	// Message is a line or two for the person.
	Message string `json:"message"`
	// LastEvent is the graph's newest event from before the request.
	LastEvent  int         `json:"lastEvent"`
	Attachment *Attachment `json:"attachment,omitempty"`
}

// Attachment is an item's tree and conversation, for the person to take over.
type Attachment struct {
	ClaimID string `json:"claimId"`
	Dir     string `json:"dir"`
	Turn    Turn   `json:"turn"`
}
