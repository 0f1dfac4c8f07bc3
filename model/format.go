package model

import (
	"fmt"
	"strings"
	"time"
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
func (u Usage) Cost() string {
	switch {
	case u.Unpriced > 0:
		return Usage{USD: u.USD}.Cost() + " + " + Usage{Tokens: u.Unpriced}.Cost()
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

// ShortCommit abbreviates a commit's id.
func ShortCommit(commit string) string { return fmt.Sprintf("%.10s", commit) }

// Verdict reads "check passed", "check failed" or "not checked".
func (r Result) Verdict() string {
	if r.Check == CheckPassed || r.Check == CheckFailed {
		return "check " + string(r.Check)
	}
	return "not checked"
}

// Gist is the summary in one line. An agent leads with its outcome, and a
// command ends with it.
func (w *WorkView) Gist() string {
	if w.Agent == "" {
		return LastLine(w.Summary)
	}
	opening, _, _ := strings.Cut(strings.TrimSpace(Head(w.Summary, 1000)), "\n\n")
	return OneLine(opening, 200)
}

// ClockStart is when a clock that counts only the item's runs would have started.
func (w *WorkView) ClockStart() Time { return w.StartedAt + Time(w.BetweenMs) }
