package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"rouse/internal/fleet/fleettest"
)

// A farm is a hub, its workers, and a host that stays.
type farm struct {
	*rig
	hub     *fleettest.Hub
	workers []*fleettest.Worker
	host    int
	graphs  int
}

func newFarm(b *testing.B, workers, jobs int) *farm {
	f := &farm{rig: newSpeedRig(b)}
	var names, ready []string
	for i := range workers {
		names = append(names, fmt.Sprintf("box%03d", i))
		ready = append(ready, names[i]+" ready")
	}
	f.hub, f.workers = f.withHub(1, jobs, names...)
	f.untilWorkers(strings.Join(ready, ", "))
	host := f.unhurried("serve")
	f.must(host.Start())
	f.host = host.Process.Pid
	f.poll("the host", func() bool { _, err := os.Stat(f.Repo + "/.git/rouse/host.sock"); return err == nil })
	return f
}

// unhurried is a command that may outlast the patience for one.
func (f *farm) unhurried(args ...string) *exec.Cmd {
	cmd := f.command("rouse", args...)
	cmd.Cancel, cmd.WaitDelay = nil, 0
	return cmd
}

// run has the same item run many times, and returns the seconds that took.
func (f *farm) run(runsOn string, jobs, items int, item string) float64 {
	f.graphs++
	var plan strings.Builder
	fmt.Fprintf(&plan, "runs_on: %s\njobs: %d\nwork:\n", runsOn, jobs)
	for i := range items {
		fmt.Fprintf(&plan, "- {id: w%d, %s}\n", i, item)
	}
	cmd := f.unhurried("run", f.plan(plan.String()), "--headless", "--graph", fmt.Sprint("g", f.graphs))
	return timed(func() { f.must(cmd.Run()) }).Seconds()
}

// cpu is the seconds that the host, the hub and the workers have used, with all that they started.
func (f *farm) cpu() (host, hub, workers float64) {
	of := func(pid int) (seconds float64) {
		stat, err := os.ReadFile(fmt.Sprint("/proc/", pid, "/stat"))
		f.must(err)
		_, fields, _ := strings.Cut(string(stat), ") ")
		for _, field := range strings.Fields(fields)[11:15] {
			ticks, _ := strconv.ParseFloat(field, 64)
			seconds += ticks / 100
		}
		return seconds
	}
	for _, w := range f.workers {
		workers += of(w.Cmd.Process.Pid)
	}
	return of(f.host), of(f.hub.Nodes[0].Cmd.Process.Pid), workers
}

// costOf gives the milliseconds of CPU for each of n things that work does.
func (f *farm) costOf(n float64, work func()) (host, hub, workers float64) {
	host0, hub0, workers0 := f.cpu()
	work()
	host, hub, workers = f.cpu()
	return 1e3 * (host - host0) / n, 1e3 * (hub - hub0) / n, 1e3 * (workers - workers0) / n
}

func BenchmarkSixteenWorkersAgainstOne(b *testing.B) {
	f := newFarm(b, 16, 1)
	const items, item = 32, "run: sleep 5"
	sixteen, one := f.run("any", 16, items, item), f.run("box000", 16, items, item)
	b.ReportMetric(sixteen, "s")
	b.ReportMetric(one/sixteen, "x-faster")
}

func BenchmarkARemoteRunAgainstALocalOne(b *testing.B) {
	for name, item := range map[string]string{"no-worktree": "run: 'true', worktree: false", "one-edit": "run: echo >$ROUSE_WORK"} {
		b.Run(name, func(b *testing.B) {
			const items = 300
			f := newFarm(b, 1, 4)
			total := func(runsOn string) float64 {
				host, hub, workers := f.costOf(items, func() { f.run(runsOn, 4, items, item) })
				return host + hub + workers
			}
			local, remote := total("local"), total("any")
			b.ReportMetric(local, "local-cpu-ms")
			b.ReportMetric(remote, "remote-cpu-ms")
			b.ReportMetric(remote/local, "x-cpu")
		})
	}
}

func BenchmarkAHundredWorkers(b *testing.B) {
	const workers, jobs, quiet = 100, 4, 20 * time.Second
	f := newFarm(b, workers, jobs)
	report := func(what string, n float64, work func()) {
		host, hub, _ := f.costOf(n, work)
		b.ReportMetric(host, "host-ms/"+what)
		b.ReportMetric(hub, "hub-ms/"+what)
	}
	f.run("any", workers*jobs, workers*jobs, "run: echo >$ROUSE_WORK") // each gets its mirror
	report("idle-worker-s", workers*quiet.Seconds(), func() { time.Sleep(quiet) })
	report("empty-run", 1000, func() { f.run("any", workers*jobs, 1000, "run: 'true', worktree: false") })
	report("edit", 400, func() { f.run("any", workers*jobs, 400, "run: echo >$ROUSE_WORK") })

	f.rouse("run", "-d", f.plan(fmt.Sprintf("runs_on: any\njobs: %d\nwork: [{id: w, each: [%s], worktree: false, run: 'echo >>$T/started; sleep 600'}]",
		workers*jobs, f.sh(fmt.Sprint("seq -s, ", workers*jobs)))))
	f.poll("all to run", func() bool { return f.lines("started") == workers*jobs })
	time.Sleep(time.Second)
	report("waiting-run-s", workers*jobs*quiet.Seconds(), func() { time.Sleep(quiet) })
	b.ReportMetric(procField(b, fmt.Sprint("/proc/", f.host, "/status"), "VmHWM:")/1024, "host-MiB")
	b.ReportMetric(procField(b, fmt.Sprint("/proc/", f.hub.Nodes[0].Cmd.Process.Pid, "/status"), "VmHWM:")/1024, "hub-MiB")
}
