package model

import (
	"encoding/json"
	"slices"
)

// Reason says why something is as it is, and what would change that. It is
// data; package words turns it into text. The zero value says nothing.
type Reason struct {
	Code ReasonCode `json:"code"`
	// Names, Text, Number and At are the values of the code. Text is never
	// rouse's own wording, but that of a person, an agent or a program. Where
	// Names are cut short, Limit counts them all.
	Names  []string `json:"names,omitempty"`
	Text   string   `json:"text,omitempty"`
	Number float64  `json:"number,omitempty"`
	Limit  float64  `json:"limit,omitempty"`
	At     Time     `json:"at,omitempty"`
	Tally  *Tally   `json:"tally,omitempty"`
	Cause  *Reason  `json:"cause,omitempty"`
	Parts  []Reason `json:"parts,omitempty"`
	Then   *Reason  `json:"then,omitempty"`
	Help   []Action `json:"help,omitempty"`
}

// Action is a command that would help.
type Action struct {
	Verb Verb `json:"verb"`
	// Target is an item or a wake, if the command is not for the whole graph.
	Target string `json:"target,omitempty"`
}

// AnyWork is the target of an action that suits any of several items.
const AnyWork = "WORK"

// Said is a reason in the words of a person, an agent or a program.
func Said(text string) Reason {
	if text == "" {
		return Reason{}
	}
	return Reason{Code: Verbatim, Text: text}
}

// IsZero reports whether there is no reason.
func (r Reason) IsZero() bool { return r.Code == "" }

func because(code ReasonCode, names ...string) Reason { return Reason{Code: code, Names: names} }

// maxNames bounds what a reason stores of a long list.
const maxNames = 8

// Naming is a reason about a list of any length.
func Naming(code ReasonCode, names []string) Reason {
	if len(names) == 0 {
		return because(code)
	}
	return because(code, slices.Clone(names[:min(len(names), maxNames)])...).outOf(len(names))
}

func (r Reason) saying(text string) Reason { r.Text = text; return r }

func (r Reason) numbered(n int) Reason { r.Number = float64(n); return r }

func (r Reason) outOf(n int) Reason { r.Limit = float64(n); return r }

func (r Reason) after(cause Reason) Reason {
	if !cause.IsZero() {
		r.Cause = &cause
	}
	return r
}

func (r Reason) helpedBy(verb Verb, target string) Reason {
	r.Help = append(slices.Clip(r.Help), Action{verb, target})
	return r
}

// or returns r, or other if r is zero.
func (r Reason) or(other Reason) Reason {
	if r.IsZero() {
		return other
	}
	return r
}

// MarshalJSON writes a reason that is only somebody's words as a plain string.
func (r Reason) MarshalJSON() ([]byte, error) {
	type fields Reason
	if r.Code == Verbatim && r.Help == nil {
		return json.Marshal(r.Text)
	}
	return json.Marshal(fields(r))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Reason) UnmarshalJSON(data []byte) error {
	type fields Reason
	if data[0] != '"' {
		return json.Unmarshal(data, (*fields)(r))
	}
	var text string
	err := json.Unmarshal(data, &text)
	*r = Said(text)
	return err
}

// ReasonCode is a kind of reason. A comment names the values that it has.
type ReasonCode string

// Verbatim is Text as it was given.
const Verbatim ReasonCode = "said"

// Why an item is not running, or what its run is at.
const (
	ReplacedBy       ReasonCode = "replaced"          // Names
	GraphEnded       ReasonCode = "graph-ended"       // Text: its status
	StoppedWith      ReasonCode = "stopped"           // Cause; Number is 1 for a cascade
	NeedsBroken      ReasonCode = "needs-broken"      // Names; Text: how the first stands
	AwaitsNeeds      ReasonCode = "awaits-needs"      // Names
	AwaitsOperator   ReasonCode = "awaits-operator"   //
	Attached         ReasonCode = "attached"          //
	TakenOver        ReasonCode = "taken-over"        //
	AwaitsJob        ReasonCode = "awaits-job"        // Number of jobs
	AwaitsSharedJob  ReasonCode = "awaits-shared-job" // Number of jobs
	AwaitsResolution ReasonCode = "awaits-resolution" // Names: who resolves
	PreparingTree    ReasonCode = "preparing"         //
	EndingRun        ReasonCode = "ending"            //
	AsksPermission   ReasonCode = "asks"              // Text
	Repairing        ReasonCode = "repairing"         // Cause
	HeldUp           ReasonCode = "held-up"           // Text: the fault
	InOwnCheck       ReasonCode = "own-check"         // Number of the check
)

