package programs_test

import (
	"strings"
	"testing"
	"time"

	"rouse/harness/programs"
	"rouse/model"
)

// askingTurn is an ACP agent that floods its client, asks to run a command, and
// then tells which option it was given.
func askingTurn(wait time.Duration) model.Turn {
	const script = `
		say() { echo '{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"text":"'$1'"}}}}'; }
		read -r _; echo '{"id":1,"result":{"protocolVersion":1}}'
		read -r _; echo '{"id":2,"result":{"sessionId":"s"}}'
		read -r _; yes "$(say .)" | head -n 3000
		echo '{"id":"a","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"title":"make clean","kind":"execute"},"options":['\
			'{"optionId":"always","kind":"allow_always"},{"optionId":"once","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]}}'
		read -r reply; say "$(echo "$reply" | sed 's/.*"optionId":"\([a-z]*\)".*/\1/')"
		echo '{"id":3,"result":{"stopReason":"end_turn"}}'`
	return model.Turn{Agent: model.Agent{Harness: "acp", Command: []string{"sh", "-c", script}, AskWait: wait}, Prompt: "Clean up."}
}

func TestARequestWaitsForThePersonsAnswer(t *testing.T) {
	t.Parallel()
	for allow, option := range map[bool]string{true: "once", false: "no"} {
		run := newTurnSite(t).start(askingTurn(0))
		ask := run.until(func(r model.TurnReport) bool { return r.Ask != nil }).Ask
		equal(t, "title", ask.Title, "make clean")
		equal(t, "wait", time.Until(ask.Until.Std()).Round(5*time.Minute), 10*time.Minute)
		equal(t, "an answer to another request", model.CodeOf(programs.Answer(run.dir, "other", true)), model.Refused)
		must(t, programs.Answer(run.dir, ask.ID, allow))

		report := run.end()
		equal(t, "option", report.Answer, option)
		equal(t, "request", report.Ask, nil)
		equal(t, "is listed as denied", len(report.Denied) == 1, !allow)
		equal(t, "a late answer", model.CodeOf(programs.Answer(run.dir, ask.ID, true)), model.Refused)
		contains(t, "transcript", run.transcript.String(), strings.Repeat(".", 3000)+"\n→ make clean\n? asks permission: make clean\n")
	}
}

func TestARequestThatNobodyAnswersIsDenied(t *testing.T) {
	t.Parallel()
	report := newTurnSite(t).run(askingTurn(time.Millisecond))
	equal(t, "option", report.Answer, "no")
	equal(t, "denied", strings.Join(report.Denied, ","), "make clean")
}

func TestAnotherProtocolVersionIsNamed(t *testing.T) {
	t.Parallel()
	agent := replayedTurnAgent(t, "opencode", `{"id":1,"result":{"protocolVersion":7}}`)
	contains(t, "error", newTurnSite(t).run(model.Turn{Agent: agent}).Error, "version 7 of ACP")
}
