package shim

import (
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// BenchmarkRuns sets runs of "sh -c true" beside the floor: a plain child, and
// for a shim also one start of this binary.
func BenchmarkRuns(b *testing.B) {
	for _, jobs := range []int{1, 4} {
		b.Run("jobs="+strconv.Itoa(jobs), func(b *testing.B) {
			runs := Runs{b.TempDir()}
			spec := Spec{Command: []string{"sh", "-c", "true"}, Env: testEnv}
			plain, plainCPU := measure(b, jobs, func(string) error { return exec.Command("sh", "-c", "true").Run() })
			self, selfCPU := measure(b, jobs, func(string) error { return exec.Command(Self(), "name").Run() })
			shim, shimCPU := measure(b, jobs, func(id string) error {
				if err := runs.Start(id, spec); err != nil {
					return err
				}
				_, err := runs.Wait(b.Context(), id)
				return err
			})
			b.ReportMetric(shim*1e6, "ns/op")
			b.ReportMetric(shim/plain, "x-exec")
			b.ReportMetric(shim/(plain+self), "x-floor")
			b.ReportMetric(shimCPU, "cpu-ms/op")
			b.ReportMetric(plainCPU+selfCPU, "floor-cpu-ms/op")
		})
	}
}

// measure returns the milliseconds, elapsed and of CPU, that each of b.N calls takes.
func measure(b *testing.B, jobs int, call func(id string) error) (elapsed, cpu float64) {
	var calls errgroup.Group
	calls.SetLimit(jobs)
	began, cpuBefore := time.Now(), cpuTime()
	for i := range b.N {
		calls.Go(func() error { return call(strconv.Itoa(i)) })
	}
	if err := calls.Wait(); err != nil {
		b.Fatal(err)
	}
	each := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N) }
	return each(time.Since(began)), each(cpuTime() - cpuBefore)
}

func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