// Why a change has not merged.
const (
	InCheck        ReasonCode = "checking"         // Number of the check
	AwaitsCheck    ReasonCode = "awaits-check"     // Number of slots
	Merging        ReasonCode = "merging"          //
	AwaitsMerge    ReasonCode = "awaits-merge"     // Names
	AwaitsWave     ReasonCode = "awaits-wave"      // Names: the red step
	AwaitsRepair   ReasonCode = "awaits-repair"    // Names: who repairs
	AwaitsTurn     ReasonCode = "awaits-turn"      // Names: who resolves; Text: the file
	AwaitsBlame    ReasonCode = "awaits-blame"     // Number of the check
	AwaitsEnd      ReasonCode = "awaits-end"       //
	FailedOnUnsure ReasonCode = "failed-on-unsure" // Names: unmerged needs; Cause
	GroupLacks     ReasonCode = "group-lacks"      // Names; Text: headline
	BlockedByTip   ReasonCode = "blocked-by-tip"   // Text: headline
)

// Why work was not accepted.
const (
	FailsCheck      ReasonCode = "fails-check"      // Text: headline
	FailsOwnCheck   ReasonCode = "fails-own-check"  // Text: headline
	GroupFails      ReasonCode = "group-fails"      // Text: headline
	CommandFails    ReasonCode = "command-fails"    // Names: the command; Text: headline
	Conflicts       ReasonCode = "conflicts"        // Names: files; Text: whose change, if not the item's own
	NeedsConflict   ReasonCode = "needs-conflict"   // Names: files
	InputsChanged   ReasonCode = "inputs-changed"   //
	LeftMarkers     ReasonCode = "left-markers"     // Names: files
	LeftConflict    ReasonCode = "left-conflict"    // Names: files
	ChangedNothing  ReasonCode = "changed-nothing"  // Names: calls that were refused
	TreeWasDeleted  ReasonCode = "tree-was-deleted" //
	InterruptedOnce ReasonCode = "will-resume"      // Cause
)

// What a review, a contest or a listing is at, or has come to.
const (
	AwaitsReview   ReasonCode = "awaits-review"   // Cause
	InReview       ReasonCode = "in-review"       // Names: the reviewer
	WasApproved    ReasonCode = "approved"        // Names: the reviewer
	WasRejected    ReasonCode = "rejected"        // Names: the reviewer; Text
	Unreviewed     ReasonCode = "unreviewed"      // Names: the reviewer; Number of tries; Cause
	GaveNoVerdict  ReasonCode = "no-verdict"      //
	ReviewerEdited ReasonCode = "reviewer-edited" // Names: files
	Overruled      ReasonCode = "overruled"       // Cause
	AwaitsJudge    ReasonCode = "awaits-judge"    // Names: the contest; Cause
	FailsAlone     ReasonCode = "fails-alone"     // Text: headline
	Judging        ReasonCode = "judging"         //
	NamedNoWinner  ReasonCode = "no-winner"       //
	ChosenByJudge  ReasonCode = "chosen-by-judge" // Names: the winner; Text: what the judge said
	ChosenByHand   ReasonCode = "chosen-by-hand"  // Names: the winner
	ChosenAlone    ReasonCode = "chosen-alone"    // Names: the winner
	LostTo         ReasonCode = "lost"            // Names: the winner; Cause
	MakingList     ReasonCode = "listing"         //
	ListedItems    ReasonCode = "listed-items"    // Number
	ListedNothing  ReasonCode = "listed-nothing"  //
	NoLongerListed ReasonCode = "unlisted"        // Names: the listing
	BadListing     ReasonCode = "bad-listing"     // Text
)

