package model

import (
	"cmp"
	"slices"
	"strings"
)

// Supervise gives the graph a supervisor, or a new one that knows nothing of
// it yet. A managed one is woken at once with the goal.
func (g *Graph) Supervise(supervisor Supervisor) error {
	if err := g.checkOpen(); err != nil {
		return err
	}
	const why = "the graph has a new supervisor"
	for _, w := range slices.Clone(g.openWakes) {
		if w.Kind != Scheduled {
			g.dismiss(w, false, why)
		}
	}
	// A scheduled wake that was under way goes to the new one, with no attempt spent.
	for _, attempt := range g.OpenAttempts() {
		if err := g.CompleteAttempt(attempt.ID, DeliveryResult{FailureReason: why, Lost: true, Limited: true}, false); err != nil {
			return err
		}
	}
	supervisor.Goal = cmp.Or(supervisor.Goal, g.header.Supervisor.Goal)
	g.header.Supervisor, g.session, g.sessionWhy = supervisor, SessionUnknown, ""
	g.saveHeader()
	if supervisor.Agent != "" {
		g.markSent() // its first wake carries the results so far
		g.release(g.newWake(Wake{Kind: ForGoal}))
	}
	return nil
}

// SeeSession notes what the supervisor's session is doing, and why if unknown.
func (g *Graph) SeeSession(state SessionState, why string) {
	if state == g.session && why == g.sessionWhy {
		return
	}
	g.session, g.sessionWhy = state, why
	g.changes.note(graphRow, 0)
	for _, w := range g.openWakes {
		g.changes.note(wakeRow, w.Seq-1)
	}
}

// ForgetConversation makes a managed supervisor's next turn start anew.
func (g *Graph) ForgetConversation() {
	g.header.Supervisor.Conversation = ""
	g.saveHeader()
}

const whenDue = "waits until it is due"

func (g *Graph) sessionReason() string {
	if g.session == SessionUnknown && g.header.Supervisor.Agent != "" {
		return whenDue // between its turns, a managed supervisor is always idle
	}
	switch g.session {
	case SessionIdle:
		return whenDue
	case SessionBusy:
		return "waits for the supervisor to be idle"
	case SessionWaiting:
		return "waits for the supervisor, which waits for your answer"
	case SessionGone:
		return "the supervisor's session is gone; start it again, or give the graph another with `rouse run --graph " +
			Quote(g.header.ID) + " --supervisor AGENT`"
	}
	return "waits until the supervisor is known to be idle" + strings.TrimSuffix(": "+g.sessionWhy, ": ")
}

// supervisorHold is the hold on a managed supervisor's provider, if there is one.
func (g *Graph) supervisorHold() *Hold {
	if g.header.Supervisor.Agent == "" {
		return nil
	}
	return g.hold(g.provider(g.header.Supervisor.Agent))
}

// hearFromSupervisor forgets that it could not be woken.
func (g *Graph) hearFromSupervisor() {
	g.header.Supervisor.Unheard = ""
	g.saveHeader()
}

// noteTurn keeps a managed supervisor's conversation, and passes its answer on
// to the person, who has no other sight of it.
func (g *Graph) noteTurn(result DeliveryResult) {
	if result.Conversation != "" {
		g.header.Supervisor.Conversation = result.Conversation
		g.saveHeader()
	}
	if answer := OneLine(result.Answer, 1000); answer != "" {
		g.emit(EventWake, "", "the supervisor says: "+answer)
	}
}
