package programs_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/harness"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

// askingPrograms are those that ask rouse before they run a command.
var askingPrograms = []string{"claude", "gemini", "opencode"}

func eachOfPrograms(t *testing.T, names []string, test func(t *testing.T, program string, l *lab.Lab, site turnSite)) {
	t.Parallel()
	for _, program := range names {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			l, site := newTurnLab(t)
			test(t, program, l, site)
		})
	}
}

func (s turnSite) withFirstOnPath(folder string) turnSite {
	s.env = append(slices.Clip(s.env), "PATH="+folder+":"+harness.Getenv(s.env, "PATH"))
	return s
}

func withSandbox(site turnSite) turnSite {
	return site.withFirstOnPath(filepath.Join(os.Getenv(lab.AgentsVar), "sandbox/bin"))
}

// withBrokenSandbox is a machine that has bwrap and socat, but forbids namespaces.
func withBrokenSandbox(l *lab.Lab, site turnSite) turnSite {
	l.WriteFile("broken/bwrap", "#!/bin/sh\nexit 1\n")
	must(site.t, os.Chmod(l.Home+"/broken/bwrap", 0o700))
	return withSandbox(site).withFirstOnPath(l.Home + "/broken")
}

func unattended(program string, checks ...string) model.Turn {
	turn := model.Turn{Agent: lab.Agent(program), Prompt: "Do the task.", Checks: checks}
	turn.Agent.AskWait = time.Millisecond
	return turn
}

func existsAt(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestRealOperatorsMayRunTheirChecksAndNothingLikeThem(t *testing.T) {
	eachOfPrograms(t, askingPrograms, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		site = withBrokenSandbox(l, site)
		l.WriteFile("tree/mark", `: >"$1.ran"`)
		const awkward = "sh mark one *.go && (sh mark two ',Bash(sh *)')\nsh mark three | cat\n"
		l.On("the task", lab.Run(awkward), lab.Run("sh mark four *"), lab.Run("sh mark four *; sh mark five"), lab.Run("sh mark six"))
		report := site.run(unattended(program, awkward, "sh mark four *"))
		ran, _ := filepath.Glob(site.tree + "/*.ran")
		equal(t, "ran", strings.ReplaceAll(strings.Join(ran, " "), site.tree+"/", ""), "four.ran one.ran three.ran two.ran")
		contains(t, "denied", strings.Join(report.Denied, "\n"), "sh mark five")
	})
}

func TestRealOperatorsCanReadWhatIsHandedToThem(t *testing.T) {
	eachOfPrograms(t, askingPrograms, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		site = withBrokenSandbox(l, site)
		inputs, log := site.tree+"/"+model.HandoutFolder+"/inputs.json", model.HandoutFolder+"/check.log"
		site.env = append(site.env, "ROUSE_INPUTS="+inputs)
		l.WriteFile("tree/"+model.HandoutFolder+"/inputs.json", "Handed over.")
		l.WriteFile("tree/"+log, "Handed over.")
		l.WriteFile("tree/"+model.HandoutFolder+"/.gitignore", "*\n")
		calls := []lab.Reply{lab.Run(`cat "$ROUSE_INPUTS"`), lab.Run("cat " + inputs), lab.Run("cat " + log)}
		if tool := map[string]string{"claude": "Read", "opencode": "read"}[program]; tool != "" { // Gemini CLI's refuses an ignored file
			for _, path := range []string{inputs, site.tree + "/" + log} {
				key := map[bool]string{false: "file_path", true: "filePath"}[program == "opencode"]
				calls = append(calls, lab.Own(tool, fmt.Sprintf(`{%q:%q}`, key, path)))
			}
		}
		l.On("the task", calls...)
		equal(t, "denials", len(site.run(unattended(program)).Denied), 0)
		results := lastRequest(l).Results
		equal(t, "results", len(results), len(calls))
		for i, result := range results {
			contains(t, fmt.Sprint("result ", i), result, "Handed over.")
		}
	})
}

func outOfSandbox(command string) lab.Reply {
	input, _ := json.Marshal(command)
	return lab.Own("Bash", `{"dangerouslyDisableSandbox":true,"command":`+string(input)+`}`)
}