// Why a run or a check is without its worker.
const (
	WorkWaits     ReasonCode = "work-waits"     // Cause
	AwaitsWorker  ReasonCode = "awaits-worker"  //
	WorkersBusy   ReasonCode = "workers-busy"   // Names: the worker, if it must be that one
	HubIsAway     ReasonCode = "hub-away"       // Text: the fault
	NoSuchWorker  ReasonCode = "no-such-worker" // Names
	WorkerIsAway  ReasonCode = "worker-away"    // Names
	NoWorkerIsUp  ReasonCode = "no-worker-up"   //
	NoWorkerHasIt ReasonCode = "no-worker-has"  // Text: the program
	OutOfReach    ReasonCode = "out-of-reach"   // Names; At: when it is given up
	WorkerLost    ReasonCode = "worker-lost"    // Names
	CameLate      ReasonCode = "came-late"      // Names; Text: the ref
)

// Why a change is in doubt, or is flagged.
const (
	InDoubt         ReasonCode = "in-doubt"         // Parts
	DoubtAllowed    ReasonCode = "doubt-allowed"    // Parts
	DoubtDenied     ReasonCode = "doubt-denied"     // Parts
	AltersProtected ReasonCode = "alters-protected" // Names
	AltersRecipe    ReasonCode = "alters-recipe"    // Names of targets; Text: their file
	DeletesTests    ReasonCode = "deletes-tests"    // Names
	AddsSecret      ReasonCode = "adds-secret"      // Names
	AddsSecretFile  ReasonCode = "adds-secret-file" // Names
	AddsLargeFile   ReasonCode = "adds-large-file"  // Names
	AddsManyFiles   ReasonCode = "adds-many-files"  // Number; Names: the fullest folder
	AddsLinkOut     ReasonCode = "adds-link-out"    // Names
)

// Why a graph is paused, or needs the person.
const (
	PausedByHand      ReasonCode = "paused"            //
	InterruptedByHand ReasonCode = "interrupted"       //
	AwaitsApproval    ReasonCode = "awaits-approval"   //
	OverMoney         ReasonCode = "over-money"        // Number, Limit
	OverTokens        ReasonCode = "over-tokens"       // Number, Limit
	OverTime          ReasonCode = "over-time"         // Limit in nanoseconds
	OverTurns         ReasonCode = "over-turns"        // Limit
	TurnUnpriced      ReasonCode = "turn-unpriced"     // Names: the agent
	TurnUncounted     ReasonCode = "turn-uncounted"    // Names: the agent, which has a price
	LowDisk           ReasonCode = "low-disk"          // Text
	LoginExpired      ReasonCode = "login-expired"     // Names: the agent
	ProviderLimit     ReasonCode = "provider-limit"    // Names: the agent; Text; At
	MergesHeld        ReasonCode = "merges-held"       // Text: the fault
	CheckKeepsDying   ReasonCode = "check-keeps-dying" // Number
	RedBase           ReasonCode = "red-base"          // Text: headline; Number of the check
	RedTip            ReasonCode = "red-tip"           // as RedBase
	ItemAsks          ReasonCode = "item-asks"         // Names; Cause
	NothingMoves      ReasonCode = "nothing-moves"     // Tally
	SupervisorUnheard ReasonCode = "unheard"           // Cause
	SupervisorAsks    ReasonCode = "supervisor-asks"   //
	SupervisorIdles   ReasonCode = "supervisor-idles"  //
	AllSucceeded      ReasonCode = "all-succeeded"     // Names: items left aside
)

