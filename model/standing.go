package model

import (
	"reflect"
	"slices"
)

func (g *Graph) status() GraphStatus {
	switch {
	case g.closing != nil && g.closing.Finish != nil:
		return GraphFinished
	case g.closing != nil:
		return GraphStopped
	case g.header.Pause.Cause != "":
		return GraphPaused
	}
	return GraphActive
}

// Overview gives the graph in brief, at a cost that does not grow with it.
func (g *Graph) Overview() Overview {
	h := &g.header
	overview := Overview{
		GraphID: h.ID, Plan: h.Plan, Status: g.status(), Why: g.graphReason(), Needs: g.attention(), Stuck: g.stuck(), Live: g.needsHost(),
		Waking: len(g.delivering) > 0, Trouble: g.trouble(),
		Revision: g.Revision(), Base: h.Base, BaseBranch: h.BaseBranch, EditsLeftOut: h.EditsLeftOut,
		Result: h.Result, Landed: h.Landed, TornDown: h.TornDown,
		Root: h.Supervisor.SessionID, Dismissed: h.Supervisor.Dismissed, Goal: OneLine(h.Supervisor.Goal, 300),
		Jobs: h.Settings.Jobs, Tally: g.tally, Queued: g.queuedCount(), Usage: g.usage(), CreatedAt: h.CreatedAt, LastEvent: g.counts.events,
	}
	n := g.counts
	overview.Rows = len(g.updates) + len(g.runs) + len(g.changes) + len(g.checks) + len(g.repairs) + len(g.wakes) +
		n.provisions + n.records + n.attempts + n.events
	if g.closing != nil {
		overview.ClosedAt = g.closing.At
	}
	if i := slices.IndexFunc(g.running, func(r *run) bool { return r.progress.Ask != nil }); i >= 0 {
		overview.Needs = because(ItemAsks, g.running[i].WorkID).after(g.runReason(g.running[i]))
	}
	return overview
}

func (g *Graph) graphReason() Reason {
	switch {
	case g.closing != nil:
		return g.closeReason()
	case g.header.Pause.Cause != "":
		return g.pauseReason()
	case len(g.header.Holds) > 0:
		return g.header.Holds[0].reason()
	}
	if w := g.nextWake(); w != nil && g.quiet() {
		return w.label().after(g.wakeReason(w))
	}
	return Reason{}
}

// willLaunch reports whether a ready item starts without anyone's help.
func (g *Graph) willLaunch() bool {
	if cause := g.header.Pause.Cause; cause != "" {
		return cause == ForDisk
	}
	for provider, line := range g.ready {
		if hold := g.hold(provider); line.waiting > 0 && (hold == nil || !hold.Login) {
			return true
		}
	}
	return false
}

func (g *Graph) willWake() bool {
	// Past the graph's close, only a turn that rouse runs itself is waited for.
	inTurn := len(g.delivering) > 0 && (g.closing == nil || g.header.Supervisor.Agent != "")
	return inTurn || g.nextWake() != nil && g.withheld().IsZero() && g.session != SessionGone
}

func (g *Graph) needsHost() bool {
	return len(g.running)+len(g.liveChecks)+len(g.header.Notices) > 0 || g.HasMerges() || g.willLaunch() || g.willWake()
}

func (g *Graph) stuck() bool {
	moves := len(g.running)+len(g.liveChecks) > 0 || g.HasMerges() && (g.holdup == "" || g.holdupPasses) || g.willLaunch() || g.willWake()
	mayAct := g.supervised() && g.session == SessionBusy || g.supervisorUnseen()
	return g.closing == nil && !moves && (!mayAct || g.header.Pause.Cause != "")
}

// supervisorUnseen holds from a host's start until its first look at the session.
// A managed one needs no look: between its turns it is idle.
func (g *Graph) supervisorUnseen() bool {
	supervisor := &g.header.Supervisor
	return g.supervised() && supervisor.Agent == "" && g.session == SessionUnknown && g.sessionWhy == ""
}

// attention says what is needed of the person, apart from an operator's request.
func (g *Graph) attention() Reason {
	h := &g.header
	login := slices.IndexFunc(h.Holds, func(hold Hold) bool { return hold.Login })
	switch {
	case g.closing != nil:
		return Reason{}
	case h.Pause.Cause != "" && h.Pause.Cause != ByPerson:
		return g.pauseReason()
	case login >= 0:
		return h.Holds[login].reason()
	case g.holdup != "" && g.HasMerges():
		return because(MergesHeld).saying(g.holdup)
	case g.heldCheck() != "":
		return because(MergesHeld).saying(g.heldCheck())
	case !g.workerTrouble().IsZero():
		return because(WorkWaits).after(g.workerTrouble())
	case h.Supervisor.Unheard != "" && g.supervised():
		return because(SupervisorUnheard).after(g.wakeReason(g.wakeByID[h.Supervisor.Unheard]))
	case slices.ContainsFunc(g.delivering, func(a *Attempt) bool { return a.Status == WakeWaitingPermission }):
		return because(SupervisorAsks)
	case g.tip().Red() || g.checksKeepDying():
		return g.trouble()
	case h.Pause.Cause != "" || !g.stuck():
		return Reason{}
	case g.inDoubt() != nil:
		return because(ItemAsks, g.inDoubt().ID).after(g.reason(g.inDoubt()))
	case g.supervised() && g.session == SessionGone:
		return g.sessionReason()
	case g.supervised():
		return because(SupervisorIdles).helpedBy(DoTell, "").helpedBy(DoFinish, "")
	}
	return g.waysOut()
}

// waysOut says what would move a graph in which nothing can.
func (g *Graph) waysOut() Reason {
	why, retried := Reason{Code: NothingMoves, Tally: new(g.tally)}, ""
	if g.tally.Failed+g.tally.Interrupted == 0 {
		retried = AnyWork
	}
	why = why.helpedBy(DoRetry, retried)
	if i := slices.IndexFunc(g.items, func(it *item) bool { return it.status == Failed && it.isAgent() }); i >= 0 {
		switch it := g.items[i]; {
		case it.judges():
			why = why.helpedBy(DoChoose, AnyWork)
		case it.failedReview() != nil:
			why = why.helpedBy(DoTell, it.ID).helpedBy(DoAllow, it.ID)
		default:
			why = why.helpedBy(DoTell, it.ID)
		}
	}
	if g.tally.Succeeded > 0 {
		why = why.helpedBy(DoFinish, "")
	}
	return why
}

// callForAttention tells the person once of each new thing that needs them.
func (g *Graph) callForAttention() {
	attention := g.attention()
	if reflect.DeepEqual(attention, g.header.Attention) || attention.IsZero() && g.supervisorUnseen() {
		return
	}
	g.header.Attention = attention
	g.saveHeader()
	if !attention.IsZero() {
		g.notify(EventAttention, "", attention)
	}
}
