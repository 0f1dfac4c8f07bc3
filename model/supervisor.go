package model

import (
	"cmp"
	"slices"
)

// Supervise gives the graph a supervisor, or a new one that knows nothing of
// it yet. A managed one is woken at once with the goal.
func (g *Graph) Supervise(supervisor Supervisor) error {
	if err := g.checkOpen(); err != nil {
		return err
	}
	why := because(NewSupervisor)
	for _, w := range slices.Clone(g.openWakes) {
		if w.Kind != Scheduled && w.Kind != FromPerson {
			g.dismiss(w, false, why)
		}
	}
	// A scheduled wake that was under way goes to the new one, with no attempt spent.
	for _, attempt := range g.OpenAttempts() {
		if err := g.CompleteAttempt(attempt.ID, DeliveryResult{why: why, Lost: true, Limited: true}, false); err != nil {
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

// TellSupervisor wakes the supervisor with the person's words. A graph that has
// finished is reopened, and is the supervisor's again.
func (g *Graph) TellSupervisor(text string) error {
	if err := cmp.Or(CheckText("the text", text, MaxInstructionChars), g.Overview().CheckTellSupervisor()); err != nil {
		return err
	}
	if g.closing != nil {
		if _, _, err := g.Commit(Request{Reopen: g.reopening()}, ""); err != nil {
			return err
		}
	}
	g.header.Supervisor.Dismissed, g.header.Supervisor.Reminders = false, 0
	g.hearFromSupervisor()
	g.release(g.newWake(Wake{Kind: FromPerson, Note: text}))
	return nil
}

// SeeSession notes what the supervisor's session is doing, and why if unknown.
func (g *Graph) SeeSession(state SessionState, why string) {
	if state == g.session && why == g.sessionWhy {
		return
	}
	g.session, g.sessionWhy = state, why
	g.touched.note(graphRow, 0)
	for _, w := range g.openWakes {
		g.touched.note(wakeRow, w.Seq-1)
	}
}

// ForgetConversation makes a managed supervisor's next turn start anew.
func (g *Graph) ForgetConversation() {
	g.header.Supervisor.Conversation = ""
	g.saveHeader()
}

func (g *Graph) sessionReason() Reason {
	switch {
	case g.session == SessionIdle, g.session == SessionUnknown && g.header.Supervisor.Agent != "":
		return because(AwaitsDue) // between its turns, a managed supervisor is always idle
	case g.session == SessionBusy:
		return because(AwaitsIdle)
	case g.session == SessionWaiting:
		return because(AwaitsAnswer)
	case g.session == SessionGone:
		return because(SessionHasGone)
	}
	return because(AwaitsSession).saying(g.sessionWhy)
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
		g.emit(EventWake, "", because(SupervisorAnswer).saying(answer))
	}
}
