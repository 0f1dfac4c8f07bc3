package model

import "time"

// Rows are a graph's tables: all of them for [Restore], or the rows that one
// step changed. Each table is in sequence order, from 1.
type Rows struct {
	Header     *Header
	Updates    []*Update
	Claims     []*Claim
	Provisions []*Provision
	Records    []*Record
	Changes    []*Change
	Checks     []*Check
	Repairs    []*Repair
	Wakes      []*Wake
	Attempts   []*Attempt
	// Events are only ever written; a fold needs just the count of them.
	Events    []*Event
	LastEvent int
}

// Empty reports whether there is nothing to write.
func (r Rows) Empty() bool {
	return r.Header == nil && len(r.Updates)+len(r.Claims)+len(r.Provisions)+len(r.Changes)+len(r.Checks)+len(r.Repairs)+
		len(r.Records)+len(r.Wakes)+len(r.Attempts)+len(r.Events) == 0
}

// Header is the one row of a graph that belongs to no table.
type Header struct {
	ID string `json:"id"`
	// Dir is the name under which a worker keeps the graph's trees and run files.
	// No other graph, of any repository, ever has the same one.
	Dir string `json:"dir"`
	// Checkout is the user's own tree, where the graph was made.
	Checkout     string `json:"checkout"`
	CreatedAt    Time   `json:"createdAt"`
	Base         string `json:"base"`
	BaseBranch   string `json:"baseBranch,omitempty"`
	EditsLeftOut bool   `json:"editsLeftOut,omitempty"`
	// Plan is the name that its plan gives it, if that is not ID, and PlanBase
	// the revision that the plan names.
	Plan     string `json:"plan,omitempty"`
	PlanBase string `json:"planBase,omitempty"`
	// PlanFiles are the files of the repository from which its plan has been read.
	PlanFiles []string `json:"planFiles,omitempty"`
	Settings  Settings `json:"settings"`
	// Reworded has the messages that the plan has given items since they were scheduled.
	Reworded map[string]string `json:"reworded,omitempty"`

	Supervisor Supervisor `json:"supervisor,omitzero"`
	Pause      Pause      `json:"pause,omitzero"`
	Holds      []Hold     `json:"holds,omitempty"`
	// Faulted numbers the claims that have lately ended in a fault: for each
	// provider, those of one item that no other result has followed.
	Faulted []int `json:"faulted,omitempty"`
	// Unpriced has the agents that the person knows to report no cost, with the price that each had then.
	Unpriced map[string]Price `json:"unpriced,omitempty"`
	// Compactions is what compacting a managed supervisor's conversation has used.
	Compactions Usage `json:"compactions,omitzero"`
	// Worked is the time that counts against the budget.
	Worked time.Duration `json:"worked,omitempty"`

	// Result is the top of the stack, and Branch the commit at which git's
	// result branch was last left, or is Intended to go.
	Result   Result   `json:"result"`
	Branch   string   `json:"branch,omitempty"`
	Intended string   `json:"intended,omitempty"`
	Proof    TipProof `json:"proof,omitzero"`
	// CutChecks counts the checks in a row that were cut short.
	CutChecks int       `json:"cutChecks,omitempty"`
	Landings  []Landing `json:"landings,omitempty"`
	// Landed is the commit of the last landing, until the result changes.
	Landed   string `json:"landed,omitempty"`
	TornDown bool   `json:"tornDown,omitempty"`

	// EditsShown is a digest of the edits by hand that last stopped a landing.
	EditsShown string `json:"editsShown,omitempty"`

	// Attention is what the person was last told is needed of them.
	Attention Reason `json:"attention,omitzero"`
	// Notices are events that the notify command has yet to get.
	Notices []Event `json:"notices,omitempty"`
}

