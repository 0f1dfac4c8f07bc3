package model

import (
	"cmp"
	"slices"
	"strings"
)

// A review is a run of the item that it is about, but with an operator and a
// tree of its own, from which nothing is kept.

// Verdict is the last line of a reviewer's answer, or the attempt that a judge names.
type Verdict string

// The verdicts of a reviewer.
const (
	Approved Verdict = "APPROVED"
	Rejected Verdict = "REJECTED"
)

func (r *run) isReview() bool { return r != nil && r.Reviews != 0 }

// allRuns are the item's own runs and its reviews, in order.
func (it *item) allRuns() []*run {
	if len(it.reviews) == 0 {
		return it.runs
	}
	return slices.SortedFunc(slices.Values(slices.Concat(it.runs, it.reviews)), func(a, b *run) int { return cmp.Compare(a.Seq, b.Seq) })
}

func (op *operator) liveReview() *run {
	if i := slices.IndexFunc(op.items, func(it *item) bool { return it.live.isReview() }); i >= 0 {
		return op.items[i].live
	}
	return nil
}

// reviewer names the agent that has to approve an item's work, if one does.
func (g *Graph) reviewer(it *item) string {
	first := it.operator.first
	if named := cmp.Or(it.Review, first.Review); named != "" || first.Unreviewed || !it.isAgent() {
		return named
	}
	return g.header.Settings.Review
}

// submit takes a result to its reviewer, or past that to the queue.
func (g *Graph) submit(r *run) {
	if r.record.Change != 0 && g.isUnread(r) && g.reviewer(r.item) != "" {
		r.record.Stage = Reviewing
	} else {
		g.admitResult(r)
	}
}

// isUnread reports whether a result has work in it for a reviewer. The person's
// edits are none, but an agent's work under them is, if it has had no verdict.
func (g *Graph) isUnread(r *run) bool {
	if !r.byHand() {
		return r.repair == nil || r.record.Changed
	}
	return (r.repair == nil || r.repair.Kind != HandRepair) && !slices.ContainsFunc(r.item.reviews, func(review *run) bool {
		return review.Revision >= r.item.revision && review.verdict() != "" && g.runs[review.Reviews-1].repair == r.repair
	})
}

// heldAt returns the run whose result waits at a stage, unless the person has
// since asked its agent for more.
func (it *item) heldAt(stage Stage) *run {
	if r := it.attempt(); r != nil && r.record.Stage == stage && (it.note == "" || r.Revision >= it.since) {
		return r
	}
	return nil
}

// fruitless returns the reviews that have given no verdict on the result that waits for one.
func (it *item) fruitless() (reviews []*run) {
	subject := it.heldAt(Reviewing)
	for _, r := range it.reviews {
		if subject != nil && r.Reviews == subject.Seq && r.Revision >= it.since && r.record != nil &&
			r.Admission != Cancelled && r.record.Outcome != RunLimited && !r.record.Free {
			reviews = append(reviews, r)
		}
	}
	return reviews
}

func (g *Graph) claimReview(it *item, subject *run) {
	claim := g.newClaim(it, ReviewRun)
	claim.OperatorID, claim.Reviews, claim.Reviewer, claim.Tree = NewID("graph_operator_", claim.ID), subject.Seq, g.reviewer(it), g.spareTree()
	g.saveRun(g.addRun(claim))
	g.emit(EventStarted, it.ID, because(InReview, claim.Reviewer))
	g.refresh(it)
}

func (g *Graph) addReviewer(claim *Claim) {
	task := g.runs[claim.Reviews-1].version()
	g.operatorByID[claim.OperatorID] = &operator{
		id: claim.OperatorID, first: &Work{ID: task.ID, Prompt: task.Prompt + task.Run, Agent: claim.Reviewer, Timeout: task.Timeout, Item: task.Item, RunsOn: g.runs[claim.Reviews-1].operator.first.RunsOn},
	}
}

