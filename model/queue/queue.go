// Package queue is the merge queue: one pure function, [Next], from the changes
// that wait and the verdicts so far to what happens next. It keeps no state.
//
// Policy chooses only what is checked and who is asked. The branch moves on
// nothing but a passed check of that very list of changes, so a worse policy
// is slower and never wrong.
package queue

// ID names a change. A change that is stated again gets a new one.
type ID int

// State is all that the queue knows.
type State struct {
	// Changes have yet to merge. Where nothing else decides, the first goes first.
	Changes []Change
	// Checks are those that ran or run on any of Changes, or run on the tip alone.
	Checks []Check
	// Repairs are under way. Abandoned are those of groups whose agent has failed.
	Repairs, Abandoned []Repair
	Tip                Tip
	// Slots is how many more checks may start.
	Slots int
	// Busy means that more changes are on their way.
	Busy bool
}

// Change is one item's work, or a repair on top of a group.
type Change struct {
	ID    ID
	Item  string
	Files []string
	// Needs must pass before it is checked, unless they fail without it. After
	// only come before it, and With share its commit.
	Needs, After, With []ID
	// Unmet names items that it needs, and that have no change just now.
	Unmet []string

	// Role, Awaited and Lacks tell of the items that need it. Awaited means that
	// one has yet to end, and Lacks names those that ended badly.
	Role    Role
	Awaited bool
	Lacks   []string
	// Red marks a step that never merges by itself: it is known to fail, or is kept aside.
	Red bool
	// Mend marks a repair on top of a group.
	Mend bool
	// Answers is the digest of the failure that it was made to mend.
	Answers string
	// Failure, if set, is the check that stands for a command that failed. Such
	// a change holds nothing, and waits to learn whether its needs are to blame.
	Failure *Check
	Agent   Agent
}

// Role is what a change is to the items that need it.
type Role int

// The roles of a change.
const (
	// Leaf must pass by itself.
	Leaf Role = iota
	// SideStep is needed only by items that do not merge.
	SideStep
	Step
)

// Agent is who can be asked about a change.
type Agent struct {
	Present bool
	// Left is how often it may still be sent back.
	Left int
	// Declined are the digests of failures about which it changed nothing.
	Declined []string
	// Asked is higher for an agent that was asked later, and zero for never.
	Asked int
}

// Check is a list of changes on a tip, and what the check said of it.
type Check struct {
	// ID is higher for a check that began later. EndedAfter is the highest ID at its end.
	ID, EndedAfter int
	// Commits are its changes that have yet to merge, as they share commits.
	Commits [][]ID
	// OnTip means that what lies under Commits is the tip. Spoilt means that it
	// held a change which has since been taken back or mended.
	OnTip, Spoilt bool
	Outcome       Outcome
	// Files and Folders are those that a failure names.
	Files, Folders []string
	Digest         string
}

// Outcome is the verdict of a check.
type Outcome int

// The outcomes.
const (
	Running Outcome = iota
	Passed
	Failed
)

// Repair is an agent at work on some changes.
type Repair struct {
	Item    string
	Changes []ID
	Check   int
	// Files are in conflict, if that is what it resolves. It does so on top of After.
	Files []string
	After []ID
	// Stalled conflict too, and cannot be built until it has ended.
	Stalled []ID
}

// Tip is what is known of the result branch by itself.
type Tip struct {
	// Unchecked means that it wants a first check.
	Unchecked bool
	// Passed is its newest check that passed, and Failures counts those since.
	Passed, Failures int
}

// Red reports whether the tip is known to fail.
func (t Tip) Red() bool { return t.Failures >= 2 }

// Decision is what happens next. After Accept, Cancel or Verdict, ask again.
type Decision struct {
	// Accept is a check to whose commit the branch moves.
	Accept int
	// Cancel are running checks that can no longer tell anything.
	Cancel  []int
	Verdict *Verdict
	// Check is to start, once Order is known to hold no conflict.
	Check *Proposal
	// Order has the changes as they would merge, so that a conflict goes to its
	// agent while the checks are still busy.
	Order []ID
	Waits map[ID]Wait
}

