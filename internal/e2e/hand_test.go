package e2e

import (
	"strings"
	"testing"

	"rouse/model"
)

// handwork is a repository whose check fails on the word bad, with a shell that does what the test says.
func handwork(t *testing.T, settings string) *rig {
	r := newRig(t)
	r.checkWith("! grep -qs bad *", settings)
	r.Env = append(r.Env, "SHELL="+r.T+"/shell")
	return r
}

func (r *rig) byHand(script string) { r.write("../shell", "#!/bin/sh\n"+script+"\n") }

// landed lists each commit that main has gained, as "subject: files".
func (r *rig) landed() string {
	r.Helper()
	return r.sh(`for c in $(git rev-list ` + r.status("g").Base + `..main); do
		echo "$(git log -1 --format=%s $c): $(git diff-tree -r --name-only --no-commit-id $c | xargs)"; done | sort | paste -sd';' -`)
}

const twoAgents = "work: [{id: a, prompt: Do a.}, {id: b, prompt: Do b.}]"

func TestEditsInAnAttachedTreeJoinTheItemsCommit(t *testing.T) {
	t.Parallel()
	r := handwork(t, "")
	r.rouse("run", r.plan(twoAgents))
	r.byHand("test -e a")
	r.contains(r.rouse("attach", "g", "a"), "no file was changed")
	equal(t, "status after a look", r.status("g").Status, model.GraphFinished)

	r.byHand("echo better >a; echo >more")
	r.contains(r.rouse("attach", "g", "a"), "go through the check")
	r.rouse("wait", "g")
	r.landsGreen()
	equal(t, "commits", r.landed(), "Do a: a more;Do b: b")
	equal(t, "a", r.sh("cat a"), "better")
	equal(t, "turns", r.lines("started"), 2)
}

func TestAFailedItemIsFinishedByHand(t *testing.T) {
	t.Parallel()
	for name, does := range map[string]string{
		"its run failed":     "echo bad >a; exit 1",
		"it fails the check": "echo bad >a",
		"it is in doubt":     "echo bad >a; echo >.env",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := handwork(t, "repairs: 0")
			r.part("a", does)
			r.exits(1, "run", r.plan("work: [{id: a, prompt: Do a.}, {id: b, needs: a, prompt: Do b.}]"))
			turns := r.timesStarted("a")
			r.byHand("echo good >a; rm -f .env")
			r.rouse("attach", "g", "a")
			r.rouse("wait", "g")
			r.landsGreen()
			equal(t, "files", r.sh("cat a b"), "good\nb")
			equal(t, "turns", r.timesStarted("a"), turns)
		})
	}
}

func TestARunningAgentIsInterruptedAndGoesOnFromTheEdits(t *testing.T) {
	t.Parallel()
	r := handwork(t, "")
	working, staying := r.gate("working"), r.gate("staying")
	r.turns("a", "echo half >a; read _ <$T/working", "test -e mine")
	r.rouse("run", "-d", r.plan("work: [{id: a, prompt: Do a.}]"))
	working.reached()
	r.byHand("cp a mine; read _ <$T/staying")
	attach := r.start("attach", "g", "a")
	leave := staying.reached()
	r.contains(r.exits(1, "attach", "g", "a"), "already attached")
	r.contains(r.rouse("status", "g"), "you are attached")

	// The stay outlives the host, and the agent is not started in the meantime.
	r.killHost()
	r.rouse("resume", "g")
	equal(t, "turns", r.timesStarted("a"), 1)
	leave()
	r.contains(attach.wait().String(), "the agent goes on")
	r.rouse("wait", "g")
	r.landsGreen()
	equal(t, "commits", r.landed(), "Do a: a mine")
}

