package tui

import (
	"fmt"
	"slices"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
	"rouse/model/queue"
)

// watching opens a 120 by 40 console on its first frame.
func watching(b *testing.B, h *memoryHost) (*console, model.Frame) {
	c := newConsole(b.Context(), h, Options{})
	c.canvas.theme = darkTheme()
	whole, err := h.Watch(b.Context(), model.WatchRequest{})
	if err != nil {
		b.Fatal(err)
	}
	c.Update(tea.WindowSizeMsg{Width: 120, Height: 40})
	c.Update(watched{id: c.watcher.id, frame: whole})
	return c, whole
}

// streaming returns one step with 20 items at work: a frame that changes them
// all, a chunk of output and a key, each of them drawn.
func streaming(b *testing.B, items int) (step func()) {
	c, whole := watching(b, fan(items))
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

// checking returns one step in the Checks pane: a frame in which the live check
// changes, a chunk of its log and a key, each of them drawn.
func checking(b *testing.B, checks int) (step func()) {
	h := queueing()
	g := h.graphs[0]
	for len(g.Checks) < checks {
		addCheck(g, queue.ForBatch, model.Pass, "api", "auth")
	}
	c, whole := watching(b, h)
	c.Update(keyPress("7"))
	changed := *whole.Graph
	changed.Work, changed.Claims, changed.Checks = nil, nil, slices.Clone(changed.Checks[2:3])
	delta := model.Frame{Graphs: whole.Graphs, Graph: &changed}
	moves, n := []tea.Msg{keyPress("j"), keyPress("k")}, 0
	return func() {
		n++
		c.Update(watched{id: c.watcher.id, frame: delta})
		c.Update(fetched{id: c.detail.fetch.id, output: &model.Output{RunID: "run", Text: sampleCheck}})
		c.Update(moves[n%2])
	}
}

// commenting returns one step of a review of the last items: to another item, its diff, a line down and a comment.
func commenting(b *testing.B, items int) (step func()) {
	c, _ := watching(b, fan(items))
	for _, key := range keys("G {") {
		c.Update(keyPress(key))
	}
	moves, n := []tea.Msg{keyPress("{"), keyPress("}")}, 0
	return func() {
		c.Update(moves[n%2])
		c.Update(fetched{id: c.detail.fetch.id, body: patchLines(samplePatch)})
		for _, key := range keys("j c enter") {
			c.Update(keyPress(key))
		}
		n++
	}
}

func BenchmarkKeyToFrame(b *testing.B) {
	b.Run("review", func(b *testing.B) { compareSizes(b, commenting) })
	b.Run("items", func(b *testing.B) { compareSizes(b, streaming) })
	b.Run("checks", func(b *testing.B) { compareSizes(b, checking) })
}

// compareSizes takes the two sizes in turn, so that both meet the same load.
func compareSizes(b *testing.B, scene func(*testing.B, int) func()) {
	steps := []func(){scene(b, 100), scene(b, 10_000)}
	var spent [2]time.Duration
	for b.Loop() {
		for i, step := range steps {
			began := time.Now()
			step()
			spent[i] += time.Since(began)
		}
	}
	b.ReportMetric(spent[0].Seconds()*1e3/float64(b.N), "ms/100-rows")
	b.ReportMetric(spent[1].Seconds()*1e3/float64(b.N), "ms/10000-rows")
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