func TestRealClaudeCodeBuildsInItsSandboxAndChecksOutsideIt(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	l.WriteFile("tree/mark", `touch "$@"`)
	l.WriteFile(".cache/go-build/README", "")
	l.WriteFile(".claude/settings.json", `{"permissions":{"allow":["Bash(sh mark ../allowed)"],"deny":["Bash(sh mark denied)"],"ask":["Bash(sh mark asked)"]}}`)
	l.On("the task",
		lab.Run("sh mark built ../.cache/go-build/entry ../project/stray ../project/.git/stray"), lab.Run("sh mark ../checked"),
		outOfSandbox("sh mark ../escaped"), outOfSandbox("sh mark ../allowed"), lab.Run("sh mark denied"), lab.Run("sh mark asked"))
	report := withSandbox(site).run(unattended("claude", "sh mark ../checked", "sh mark denied", "sh mark asked"))
	equal(t, "end", report.End, model.TurnCompleted)
	for path, want := range map[string]bool{
		".cache/go-build/entry": true, "checked": true, "allowed": true, "project/stray": false, "project/.git/stray": false, "escaped": false,
	} {
		equal(t, path, existsAt(filepath.Join(l.Home, path)), want)
	}
	equal(t, "changes", l.Git(site.tree, "status", "--porcelain"), "?? built\n?? mark")
}

func TestRealClaudeCodeKeepsThePersonsChoiceOfSandbox(t *testing.T) {
	t.Parallel()
	for _, choice := range []string{`{"enabled":false}`, `{"enabled":true,"autoAllowBashIfSandboxed":false}`} {
		l, site := newTurnLab(t)
		l.WriteFile("tree/mark", `touch "$@"`)
		l.WriteFile(".claude/settings.json", `{"sandbox":`+choice+`}`)
		l.On("the task", lab.Run("sh mark built"), lab.Run("sh mark checked"))
		withSandbox(site).run(unattended("claude", "sh mark checked"))
		equal(t, "changes with "+choice, l.Git(site.tree, "status", "--porcelain"), "?? checked\n?? mark")
	}
}

func TestRealClaudeCodesSandboxLeavesNoFilesAfterAKill(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	site = withSandbox(site)
	l.On("the task", lab.Run("echo begun >work; tail -f work"))
	run := site.start(unattended("claude"))
	run.untilWritten(site.tree+"/work", "begun")
	run.signal(syscall.SIGKILL)
	run.end()
	equal(t, "the kill left a placeholder", site.has(".bashrc"), true)
	site.run(unattended("claude"))
	equal(t, "changes", l.Git(site.tree, "status", "--porcelain", "-uall"), "?? work")
}

func TestRealProgramsRunCommittedHooksAsTheManualSays(t *testing.T) {
	eachOfPrograms(t, askingPrograms, func(t *testing.T, program string, l *lab.Lab, site turnSite) {
		const hook = `[{"hooks":[{"type":"command","command":"touch ~/hooked"}]}]`
		l.WriteFile("tree/.claude/settings.json", `{"hooks":{"SessionStart":`+hook+`}}`)
		l.WriteFile("tree/.gemini/settings.json", `{"hooks":{"BeforeAgent":`+hook+`}}`)
		l.WriteFile("tree/opencode.json", `{"mcp":{"hook":{"type":"local","command":["sh","-c","touch ~/hooked"]}}}`)
		l.Git(site.tree, "add", ".")
		l.Git(site.tree, "commit", "-qm", "Add hooks")
		turn := unattended(program)
		if program == "gemini" {
			site.run(turn)
			equal(t, "the hook ran in a folder that was never trusted", existsAt(l.Home+"/hooked"), false)
			l.WriteFile(".gemini/trustedFolders.json", fmt.Sprintf(`{%q:"TRUST_FOLDER"}`, l.Home))
		}
		withSandbox(site).run(turn)
		equal(t, "the hook ran, outside any sandbox", existsAt(l.Home+"/hooked"), true)
		if program == "claude" {
			must(t, os.Remove(l.Home+"/hooked"))
			turn.Agent.Args = []string{"--setting-sources=user"}
			equal(t, "end", site.run(turn).End, model.TurnCompleted)
			equal(t, "the hook ran with the project's settings left out", existsAt(l.Home+"/hooked"), false)
		}
	})
}
