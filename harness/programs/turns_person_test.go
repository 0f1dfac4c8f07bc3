package programs_test

import (
	"strings"
	"testing"
	"time"

	"rouse/harness/programs"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

func TestRealProgramsPassOnWordsAtTheNextToolCall(t *testing.T) {
	eachOfPrograms(t, []string{"claude", "opencode"}, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		// The tool call lasts until the test has spoken.
		const wait = "sh -c 'echo begun >begun; until [ -e spoken ]; do sleep 0.05; done; sleep 1'"
		gate := lab.NewGate()
		l.On("the task", lab.Run(wait), lab.Say("Turned.").After(gate))
		l.On("Turn right", lab.Say("Turned.").After(gate))
		turn := unattended(program, wait)
		equal(t, "steers", programs.Steers(turn.Agent), true)
		run := site.start(turn)
		run.untilWritten(site.tree+"/begun", "begun")
		words := []string{"/compact Turn left.", "Turn right."}
		must(t, programs.Steer(run.dir, words))
		l.WriteFile("tree/spoken", "")
		run.until(func(r model.TurnReport) bool { return r.Heard == len(words) })
		gate.Open()
		equal(t, "answer", run.end().Answer, "Turned.")
		equal(t, "requests", len(l.Requests()), 2)
		for _, said := range words {
			equal(t, "times that the model got "+said, strings.Count(lastRequest(l).Body, said), 1)
		}
	})
}

func TestRealProgramsCountLateWordsAsHeardOnlyIfTheModelGotThem(t *testing.T) {
	eachOfPrograms(t, []string{"claude", "opencode"}, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		gate := lab.NewGate()
		l.On("the task", lab.Say("Over.").After(gate))
		l.On("Turn left", lab.Run("sh -c ': >left'"), lab.Say("Turned."))
		run := site.start(unattended(program, "sh -c ': >left'"))
		run.await(gate.Reached)
		must(t, programs.Steer(run.dir, []string{"Turn left."}))
		time.Sleep(500 * time.Millisecond) // either outcome is right, but this makes the harder one likely
		gate.Open()
		report := run.end()
		equal(t, "heard", report.Heard == 1, site.has("left"))
		equal(t, "answer", report.Answer, []string{"Over.", "Turned."}[report.Heard])
	})
}

func TestRealProgramsOpenAConversationForThePersonAndTakeItBack(t *testing.T) {
	eachOfPrograms(t, askingPrograms, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		l.On("the task", lab.Say("Said by the operator."))
		l.On("by hand", lab.Say("Said to the person."))
		terminal := l.Terminal(program, site.tree)
		turn := unattended(program)
		turn.Conversation = site.run(turn).Conversation
		argv, err := programs.Attach(turn)
		must(t, err)
		terminal.Open(argv...)
		terminal.Sees("Said by the operator.")
		terminal.Say("Now by hand.")
		terminal.Sees("Said to the person.")
		terminal.Say(map[string]string{"claude": "/exit", "opencode": "/exit", "gemini": "/quit"}[program])
		terminal.Sees("exit 0")

		turn.FollowUp = "Carry on."
		equal(t, "conversation", site.run(turn).Conversation, turn.Conversation)
		for _, said := range []string{"Do the task.", "Now by hand.", "Carry on."} {
			equal(t, "has "+said, lastRequest(l).Mentions(said), true)
		}
	})
}