func TestEditsAreKeptIfAttachIsKilled(t *testing.T) {
	t.Parallel()
	r := handwork(t, "")
	r.rouse("run", r.plan(twoAgents))
	staying := r.gate("staying")
	r.byHand("echo >mine; read _ <$T/staying")
	attach := r.start("attach", "g", "a")
	defer staying.reached()()
	r.contains(r.exits(1, "land", "g"), "still attached to a")
	r.must(attach.Process.Kill())
	r.until("g", func(s status) bool {
		return s.Status == model.GraphFinished && strings.Contains(r.filesOf(s.Result.Commit), "mine")
	})
}

func TestLandShowsEditsByHandAndStopsOnce(t *testing.T) {
	t.Parallel()
	r := handwork(t, "")
	r.rouse("run", r.plan("work: [{id: a, prompt: Do a.}, {id: c, run: touch c}]"))
	s := r.status("g")
	r.sh("cd " + s.item("a").Worktree + "; echo fixed >a; echo >junk")
	r.contains(r.exits(1, "land", "g"), "worktree of a", "+fixed", "junk")

	// Other edits are shown in their turn.
	r.sh("rm " + s.item("a").Worktree + "/junk; cd " + s.item("c").Worktree + "; echo >d; git add d; git commit -qm 'Add d'")
	r.contains(r.exits(1, "land", "g"), "worktree of c")
	equal(t, "main", r.sh("git rev-parse main"), s.Base)
	r.rouse("land", "g")
	equal(t, "commits", r.landed(), "Add d: d;Do a: a;c: c")
	equal(t, "a", r.sh("cat a"), "fixed")

	// What has landed is not stated again.
	r.sh("echo later >" + s.item("a").Worktree + "/a")
	r.exits(1, "land", "g")
	r.rouse("land", "g")
	equal(t, "commits", r.landed(), "Add d: d;Do a: a;Do a: a;c: c")
}

func TestEditsByHandThatFailTheCheckOrAreInDoubtDoNotLand(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{"red": "echo bad >a", "secret": "echo >.env"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := handwork(t, "")
			r.rouse("run", r.plan(twoAgents))
			r.sh("cd " + r.status("g").item("a").Worktree + "; " + edit)
			r.exits(1, "land", "g")
			r.contains(r.exits(1, "land", "g"), "nothing has landed", "rouse wait g")
			if name == "secret" {
				r.rouse("deny", "g", "a")
			}
			r.rouse("wait", "g")
			r.landsGreen()
			equal(t, "commits", r.landed(), "Do a: a;Do b: b")
		})
	}
}

func TestLandTakesEditsFromATreeThatIsGoneOrHeldADroppedFollowUp(t *testing.T) {
	t.Parallel()
	for name, between := range map[string]string{"gc": "rouse gc", "drop": "true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := handwork(t, "")
			r.rouse("run", r.plan(twoAgents))
			if name == "drop" {
				r.sh("rouse tell g a More.; rouse wait g; rouse drop g a-2")
			}
			r.sh("echo fixed >" + r.status("g").item("a").Worktree + "/a; " + between)
			r.contains(r.exits(1, "land", "g"), "+fixed")
			r.rouse("land", "g")
			equal(t, "commits", r.landed()+" "+r.sh("cat a"), "Do a: a;Do b: b fixed")
		})
	}
}

func TestAnEditInAFailedItemsTreeDoesNotLandItsWork(t *testing.T) {
	t.Parallel()
	r := handwork(t, "")
	r.part("b", "echo half >b; exit 1")
	r.exits(1, "run", r.plan(twoAgents))
	r.sh("rouse finish g; echo >" + r.status("g").item("b").Worktree + "/scratch")
	r.contains(r.exits(1, "land", "g"), "to stay out", "scratch")
	r.rouse("land", "g")
	equal(t, "commits", r.landed(), "Do a: a")
}

