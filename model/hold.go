package model

import (
	"slices"
	"time"
)

// Hold keeps a provider's agents, supervisor included, from starting.
type Hold struct {
	Provider string `json:"provider"`
	// Agent is the one that met the limit.
	Agent string `json:"agent"`
	// Login marks an expired login, which only the person can mend. Otherwise
	// it is a limit, which lifts at Until.
	Login bool `json:"login,omitempty"`
	Until Time `json:"until,omitempty"`
	// Said is the agent's own account, which may be of an outage.
	Said string `json:"said,omitempty"`
	// Fault is set if it is for a fault that several items met, and not for a limit.
	Fault string `json:"fault,omitempty"`
	// Strikes counts the limits in a row that named no reset.
	Strikes int `json:"strikes,omitempty"`
}

// After a limit lifts, one more run may start each rampStep, until one succeeds.
const (
	rampStep     = 5 * time.Second
	firstBackoff = 30 * time.Second
	maxBackoff   = 30 * time.Minute
)

func (h Hold) launchAt(live int) Time { return h.Until.Add(time.Duration(live) * rampStep) }

func (g *Graph) hold(provider string) *Hold {
	if i := slices.IndexFunc(g.header.Holds, func(h Hold) bool { return h.Provider == provider }); i >= 0 {
		return &g.header.Holds[i]
	}
	return nil
}

func (g *Graph) providerOf(r *run) string { return g.provider(r.operator.first.Agent) }

func (g *Graph) liveOn(provider string) (n int) {
	for _, r := range g.running {
		if g.providerOf(r) == provider {
			n++
		}
	}
	return n
}

func (g *Graph) mayLaunch(provider string) bool {
	hold := g.hold(provider)
	return hold == nil || !hold.Login && g.now >= hold.launchAt(g.liveOn(provider))
}

// MeetLimit holds back an agent's provider after a turn that ended in a limit
// or an expired login, and returns the hold, which other graphs may share.
func (g *Graph) MeetLimit(agent string, report TurnReport) Hold {
	return g.holdBack(Hold{Provider: g.provider(agent), Agent: agent, Login: report.End == TurnLoggedOut, Until: report.ResetAt, Said: report.Error})
}

// holdBack puts a hold in force. One with no end of its own lasts twice as long as the one before.
func (g *Graph) holdBack(hold Hold) Hold {
	hold.Said = OneLine(hold.Said, 160)
	if !hold.Login && hold.Until <= g.now {
		if earlier := g.hold(hold.Provider); earlier != nil {
			if earlier.Until > g.now {
				return *earlier
			}
			hold.Strikes = earlier.Strikes
		}
		hold.Until = g.now.Add(min(firstBackoff<<min(hold.Strikes, 10), maxBackoff))
		hold.Strikes++
	}
	g.putHold(hold)
	return hold
}

// ShareHold takes on another graph's hold, if this one uses the same provider.
func (g *Graph) ShareHold(hold Hold) {
	supervisor := g.header.Supervisor.Agent
	if g.ready[hold.Provider] != nil || supervisor != "" && g.provider(supervisor) == hold.Provider {
		g.putHold(hold)
	}
}

// putHold puts a hold in force, unless one that lasts as long already is.
func (g *Graph) putHold(hold Hold) {
	earlier := g.hold(hold.Provider)
	if g.closing != nil || earlier != nil && (earlier.Login || !hold.Login && earlier.Until >= hold.Until) {
		return
	}
	if earlier == nil || earlier.Until <= g.now || hold.Login {
		g.emit(EventPaused, "", hold.reason())
	}
	g.LiftHolds(func(h Hold) bool { return h.Provider == hold.Provider })
	g.header.Holds = append(g.header.Holds, hold)
}

// LiftHolds ends the holds that match.
func (g *Graph) LiftHolds(match func(Hold) bool) {
	g.header.Holds = slices.DeleteFunc(slices.Clone(g.header.Holds), match)
	g.saveHeader()
	g.touched.noteAll()
}

// liftHold takes a run that began after the reset, and succeeded, as proof.
func (g *Graph) liftHold(r *run) {
	if hold := g.hold(g.providerOf(r)); hold != nil && !hold.Login && r.ClaimedAt >= hold.Until {
		provider := hold.Provider
		g.LiftHolds(func(h Hold) bool { return h.Provider == provider })
	}
}

func (h Hold) reason() Reason {
	if h.Login {
		return because(LoginExpired, h.Agent).helpedBy(DoResume, "")
	}
	return Reason{Code: ProviderLimit, Names: []string{h.Agent}, Text: h.Said, At: h.Until}
}

// NextLaunch is when a hold next lets a ready item start, or zero.
func (g *Graph) NextLaunch() (next Time) {
	for _, hold := range g.header.Holds {
		if queue := g.ready[hold.Provider]; queue != nil && queue.waiting > 0 && !hold.Login {
			if at := hold.launchAt(g.liveOn(hold.Provider)); at > g.now {
				next = Sooner(next, at)
			}
		}
	}
	return next
}
