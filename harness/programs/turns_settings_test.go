package programs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rouse/internal/testkit/lab"
	"rouse/model"
)

func TestRealCodexLetsNoReviewerApproveAnEditOutsideTheTree(t *testing.T) {
	t.Parallel()
	l, site := newTurnLab(t)
	settings, err := os.ReadFile(filepath.Join(l.Home, ".codex/config.toml"))
	must(t, err)
	l.WriteFile(".codex/config.toml", "approvals_reviewer = \"auto_review\"\n"+string(settings))
	l.On("the task", lab.Write("../project/stray.txt", "x\n"))
	agent := lab.Agent("codex")
	report := site.run(model.Turn{Agent: agent, Prompt: "Do the task."})
	contains(t, "denied", strings.Join(report.Denied, "\n"), "stray.txt")
	equal(t, "the user's checkout", l.Git(l.Home+"/project", "status", "--porcelain"), "")

	l.On("the task", lab.Write("../project/stray.txt", "x\n"))
	agent.Args = []string{"-c", `approvals_reviewer="auto_review"`}
	site.run(model.Turn{Agent: agent, Prompt: "Do the task."})
	equal(t, "the checkout when rouse.yaml asks for the reviewer", l.Git(l.Home+"/project", "status", "--porcelain"), "?? stray.txt")
}

func TestRealClaudeCodeWithNoSandboxRunsWhatThePersonAllows(t *testing.T) {
	t.Parallel()
	const rule = "Bash(./check *)"
	for _, c := range []struct {
		file             string
		args             []string
		trusted, allowed bool
	}{
		{file: "nowhere"},
		{file: "nowhere", args: []string{"--allowedTools", rule}, allowed: true},
		{file: ".claude/settings.json", allowed: true},
		{file: "project/.claude/settings.local.json", allowed: true},
		{file: "tree/.claude/settings.json"},
		{file: "tree/.claude/settings.json", trusted: true, allowed: true},
	} {
		l, site := newTurnLab(t)
		site = withBrokenSandbox(l, site)
		if c.trusted {
			l.Trust(l.Home + "/project")
		}
		l.WriteFile(c.file, `{"permissions":{"allow":["`+rule+`"]}}`)
		must(t, os.WriteFile(site.tree+"/check", []byte("#!/bin/sh\n: >checked\n"), 0o700))
		l.On("the task", lab.Run("./check"))
		report := site.run(model.Turn{Agent: model.Agent{Harness: "claude", Args: c.args}, Prompt: "Do the task."})
		if site.has("checked") != c.allowed || (len(report.Denied) == 0) != c.allowed {
			t.Errorf("%+v gave %+v", c, report)
		}
	}
}
