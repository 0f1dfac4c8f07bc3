package tui

import (
	"fmt"
	"time"

	"rouse/model"
)

// elapsed shows the time from start to end. With no end it is a moving clock.
func (cv *canvas) elapsed(start, end model.Time) string {
	switch {
	case start == 0:
		return ""
	case end == 0:
		return cv.moving(cv.now.Sub(start))
	}
	return duration(end.Sub(start))
}

// countdown shows the time left until due, and is empty once that has passed.
func (cv *canvas) countdown(due model.Time) string {
	if due <= cv.now {
		return ""
	}
	return cv.moving(due.Sub(cv.now))
}

// moving shows a duration that changes with the time, and asks for the redraw.
func (cv *canvas) moving(d time.Duration) string {
	step := time.Second
	if d > time.Hour+time.Minute {
		step = time.Minute
	}
	if cv.redrawIn == 0 || step < cv.redrawIn {
		cv.redrawIn = step
	}
	return duration(d)
}

func duration(d time.Duration) string {
	s := int(max(d, 0) / time.Second)
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	}
	return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
}

func timeOfDay(t model.Time) string { return t.Std().Format(time.TimeOnly) }

func dayAndTime(t model.Time) string {
	if t == 0 {
		return ""
	}
	return t.Std().Format("Jan 2 15:04")
}

// cost is the money spent, else the tokens, and is empty when neither is known.
func cost(u model.Usage) string {
	switch {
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

func shortCommit(commit string) string { return commit[:min(len(commit), 8)] }

// prefixed is empty when s is.
func prefixed(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}

// status is how a state is drawn: never by its colour alone.
type status struct {
	tone        tone
	glyph, word string
}

func (s status) line() line { return text(s.tone, s.String()) }

func (s status) String() string { return s.glyph + " " + s.word }

// statusOf draws the state of a graph, an item, a run or a wake.
func statusOf[State ~string](state State) status {
	word := string(state)
	switch word {
	case "succeeded", "finished", "delivered", "landed":
		return status{good, "✓", word}
	case "running", "active", "executing":
		return status{active, "●", word}
	case "failed", "exhausted":
		return status{bad, "✗", word}
	case "retryable_failed":
		return status{warn, "↻", "retrying"}
	case "asking", "waiting_permission":
		return status{warn, "?", "asking"}
	case "interrupted", "limited", "paused":
		return status{warn, "◐", word}
	case "blocked":
		return status{warn, "⊘", word}
	case "stopped", "cancelled", "superseded", "dropped":
		return status{muted, "■", word}
	}
	return status{muted, "○", word}
}

func workStatus(w *model.WorkView) status {
	switch {
	case w.Ask != nil:
		return statusOf("asking")
	case w.Dropped:
		return statusOf("dropped")
	}
	return statusOf(w.Status)
}

func graphStatus(g *model.Overview) status {
	if g.Landed != "" {
		return statusOf("landed")
	}
	return statusOf(g.Status)
}
