package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// cpu is the processor time of all that work starts, which it waits for. That
// takes in a host in the background, and a shim that outlives its own.
func (r *rig) cpu(work func()) time.Duration {
	r.must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	defer unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) //nolint:errcheck // it has just been allowed
	reap := func() time.Duration {
		for {
			if _, err := unix.Wait4(-1, nil, 0, nil); err == unix.ECHILD {
				return r.spent()
			}
		}
	}
	before := reap() // an earlier benchmark may have left a host that has ended
	work()
	return reap() - before
}

// spent is the processor time of the processes that have been waited for.
func (r *rig) spent() time.Duration {
	var usage unix.Rusage
	r.must(unix.Getrusage(unix.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkCommandsAgainstMake(b *testing.B) {
	for _, shape := range []struct {
		name    string
		items   int
		chained bool
	}{{"fan-out-1000", 1000, false}, {"chain-200", 200, true}} {
		b.Run(shape.name, func(b *testing.B) {
			r := newSpeedRig(b)
			plan, makefile := noOps(shape.items, shape.chained)
			r.write("../Makefile", makefile)
			path, round := r.plan(plan), 0
			took := mediansBy(r.cpu, 3,
				func() { round++; r.rouse("run", path, "--headless", "--jobs", "4", "--graph", fmt.Sprint("g", round)) },
				func() { r.sh("make -j4 -C $T all") })
			b.ReportMetric(took[0]*1e3/float64(shape.items), "cpu-ms/item")
			b.ReportMetric(took[0]/took[1], "x-slower")
		})
	}
}

// edits is a plan whose items each add a line to a file of their own, which $T/files lists.
func (r *rig) edits(items int) string {
	plan := "work:\n"
	for i, file := range strings.Fields(r.sh(fmt.Sprintf("git ls-files | awk 'NR %% 10 == 0 && ++n <= %d' | tee $T/files", items))) {
		plan += fmt.Sprintf("- {id: w%d, run: 'echo // edited >>%s'}\n", i, file)
	}
	return r.plan(plan)
}

// It has one round, since the script's trees take 5 GB.
func BenchmarkEditsAgainstAShellScript(b *testing.B) {
	r := newSpeedRig(b)
	r.withSources()
	plan := r.edits(200)
	// Adding worktrees at once can fail, so the script takes turns at that, as rouse does.
	r.write("../edit.sh", `flock "$T/lock" git worktree add -q --no-checkout -b "edit-$1" "$T/trees/$1" main
		cd "$T/trees/$1" && git reset -q --hard && echo // edited >>"$2" && git commit -qam edit`)
	took := mediansBy(r.cpu, 1,
		func() { r.rouse("run", plan, "--headless", "--jobs", "4") },
		func() {
			r.sh(`awk '{print NR, $0}' $T/files | xargs -P4 -n2 sh -e $T/edit.sh; git worktree add -q -b merged $T/merged main`)
			r.sh(`cd $T/merged; for n in $(seq 200); do git merge -q --no-edit edit-$n; done`)
		})
	equal(b, "the result", r.sh("git rev-parse rouse/g/result^{tree}"), r.sh("git rev-parse merged^{tree}"))
	b.ReportMetric(took[0], "cpu-s")
	b.ReportMetric(took[1]/took[0], "x-faster")
}

// A sync has the disk empty its cache. A write-out only hands it a file.
func BenchmarkCallsOfAnItem(b *testing.B) {
	const items = 100
	for _, jobs := range []string{"1", "4"} {
		b.Run("jobs-"+jobs, func(b *testing.B) {
			r := newSpeedRig(b)
			r.withSources()
			r.sh("strace -f --seccomp-bpf -e trace=execve,fsync,fdatasync,sync_file_range -o $T/calls rouse run " + r.edits(items) + " --headless --jobs " + jobs)
			for unit, call := range map[string]string{"syncs": ` f(data)?sync\(`, "write-outs": ` sync_file_range\(`, "gits": ` execve\("[^"]*/git"`} {
				b.ReportMetric(float64(len(regexp.MustCompile(call).FindAllString(r.scratch("calls"), -1)))/items, unit+"/item")
			}
		})
	}
}

func BenchmarkReportOf1000Items(b *testing.B) {
	r := newSpeedRig(b)
	r.rouse("run", "-d", r.plan(newFiles(1000)))
	r.untilQuiet()
	r.rouse("shutdown")
	r.contains(r.rouse("report", "g"), "w999", "1 file")
	took := mediansBy(r.cpu, 5, func() { r.rouse("report", "g") }, func() { r.sh("git log --name-only rouse/g/result") })
	b.ReportMetric(took[0], "cpu-s")
	b.ReportMetric(took[0]/took[1], "x-git-log")
}

// Each of the graphs has finished, and still has its tree.
func BenchmarkAmong500Graphs(b *testing.B) {
	few, many := newSpeedRig(b), newSpeedRig(b)
	many.plan(newFiles(1))
	for batch := range 10 {
		many.sh(fmt.Sprintf("for n in $(seq 50); do rouse run $T/g.yaml --headless --graph old-%d-$n; done", batch))
	}
	round := 0
	run := func(r *rig) func() {
		return func() { round++; r.rouse("run", r.plan(newFiles(20)), "--headless", "--graph", fmt.Sprint("g", round)) }
	}
	took := mediansBy(many.cpu, 5, func() { many.rouse("gc", "--dry-run") }, func() { many.rouse("events") },
		func() { many.sh("git worktree list") }, run(many), run(few))
	b.ReportMetric(took[0], "gc-cpu-s")
	b.ReportMetric(took[0]/took[2], "gc-x-worktree-list")
	b.ReportMetric(took[1], "events-cpu-s")
	b.ReportMetric(took[1]/took[2], "events-x-worktree-list")
	b.ReportMetric(took[3]/took[4], "run-x-slower")
}
