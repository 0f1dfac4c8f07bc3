package e2e

import (
	"strings"
	"testing"

	"rouse/internal/testkit/lab"
)

func eachInteractiveAgent(t *testing.T, test func(r realRig, agent string)) {
	for _, agent := range []string{"claude", "codex"} {
		t.Run(agent, func(t *testing.T) { test(newRealRig(t), agent) })
	}
}

func TestRealAgentsAreTakenOverInTheirOwnConversation(t *testing.T) {
	eachInteractiveAgent(t, func(r realRig, agent string) {
		terminal := r.lab.Terminal("", r.Repo)
		r.On("Make the chair", lab.Write("chair", "oak\n"), lab.Say("Made it of oak.\nCOMMIT_SUBJECT: Add a chair"))
		r.On("Now a cushion", lab.Write("cushion", "red\n"), lab.Say("It has a cushion."))
		r.rouse("run", r.plan("work: [{id: a, agent: "+agent+", prompt: Make the chair.}]"))

		terminal.Open("rouse", "attach", "g", "a")
		terminal.Sees("Made it of oak.")
		terminal.Say("Now a cushion")
		terminal.Sees("It has a cushion.")
		requests := r.Requests()
		r.contains(requests[len(requests)-1].Body, "Make the chair")
		terminal.Say("/quit")
		terminal.Sees("go through the check")

		r.rouse("wait", "g")
		r.rouse("land", "g")
		equal(r, "commits", r.landed(), "Add a chair: chair cushion")
	})
}

func TestRealAgentsAreSteeredWithinTheirTurn(t *testing.T) {
	eachInteractiveAgent(t, func(r realRig, agent string) {
		gate := lab.NewGate()
		r.On("Make the chair", lab.Write("chair", "oak\n").After(gate), lab.Say("Done."))
		r.On("A stool too", lab.Say("Done."))
		r.rouse("run", "-d", r.plan("work: [{id: a, agent: "+agent+", prompt: Make the chair.}]"))
		r.waitsAt(gate)
		r.contains(r.rouse("tell", "g", "a", "--now", "A stool too."), "next tool call")
		r.until("g", func(s status) bool { return s.item("a").Activity == "· you say: A stool too." })
		gate.Open()
		r.rouse("wait", "g")
		equal(r, "runs", len(r.status("g").Claims), 1)
		requests := r.Requests()
		equal(r, "times that the model got the words", strings.Count(requests[len(requests)-1].Body, "A stool too."), 1)
	})
}
