package words

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"rouse/model"
)

func (v Voice) ofGraph(r model.Reason) (string, bool) {
	switch r.Code {
	case model.PausedByHand:
		return "paused by hand", true
	case model.InterruptedByHand:
		return "interrupted by hand", true
	case model.AwaitsApproval:
		return "the supervisor's plan waits for your approval", true
	case model.OverMoney:
		return fmt.Sprintf("spent $%.2f of a budget of $%.2f", r.Number, r.Limit), true
	case model.OverTokens:
		return fmt.Sprintf("spent %.0f tokens of a budget of %.0f", r.Number, r.Limit), true
	case model.OverTime:
		return fmt.Sprintf("the time budget of %s is spent", time.Duration(r.Limit)), true
	case model.OverTurns:
		return "the supervisor has had its budget of " + model.Count(int(r.Limit), "turn"), true
	case model.TurnUnpriced:
		return names(r) + " reported no cost for a turn, so the money budget cannot count it", true
	case model.TurnUncounted:
		return names(r) + " reported no tokens that its `price` applies to, so the money budget cannot count it", true
	case model.LowDisk:
		return r.Text + "; free some, or try `rouse gc`", true
	case model.LoginExpired:
		return "the login of " + names(r) + " has expired", true
	case model.ProviderLimit:
		met := "a rate or usage limit"
		if r.Text != "" {
			met = "a usage limit or an outage (" + r.Text + ")"
		}
		return fmt.Sprintf("%s met %s; it goes on gradually from %s", names(r), met, r.At.Std().Format("Jan 2 15:04:05")), true
	case model.MergesHeld:
		return "merging is held up, and will be tried again: " + r.Text, true
	case model.CheckKeepsDying:
		return fmt.Sprintf("the check was killed %d times in a row, perhaps by itself", number(r)), true
	case model.RedBase:
		return fmt.Sprintf("the check fails before any work (check %d%s), so all work is checked together at the end", number(r), prefixed(": ", r.Text)), true
	case model.RedTip:
		return fmt.Sprintf("the check now fails on the result branch by itself (check %d%s)", number(r), prefixed(": ", r.Text)), true
	case model.ItemAsks:
		return names(r) + v.then(" ", r), true
	case model.NothingMoves:
		return Tally(*r.Tally), true
	case model.SupervisorUnheard:
		return "the supervisor could not be woken" + v.then(": ", r), true
	case model.SupervisorAsks:
		return "the supervisor waits for your answer", true
	case model.SupervisorIdles:
		return "the supervisor ended its turn with the graph open and nothing to wait for", true
	case model.AllSucceeded:
		if len(r.Names) > 0 {
			return "its work succeeded, with " + names(r) + " left aside", true
		}
		return "its work succeeded", true
	}
	return "", false
}

func (v Voice) ofWake(r model.Reason) (string, bool) {
	switch r.Code {
	case model.OfWake:
		return "wake " + cmp.Or(r.Text, strconv.Itoa(number(r))) + v.then(" ", r), true
	case model.AwaitsDue:
		return "waits until it is due", true
	case model.AwaitsResult:
		return "held until the next result", true
	case model.AwaitsQuiet:
		return "held until an item fails or the graph goes quiet", true
	case model.AwaitsIdle:
		return "waits for the supervisor to be idle", true
	case model.AwaitsAnswer:
		return "waits for the supervisor, which waits for your answer", true
	case model.AwaitsSession:
		return "waits until the supervisor is known to be idle" + prefixed(": ", r.Text), true
	case model.SessionHasGone:
		return "the supervisor's session is gone; start it again, or give the graph another with `rouse run --graph " +
			model.Quote(v.GraphID) + " --supervisor AGENT`", true
	case model.TurnGoesOn:
		return "the supervisor's turn has not ended", true
	case model.FailedAndWaits:
		return v.then("", r) + "; " + v.Say(*r.Then), true
	case model.WentWith:
		return "its news went with" + v.then(" ", r), true
	case model.NewsWasSeen:
		return "the supervisor has seen its news", true
	case model.TimeWasChanged:
		return "a later yield set another time", true
	case model.NewSupervisor:
		return "the graph has a new supervisor", true
	case model.WakeCancelled:
		return "cancelled", true
	case model.ContextFull:
		return "the supervisor's context is full", true
	case model.CannotCompact:
		return v.then("", r) + "; rouse cannot compact its context", true
	case model.CompactionFailed:
		return "the supervisor's context is full and compacting it failed: " + r.Text, true
	case model.SupervisorLimit:
		return "the supervisor has met its provider's limit", true
	case model.DeliveryFailed:
		return "the delivery failed", true
	case model.RetriedByHand:
		return "retried by the person", true
	case model.WakeRaised:
		return "raised" + v.then(": ", r), true
	case model.WakeReminds:
		return "a reminder to add work or finish", true
	case model.WakeScheduled:
		return "scheduled in " + time.Duration(r.Number).String(), true
	case model.WakeIs:
		if r.Text == string(model.WakeRunning) {
			return "sent: the supervisor is idle", true
		}
		return r.Text + v.then(": ", r), true
	case model.SupervisorAnswer:
		return "the supervisor says: " + r.Text, true
	}
	return "", false
}
