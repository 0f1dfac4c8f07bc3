package words

import (
	"cmp"
	"fmt"
	"strings"

	"rouse/model"
)

func (v Voice) ofVerdict(r model.Reason) (string, bool) {
	switch r.Code {
	case model.AwaitsReview:
		return "its review" + v.then(" ", r), true
	case model.InReview:
		return "in review by " + names(r), true
	case model.WasApproved:
		return "approved by " + names(r), true
	case model.WasRejected:
		return "rejected by " + names(r) + prefixed(": ", r.Text), true
	case model.Unreviewed:
		return fmt.Sprintf("%s by %s came to nothing", model.Count(number(r), "review"), names(r)) + v.then(": ", r), true
	case model.GaveNoVerdict:
		return fmt.Sprintf("its answer did not end with %s or %s", model.Approved, model.Rejected), true
	case model.ReviewerEdited:
		return "the reviewer changed " + cmp.Or(names(r), "files") + ", so its approval is not of the same work", true
	case model.Overruled:
		return "you overruled its review" + v.then(": ", r), true
	case model.AwaitsJudge:
		return "done, and waits for " + names(r) + " to be decided" + v.then("; ", r), true
	case model.FailsAlone:
		return "the check fails on it" + prefixed(": ", r.Text), true
	case model.Judging:
		return "judging the attempts", true
	case model.NamedNoWinner:
		return "the judge named none of the attempts that it was shown", true
	case model.ChosenByJudge:
		return "the judge chose " + names(r) + prefixed(": ", r.Text), true
	case model.ChosenByHand:
		return "you chose " + names(r), true
	case model.ChosenAlone:
		return names(r) + " was the only attempt left, so no judge ran", true
	case model.LostTo:
		return "lost to " + names(r) + v.then(": ", r), true
	case model.MakingList:
		return "listing its items", true
	case model.ListedItems:
		return "listed " + model.Count(number(r), "item"), true
	case model.ListedNothing:
		return "its command printed no line, so it made no item", true
	case model.NoLongerListed:
		return names(r) + " no longer lists it", true
	case model.BadListing:
		return "its list makes no items: " + r.Text, true
	}
	return "", false
}

// Review reads "approved by codex".
func Review(reviewer string, verdict model.Verdict) string {
	if verdict == "" {
		return "no verdict from " + reviewer
	}
	return strings.ToLower(string(verdict)) + " by " + reviewer
}

// Purpose says why a run was made, and names the reviewer of a review.
func Purpose(c model.ClaimView) string { return string(c.Purpose) + prefixed(" by ", c.Reviewer) }
