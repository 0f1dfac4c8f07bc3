package tui

import (
	"time"

	"rouse/model"
	"rouse/model/words"
)

// elapsed shows the time from start to end. With no end it is a moving clock.
func (cv *canvas) elapsed(start, end model.Time) string {
	switch {
	case start == 0:
		return ""
	case end == 0:
		return cv.moving(cv.now.Sub(start))
	}
	return words.Duration(end.Sub(start))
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
	return words.Duration(d)
}

func timeOfDay(t model.Time) string { return t.Std().Format(time.TimeOnly) }

func dayAndTime(t model.Time) string {
	if t == 0 {
		return ""
	}
	return t.Std().Format("Jan 2 15:04")
}

var onlyIf = words.When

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

// statusOf draws the state of a graph, an item, a run or a wake, or an event's kind.
func statusOf[State ~string](state State) status {
	word := string(state)
	switch word {
	case "succeeded", "passed", "finished", "delivered", "landed", "approved":
		return status{good, "✓", word}
	case "running", "active", "executing", "started", "resumed":
		return status{active, "●", word}
	case "checking":
		return status{merging, "◈", word}
	case "in review", "judging":
		return status{active, "◉", word}
	case "queued":
		return status{merging, "◇", word}
	case "flake":
		return status{warn, "~", word}
	case "failed", "exhausted", "rejected":
		return status{bad, "✗", word}
	case "wake":
		return status{accent, "◆", word}
	case "flagged", "attention":
		return status{warn, "!", word}
	case "retryable_failed", "retrying":
		return status{warn, "↻", "retrying"}
	case "asking", "waiting_permission":
		return status{warn, "?", "asking"}
	case "in doubt":
		return status{warn, "?", "in doubt"}
	case "interrupted", "limited", "paused":
		return status{warn, "◐", word}
	case "blocked":
		return status{warn, "⊘", word}
	case "stopped", "cancelled", "superseded", "dropped", "lost":
		return status{muted, "■", word}
	}
	return status{muted, "○", word}
}

func workStatus(w *model.WorkView) status { return statusOf(words.WorkState(*w)) }

func graphStatus(g *model.Overview) status { return statusOf(words.GraphState(*g)) }

func claimStatus(c *model.ClaimView) status { return statusOf(words.ClaimState(*c)) }
