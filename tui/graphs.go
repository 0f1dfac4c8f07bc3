package tui

import (
	"cmp"
	"fmt"

	"rouse/model"
	"rouse/model/words"
)

// graphRows are the repository's graphs. The selected one is the one shown.
type graphRows struct{}

func newGraphsPane() *pane {
	return &pane{
		rows: graphRows{}, name: "Graphs",
		columns: []column{
			{title: "GRAPH"}, {title: "STATUS"}, {title: "DONE", number: true},
			{title: "COST", number: true, spare: 1}, {title: "BEGUN", spare: 2},
		},
	}
}

func (graphRows) count(b *board) int { return len(b.graphs) }

func (graphRows) place(_ *board, index int) int { return index }

func (graphRows) words(b *board, index int) []string {
	g := &b.graphs[index]
	return []string{g.GraphID, graphStatus(g).word, g.Goal}
}

func (graphRows) cells(_ *canvas, b *board, index int, _ bool) []line {
	g := &b.graphs[index]
	return []line{
		text(plain, g.GraphID),
		graphStatus(g).line(),
		text(muted, fmt.Sprintf("%d/%d", g.Tally.Succeeded, g.Tally.Total)),
		text(muted, words.Cost(g.Usage)),
		text(muted, dayAndTime(g.CreatedAt)),
	}
}

func (graphRows) noteTitle(*canvas, *board, int) line { return text(muted, "NOTE") }

func (graphRows) note(_ *canvas, b *board, index, _ int) line {
	g := &b.graphs[index]
	if g.Attention != "" {
		return text(warn, "! "+g.Attention)
	}
	return text(muted, cmp.Or(g.Reason, g.Goal))
}

func graphInfo(g model.Overview, workers *model.Workers) []paragraph {
	var info facts
	state, v := graphStatus(&g), voiceOf(g.GraphID)
	g.Reason = v.Say(g.Why)
	info.add("Status", state.tone, state.String())
	info.add("Needs you", warn, v.Say(g.Needs))
	info.addAll(words.GraphFacts(g))
	info.add("Jobs", plain, fmt.Sprintf("up to %s at once", model.Count(g.Jobs, "run")))
	info.add("Workers", plain, words.Workers(workers))
	info.add("Supervisor", plain, g.Root)
	return info
}
