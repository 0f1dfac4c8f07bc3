package tui

import (
	"fmt"
	"slices"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
)

// streaming returns one step of a 120 by 40 console with 20 items at work: a
// frame that changes them all, a chunk of output and a key, each of them drawn.
func streaming(b *testing.B, items int) (step func()) {
	h := fan(items)
	c := newConsole(b.Context(), h, Options{})
	c.canvas.theme = darkTheme()
	whole, err := h.Watch(b.Context(), model.WatchRequest{})
	if err != nil {
		b.Fatal(err)
	}
	c.Update(tea.WindowSizeMsg{Width: 120, Height: 40})
	c.Update(watched{id: c.watcher.id, frame: whole})

	changed := *whole.Graph
	changed.Work, changed.Claims = slices.Clone(changed.Work[1:21]), nil
	delta := model.Frame{Graphs: whole.Graphs, Graph: &changed}
	moves, n := []tea.Msg{keyPress("j"), keyPress("k")}, 0
	return func() {
		n++
		for i := range changed.Work {
			changed.Work[i].Activity = fmt.Sprint("line ", n)
		}
		c.Update(watched{id: c.watcher.id, frame: delta})
		c.Update(fetched{id: c.detail.fetch.id, output: &model.Output{RunID: "run", Text: sampleTranscript}})
		c.Update(moves[n%2])
	}
}

// BenchmarkKeyToFrame takes the two sizes in turn, so that both meet the same load.
func BenchmarkKeyToFrame(b *testing.B) {
	steps := []func(){streaming(b, 100), streaming(b, 10_000)}
	var spent [2]time.Duration
	for b.Loop() {
		for i, step := range steps {
			began := time.Now()
			step()
			spent[i] += time.Since(began)
		}
	}
	b.ReportMetric(spent[0].Seconds()*1e3/float64(b.N), "ms/100-items")
	b.ReportMetric(spent[1].Seconds()*1e3/float64(b.N), "ms/10000-items")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "ratio")
}

// BenchmarkNewShape is the cost of a frame that adds an item or changes its needs.
func BenchmarkNewShape(b *testing.B) {
	for _, items := range []int{100, 10_000} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			work := fan(items).graphs[0].Work
			for b.Loop() {
				drawLanes(work)
			}
		})
	}
}