// What a wake waits for, or why it ended.
const (
	OfWake           ReasonCode = "wake"              // Text: its id, or else Number; Cause
	AwaitsDue        ReasonCode = "awaits-due"        //
	AwaitsResult     ReasonCode = "awaits-result"     //
	AwaitsQuiet      ReasonCode = "awaits-quiet"      //
	AwaitsIdle       ReasonCode = "awaits-idle"       //
	AwaitsAnswer     ReasonCode = "awaits-answer"     //
	AwaitsSession    ReasonCode = "awaits-session"    // Text
	SessionHasGone   ReasonCode = "session-gone"      //
	TurnGoesOn       ReasonCode = "turn-goes-on"      //
	FailedAndWaits   ReasonCode = "failed-and-waits"  // Cause: the failure; Then
	WentWith         ReasonCode = "went-with"         // Cause: the other wake
	NewsWasSeen      ReasonCode = "news-was-seen"     //
	TimeWasChanged   ReasonCode = "time-was-changed"  //
	NewSupervisor    ReasonCode = "new-supervisor"    //
	WakeCancelled    ReasonCode = "cancelled"         //
	ContextFull      ReasonCode = "context-full"      //
	CannotCompact    ReasonCode = "cannot-compact"    // Cause
	CompactionFailed ReasonCode = "compaction-failed" // Text
	SupervisorLimit  ReasonCode = "supervisor-limit"  //
	DeliveryFailed   ReasonCode = "delivery-failed"   //
	RetriedByHand    ReasonCode = "retried"           //
)

// What an event tells, or a flag points out.
const (
	StartsFrom       ReasonCode = "starts-from"        // Text: commit; Names: branch; Number is 1 if edits are left out
	Listed           ReasonCode = "listed"             // Names
	NthAttempt       ReasonCode = "attempt"            // Text: purpose; Number
	ResultIs         ReasonCode = "result"             // Number of items; Names: branch, commit, verdict
	WithoutItems     ReasonCode = "without"            // Names; Cause
	LandedOn         ReasonCode = "landed"             // Names: branch, commit
	TreesRemoved     ReasonCode = "trees-removed"      //
	KeptTree         ReasonCode = "kept-tree"          // Text
	CheckBegins      ReasonCode = "check-begins"       // Number; Text: purpose; Names
	CheckEnds        ReasonCode = "check-ends"         // Number; Text: outcome; Cause
	Flaked           ReasonCode = "flake"              // Number; Text: headline
	RedByDesign      ReasonCode = "red-step"           // Text: headline
	StaysAside       ReasonCode = "stays-aside"        // Text: headline
	HotFile          ReasonCode = "hot-file"           // Names
	NothingLeft      ReasonCode = "nothing-left"       //
	SentBack         ReasonCode = "sent-back"          // Cause
	EditsTaken       ReasonCode = "edits-taken"        // Text: commit
	EditedByHand     ReasonCode = "edited-by-hand"     //
	EditsApart       ReasonCode = "edits-apart"        //
	HasHandEdits     ReasonCode = "has-hand-edits"     //
	NoEdits          ReasonCode = "no-edits"           //
	EditsHandedBack  ReasonCode = "edits-handed-back"  //
	EditsAside       ReasonCode = "edits-aside"        //
	EditsNotAccepted ReasonCode = "edits-not-accepted" // Cause
	EditsKept        ReasonCode = "edits-kept"         // Text: ref
	NotHeard         ReasonCode = "not-heard"          // Text: why
	EditsRefused     ReasonCode = "edits-refused"      // Text: commit; Cause
	Rebuilding       ReasonCode = "rebuilding"         // Text: the base; Names: items taken out
	SettingsChanged  ReasonCode = "settings-changed"   // Names
	WakeRaised       ReasonCode = "wake-raised"        // Cause
	WakeReminds      ReasonCode = "wake-reminds"       //
	WakeScheduled    ReasonCode = "wake-scheduled"     // Number in nanoseconds
	WakeIs           ReasonCode = "wake-is"            // Text: status; Cause
	SupervisorAnswer ReasonCode = "supervisor-answer"  // Text
)
