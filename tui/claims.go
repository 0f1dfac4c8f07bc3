package tui

import (
	"fmt"
	"strconv"
	"strings"

	"rouse/model"
	"rouse/model/words"
)

// claimRows are the claims, newest first.
type claimRows struct{}

func newClaimsPane() *pane {
	return &pane{
		rows: claimRows{}, name: "Claims", whenEmpty: "No claims yet. Each run is claimed once, on disk, before it starts.",
		columns: []column{
			{title: "ITEM"}, {title: "TRY", spare: 1}, {title: "STATUS"}, {title: "WORKER", spare: 3},
			{title: "CLAIMED", spare: 4}, {title: "TIME", number: true, spare: 2}, {title: "RUN", spare: 5},
		},
	}
}

func (claimRows) count(b *board) int { return len(b.Claims) }

func (claimRows) place(_ *board, index int) int { return -index }

func (claimRows) words(b *board, index int) []string {
	c := &b.Claims[index]
	return []string{c.WorkID, claimStatus(c).word, words.Purpose(*c), c.Worker, c.RunID, c.ClaimID}
}

// claimEnd is zero while the run lasts.
func claimEnd(c *model.ClaimView) model.Time {
	if c.Admission == model.Cancelled {
		return max(c.EndedAt, c.ClaimedAt)
	}
	return c.EndedAt
}

func (claimRows) cells(cv *canvas, b *board, index int, _ bool) []line {
	c := &b.Claims[index]
	return []line{
		text(plain, c.WorkID),
		text(muted, strconv.Itoa(c.Attempt)+" "+words.Purpose(*c)),
		claimStatus(c).line(),
		text(muted, c.Worker),
		text(muted, timeOfDay(c.ClaimedAt)),
		text(muted, cv.elapsed(c.ClaimedAt, claimEnd(c))),
		text(muted, fmt.Sprintf("%.8s", strings.TrimPrefix(c.RunID, "graph_run_"))),
	}
}

func (claimRows) noteTitle(*canvas, *board, int) line { return text(muted, "NOTE") }

func (claimRows) note(_ *canvas, b *board, index, _ int) line {
	return text(plain, b.Claims[index].Reason)
}
