package words

import (
	"cmp"
	"fmt"
	"time"

	"rouse/model"
)

// Duration reads "42s", "3m07s" or "2h05m".
func Duration(d time.Duration) string {
	switch s := int(max(d, 0) / time.Second); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
}

// Cost is the money spent and the tokens of unknown price. It is empty when
// neither is known.
func Cost(u model.Usage) string {
	switch {
	case u.Unpriced > 0:
		return Cost(model.Usage{USD: u.USD}) + " + " + Cost(model.Usage{Tokens: u.Unpriced})
	case u.USD >= 0.01:
		return fmt.Sprintf("$%.2f", u.USD)
	case u.USD > 0:
		return "<$0.01"
	case u.Tokens >= 1e6:
		return fmt.Sprintf("%.1fM tok", float64(u.Tokens)/1e6)
	case u.Tokens >= 1e3:
		return fmt.Sprintf("%dk tok", u.Tokens/1e3)
	case u.Tokens > 0:
		return fmt.Sprintf("%d tok", u.Tokens)
	}
	return ""
}

// Verdict reads "check passed", "check failed" or "not checked".
func Verdict(r model.Result) string {
	if r.Check == model.CheckPassed || r.Check == model.CheckFailed {
		return "check " + string(r.Check)
	}
	return "not checked"
}

// Tally reads "3 succeeded, 1 failed".
func Tally(t model.Tally) string {
	return cmp.Or(Phrases(When(t.Succeeded > 0, Count{t.Succeeded, "succeeded"}.String()), NotSucceeded(t, 0)), "no items")
}
