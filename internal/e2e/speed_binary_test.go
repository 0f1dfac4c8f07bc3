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
		chmod -R u+w . && git add . && git commit -qm sources && git gc -q && sleep 1 && git status
		touch -t 200001010000 .git/objects/pack # just after a gc, rouse takes extra care`)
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
	server := exec.CommandContext(b.Context(), filepath.Join(binDir, "rouse"), "serve") // it may outlast the rig's patience
	server.Dir, server.Env = r.Repo, r.Env
	r.must(server.Start())
	r.rouse("run", r.plan("work: [{id: first, run: 'true'}]"), "--graph", "first")
	r.until("first", func(s status) bool { return s.HostPID == server.Process.Pid })
	plan, _ := noOps(10_000, false)
	r.rouse("run", "-d", r.plan(plan), "--jobs", "4")
	r.untilQuiet()
	peak := func() float64 {
		return procField(b, fmt.Sprintf("/proc/%d/status", server.Process.Pid), "VmHWM:") / 1024
	}
	b.ReportMetric(peak(), "peak-MiB")
	equal(b, "items", r.status("g").Tally.Succeeded, 10_000)
	b.ReportMetric(peak(), "peak-MiB-after-status")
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
