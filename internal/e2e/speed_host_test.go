package e2e

import (
	"context"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"rouse/executor"
	"rouse/executor/shim"
	"rouse/internal/api"
	"rouse/internal/host"
	"rouse/internal/worker"
	"rouse/model"
)

// instant is a worker whose runs succeed at once, which leaves the host and
// the store as the only cost.
type instant struct{ worker.Worker }

func (instant) Prepare(context.Context, worker.PrepareRequest) (worker.Prepared, error) {
	return worker.Prepared{}, nil
}

func (instant) Start(context.Context, worker.Run, worker.Launch) error { return nil }

func (instant) Wait(context.Context, worker.Run, func(model.Progress)) (worker.Ending, error) {
	return worker.Ending{Exit: shim.Exit{Cause: shim.Exited}}, nil
}

// instantGraph is an in-process host with one graph, g, which its supervisor keeps open.
type instantGraph struct {
	*rig
	host  *host.Host
	items int
}

func newInstantGraph(b *testing.B) *instantGraph {
	r := newRig(b)
	b.Setenv("XDG_STATE_HOME", r.T)
	repo, err := executor.Locate(r.Repo)
	r.must(err)
	h, err := host.Open(host.Options{Repo: repo, Worker: instant{worker.NewMachine(repo)}})
	r.must(err)
	b.Cleanup(func() { _, _ = h.Close() })
	r.must(h.AddSession(b.Context(), api.SessionRequest{Session: model.Session{ID: "root"}}))
	return &instantGraph{rig: r, host: h}
}

func (g *instantGraph) next() model.Work {
	g.items++
	return model.Work{ID: "w" + strconv.Itoa(g.items), Run: "true", Scratch: true}
}

func (g *instantGraph) runPlan(items int) {
	plan := model.Plan{GraphID: "g", Settings: model.DefaultSettings()}
	plan.Settings.Jobs = 64
	for range items {
		plan.Work = append(plan.Work, g.next())
	}
	_, err := g.host.Run(g.Context(), api.RunRequest{Plan: plan, Dir: g.Repo, SessionID: "root"})
	g.must(err)
	g.settle()
}

func (g *instantGraph) settle() {
	for {
		changed := g.host.Changed()
		graphs, err := g.host.Graphs(g.Context())
		if g.must(err); graphs[0].Tally.Succeeded == g.items {
			return
		}
		<-changed
	}
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// medians times each piece of work in turn, so that all meet the same machine.
func medians(rounds int, work ...func()) []float64 { return mediansBy(timed, rounds, work...) }

func mediansBy(measure func(func()) time.Duration, rounds int, work ...func()) []float64 {
	samples := make([][]time.Duration, len(work))
	for range rounds {
		for i := range work {
			samples[i] = append(samples[i], measure(work[i]))
		}
	}
	seconds := make([]float64, len(work))
	for i := range samples {
		seconds[i] = median(samples[i])
	}
	return seconds
}

func median(samples []time.Duration) (seconds float64) {
	return slices.Sorted(slices.Values(samples))[len(samples)/2].Seconds()
}

func bareCommits(r *rig, n int) {
	db, err := bolt.Open(filepath.Join(r.TempDir(), "bare.db"), 0o600, nil)
	r.must(err)
	defer db.Close()
	for i := range uint64(n) {
		r.must(db.Update(func(tx *bolt.Tx) error {
			rows, err := tx.CreateBucketIfNotExists([]byte("rows"))
			if err != nil {
				return err
			}
			return rows.Put(binary.BigEndian.AppendUint64(nil, i), make([]byte, 256))
		}))
	}
}

func BenchmarkHostAgainstBareBolt(b *testing.B) {
	for _, items := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(items), func(b *testing.B) {
			graphs := []*instantGraph{newInstantGraph(b), newInstantGraph(b), newInstantGraph(b)}
			floor := graphs[0].rig
			took := medians(len(graphs), func() { graphs[0].runPlan(items); graphs = graphs[1:] }, func() { bareCommits(floor, items) })
			b.ReportMetric(float64(items)/took[0], "items/s")
			b.ReportMetric(float64(items)/took[1], "commits/s")
			b.ReportMetric(took[1]/took[0], "x-faster")
		})
	}
}

func BenchmarkOneItemAmongMany(b *testing.B) {
	small, large := newInstantGraph(b), newInstantGraph(b)
	small.runPlan(100)
	large.runPlan(10_000)
	for _, call := range []struct {
		name string
		make func(*instantGraph) error
	}{
		{"view", func(g *instantGraph) error {
			_, err := g.host.View(g.Context(), api.ViewRequest{Caller: api.Caller{SessionID: "root"}})
			return err
		}},
		{"status", func(g *instantGraph) error {
			_, err := g.host.Status(g.Context(), model.WorkRef{GraphID: "g", WorkID: "w50"})
			return err
		}},
		{"add-and-settle", func(g *instantGraph) error {
			defer g.settle()
			_, err := g.host.Do(g.Context(), model.Command{Verb: model.DoAdd, GraphID: "g", Work: new(g.next())})
			return err
		}},
	} {
		b.Run(call.name, func(b *testing.B) {
			took := medians(101, func() { small.must(call.make(small)) }, func() { large.must(call.make(large)) })
			b.ReportMetric(took[0]*1e6, "µs-at-100")
			b.ReportMetric(took[1]*1e6, fmt.Sprintf("µs-at-%d", 10_000))
			b.ReportMetric(took[1]/took[0], "x-slower")
		})
	}
}