// Supervisor is a graph's root session, and what it has been told.
type Supervisor struct {
	SessionID string `json:"sessionId"`
	// Agent is set when rouse runs the supervisor's turns itself.
	Agent        string `json:"agent,omitempty"`
	Goal         string `json:"goal,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	// Dismissed is set by a finish, until the person gives the graph back.
	Dismissed bool `json:"dismissed,omitempty"`
	// Trouble is the last that the queue was in, and Alarm that it has yet to be sent.
	Trouble Reason `json:"trouble,omitzero"`
	Alarm   bool   `json:"alarm,omitempty"`
	// Approve holds the first plan until the person resumes the graph.
	Approve bool `json:"approve,omitempty"`
	// Seen counts the results known to have reached it; Sent, those for which
	// no further wake is to be raised.
	Seen int `json:"seen,omitempty"`
	Sent int `json:"sent,omitempty"`
	// Viewed numbers, in order, the results past Seen that a view has shown it.
	Viewed    []int `json:"viewed,omitempty"`
	Reminders int   `json:"reminders,omitempty"`
	// Unheard is an exhausted wake, until the supervisor is heard from again.
	Unheard string `json:"unheard,omitempty"`
}

// Claim is the right to start one process, once.
type Claim struct {
	Seq        int    `json:"seq"`
	ID         string `json:"id"`
	WorkID     string `json:"workId"`
	OperatorID string `json:"operatorId"`
	RunID      string `json:"runId"`
	// Revision is the schedule that the claim was made under, and Sees the newest change by then.
	Revision int     `json:"revision"`
	Sees     int     `json:"sees,omitempty"`
	Attempt  int     `json:"attempt"`
	Purpose  Purpose `json:"purpose"`
	// Repair is what the run is for, if not for the item's own task.
	Repair int `json:"repair,omitempty"`
	// Reviews is the claim whose result a review is about, and Reviewer its agent.
	Reviews  int    `json:"reviews,omitempty"`
	Reviewer string `json:"reviewer,omitempty"`
	// Tree names the worktree leased for the run; empty is a scratch folder.
	// Where is the worker's word for its place.
	Tree  string `json:"tree,omitempty"`
	Where string `json:"where,omitempty"`
	// Worker is set if the run is on another machine. Lost means that it was given
	// up there, and Rescued that it has since been ended and saved.
	Worker  WorkerRef `json:"worker,omitzero"`
	Lost    bool      `json:"lost,omitempty"`
	Rescued bool      `json:"rescued,omitempty"`
	// Carries names the items whose code the run starts from, and Continues the
	// claim whose unfinished work it takes up.
	Carries   []string `json:"carries,omitempty"`
	Continues int      `json:"continues,omitempty"`

	Admission Admission `json:"admission"`
	// CancelledAs is the outcome that a cancelled run is recorded with.
	CancelledAs  Outcome `json:"cancelledAs,omitempty"`
	CancelReason Reason  `json:"cancelReason,omitzero"`
	// WaitsFor is the repair that has to end a conflict before the item can start.
	WaitsFor int `json:"waitsFor,omitempty"`

	Start
	// Upshot is what came of a run by hand.
	Upshot Reason `json:"upshot,omitzero"`
	// Words are what the person has said to the running turn.
	Words []string `json:"words,omitempty"`
	// Asked is the last permission request that the person was told of.
	Asked string `json:"asked,omitempty"`
	// Spent is what the run was last seen to have used. Its record has the last word.
	Spent Usage `json:"spent,omitzero"`

	ClaimedAt Time `json:"claimedAt"`
	BeganAt   Time `json:"beganAt,omitempty"`
	EndedAt   Time `json:"endedAt,omitempty"`
}

// Start is the state in which a run finds its tree.
type Start struct {
	// Commit is where the run begins, and Base what its change is measured from.
	Commit string `json:"start,omitempty"`
	Base   string `json:"base,omitempty"`
	// Conflicts are for the run to resolve, between Base and the commit Own.
	Conflicts []ConflictFile `json:"conflictFiles,omitempty"`
	Own       string         `json:"own,omitempty"`
}

// Provision says that an operator exists.
type Provision struct {
	Seq        int    `json:"seq"`
	ID         string `json:"id"`
	OperatorID string `json:"operatorId"`
	WorkID     string `json:"workId"`
	At         Time   `json:"at"`
}

// Record is how one run ended, and what became of its result.
type Record struct {
	Seq     int     `json:"seq"`
	ID      string  `json:"id"`
	ClaimID string  `json:"claimId"`
	Outcome Outcome `json:"outcome"`
	Stage   Stage   `json:"review,omitempty"`
	// Reason says why the run, or its result, was no good. Check has the output
	// behind that, or else Evidence does.
	Reason   Reason `json:"reason,omitzero"`
	Check    int    `json:"check,omitempty"`
	Evidence string `json:"evidence,omitempty"`
	// Fault is as in [TurnReport].
	Fault string `json:"fault,omitempty"`
	// Again means that another run follows by itself, and Free that this one
	// counts against no limit. Clashed has the next start from the result's tip.
	Again   bool `json:"again,omitempty"`
	Free    bool `json:"free,omitempty"`
	Clashed bool `json:"clashed,omitempty"`

	Summary string `json:"summary,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// Tree is that of Commit, for an attempt. Verdict is a reviewer's or a judge's.
	Tree    string  `json:"tree,omitempty"`
	Verdict Verdict `json:"verdict,omitempty"`
	// Message is what the run offers for the commit of its change.
	Message string `json:"message,omitempty"`
	// Changed means that the run changed some file. Change is the row that it
	// made, and FirstCheck the number of the item's first own check of that.
	Changed    bool `json:"changed,omitempty"`
	Change     int  `json:"change,omitempty"`
	FirstCheck int  `json:"firstCheck,omitempty"`

	// Doubts keep its change off the branch unless they are Allowed. Notes are only flagged.
	Doubts  []Reason `json:"doubts,omitempty"`
	Allowed bool     `json:"allowed,omitempty"`
	Notes   []Reason `json:"notes,omitempty"`

	Usage        Usage    `json:"usage,omitzero"`
	Conversation string   `json:"conversation,omitempty"`
	Denied       []string `json:"denied,omitempty"`
	Flags        []string `json:"flags,omitempty"`
	EndedAt      Time     `json:"endedAt"`
	// Result numbers the records that ended their item, in the order they did,
	// and Ending says how.
	Result int        `json:"result,omitempty"`
	Ending WorkStatus `json:"ending,omitempty"`
}

// Stage is how far the result of a run that ended well has come.
type Stage string

// The stages of a result.
const (
	Accepted Stage = ""
	// Checking waits for the item's own check, or an attempt's.
	Checking Stage = "checking"
	// Competing waits for its contest's end. Record.Check is then set if the check fails on it.
	Competing Stage = "competing"
	Reviewing Stage = "reviewing"
	// Doubted waits for the person.
	Doubted Stage = "doubted"
	Faulty  Stage = "faulty"
)

func (r *Record) good() bool { return r.Outcome == RunSucceeded && r.Stage == Accepted }
