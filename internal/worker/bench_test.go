package worker_test

import (
	"fmt"
	"testing"
	"time"

	"rouse/internal/worker"
)

// BenchmarkASlot compares runs of `true` in a tree, which take a slot while three
// others are held, with runs in a plain folder, which take none.
func BenchmarkASlot(b *testing.B) {
	b.Setenv("XDG_STATE_HOME", b.TempDir())
	m, graph, ctx := worker.NewMachine(nil), b.TempDir(), b.Context()
	tree, serial := worker.Tree{Graph: graph, Name: "s", Scratch: true}, 0
	start := func(launch worker.Launch) worker.Run {
		serial++
		run := worker.Run{Dir: graph, ID: fmt.Sprint(serial)}
		if _, err := m.Prepare(ctx, worker.PrepareRequest{Tree: tree, Run: run}); err != nil {
			b.Fatal(err)
		}
		if err := m.Start(ctx, run, launch); err != nil {
			b.Fatal(err)
		}
		return run
	}
	timed := func(launch worker.Launch) time.Duration {
		began := time.Now()
		if ending, err := m.Wait(ctx, start(launch), nil); !ending.OK() {
			b.Fatal(ending, err)
		}
		return time.Since(began)
	}
	for range 3 {
		defer m.Discard(ctx, start(worker.Launch{Script: "sleep 600", Tree: tree})) //nolint:errcheck // the leak check tells
	}
	var with, without time.Duration
	for b.Loop() {
		with += timed(worker.Launch{Script: "true", Tree: tree})
		without += timed(worker.Launch{Script: "true", Dir: graph})
	}
	b.ReportMetric(float64(with)/float64(without), "x-no-slot")
}
