package model

import "time"

// Rows are a graph's tables: all of them for [Restore], or the rows that one
// step changed. Each table is in sequence order, from 1.
type Rows struct {
	Header     *Header
	Updates    []*Update
	Claims     []*Claim
	Provisions []*Provision
	Bindings   []*Binding
	Records    []*Record
	Wakes      []*Wake
	Attempts   []*Attempt
	// Events are only ever written; a fold needs just the count of them.
	Events    []*Event
	LastEvent int
}

// Empty reports whether there is nothing to write.
func (r Rows) Empty() bool {
	return r.Header == nil && len(r.Updates)+len(r.Claims)+len(r.Provisions)+len(r.Bindings)+
		len(r.Records)+len(r.Wakes)+len(r.Attempts)+len(r.Events) == 0
}

// Header is the one row of a graph that belongs to no table.
type Header struct {
	ID string `json:"id"`
	// Dir holds the graph's trees and run files. No other graph, of any
	// repository, ever has the same one.
	Dir string `json:"dir"`
	// Checkout is the user's own tree, where the graph was made.
	Checkout     string   `json:"checkout"`
	CreatedAt    Time     `json:"createdAt"`
	Base         string   `json:"base"`
	BaseBranch   string   `json:"baseBranch,omitempty"`
	EditsLeftOut bool     `json:"editsLeftOut,omitempty"`
	Predecessor  string   `json:"predecessor,omitempty"`
	Successor    string   `json:"successor,omitempty"`
	Settings     Settings `json:"settings"`

	Supervisor Supervisor `json:"supervisor,omitzero"`
	Pause      Pause      `json:"pause,omitzero"`
	Holds      []Hold     `json:"holds,omitempty"`
	// Worked is the time that counts against the budget.
	Worked time.Duration `json:"worked,omitempty"`

	Result Result `json:"result"`
	// RedSteps are known to fail the check until what needs them is done.
	RedSteps []string `json:"redSteps,omitempty"`
	// Unfinished is why the graph could not finish by itself at this revision.
	Unfinished string `json:"unfinished,omitempty"`
	// Choice stands in for the selection of a plan that finished by itself.
	Choice *Finish `json:"choice,omitempty"`
	// FormerBases were the base until a drop rebuilt the predecessor's result.
	FormerBases []string `json:"formerBases,omitempty"`
	Dropped     []string `json:"dropped,omitempty"`
	Landed      string   `json:"landed,omitempty"`
	TornDown    bool     `json:"tornDown,omitempty"`

	// Attention is what the person was last told is needed of them.
	Attention string `json:"attention,omitempty"`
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
	// Revision is the schedule that the claim was made under.
	Revision int     `json:"revision"`
	Attempt  int     `json:"attempt"`
	Purpose  Purpose `json:"purpose"`
	// Tree is the worktree leased for the run; empty for a scratch folder.
	Tree string `json:"tree,omitempty"`
	// Carries names the items whose code the run starts from.
	Carries []string `json:"carries,omitempty"`
	// Onto is a result tip that the run starts on top of, after a rejection there.
	Onto string `json:"onto,omitempty"`

	Admission Admission `json:"admission"`
	// CancelledAs is the outcome that a cancelled run is recorded with.
	CancelledAs  Outcome `json:"cancelledAs,omitempty"`
	CancelReason string  `json:"cancelReason,omitempty"`
	// Start is the commit that the run began at. The item's own change is
	// measured from Base.
	Start string `json:"start,omitempty"`
	Base  string `json:"base,omitempty"`
	// Conflicts are the files that the run is given to resolve.
	Conflicts []string `json:"conflicts,omitempty"`
	// Asked is the last permission request that the person was told of.
	Asked string `json:"asked,omitempty"`
	// Draft is the saved result while the item's own check runs.
	Draft *Record `json:"draft,omitempty"`

	ClaimedAt Time `json:"claimedAt"`
	BeganAt   Time `json:"beganAt,omitempty"`
	EndedAt   Time `json:"endedAt,omitempty"`
}

// Provision says that an operator exists.
type Provision struct {
	Seq        int    `json:"seq"`
	ID         string `json:"id"`
	OperatorID string `json:"operatorId"`
	WorkID     string `json:"workId"`
	At         Time   `json:"at"`
}

// Binding says that an operator's leased tree has been made ready.
type Binding struct {
	Seq        int    `json:"seq"`
	LeaseID    string `json:"leaseId"`
	OperatorID string `json:"operatorId"`
	Path       string `json:"path"`
	BoundAt    Time   `json:"boundAt"`
}

// Record is how one run ended, and what became of its result.
type Record struct {
	Seq     int     `json:"seq"`
	ID      string  `json:"id"`
	ClaimID string  `json:"claimId"`
	Outcome Outcome `json:"outcome"`
	// Reason says why the run, or its result, was no good.
	Reason  string `json:"reason,omitempty"`
	Summary string `json:"summary,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Review  Review `json:"review,omitempty"`
	// Evidence is the output of the check, or the files in conflict.
	Evidence     string   `json:"evidence,omitempty"`
	Usage        Usage    `json:"usage,omitzero"`
	Conversation string   `json:"conversation,omitempty"`
	Denied       []string `json:"denied,omitempty"`
	Flags        []string `json:"flags,omitempty"`
	EndedAt      Time     `json:"endedAt"`
	// Result numbers the records that ended their item, in the order they did.
	Result int `json:"result,omitempty"`
}

// Review is what became of a run that ended well.
type Review string

// The states of a review.
const (
	// Accepted is a result that does not merge by itself.
	Accepted Review = ""
	Merging  Review = "merging"
	Merged   Review = "merged"
	// Faulty failed in its own tree; Clashing, together with the result branch.
	Faulty   Review = "faulty"
	Clashing Review = "clashing"
)

func (r *Record) good() bool {
	return r.Outcome == RunSucceeded && (r.Review == Accepted || r.Review == Merged)
}

func (r *Record) rejected() bool { return r.Review == Faulty || r.Review == Clashing }