// endReview acts on a verdict. Without one, the result waits for another review.
func (g *Graph) endReview(r *run, edited []string) {
	record, subject := r.record, g.runs[r.Reviews-1]
	switch {
	case !record.good() || subject.record.Stage != Reviewing:
	case record.Verdict == Rejected:
		subject.record.Evidence = Ends(record.Summary, MaxEvidenceBytes)
		g.fault(subject, because(WasRejected, r.Reviewer).saying(finding(record)))
	case record.Verdict != Approved:
		record.Stage, record.Reason = Faulty, because(GaveNoVerdict)
	case record.Changed:
		record.Stage, record.Reason = Faulty, Naming(ReviewerEdited, edited)
	default:
		g.emit(EventChecked, r.WorkID, because(WasApproved, r.Reviewer))
		g.admitResult(subject)
	}
	if tries := r.item.fruitless(); len(tries) < MaxVerdictTries && slices.Contains(tries, r) {
		g.emit(EventRetrying, r.WorkID, noVerdict(tries))
	}
	g.saveRecord(subject)
}

// finding is what follows the verdict on its line, or else how the answer opens.
func finding(record *Record) string {
	answer := strings.TrimSpace(record.Summary)
	at := strings.LastIndexByte(answer, '\n') + 1
	_, remark, _ := strings.Cut(answer[at:], string(record.Verdict))
	return cmp.Or(opening(strings.TrimLeft(remark, "*`:.,!-— ")), opening(answer[:at]))
}

func noVerdict(reviews []*run) Reason {
	last := reviews[len(reviews)-1]
	return because(Unreviewed, last.Reviewer).numbered(len(reviews)).after(last.record.Reason)
}

// failedReview returns the result for want of whose approval the item has failed, if it has.
func (it *item) failedReview() *run {
	if r := it.attempt(); it.status == Failed && r != nil && it.unpaid() == nil && (r.record.Stage == Reviewing || r.record.Reason.Code == WasRejected) {
		return r
	}
	return nil
}

// FailedReview reports whether the item has failed for want of an approval, which the person can overrule.
func (w WorkView) FailedReview() bool {
	return w.Status == Failed && slices.Contains(w.Why.Help, Action{DoAllow, w.WorkID})
}

// overrule lets a result go on to the queue on the person's word.
func (g *Graph) overrule(r *run) {
	note := because(Overruled).after(g.flaw(r.item))
	g.retryByHand(r.item)
	r.record.Reason, r.record.Notes = Reason{}, append(slices.Clip(r.record.Notes), note)
	g.emit(EventResumed, r.WorkID, note)
	g.admitResult(r)
}

// keepReviews holds a supervisor to the reviews that the person has asked for.
func (g *Graph) keepReviews(work *Work) error {
	inherited := g.header.Settings.Review
	if op := g.operatorByID[work.Operator]; op.takesWork() {
		inherited = g.reviewer(op.items[0])
	}
	// An item that goes without a review does not pass that on to a supervisor's follow-up.
	demanded := cmp.Or(inherited, g.header.Settings.Review)
	if old := g.itemByID[work.Replaces]; old != nil {
		demanded = cmp.Or(g.reviewer(old), cmp.Or(old.Each, old.Work).Review, demanded)
	}
	if demanded != "" && work.Review != "" && work.Review != demanded {
		return Errorf(InvalidInput, "%s is to be reviewed by %s, and only the person can change that; leave out review", work.ID, demanded)
	}
	if work.Unreviewed = false; demanded != inherited {
		work.Review = cmp.Or(demanded, work.Review)
	}
	return nil
}

// ReviewView is what a reviewer said of an item.
type ReviewView struct {
	Agent string `json:"agent"`
	// Verdict is empty if the review counted for nothing.
	Verdict Verdict `json:"verdict,omitempty"`
	// Finding is the gist of Answer.
	Finding string `json:"finding,omitempty"`
	Answer  string `json:"answer"`
}

func (r *run) reviewView() ReviewView {
	view := ReviewView{r.Reviewer, r.verdict(), "", r.record.Summary}
	if view.Verdict != "" {
		view.Finding = finding(r.record)
	}
	return view
}

func (it *item) reviewViews() (views []ReviewView) {
	for _, r := range it.reviews {
		if r.record != nil {
			views = append(views, r.reviewView())
		}
	}
	return views
}

func (r *run) verdict() Verdict {
	if r.record == nil || !r.record.good() {
		return ""
	}
	return r.record.Verdict
}
