package programs_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/harness/programs"
	"rouse/model"
)

// scriptTurn runs a shell script as the agent, which can `state` facts.
func scriptTurn(script string) model.Turn {
	const prelude = `state() { printf '%s\n' "$1" >>"$ROUSE_REPORT"; }; `
	return model.Turn{Agent: model.Agent{Harness: "command", Command: []string{"sh", "-c"}, Args: []string{prelude + script}}, Prompt: "-x $(y)"}
}

func TestACommandEndsByItsExitAndWhatItStates(t *testing.T) {
	t.Parallel()
	failed := func(why string) model.TurnReport { return model.TurnReport{End: model.TurnFailed, Error: why} }
	for script, want := range map[string]model.TurnReport{
		`cat`:                               {End: model.TurnCompleted, Answer: "-x $(y)", NoChange: true},
		`echo 401 rate limit; echo 429 >&2`: {End: model.TurnCompleted, Answer: "401 rate limit", NoChange: true},
		`state '{"noChange":false}'; echo Not NO_CHANGE_NEEDED`:              {End: model.TurnCompleted, Answer: "Not NO_CHANGE_NEEDED"},
		`state '{"noChange":false}'; printf 'Fine.\r\nNO_CHANGE_NEEDED\r\n'`: {End: model.TurnCompleted, Answer: "Fine.", NoChange: true},
		`echo NO_CHANGE_NEEDED; exit 3`:                                      failed("exit status 3"),
		`echo first >&2; echo last >&2; echo >&2; exit 1`:                    failed("last"),
		`kill -KILL $$`:                       failed("signal: killed"),
		`state '{"end":"completed"}'; exit 1`: failed("exit status 1"),
		`state '{"end":"limited"}'`:           failed(`bad line in $ROUSE_REPORT: end is "limited"; use completed, failed, overflow, limit or login`),
		`state '{"tokens":1}'`:                failed(`bad line in $ROUSE_REPORT: json: unknown field "tokens"`),
		`state '{"usage":{"usd":-1}}'`:        failed(`bad line in $ROUSE_REPORT: usage is negative`),
		`state '{}{"end":"login"}'`:           failed(`bad line in $ROUSE_REPORT: write one JSON object a line`),
		`state '{"end":"login"}'`:             {End: model.TurnLoggedOut, Error: "the agent reported: login"},
		`printf '{"end":"limit","resetAt":7}' >>"$ROUSE_REPORT"; echo Wait. >&2; exit 1`: {End: model.TurnLimited, Error: "Wait.", ResetAt: 7},
		`state '{"usage":{"tokens":1,"usd":2},"denied":["a"]}'; state '{"usage":{"tokens":3},"denied":["b"],"answer":"Mine."}'; echo Log.`: {
			End: model.TurnCompleted, Answer: "Mine.", NoChange: true, Usage: model.Usage{Tokens: 3, USD: 2}, Denied: []string{"a", "b"},
		},
	} {
		if got := newTurnSite(t).run(scriptTurn(script)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", script, got, want)
		}
	}
}

func TestACommandIsToldOfItsConversationAndTools(t *testing.T) {
	t.Parallel()
	turn := scriptTurn(`echo "$ROUSE_CONVERSATION $ROUSE_MODEL $ROUSE_TOOLS $(cat)"`)
	turn.Conversation, turn.FollowUp, turn.Tools, turn.Agent.Model = "c1", "More.", []string{"rouse", "mcp"}, "big"
	run := newTurnSite(t).start(turn)
	equal(t, "conversation", run.end().Conversation, "c1")
	equal(t, "transcript", run.transcript.String(), `c1 big ["rouse","mcp"] More.`+"\n")

	turn.Compact = true
	contains(t, "error", newTurnSite(t).run(turn).Error, "cannot compact")
}

func TestAnInterruptedTurnKeepsItsProgressAndHasNoEnd(t *testing.T) {
	t.Parallel()
	run := newTurnSite(t).start(scriptTurn(`trap 'exit 0' TERM; state '{"conversation":"c1","usage":{"tokens":5}}'; while :; do sleep 0.05; done`))
	live := run.until(func(r model.TurnReport) bool { return r.Conversation != "" })
	equal(t, "tokens so far", live.Usage.Tokens, 5)
	run.signal(syscall.SIGTERM)
	report := run.end()
	equal(t, "end", report.End, "")
	equal(t, "conversation", report.Conversation, "c1")
}

func TestOutputIsASignOfLife(t *testing.T) {
	t.Parallel()
	run := newTurnSite(t).start(scriptTurn(`state '{"conversation":"c1"}'; while :; do echo working >&2; sleep 0.05; done`))
	run.until(func(r model.TurnReport) bool { return r.Conversation != "" })
	path, longAgo := filepath.Join(run.dir, programs.ReportFile), time.Now().Add(-time.Hour)
	must(t, os.Chtimes(path, longAgo, longAgo))
	run.until(func(model.TurnReport) bool {
		info, err := os.Stat(path)
		must(t, err)
		equal(t, "mode", info.Mode(), 0o600)
		return info.ModTime().After(longAgo.Add(time.Minute))
	})
}

func TestAHugeAnswerKeepsItsEnd(t *testing.T) {
	t.Parallel()
	turn := scriptTurn(`head -c 3000000 /dev/zero | tr '\0' x; echo ' The end.'`)
	turn.Prompt = strings.Repeat("Never read. ", 100_000)
	report := newTurnSite(t).run(turn)
	equal(t, "ends as the output did", strings.HasSuffix(report.Answer, "x The end."), true)
	equal(t, "fits", len(report.Answer) <= model.MaxSummaryBytes, true)
}
