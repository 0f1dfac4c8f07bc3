package e2e

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"rouse/model"
)

// BenchmarkIdleToDeliveryAgainstAPoller times the way from an idle record to the
// deliver command's first act. A loop that reads the log every 200 ms takes
// turns with rouse, and starts the same command.
func BenchmarkIdleToDeliveryAgainstAPoller(b *testing.B) {
	const rounds, period, deliver = 41, 200 * time.Millisecond, `echo >>"$T/started"`
	r := newSpeedRig(b)
	started, err := os.OpenFile(r.gate("started").path, os.O_RDWR, 0)
	r.must(err)
	defer started.Close()
	r.logs(model.SessionBusy)
	r.rouse("session", "add", "s", "--log", r.T+"/log", "--deliver", deliver)
	r.rouse("run", "--detach", "--session", "s", r.plan(oneItem))
	r.untilWakes("pending/0")
	r.rouse("wake", "cancel", "g", "1")

	lines := bufio.NewReader(started)
	measure := func(round int) time.Duration {
		// The records fall evenly over the poller's period, and the machine is at rest.
		time.Sleep(period*time.Duration(round)/rounds + period)
		defer r.logs(model.SessionBusy)
		return timed(func() {
			r.logs(model.SessionIdle)
			_, err := lines.ReadString('\n')
			r.must(err)
		})
	}
	var woken, polled []time.Duration
	for round := range rounds {
		r.rouse("wake", "add", "g", "--id", fmt.Sprint("w", round))
		woken = append(woken, measure(round))
		go func() {
			for range time.Tick(period) {
				if strings.HasSuffix(r.scratch("log"), "\"idle\"}\n") {
					_ = r.command("/bin/sh", "-c", deliver).Run() // its line is what counts
					return
				}
			}
		}()
		polled = append(polled, measure(round))
	}
	slices.Sort(woken)
	slices.Sort(polled)
	b.ReportMetric(float64(woken[rounds/2]), "ns/op")
	b.ReportMetric(polled[rounds/2].Seconds()*1000, "poller-ms")
	b.ReportMetric(float64(polled[rounds/2])/float64(woken[rounds/2]), "x-faster")
}
