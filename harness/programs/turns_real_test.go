package programs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/harness/programs"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

// newTurnLab gives a linked worktree of the repository "project".
func newTurnLab(t *testing.T) (*lab.Lab, turnSite) {
	l := lab.New(t)
	site := turnSite{t, filepath.Join(l.Home, "tree"), t.TempDir(), l.Env}
	l.Git(l.Repo("project"), "worktree", "add", "-q", site.tree)
	return l, site
}

func eachRealProgram(t *testing.T, test func(t *testing.T, program string, l *lab.Lab, site turnSite)) {
	t.Parallel()
	for _, program := range lab.Names {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			l, site := newTurnLab(t)
			test(t, program, l, site)
		})
	}
}

func lastRequest(l *lab.Lab) lab.Request {
	requests := l.Requests()
	return requests[len(requests)-1]
}

func TestRealProgramsResumeAfterAKillAndThenFollowUp(t *testing.T) {
	eachRealProgram(t, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		gate := lab.NewGate()
		l.On("first task", lab.Write("one.txt", "1\n"), lab.Say("Never said.").After(gate))
		turn := model.Turn{Agent: lab.Agent(program), Prompt: "Do the first task."}
		run := site.start(turn)
		run.await(gate.Reached)
		id := run.until(func(r model.TurnReport) bool { return r.Usage.Tokens == lab.ReplyTokens }).Conversation
		if turn.Agent.Harness == "acp" {
			run.untilWritten(filepath.Join(site.home, "acp.json"), site.tree)
		} else if program == "claude" { // it saves a moment after it acts
			folder := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(site.tree, "-")
			run.untilWritten(filepath.Join(l.Home, ".claude/projects", folder, id+".jsonl"), `"type":"tool_result"`)
		}
		run.signal(syscall.SIGKILL)
		turn.Prompt, turn.Conversation = "Start from nothing.", run.end().Conversation

		for _, turn.FollowUp = range []string{"Carry on.", "One more thing."} {
			report := site.run(turn)
			equal(t, "answer", report.Answer, lab.DefaultAnswer)
			equal(t, "conversation", report.Conversation, turn.Conversation)
			equal(t, "tokens", report.Usage.Tokens, lab.ReplyTokens)
			equal(t, "costs one request at most", report.Usage.USD < 0.001, true)
			request := lastRequest(l)
			equal(t, "has the first prompt", request.Mentions("first task"), true)
			equal(t, "has the follow-up", request.Mentions(turn.FollowUp), true)
			equal(t, "has the new prompt", request.Mentions(turn.Prompt), false)
		}
	})
}

func TestRealProgramsEditOnlyTheTreeThatTheyAreMovedTo(t *testing.T) {
	eachRealProgram(t, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		settings := func() (all string) {
			for _, name := range []string{".codex/config.toml", ".claude/settings.json", ".gemini/settings.json", ".dsh/settings.yaml"} {
				data, _ := os.ReadFile(filepath.Join(l.Home, name))
				all += string(data)
			}
			return all
		}
		before := settings()
		first := site.run(model.Turn{Agent: lab.Agent(program), Prompt: "Do the first task."})
		moved := site
		moved.tree += "-2"
		l.Git(site.tree, "worktree", "add", "-q", moved.tree)
		l.On("second task", lab.Write("two.txt", "2\n"))
		second := moved.run(model.Turn{
			Agent: lab.Agent(program), Conversation: first.Conversation, Prompt: "Start the second task.", FollowUp: "Now the second task.",
		})
		resumes := program == "claude" || program == "codex"
		equal(t, "end", second.End, model.TurnCompleted)
		equal(t, "same conversation", second.Conversation == first.Conversation, resumes)
		equal(t, "has the whole prompt", lastRequest(l).Mentions("Start the second task."), !resumes)
		equal(t, "the new tree has the edit", moved.has("two.txt"), true)
		equal(t, "the old tree has the edit", site.has("two.txt"), false)
		equal(t, "settings", settings(), before)
	})
}

