package e2e

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestStatusAndReportSayWhenTheBranchHasMoved(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan(`work: [{id: a, run: touch a}]`))
	equal(t, "behind at first", r.status("g").Behind, 0)
	r.commit("touch one")
	r.commit("touch two")
	for _, hosted := range []bool{true, false} {
		equal(t, "behind", r.status("g").Behind, 2)
		for _, command := range []string{"status", "status g", "report g", "report g --format markdown", "report g --format pr"} {
			r.contains(r.rouse(strings.Fields(command)...), "main has gained 2 commits", "`rouse sync g`")
		}
		if hosted {
			r.rouse("shutdown")
		}
	}
	r.rouse("sync", "g")
	equal(t, "behind after a sync", r.status("g").Behind, 0)
	r.rouse("land", "g")
	r.rouse("add", "g", "--id", "b", "--run", "touch b")
	r.rouse("wait", "g")
	equal(t, "behind its own landing", r.status("g").Behind, 0)
	r.commit("touch three")
	equal(t, "behind once reopened", r.status("g").Behind, 1)
	r.sh("git branch -m trunk")
	equal(t, "behind a branch that is gone", r.status("g").Behind, 0)
}

func TestAPullRequestsTextIsForAStranger(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.part("greet", `if [ $N = 1 ]; then echo broken >greet; else echo hello >greet; fi
printf '# Done\n\nI wrote %s/greet, cc @octocat. Fixes #12\n<!-- \n' "$PWD"`)
	r.part("hard", "exit 1")
	r.exits(1, "run", r.plan(`check: 'if grep -s broken greet; then echo "error: greet is broken"; exit 1; fi'
work:
  - {id: greet, prompt: Add a greeting.}
  - {id: hard, prompt: Translate it.}
  - {id: stamp, run: touch stamp}`))
	r.rouse("finish", "g")
	text := r.rouse("report", "g", "--format", "pr")
	r.contains(text, "2 commits in 2 files. Coding agents (operator)", "**Task:** Add a greeting.",
		"> Done\n>\n> I wrote greet, cc `@octocat.` Fixes `#12`\n> \\<!--\n", "```\ntouch stamp\n```",
		"This command passed with all of the commits applied to", "if grep -s broken greet",
		": an earlier version failed a check (error: greet is broken), and an agent revised it", "- Tried without success: Translate it.")
	for _, private := range []string{r.T, "rouse", "graph"} {
		equal(t, "it has "+private, strings.Contains(text, private), false)
	}
	r.contains(r.rouse("status", "g"), "! sent back")
}

func TestStatusGivesAConversationWhileItRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	gate := r.gate("go")
	r.part("a", `echo talk-$$ >$T/talk; read _ <$T/go; touch a`)
	run := r.start("run", r.plan(`work: [{id: a, prompt: Do it.}]`))
	open := gate.reached()
	talk := strings.TrimSpace(r.scratch("talk"))
	r.until("g", func(s status) bool { return s.item("a").Conversation == talk })
	open()
	equal(t, "exit", run.wait().Code, 0)
	r.rouse("shutdown")
	equal(t, "the conversation afterwards", r.status("g").item("a").Conversation, talk)
}

func TestAHeldPlanIsShownAndItsSupervisorCanBeTold(t *testing.T) {
	r := newGoalRig(t, "",
		`tool update '{"addWork":[{"workId":"a","instruction":"Sweep the hall.\nThen mop it."}]}'; tool yield {}`,
		`wave two`, "finish")
	r.exits(1, goalOf("--approve")...)
	r.contains(r.rouse("status", "g"), "a for operator\n  Sweep the hall.\n  Then mop it.", "`rouse tell g TEXT`")
	var held struct {
		Proposed []struct{ WorkID, Prompt string }
	}
	r.must(json.Unmarshal([]byte(r.rouse("status", "g", "--json")), &held))
	equal(t, "the prompt", held.Proposed[0].Prompt, "Sweep the hall.\nThen mop it.")

	r.rouse("tell", "g", "Do the stairs too")
	s := r.until("g", func(s status) bool { return s.Stuck })
	r.contains(r.turnInput(2), "Do the stairs too")
	r.expect(s, "a:waiting two:waiting")
	r.contains(r.rouse("status", "g"), "waits for your approval", "two for operator")
	r.rouse("resume", "g")
	r.rouse("wait", "g")
}
