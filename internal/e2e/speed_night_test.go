package e2e

import (
	"fmt"
	"testing"
	"time"
)

// A night's times, in minutes.
const nightJobs, setupMinutes, checkMinutes, repairMinutes = 8, 2, 5, 3

var taskMinutes = []int{9, 4, 14, 7, 11, 5, 16, 8, 12, 6, 10, 15, 4, 13, 7, 9, 5, 11, 6, 8}

// task is an agent's item. If it is faulty, the check fails until it has been repaired.
type task struct {
	id, need    string
	minutes     int
	first, mend string
	faulty      bool
}

func tasks(count int, shape func(n int, t *task)) (all []task) {
	for n := range count {
		t := task{id: fmt.Sprint("w", n), minutes: taskMinutes[n%len(taskMinutes)], first: "echo good >src/$ROUSE_WORK", mend: ":"}
		shape(n, &t)
		all = append(all, t)
	}
	return all
}

// lowerBound is the longest path, or else the work spread evenly over the jobs,
// and then one check. Only a job's first item pays for a setup.
func lowerBound(all []task) float64 {
	ends, longest, total, alone := map[string]int{"": setupMinutes}, 0, 0, 0
	for i, t := range all {
		ends[t.id] = ends[t.need] + t.minutes
		if total += t.minutes; i == 0 && all[len(all)-1].need == t.id {
			alone = t.minutes // all the others wait for it
		}
		if longest = max(longest, ends[t.id]); t.faulty {
			longest = max(longest, ends[t.id]+checkMinutes+repairMinutes)
		}
	}
	return max(float64(longest), float64(setupMinutes+alone)+float64(total-alone)/nightJobs) + checkMinutes
}

// BenchmarkNight has sleeps for agents, setup and the check. A minute lasts ROUSE_BENCH_MINUTE milliseconds.
func BenchmarkNight(b *testing.B) {
	twoBad := tasks(20, func(n int, t *task) {
		if n == 4 || n == 13 {
			t.first, t.mend, t.faulty = "echo bad >src/$ROUSE_WORK", t.first, true
		}
	})
	core := task{id: "core", minutes: 5, first: "echo New >name", mend: ":"}
	for _, night := range []struct {
		name   string
		checks int
		tasks  []task
	}{
		{"all-good", 1, tasks(20, func(int, *task) {})},
		{"two-bad", 1, twoBad},
		{"two-bad-four-checks", 4, twoBad},
		{"rename-with-a-bad-caller", 1, append([]task{core}, tasks(20, func(n int, t *task) {
			if t.need, t.first = "core", "cp name calls/$ROUSE_WORK"; n == 13 {
				t.first, t.mend, t.faulty = "echo Nwe >calls/$ROUSE_WORK", t.first, true
			}
		})...)},
		{"a-chain-among-40", 1, tasks(40, func(n int, t *task) {
			if t.minutes = taskMinutes[(n+12)%len(taskMinutes)]; n < 8 {
				t.minutes = 6
			}
			if n > 0 && n < 8 {
				t.need = fmt.Sprint("w", n-1)
			}
		})},
		{"one-shared-file", 1, tasks(20, func(_ int, t *task) { t.first, t.mend = t.first+"; echo $ROUSE_WORK >>NEWS", keepsBothSides })},
	} {
		b.Run(night.name, func(b *testing.B) { passNight(b, night.checks, night.tasks) })
	}
}

func passNight(b *testing.B, checks int, all []task) {
	minute := time.Duration(setting("ROUSE_BENCH_MINUTE", 1000)) * time.Millisecond
	sleep := func(minutes int) string { return fmt.Sprintf("sleep %g; ", float64(minutes)*minute.Seconds()) }
	r := newSpeedRig(b)
	r.commit(`mkdir src calls; echo good >src/main; echo news >NEWS; echo deps >.gitignore; touch deps.lock
		echo Old >name; for n in $(seq 0 19); do cp name calls/w$n; done`)
	r.checkWith(sleep(checkMinutes)+`wrong=$(grep -lx bad src/*; grep -Lx "$(cat name)" calls/*)
test -z "$wrong" || { echo broken: $wrong; exit 1; }`, fmt.Sprintf(`jobs: %d
checks: %d
setup: echo >>$T/setups; %smkdir -p deps
setup_inputs: [deps.lock]
worktrees: {keep: [deps]}`, nightJobs, checks, sleep(setupMinutes)))
	plan := "work:\n"
	for _, t := range all {
		r.turns(t.id, sleep(t.minutes)+t.first, sleep(repairMinutes)+t.mend)
		plan += fmt.Sprintf("- {id: %s, needs: [%s], prompt: Go.}\n", t.id, t.need)
	}
	minutes := float64(timed(func() { r.rouse("run", "-d", r.plan(plan)); r.untilQuiet() })) / float64(minute)

	equal(b, "items that succeeded", r.status("g").Tally.Succeeded, len(all))
	r.sh("git switch -q rouse/g/result; test -z \"$(grep -rlxE 'bad|Nwe|<{7}.*' src calls NEWS)\"")
	b.ReportMetric(minutes, "minutes")
	b.ReportMetric(float64(r.lines("checks")), "checks")
	b.ReportMetric(float64(r.lines("setups")), "setups")
	b.ReportMetric(float64(r.lines("started")), "turns")
	b.ReportMetric(minutes/lowerBound(all), "x-the-bound")
}