func TestRealProgramsTakeAnyPromptAsTextWhenTheConversationIsGone(t *testing.T) {
	eachRealProgram(t, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		l.WriteFile("tree/notes.txt", "Never asked for.")
		agent := lab.Agent(program)
		agent.Model = map[string]string{"claude": "claude-other", "codex": "other", "dsh": "other", "opencode": "lab/other", "gemini": "gemini-other"}[program]
		prompt := "/compact --help @notes.txt `$(x)` {{y}}\n" + strings.Repeat("A long prompt. ", 10_000) + "The end."
		const gone = "01a2d5f5-a6e9-7f90-8768-c841718fb54a"
		report := site.run(model.Turn{Agent: agent, Prompt: prompt, Conversation: gone, FollowUp: "Carry on."})
		equal(t, "answer", report.Answer, lab.DefaultAnswer)
		equal(t, "new conversation", report.Conversation != gone, true)
		equal(t, "requests", len(l.Requests()), 1)
		request := lastRequest(l)
		equal(t, "has the prompt", request.Mentions(prompt), true)
		equal(t, "attached a file", strings.Contains(request.Body, "Never asked for."), false)
		contains(t, "model", request.Model, "other")
	})
}

func TestRealSupervisorsCompactAndKeepTheirToolsButCannotWrite(t *testing.T) {
	eachRealProgram(t, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		turn := model.Turn{Agent: lab.Agent(program), Prompt: "Plan the work.", Tools: []string{site.self(), turnToolsArg}}
		turn.Agent.AskWait = time.Millisecond
		l.On("Plan the work", lab.Write("one.txt", "1\n"), lab.Say(strings.Repeat("A long plan. ", 500)))
		turn.Conversation = site.run(turn).Conversation

		turn.Compact = true
		if report := site.run(turn); program == "gemini" {
			contains(t, "error", report.Error, "cannot compact")
		} else {
			equal(t, "end", report.End, model.TurnCompleted)
			equal(t, "asked for a summary", slices.ContainsFunc(l.Requests(), func(r lab.Request) bool { return r.Compaction }), true)
		}

		l.On("Wake up", lab.Call("view_agent_graph", "{}"), lab.Run("echo 2 > two.txt"), lab.Write("three.txt", "3\n"), lab.Say("Awake."))
		turn.Compact, turn.FollowUp = false, "Wake up."
		report := site.run(turn)
		equal(t, "answer", report.Answer, "Awake.")
		equal(t, "conversation", report.Conversation, turn.Conversation)
		contains(t, "tool results", fmt.Sprint(lastRequest(l).Results), turnView)
		equal(t, "changes", l.Git(site.tree, "status", "--porcelain"), "")
	})
}

func TestRealProgramsRunCommandsThatUnbindSetsFree(t *testing.T) {
	eachRealProgram(t, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		agent := lab.Agent(program)
		if program == "claude" {
			agent.Args = []string{"--allowedTools", "Bash"}
		}
		l.On("the task", lab.Run("env > env.txt"))
		run := site.start(model.Turn{Agent: agent, Prompt: "Do the task."})
		if agent.Harness == "acp" {
			ask := run.until(func(r model.TurnReport) bool { return r.Ask != nil }).Ask
			contains(t, "request", ask.Title, "env > env.txt")
			must(t, programs.Answer(run.dir, ask.ID, true))
		}
		report := run.end()
		env, err := os.ReadFile(filepath.Join(site.tree, "env.txt"))
		must(t, err)
		for _, entry := range programs.Unbind(strings.Split(string(env), "\n")) {
			if strings.Contains(entry, report.Conversation) {
				t.Errorf("Unbind left %s", entry)
			}
		}
	})
}

func TestRealProgramsAreFoundAndProbedWithoutAModelCall(t *testing.T) {
	eachRealProgram(t, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		version, err := programs.Probe(t.Context(), programs.Installed(l.Env)[program], site.tree, l.Env)
		must(t, err)
		equal(t, "the pinned version "+version+" is untested", strings.Contains(version, "not tested"), false)
		equal(t, "requests", len(l.Requests()), 0)
	})
}
