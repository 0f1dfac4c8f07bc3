package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
	"rouse/model/words"
)

// driftEvery spaces out the questions to git of a person who keeps pressing keys.
const driftEvery = 5 * time.Second

// drift is how far the graph's branch has moved. Nothing tells the host of that, so
// the console asks when the graph stands anew or the person is there, and never at rest.
type drift struct {
	request
	of      footing
	askedAt time.Time
	commits int
}

// footing is what the answer depends on, apart from the branch.
type footing struct {
	graphID, base, landed string
	status                model.GraphStatus
}

type drifted struct{ id, commits int }

func (d *drift) follow(h host, g *model.Overview, attended bool) tea.Cmd {
	now := footing{g.GraphID, g.Base, g.Landed, g.Status}
	if now == d.of && (!attended || time.Since(d.askedAt) < driftEvery) {
		return nil
	}
	if now.graphID != d.of.graphID || now.base != d.of.base || !g.MayFallBehind() {
		d.commits = 0
	}
	if d.of, d.askedAt = now, time.Now(); !g.MayFallBehind() {
		d.cancel()
		return nil
	}
	return d.start(h.ctx, restBeforeFetch, func(ctx context.Context, id int) tea.Msg {
		commits, err := h.Behind(ctx, now.graphID)
		if err != nil {
			return nil // the last answer stands
		}
		return drifted{id, commits}
	})
}

func (d *drift) receive(answer drifted) {
	if answer.id == d.id {
		d.commits = answer.commits
	}
}

// fromPerson reports whether a message shows that someone is at the terminal.
func fromPerson(msg tea.Msg) bool {
	switch msg.(type) {
	case tea.KeyPressMsg, tea.MouseMsg, tea.FocusMsg:
		return true
	}
	return false
}

func driftAlert(cv *canvas, b *board, width int) []line {
	if b.Behind == 0 {
		return nil
	}
	return []line{cv.offer(text(warn, "↑ "+words.Behind(b.Overview)+" that the result lacks"), keyHint("U", "sync"), width)}
}