func TestEditsThatWereRefusedAreTakenWholeOnceMended(t *testing.T) {
	t.Parallel()
	r := handwork(t, "")
	r.rouse("run", r.plan("work: [{id: a, prompt: Do a.}, {id: c, run: touch c}]"))
	r.sh("cd " + r.status("g").item("c").Worktree + "; echo >good; echo bad >worse")
	r.exits(1, "land", "g")
	r.contains(r.exits(1, "land", "g"), "your edits to c did not merge")
	r.contains(r.exits(1, "land", "g"), "rouse attach g c")
	r.byHand("echo >keep; echo >.env")
	r.contains(r.rouse("attach", "g", "a"), "in doubt")
	r.contains(r.rouse("deny", "g", "a"), "stands as it was")

	r.byHand("rm -f worse .env")
	r.sh("rouse wait g; rouse attach g c; rouse wait g; rouse attach g a; rouse wait g; rouse land g")
	equal(t, "commits", r.landed(), "Do a: a keep;c: c;c: good")
}

func TestAttachSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	r := handwork(t, "")
	held := r.gate("held")
	r.rouse("run", "-d", r.plan("work: [{id: c, run: read _ <$T/held}, {id: later, needs: c, prompt: Go.}]"))
	defer held.reached()()
	r.contains(r.exits(1, "attach", "g", "c"), "rouse stop g c")
	r.contains(r.exits(1, "attach", "g", "later"), "has not run yet")
	r.contains(r.try("attach", "g", "nobody").Stderr, "nobody")
	r.contains(r.rouse("tell", "g", "later", "--now", "Be brief."), "not in a turn that can be steered", "added later-2")
}

func TestCommitMessagesReadLikeTheRepositorysOwn(t *testing.T) {
	t.Parallel()
	r := handwork(t, "")
	r.commit("echo >notes")
	r.sh("git commit -q --amend -m 'docs(notes): start them'")
	r.part("own", "echo >own; git add own; git commit -qm 'feat: own' -m 'Why.' -m 'Closes: #1'; echo 'COMMIT_SUBJECT: not this'")
	r.part("several", "echo >s; git add s; git commit -qm wip; git commit -qm typo --allow-empty; echo 'COMMIT_SUBJECT: feat: several'")
	r.turns("asked", "echo bad >asked; printf 'Done.\\n**COMMIT_SUBJECT:** `fix: asked`\\n'", "echo >asked; git commit -qam Sorry; echo 'COMMIT_SUBJECT: sorry'")
	const plan = `work:
  - {id: planned, each: [x], prompt: Go., message: "chore({{item}}): MESSAGE"}
  - {id: own, prompt: Go.}
  - {id: several, prompt: Go.}
  - {id: asked, prompt: Go.}
  - {id: silent, prompt: "Say nothing of it. This sentence makes the first line too long to be the subject of a commit.\nMore."}
  - {id: format, run: touch format}`
	r.rouse("run", r.plan(plan))
	r.contains(r.scratch("prompt.asked.1"), "docs(notes): start them", model.SubjectPrefix)
	equal(t, "summary", r.status("g").item("asked").Summary, "Done.")
	r.contains(r.rouse("run", r.plan(strings.Replace(plan, "MESSAGE", "planned", 1))), "planned-x with the new message")
	r.rouse("land", "g")
	equal(t, "turns", r.timesStarted("planned-x"), 1)
	equal(t, "commits", r.landed(), "Say nothing of it: silent;chore(x): planned: planned-x;feat: own: own;feat: several: s;fix: asked: asked;format: format")
	equal(t, "a body", r.sh("git log -1 --format=%b -- own"), "Why.\n\nCloses: #1\nAssisted-by: operator")
	equal(t, "a command's body", r.sh("git log -1 --format=%b -- format"), "")
}

func TestABranchThatCouldNotBeMovedIsNoEditByHand(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.rouse("run", r.plan("work: [{id: a, prompt: Do it.}]"))
	r.rouse("gc")
	r.sh("git worktree add -q $T/mine rouse/g/work/a")
	r.rouse("tell", "g", "a", "More.")
	r.rouse("wait", "g")
	r.rouse("gc")
	r.rouse("land", "g")
	equal(t, "what landed", r.filesOf("main"), "README a a-2")
}
