package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
		GraphID: h.ID, Status: g.status(), Reason: g.graphReason(), Attention: g.attention(), Stuck: g.stuck(), Live: g.needsHost(),
		Waking:   len(g.delivering) > 0,
		Revision: g.Revision(), Base: h.Base, BaseBranch: h.BaseBranch, EditsLeftOut: h.EditsLeftOut,
		Result: h.Result, Landed: h.Landed, TornDown: h.TornDown,
		Root: h.Supervisor.SessionID, Goal: OneLine(h.Supervisor.Goal, 300), Predecessor: h.Predecessor, Successor: h.Successor,
		Jobs: h.Settings.Jobs, Tally: g.tally, Usage: g.usage(), CreatedAt: h.CreatedAt, LastEvent: g.counts.events,
	}
	n := g.counts
	overview.Rows = len(g.updates) + len(g.runs) + len(g.wakes) + n.provisions + n.bindings + n.records + n.attempts + n.events
	if g.closing != nil {
		overview.ClosedAt = g.closing.At
	}
	if i := slices.IndexFunc(g.live, func(r *run) bool { return r.progress.Ask != nil }); i >= 0 {
		overview.Attention = g.live[i].WorkID + " " + g.runReason(g.live[i])
	}
	return overview
}

func (g *Graph) graphReason() string {
	switch {
	case g.closing != nil:
		return g.closeReason()
	case g.header.Pause.Cause != "":
		return g.pauseReason()
	case len(g.header.Holds) > 0:
		return g.holdReason(g.header.Holds[0])
	case g.FinishesByItself():
		return cmp.Or(g.holdup, "finishing")
	}
	if w := g.nextWake(); w != nil && g.quiet() {
		return w.label() + ": " + g.wakeReason(w)
	}
	return ""
}

// willLaunch reports whether a ready item starts without anyone's help.
func (g *Graph) willLaunch() bool {
	if cause := g.header.Pause.Cause; cause != "" {
		return cause == ForDisk
	}
	for provider, queue := range g.ready {
		if hold := g.hold(provider); queue.waiting > 0 && (hold == nil || !hold.Login) {
			return true
		}
	}
	return false
}

func (g *Graph) willWake() bool {
	// Past the graph's close, only a turn that rouse runs itself is waited for.
	inTurn := len(g.delivering) > 0 && (g.closing == nil || g.header.Supervisor.Agent != "")
	return inTurn || g.nextWake() != nil && g.withheld() == "" && g.session != SessionGone
}

func (g *Graph) needsHost() bool {
	return len(g.live)+len(g.header.Notices) > 0 || g.HasMerges() || g.willLaunch() || g.willWake()
}

func (g *Graph) stuck() bool {
	moves := len(g.live) > 0 || g.HasMerges() && g.holdup == "" || g.willLaunch() || g.willWake()
	mayAct := g.session == SessionBusy || g.supervisorUnseen()
	return g.closing == nil && !moves && (!mayAct || g.header.Pause.Cause != "")
}

// supervisorUnseen holds from a host's start until its first look at the session.
// A managed one needs no look: between its turns it is idle.
func (g *Graph) supervisorUnseen() bool {
	supervisor := &g.header.Supervisor
	return supervisor.SessionID != "" && supervisor.Agent == "" && g.session == SessionUnknown && g.sessionWhy == ""
}

// attention says what is needed of the person, apart from an operator's request.
func (g *Graph) attention() string {
	h := &g.header
	login := slices.IndexFunc(h.Holds, func(hold Hold) bool { return hold.Login })
	switch {
	case g.closing != nil:
		return ""
	case h.Pause.Cause != "" && h.Pause.Cause != ByPerson:
		return g.pauseReason()
	case login >= 0:
		return g.holdReason(h.Holds[login])
	case g.holdup != "" && g.HasMerges():
		return g.holdup
	case h.Supervisor.Unheard != "":
		return "the supervisor could not be woken: " + g.wakeReason(g.wakeByID[h.Supervisor.Unheard])
	case slices.ContainsFunc(g.delivering, func(a *Attempt) bool { return a.Status == WakeWaitingPermission }):
		return "the supervisor waits for your answer"
	case h.Pause.Cause != "" || !g.stuck():
		return ""
	case h.Unfinished != "":
		return fmt.Sprintf("every item succeeded, but the graph cannot finish; %s an item that mends it, or name those to keep in %s: %s",
			g.command("add"), g.command("finish"), h.Unfinished)
	case g.session == SessionGone:
		return g.sessionReason()
	case h.Supervisor.SessionID != "":
		return fmt.Sprintf("the supervisor ended its turn with the graph open and nothing to wait for; tell it more with `rouse wake add %s --id ID --note TEXT`, or %s",
			Quote(h.ID), g.command("finish"))
	case g.tally.Failed+g.tally.Interrupted == 0:
		return fmt.Sprintf("%s; %s runs a stopped item again, %s keeps what succeeded", g.tally, g.command("retry", "WORK"), g.command("finish"))
	}
	return fmt.Sprintf("%s; %s runs what failed again, %s keeps what succeeded", g.tally, g.command("retry"), g.command("finish"))
}

// callForAttention tells the person once of each new thing that needs them.
func (g *Graph) callForAttention() {
	attention := g.attention()
	if attention == g.header.Attention || attention == "" && g.supervisorUnseen() {
		return
	}
	g.header.Attention = attention
	g.saveHeader()
	if attention != "" {
		g.notify(EventAttention, "", attention)
	}
}

// String reads "3 succeeded, 1 failed".
func (t Tally) String() string {
	var parts []string
	for _, part := range []struct {
		n      int
		status WorkStatus
	}{
		{t.Succeeded, Succeeded}, {t.Running, Running}, {t.Waiting, Waiting}, {t.Failed, Failed},
		{t.Interrupted, Interrupted}, {t.Blocked, Blocked}, {t.Stopped, Stopped},
	} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.status))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no items")
}
