package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"rouse/internal/testkit/screentest"
)

// useRealBinary puts a build like a release in the place of the test binary, which starts more slowly.
var useRealBinary = sync.OnceValue(func() error {
	path := filepath.Join(binDir, "rouse")
	if err := os.Remove(path); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-o", path, "rouse")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

func newSpeedRig(b *testing.B) *rig {
	r := newRig(b)
	r.must(useRealBinary())
	return r
}

// withSources fills the repository with about 2,000 files of Go's own source.
func (r *rig) withSources() {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	r.must(err)
	r.Env = append(r.Env, "SOURCES="+strings.TrimSpace(string(root))+"/src")
	r.sh(`(cd "$SOURCES" && find . -name '*.go' | grep -v '^./cmd/' | sort | head -n 2000 | tar -cf - -T -) | tar -xf -
		chmod -R u+w . && git add . && git commit -qm sources && git gc -q && sleep 1 && git status`)
}

func noOps(items int, chained bool) (plan, makefile string) {
	var yaml, rules strings.Builder
	yaml.WriteString("work:\n")
	for i := range items {
		need := ""
		if chained && i > 0 {
			need = "w" + strconv.Itoa(i-1)
		}
		fmt.Fprintf(&yaml, "- {id: w%d, run: 'true', worktree: false, needs: [%s]}\n", i, need)
		fmt.Fprintf(&rules, "all: w%d\nw%d: %s\n\t@true\n", i, i, need)
	}
	return yaml.String(), rules.String()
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
			took := medians(3,
				func() { round++; r.rouse("run", path, "--headless", "--jobs", "4", "--graph", fmt.Sprint("g", round)) },
				func() { r.sh("make -j4 -C $T all") })
			b.ReportMetric(float64(shape.items)/took[0], "items/s")
			b.ReportMetric(took[0]/took[1], "x-slower")
		})
	}
}

func BenchmarkEditsAgainstAShellScript(b *testing.B) {
	r := newSpeedRig(b)
	r.withSources()
	files := strings.Fields(r.sh("git ls-files | awk 'NR % 10 == 0' | head -n 200 | tee $T/files"))
	plan := "work:\n"
	for i, file := range files {
		plan += fmt.Sprintf("- {id: w%d, run: 'echo // edited >>%s'}\n", i, file)
	}
	// Adding worktrees at once can fail, so the script takes turns at that, as rouse does.
	r.write("../edit.sh", `flock "$T/lock" git worktree add -q --no-checkout -b "edit-$1" "$T/trees/$1" main
		cd "$T/trees/$1" && git reset -q --hard && echo // edited >>"$2" && git commit -qam edit`)
	// The floor is the fewest git calls that recycle 16 trees, with no rescue, sync or record.
	r.write("../recycle.sh", `awk "NR % 16 == $1" $T/files | while read file; do
			test -d $T/pool/$1 || flock $T/lock git worktree add -q --no-checkout --detach $T/pool/$1 main
			(cd $T/pool/$1 && git read-tree --reset -u main && git clean -ffdxq && echo // edited >>$file && git add -A &&
				git commit-tree -p main -m edit $(git write-tree) >>$T/commits)
		done`)
	took := medians(1,
		func() { r.rouse("run", r.plan(plan), "--headless", "--jobs", "4") },
		func() {
			r.sh(`awk '{print NR, $0}' $T/files | xargs -P4 -n2 sh -e $T/edit.sh; git worktree add -q -b merged $T/merged main`)
			r.sh(`cd $T/merged; for n in $(seq 200); do git merge -q --no-edit edit-$n; done`)
		},
		func() {
			r.sh(`seq 0 15 | xargs -P4 -n1 sh -e $T/recycle.sh; tip=main
				for c in $(cat $T/commits); do tip=$(git commit-tree -p $tip -p $c -m merge $(git merge-tree --write-tree $tip $c)); done
				git branch floor $tip`)
		})
	equal(b, "the floor's result", r.sh("git rev-parse floor^{tree}"), r.sh("git rev-parse merged^{tree}"))
	equal(b, "the result", r.sh("git rev-parse rouse/g/result^{tree}"), r.sh("git rev-parse merged^{tree}"))
	b.ReportMetric(took[0], "s")
	b.ReportMetric(took[1]/took[0], "x-faster")
	b.ReportMetric(took[1]/took[2], "x-faster-at-the-floor")
}

func BenchmarkStatusAgainstGitStatus(b *testing.B) {
	r := newSpeedRig(b)
	r.withSources()
	plan, _ := noOps(100, false)
	r.rouse("run", r.plan(plan))
	compare := func(b *testing.B) {
		took := medians(51, func() { r.rouse("status", "g") }, func() { r.must(r.command("git", "status").Run()) })
		b.ReportMetric(took[0]*1e3, "ms")
		b.ReportMetric(took[0]/took[1], "x-slower")
	}
	b.Run("from-the-store", compare)
	r.start("serve")
	r.until("g", func(s status) bool { return s.HostPID != 0 })
	b.Run("from-a-host", compare)
}

// procField reads a number from a file such as /proc/PID/status.
func procField(b *testing.B, path, name string) float64 {
	content, err := os.ReadFile(path)
	if err != nil {
		b.Skip("this needs Linux's /proc")
	}
	_, rest, _ := strings.Cut(string(content), name)
	value, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return value
}

func BenchmarkHostMemoryAt10000Items(b *testing.B) {
	r := newSpeedRig(b)
	server := r.start("serve")
	r.rouse("run", r.plan("work: [{id: first, run: 'true'}]"), "--graph", "first")
	r.until("first", func(s status) bool { return s.HostPID == server.Process.Pid })
	plan, _ := noOps(10_000, false)
	r.rouse("run", r.plan(plan), "--jobs", "4")
	equal(b, "items", r.status("g").Tally.Succeeded, 10_000)
	b.ReportMetric(procField(b, fmt.Sprintf("/proc/%d/status", server.Process.Pid), "VmHWM:")/1024, "peak-MiB")
}

func BenchmarkIdleConsoleWith100Logs(b *testing.B) {
	r := newSpeedRig(b)
	r.rouse("run", r.plan("work: [{id: only, run: 'true'}]"))
	console := r.command("rouse")
	terminal, err := screentest.Start(console, screentest.Options{Width: 120, Height: 40})
	r.must(err)
	defer terminal.Close()
	r.must(terminal.WaitFor("only"))
	// A log is watched while its session has an open graph.
	r.plan("work: [{id: only, run: 'true', worktree: false}]")
	r.sh(`for n in $(seq 100); do
		mkdir $T/s$n; echo '{"status":"idle"}' >$T/s$n/log; rouse session add s$n --log $T/s$n/log --format events --deliver true
		rouse run $T/g.yaml --detach --graph g$n --session s$n
	done`)
	r.until("g100", func(s status) bool { return s.Stuck && s.Supervisor == "idle" })
	onCPU := func() (nanoseconds float64) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", console.Process.Pid))
		for _, thread := range threads {
			nanoseconds += procField(b, thread, "")
		}
		return nanoseconds
	}
	const settling, window = 2 * time.Second, 30 * time.Second
	time.Sleep(settling)
	before := onCPU()
	time.Sleep(window)
	b.ReportMetric(100*(onCPU()-before)/float64(window), "%-of-a-core")
}
