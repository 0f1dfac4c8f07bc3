package shim

import (
	"context"
	"os"
	"syscall"
	"time"

	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// shutdownLag is how much later than the program the shim may get a shutdown's SIGTERM.
const shutdownLag = 250 * time.Millisecond

// supervise runs the program and returns when its whole tree has ended.
func (s *shim) supervise() Exit {
	p, err := startProgram(s.spec, s.output)
	if err != nil {
		return Exit{Cause: Unstartable, Code: noCode, Error: err.Error()}
	}
	crashpoint.At("shim-spawned")
	var exit Exit
	exit.Cause, exit.Limit = s.watch(p)
	if exit.Cause == Exited && p.wasTerminated() && s.shutdownFollows() {
		exit.Cause = Lost
	}
	lingers := s.spec.Linger && exit.Cause == Exited && p.status.Exited()
	if hasChildren := p.reap(); !lingers && (hasChildren || !adoptsOrphans) {
		exit.Survivors, _ = s.mark.Family.end(context.Background())
		p.reap()
	}
	exit.Code, exit.Signal = p.result()
	if exit.Cause == Exited && exit.Signal != "" {
		exit.Cause = Signalled
	}
	return exit
}

// watch returns when the program has ended or must be ended.
func (s *shim) watch(p *program) (Cause, time.Duration) {
	timeout, silence := newCountdown(s.spec.Timeout), newCountdown(s.spec.Silence)
	var last pulse
	for {
		select {
		case sig := <-s.signals:
			if sig == stopSignal {
				return Stopped, 0
			} else if isShutdown(sig) {
				return Lost, 0
			}
			if p.reap(); p.ended {
				return Exited, 0
			}
		case <-timeout.ticks:
			if timeout.step() {
				return TimedOut, s.spec.Timeout
			}
		case <-silence.ticks:
			if now := (pulse{s.output.size(), changedAt(s.dir, s.spec.Heartbeat)}); now != last {
				last, silence.taken = now, 0
			} else if silence.step() {
				return Silent, s.spec.Silence
			}
		}
	}
}

func (s *shim) shutdownFollows() bool {
	for deadline := time.After(shutdownLag); ; {
		select {
		case sig := <-s.signals:
			if isShutdown(sig) {
				return true
			}
		case <-deadline:
			return false
		}
	}
}

func isShutdown(sig os.Signal) bool { return sig == syscall.SIGTERM || sig == syscall.SIGINT }

// pulse changes whenever the program shows a sign of life.
type pulse struct {
	outputBytes int64
	heartbeat   model.Time
}

// countdown measures a limit in ticks. Go's clock stands still while the machine
// sleeps, but not always while a virtual machine or a process is paused; a ticker
// drops the ticks it missed, so such a pause costs one at most.
type countdown struct {
	ticks <-chan time.Time // nil with no limit
	taken int
}

const ticksPerLimit = 50

func newCountdown(limit time.Duration) countdown {
	if limit <= 0 {
		return countdown{}
	}
	return countdown{ticks: time.Tick(limit/ticksPerLimit + 1)}
}

// step counts a tick and reports whether the limit is reached.
func (c *countdown) step() bool {
	c.taken++
	return c.taken >= ticksPerLimit
}
