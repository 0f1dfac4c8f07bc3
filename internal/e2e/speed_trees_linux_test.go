package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// withFiles fills the repository with small files, twenty to a folder.
func (r *rig) withFiles(n int) {
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter user <user@example.com> 0 +0000\ndata 5\nfiles\nfrom refs/heads/main^0\n")
	for i := range n {
		content := strings.Repeat(fmt.Sprintln("line", i), 40)
		fmt.Fprintf(&stream, "M 644 inline p%d/q%d/f%d\ndata %d\n%s", i/1000, i/20%50, i, len(content), content)
	}
	r.write("../stream", stream.String())
	r.sh("git fast-import --quiet <$T/stream; git reset -q --hard; sleep 1; git status")
}

// oneScan is the processor time of a `git status` that finds nothing.
func (r *rig) oneScan() float64 {
	return mediansBy(r.cpu, 9, func() { r.must(r.command("git", "status").Run()) })[0]
}

// This one is in wall time, since it is about the order of the work.
func BenchmarkFirstAgentOn15000Files(b *testing.B) {
	r := newSpeedRig(b)
	r.withFiles(15_000)
	r.write("../operator", "#!/bin/sh\nmkdir -p $T/began/$ROUSE_WORK; echo >$ROUSE_WORK; echo done")
	r.write("rouse.yaml", fmt.Sprintf("agents: {a: {harness: command, command: [%q]}}", r.T+"/operator"))
	plan := "agent: a\nwork:\n"
	for n := range 8 {
		plan += fmt.Sprintf("- {id: w%d, prompt: Add a file.}\n", n)
	}
	var first, last, checkout []time.Duration
	for round := range 3 {
		began := time.Now()
		r.rouse("run", r.plan(plan), "--headless", "--jobs", "8", "--graph", fmt.Sprint("g", round))
		var starts []time.Duration
		for n := range 8 {
			mark, err := os.Stat(filepath.Join(r.T, "began", fmt.Sprint("w", n)))
			r.must(err)
			starts = append(starts, mark.ModTime().Sub(began))
		}
		r.sh("rm -r $T/began")
		first, last = append(first, slices.Min(starts)), append(last, slices.Max(starts))
		checkout = append(checkout, timed(func() { r.sh(fmt.Sprint("git worktree add -q --detach $T/floor", round)) }))
	}
	b.ReportMetric(median(first), "first-s")
	b.ReportMetric(median(first)/median(checkout), "first-x-checkout")
	b.ReportMetric(median(last)/median(checkout), "eighth-x-checkout")
}

// The first items make the tree, so the rest are measured: from within, by the
// time that the host and all that it has waited for have used.
func BenchmarkOneItemOnManyFiles(b *testing.B) {
	const warmUp, items, ticksPerSecond = 3, 40, 100
	for _, files := range []int{15_000, 100_000} {
		b.Run(strconv.Itoa(files), func(b *testing.B) {
			r := newSpeedRig(b)
			r.withFiles(files)
			plan := "work:\n"
			for n := range warmUp + items + 1 {
				plan += fmt.Sprintf("- {id: w%d, run: 'echo edited >>p%d/q0/f%d; cat /proc/$HOST/stat >>$T/used'}\n", n, n%15, n%15*1000+n/15)
			}
			r.sh("HOST=$$ exec rouse run " + r.plan(plan) + " --headless --jobs 1")
			ticks := r.sh(fmt.Sprintf("awk '{used = $14 + $15 + $16 + $17} NR == %d {before = used} END {print used - before}' $T/used", warmUp+1))
			used, err := strconv.ParseFloat(ticks, 64)
			r.must(err)
			b.ReportMetric(used/ticksPerSecond/items, "cpu-s")
			b.ReportMetric(used/ticksPerSecond/items/r.oneScan(), "scans")
		})
	}
}

func BenchmarkLandAndGCOn100000Files(b *testing.B) {
	const trees = 2
	r := newSpeedRig(b)
	r.withFiles(100_000)
	r.rouse("run", r.edits(10), "--headless", "--jobs", strconv.Itoa(trees))
	scan := r.oneScan()
	land := r.cpu(func() { r.contains(r.rouse("land", "g"), "10 commits"); r.rouse("shutdown") }).Seconds()
	b.ReportMetric(land, "land-cpu-s")
	b.ReportMetric(land/(1+trees*scan), "land-x-target")
	// The files are deleted after gc has returned.
	var gc time.Duration
	whole := r.cpu(func() {
		before := r.spent()
		r.contains(r.rouse("gc"), fmt.Sprint(trees, " worktrees"))
		gc = r.spent() - before
	})
	b.ReportMetric(gc.Seconds()/trees/scan, "gc-scans/tree")
	b.ReportMetric((whole-gc).Seconds()/trees/scan, "later-scans/tree")
}
