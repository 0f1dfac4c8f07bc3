package programs_test

import (
	"fmt"
	"strings"
	"testing"

	"rouse/internal/testkit/lab"
	"rouse/model"
)

func TestRealClaudeCodesSubagentsWorkInTheTreeAndWithinTheTurn(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	l.WriteFile(".claude/agents/apart.md", "---\nname: apart\ndescription: Works apart.\nisolation: worktree\n---\nHelp.\n")
	delegate := func(how string) lab.Reply {
		return lab.Own("Agent", `{"description":"Help","prompt":"Do the part.",`+how+`}`)
	}
	l.On("the task",
		delegate(`"isolation":"worktree"`), delegate(`"subagent_type":"apart"`), delegate(`"run_in_background":true`), lab.Say("Delegated."))
	gate := lab.NewGate()
	l.On("the part", lab.Write("part.txt", "x\n"), lab.Say("Written.").After(gate))
	run := site.start(unattended("claude"))
	run.until(func(r model.TurnReport) bool { return r.Usage.Tokens == 4*lab.ReplyTokens && r.Usage.USD > 0 })
	gate.Open()
	equal(t, "answer", run.end().Answer, "Delegated.")
	equal(t, "changes", l.Git(site.tree, "status", "--porcelain"), "?? part.txt")
	equal(t, "the user's checkout", l.Git(l.Home+"/project", "status", "--porcelain"), "")
	equal(t, "worktrees", strings.Count(l.Git(site.tree, "worktree", "list", "--porcelain"), "HEAD "), 2)
}

func TestRealOperatorsEndThoughTheyAskForAServerOrAWakeUp(t *testing.T) {
	eachOfPrograms(t, askingPrograms, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		const serve, detach = "tail -f README", "tail -f README >/dev/null 2>&1 &"
		l.On("the task", append(map[string][]lab.Reply{
			"claude": {
				lab.Own("Bash", fmt.Sprintf(`{"command":%q,"run_in_background":true}`, serve)),
				lab.Own("Bash", fmt.Sprintf(`{"command":%q,"timeout":200}`, serve)),
				lab.Own("Monitor", fmt.Sprintf(`{"command":%q,"description":"Serve","persistent":true,"timeout_ms":600000}`, serve)),
				lab.Own("ScheduleWakeup", `{"delaySeconds":1200,"reason":"Later","prompt":"Look","noop":false}`),
				lab.Own("CronCreate", `{"cron":"0 0 1 1 *","prompt":"Look"}`),
			},
			"gemini": {lab.Own("run_shell_command", fmt.Sprintf(`{"command":%q,"is_background":true}`, serve))},
		}[program], lab.Run(detach), lab.Say("Serving."))...)
		equal(t, "answer", site.run(unattended(program, serve, detach)).Answer, "Serving.")
	})
}

func TestRealOpenCodesSubagentsAreWaitedForAndCounted(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	l.On("the task", lab.Own("task", `{"description":"Help","prompt":"Do the part.","subagent_type":"general"}`))
	l.On("the part", lab.Run("echo x >part.txt"), lab.Write("../project/stray.txt", "x\n"))
	report := site.run(unattended("opencode", "echo x >part.txt"))
	equal(t, "the tree has the edit", site.has("part.txt"), true)
	equal(t, "the user's checkout", l.Git(l.Home+"/project", "status", "--porcelain"), "")
	contains(t, "denied", strings.Join(report.Denied, "\n"), "/project")
	equal(t, "tokens", report.Usage.Tokens, int64(len(l.Requests()))*lab.ReplyTokens)
}
