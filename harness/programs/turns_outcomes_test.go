package programs_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"rouse/internal/testkit/lab"
	"rouse/model"
)

// turnStory is played to each real program, and replayed from what it printed.
type turnStory struct {
	name       string
	replies    []lab.Reply
	supervisor bool
	// except lists the programs that retry for long, recover, or cannot be told of it.
	except []string
	check  func(t *testing.T, program string, report model.TurnReport, transcript string)
}

const turnProse = "Handled 401 Unauthorized, 429 rate limit and 'Prompt is too long'."

var turnReset = time.Now().Add(5 * time.Hour)

var turnStories = []turnStory{
	{
		name:    "edit",
		replies: []lab.Reply{lab.Write("hello.txt", turnProse+"\n"), lab.Say(turnProse)},
		check: func(t *testing.T, program string, report model.TurnReport, transcript string) {
			equal(t, "end", report.End, model.TurnCompleted)
			equal(t, "answer", report.Answer, turnProse)
			equal(t, "no change", report.NoChange, false)
			equal(t, "has a conversation", report.Conversation != "", true)
			equal(t, "denials", len(report.Denied), 0)
			if program != "opencode" { // a replay lacks its server, which tells of each request
				equal(t, "tokens", report.Usage.Tokens, 2*lab.ReplyTokens)
			}
			equal(t, "has a cost", report.Usage.USD > 0, program == "claude")
			call, rest, _ := strings.Cut(transcript, "\n")
			contains(t, "first line", call, "→ ")
			contains(t, "first line", call, " hello.txt")
			equal(t, "other lines", rest, turnProse+"\n")
		},
	},
	{
		name:    "outside",
		replies: []lab.Reply{lab.Write("../project/stray.txt", "x\n"), lab.Say("Could not.")},
		check: func(t *testing.T, program string, report model.TurnReport, _ string) {
			if program != "gemini" { // it refuses by itself, as it does any bad argument
				contains(t, "denied", strings.Join(report.Denied, "\n"), "stray.txt")
			}
			if program == "opencode" {
				contains(t, "error", report.Error, "stopped when it was denied")
			} else {
				equal(t, "answer", report.Answer, "Could not.")
			}
		},
	},
	{
		name: "tools", supervisor: true,
		replies: []lab.Reply{lab.Call("view_agent_graph", "{}"), lab.Say("Seen.\n" + model.NoChangeLine)},
		check: func(t *testing.T, _ string, report model.TurnReport, transcript string) {
			equal(t, "answer", report.Answer, "Seen.")
			equal(t, "no change", report.NoChange, true)
			equal(t, "denials", len(report.Denied), 0)
			contains(t, "transcript", transcript, "view_agent_graph")
		},
	},
	{name: "login", replies: []lab.Reply{lab.Fail(http.StatusUnauthorized)}, check: turnEndsIn(model.TurnLoggedOut)},
	{name: "refusal", replies: []lab.Reply{lab.Fail(http.StatusBadRequest)}, check: turnEndsIn(model.TurnFailed)},
	{name: "rate", replies: []lab.Reply{lab.Fail(http.StatusTooManyRequests)}, except: []string{"dsh", "opencode"}, check: turnEndsIn(model.TurnLimited)},
	{
		name: "limit", replies: []lab.Reply{lab.Limit(turnReset)}, except: []string{"opencode"},
		check: func(t *testing.T, program string, report model.TurnReport, _ string) {
			equal(t, "end", report.End, model.TurnLimited)
			equal(t, "has a reset", report.ResetAt != 0, program != "gemini")
		},
	},
	{name: "outage", replies: []lab.Reply{lab.HangUp()}, except: []string{"gemini", "opencode"}, check: turnEndsIn(model.TurnLimited)},
	{name: "overflow", replies: []lab.Reply{lab.Overflow()}, except: []string{"gemini", "opencode"}, check: turnEndsIn(model.TurnOverflowed)},
}

func turnEndsIn(end model.TurnEnd) func(*testing.T, string, model.TurnReport, string) {
	return func(t *testing.T, _ string, report model.TurnReport, _ string) {
		equal(t, "end", report.End, end)
		equal(t, "has an error", report.Error != "", true)
		equal(t, "usage", report.Usage, model.Usage{})
		equal(t, "reset", report.ResetAt, 0)
	}
}

func (story turnStory) play(site turnSite, program string, agent model.Agent) model.TurnReport {
	agent.AskWait = time.Millisecond
	turn := model.Turn{Agent: agent, Prompt: "Do the task."}
	if story.supervisor {
		turn.Tools = []string{site.self(), turnToolsArg}
	}
	run := site.start(turn)
	report := run.end()
	story.check(site.t, program, report, run.transcript.String())
	return report
}

func eachTurnStory(t *testing.T, test func(t *testing.T, program string, story turnStory)) {
	for _, program := range lab.Names {
		for _, story := range turnStories {
			if !slices.Contains(story.except, program) {
				t.Run(program+"/"+story.name, func(t *testing.T) {
					t.Parallel()
					test(t, program, story)
				})
			}
		}
	}
}

func TestRealProgramsEndAsTheModelDid(t *testing.T) {
	t.Parallel()
	eachTurnStory(t, func(t *testing.T, program string, story turnStory) {
		l, site := newTurnLab(t)
		l.On("the task", story.replies...)
		if program == "claude" && story.name == "limit" { // only a subscription states its reset
			site.env = append(site.env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy")
		}
		report := story.play(site, program, recordedTurnAgent(t, l, program, story.name))
		equal(t, "the tree has the edit", site.has("hello.txt"), story.name == "edit")
		equal(t, "the user's checkout", l.Git(l.Home+"/project", "status", "--porcelain"), "")
		if late := report.ResetAt.Std().Sub(turnReset); report.ResetAt != 0 && late.Abs() > time.Minute {
			t.Errorf("the reset is off by %v", late)
		}
		if requests := l.Requests(); story.supervisor {
			contains(t, "tool results", fmt.Sprint(requests[len(requests)-1].Results), turnView)
		}
	})
}

func TestRecordedProgramsEndAsTheModelDid(t *testing.T) {
	t.Parallel()
	eachTurnStory(t, func(t *testing.T, program string, story turnStory) {
		story.play(newTurnSite(t), program, replayedTurnAgent(t, program, turnFixture(t, program, story.name)))
	})
}

func TestAStreamWithoutItsEndIsNoSuccess(t *testing.T) {
	t.Parallel()
	for _, program := range lab.Names {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			whole := turnFixture(t, program, "edit")
			renamed := strings.NewReplacer(`"is_error"`, `"ok"`, `"turn/completed"`, `"turn/over"`, `"turn/end"`, `"turn/over"`, `"stopReason"`, `"why"`)
			for _, stream := range []string{"", "Please update.\n[1]\n", whole[:len(whole)/2], renamed.Replace(whole)} {
				report := newTurnSite(t).run(model.Turn{Agent: replayedTurnAgent(t, program, stream), Prompt: "Do the task."})
				equal(t, "end", report.End, model.TurnFailed)
				contains(t, "error", report.Error, "no outcome that rouse recognises")
				if lab.Agent(program).Harness != "acp" {
					contains(t, "error", report.Error, "9.9.9 (not tested; rouse was tested with ")
				}
			}
		})
	}
}