// Proposal is a list of commits to check on the tip. With none, it is the tip.
type Proposal struct {
	Why     Purpose
	Commits [][]ID
}

// Purpose says why a check is proposed.
type Purpose string

// The purposes of a proposal.
const (
	ForTip   Purpose = "tip"
	ForBatch Purpose = "batch"
	// ForAhead is a batch on top of one that is still being checked.
	ForAhead   Purpose = "ahead"
	ForGroup   Purpose = "group"
	ForSuspect Purpose = "suspect"
	ForSplit   Purpose = "split"
)

// Verdict is what becomes of a change because of a check.
type Verdict struct {
	Kind   VerdictKind
	Change ID
	Check  int
	// Group is set if the verdict is on a group, for which Change's agent answers.
	Group []ID
}

// VerdictKind is one of the things that can become of a change.
type VerdictKind int

// The kinds of verdict.
const (
	SendBack VerdictKind = iota
	// Query sends back a step that may be wrong, or may be red by design.
	Query
	MarkRed
	SetAside
	Fail
)

// Wait is why a change has not merged.
type Wait struct {
	Kind WaitKind
	// Items are who it waits for, File what it shares with them, and Check the
	// one that runs or failed.
	Items []string
	File  string
	Check int
}

// WaitKind is a cause of waiting.
type WaitKind int

// The causes of waiting.
const (
	ForSlot WaitKind = iota
	InCheck
	ForMove
	ForNeeds
	ForWave
	ForRepair
	ForTurn
	// ForBlame waits while a failure is narrowed down.
	ForBlame
	// ForEnd waits, on a red tip, for all other work.
	ForEnd
	// BlockedOnItems and BlockedOnTip last until the person or a supervisor acts.
	BlockedOnItems
	BlockedOnTip
)

// Blocked reports whether someone has to act.
func (w Wait) Blocked() bool { return w.Kind >= BlockedOnItems }

// Next decides what happens next.
func Next(state State) Decision {
	q := newQueue(state)
	d := Decision{Accept: q.accept()}
	verdict := q.judge()
	if d.Accept == 0 {
		if d.Cancel = q.cancel(); len(d.Cancel) == 0 {
			d.Verdict = verdict
		}
	}
	if d.Accept == 0 && d.Cancel == nil && verdict == nil {
		d.Check, d.Order = q.propose(), q.order()
	}
	d.Waits = q.waits()
	return d
}

// queue is a State, sorted out.
type queue struct {
	State
	byID   map[ID]*Change
	units  []*unit
	unitOf map[ID]*unit
	trials []*trial
}

func newQueue(state State) *queue {
	q := &queue{State: state, byID: make(map[ID]*Change, len(state.Changes)), unitOf: make(map[ID]*unit, len(state.Changes))}
	for i := range q.Changes {
		q.byID[q.Changes[i].ID] = &q.Changes[i]
	}
	q.formUnits()
	q.holdUnits()
	q.weighChecks()
	return q
}

func (q *queue) waits() map[ID]Wait {
	waits := make(map[ID]Wait, len(q.Changes))
	for _, u := range q.units {
		wait := Wait{Kind: ForSlot}
		switch {
		case u.held != nil:
			wait = *u.held
		case len(u.needs) > 0:
			wait = Wait{Kind: ForNeeds, Items: q.items(u.changes[0].Needs)}
		case u.failedIn != 0:
			wait = Wait{Kind: ForBlame, Check: u.failedIn}
		}
		for _, c := range u.changes {
			if waits[c.ID] = wait; c.Failure != nil && !wait.Blocked() {
				waits[c.ID] = Wait{Kind: ForNeeds, Items: q.items(c.Needs)}
			}
		}
	}
	for _, t := range q.trials {
		for _, id := range t.ids {
			switch {
			case t.Outcome == Running && waits[id].Kind != InCheck:
				waits[id] = Wait{Kind: InCheck, Check: t.ID}
			case t.acceptable(q):
				waits[id] = Wait{Kind: ForMove, Check: t.ID}
			}
		}
	}
	return waits
}

func (q *queue) items(ids []ID) (items []string) {
	for _, id := range ids {
		items = append(items, q.byID[id].Item)
	}
	return items
}
