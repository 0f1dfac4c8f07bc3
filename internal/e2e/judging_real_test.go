package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"rouse/harness"
	"rouse/internal/testkit/lab"
)

const reviewCue, judgeCue = "Review another agent's change", "Choose the best"

// reads is how each program reads a file of its tree.
func reads(agent, file string) lab.Reply {
	return map[string]lab.Reply{
		"claude":   lab.Own("Read", `{"file_path":"`+file+`"}`),
		"codex":    lab.Run("cat " + file),
		"dsh":      lab.Own("read", `{"file_path":"`+file+`"}`),
		"gemini":   lab.Run("cat " + file),
		"opencode": lab.Own("read", `{"filePath":"`+file+`"}`),
	}[agent]
}

func TestRealCodexRejectsWhatClaudeCodeThenMendsInItsOwnConversation(t *testing.T) {
	r := newRealRig(t)
	r.On("Add a login", lab.Write("login", "hunter2\n"), lab.Say("Added it.\nAPPROVED"))
	r.On("A reviewer has rejected", lab.Write("login", "from the environment\n"), lab.Say("Mended."))
	r.On(reviewCue, lab.Say("A hard-coded password.\n\nREJECTED"), lab.Say("Good now.\n\nAPPROVED"))
	r.rouse("run", r.plan("check: 'true'\nreview: codex\nwork: [{id: a, agent: claude, prompt: Add a login.}]"))

	equal(r, "runs", r.status("g").purposes(), "first review repair review")
	requests := r.Requests()
	repair := requests[slices.IndexFunc(requests, func(request lab.Request) bool { return request.Mentions("A reviewer has rejected") })]
	r.contains(repair.Body, "Added it.", "A hard-coded password.")
	r.contains(requests[len(requests)-1].Body, "+from the environment", "A hard-coded password.")
	r.rouse("land", "g")
	equal(r, "what landed", r.sh("cat login"), "from the environment")
}

func TestRealReviewersReadTheWholeDiffAndLeaveNothingThatVoidsAnApproval(t *testing.T) {
	for _, agent := range lab.Names {
		t.Run(agent, func(t *testing.T) {
			r := newRealRig(t)
			r.Env = append(r.Env, "PATH="+os.Getenv(lab.AgentsVar)+"/sandbox/bin:"+harness.Getenv(r.Env, "PATH"))
			command := "true" // the check, which none has to ask for
			if agent == "claude" {
				command = "sh -c 'ls -A'"
			}
			r.On(reviewCue, reads(agent, ".rouse-repair/change-1.diff"), lab.Run(command), lab.Say("Reads well.\nAPPROVED"))
			r.rouse("run", r.plan("check: 'true'\nwork: [{id: a, run: echo Its own words >a, review: "+agent+"}]"))

			equal(r, "runs", r.status("g").purposes(), "first review")
			requests := r.Requests()
			r.contains(strings.Join(requests[len(requests)-1].Results, "\n"), "+Its own words")
			if agent == "claude" { // its sandbox's placeholders were there
				r.contains(requests[len(requests)-1].Results[1], ".bashrc")
			}
		})
	}
}

func TestRealClaudeCodeJudgesAttemptsOfTwoPrograms(t *testing.T) {
	r := newRealRig(t)
	r.On("Make it fast", lab.Write("parser", "one\n"), lab.Say("Made it."), lab.Write("parser", "two\n"), lab.Say("Made it."))
	r.On(judgeCue, reads("claude", ".rouse-repair/change-2.diff"), lab.Write("notes", "mine\n"), lab.Say("Plainer.\nWINNER: p-2"))
	r.rouse("run", r.plan("jobs: 1\nwork: [{id: p, prompt: Make it fast., best_of: [claude, codex], judge: claude}]"))

	equal(r, "runs", r.status("g").purposes(), "first first judge")
	requests := r.Requests()
	r.contains(strings.Join(requests[len(requests)-1].Results, "\n"), "+two")
	equal(r, "result", r.filesOf("rouse/g/result")+": "+r.sh("git show rouse/g/result:parser"), "README parser: two")
}
