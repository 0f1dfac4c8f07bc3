package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rouse/internal/testkit/quick"

	"rouse/model"
)

func TestARecycledTreeIsAsGoodAsNewButForItsCaches(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh(`printf 'cache\nbuild\n' >.gitignore; git add .; git commit -qm ignore`)
	r.configure("jobs: 1\nworktrees: {max: 2, keep: [cache]}")
	r.exits(1, "run", r.plan(`work:
- {id: failed, run: 'touch precious; false'}
- id: i
  each: [1, 2, 3]
  merge: false
  run: test "$(ls | grep -vx cache)" = README && mkdir -p cache build && touch cache/$ROUSE_ITEM build/x own && ls cache`))

	s := r.status("g")
	r.expect(s, "i-1:succeeded i-2:succeeded i-3:succeeded")
	equal(t, "cache", s.item("i-3").Summary, "1\n2\n3")
	equal(t, "worktrees with the checkout", r.sh("git worktree list | grep -c ."), "3")
	r.sh("test -e " + s.item("failed").Worktree + "/precious")
	equal(t, "first tenant's work", r.filesOf("rouse/g/work/i-1"), ".gitignore README own")
}

func TestEveryKindOfLeftoverSurvivesStopRetryFinishAndGC(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gate := r.gate("hold")
	r.rouse("run", "-d", r.plan(`work:
- id: a
  run: |
    test ! -e $T/again || exit 1
    git switch -q --detach; touch committed; git add .; git commit -qm mine
    echo modified >README; touch untracked; read _ <$T/hold`))
	gate.reached()
	r.contains(r.rouse("diff", "g", "a"), "+modified", "untracked")
	r.rouse("stop", "g", "a")
	r.sh("touch $T/again")
	r.rouse("retry", "g", "a")
	r.exits(1, "wait", "g")
	r.contains(r.exits(1, "gc", "g"), "still open")
	r.sh("touch " + r.status("g").item("a").Worktree + "/by-hand")
	r.rouse("finish", "g")
	r.contains(r.rouse("gc"), "1 worktree")

	r.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
	first := model.RunRef("g", "a", 1)
	equal(t, "first run", r.filesOf(first), "README committed untracked")
	equal(t, "edit", r.sh("git show "+first+":README"), "modified")
	r.contains(r.sh("git log --all --name-only"), "mine", "by-hand")
	equal(t, "left on disk", r.sh("ls $HOME/.local/state/rouse; git worktree list | grep -c ."), "1")
}

func TestIncludesAndSetupReachEveryTreeAndNoCommit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh(`printf '.env\ndeps\n' >.gitignore; echo .env >.worktreeinclude; git add .; git commit -qm ignore; echo KEY=dummy >.env`)
	r.configure(`setup: 'test "$ROUSE_WORK" != unlucky || { echo no network; exit 1; }; mkdir deps; cp .env deps'
check: test -e deps/.env && touch artefact`)
	r.part("a", "test -e deps/.env && touch a && git add -f .env a && git commit -qm everything")
	r.exits(1, "run", r.plan("work: [{id: a, prompt: Go.}, {id: unlucky, prompt: Go.}]"))

	s := r.status("g")
	r.expect(s, "a:succeeded unlucky:failed")
	r.contains(s.item("unlucky").Reason, "setup failed: no network")
	equal(t, "agents started after a failed setup", r.timesStarted("unlucky"), 0)
	r.rouse("finish", "g")
	r.rouse("gc")
	equal(t, "history of what must stay out", r.sh("git log --all --oneline -- .env deps artefact"), "")
}

func TestSubmodulesAreFilledAndAnEditedOneKeepsItsTree(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh(`git clone -q . $T/lib; git -c protocol.file.allow=always submodule -q add $T/lib lib; git commit -qm lib`)
	r.rouse("run", r.plan("work: [{id: reads, run: cp lib/README copy}, {id: edits, run: echo edit >lib/README}]"))
	s := r.status("g")
	r.contains(r.flagsOf("edits"), "submodule lib")
	r.contains(r.rouse("gc"), "submodule lib", s.item("edits").Worktree)
	r.sh(fmt.Sprintf("test ! -e %s; grep edit %s/lib/README", s.item("reads").Worktree, s.item("edits").Worktree))
}

func TestLFSContentCanBeLeftOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh(`echo pointer >big.bin; echo '*.bin filter=lfs' >.gitattributes; git add .; git commit -qm big
git config filter.lfs.smudge 'echo smudged >>$T/smudges; cat'; git config filter.lfs.clean cat`)
	r.configure("check: 'true'\nworktrees: {lfs: false}")
	r.rouse("run", r.plan("work: [{id: i, each: [1, 2], run: touch $ROUSE_ITEM}]"))
	equal(t, "smudges", r.scratch("smudges"), "")
	equal(t, "pointer", r.sh("git show rouse/g/result:big.bin"), "pointer")
}

func TestTwentyTreesAreMadeAtOnceWhileTheConfigIsLocked(t *testing.T) {
	quick.SkipSlow(t)
	t.Parallel()
	r := newRig(t)
	r.sh("touch .git/config.lock")
	r.rouse("run", "-j", "20", r.plan("work: [{id: i, each: ["+numbersTo(20)+"], run: touch $ROUSE_ITEM}]"))
	equal(t, "files", len(strings.Fields(r.filesOf("rouse/g/result"))), 21)
	equal(t, "branches: main, the result and one an item", r.sh("git branch | grep -c ."), "22")
}

func numbersTo(n int) string {
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = fmt.Sprint(i + 1)
	}
	return strings.Join(numbers, ", ")
}

func TestAnAgentThatStraysIsFlaggedAndNothingIsUndone(t *testing.T) {
	quick.SkipSlow(t)
	t.Parallel()
	r := newRig(t)
	r.sh("echo mine >README; git stash -q")
	r.configure("jobs: 1")
	r.part("stray", `touch stray $T/repo/misplaced; git stash -qu; git stash apply -q`)
	const plan = "work:\n- {id: open, run: 'false'}\n- {id: stray, prompt: Edit %s/README.}\n"
	r.exits(1, "run", r.plan(fmt.Sprintf(plan, r.Repo)))

	r.contains(r.scratch("prompt.stray.1"), r.status("g").item("stray").Worktree+"/README", "git stash")
	r.contains(r.flagsOf("stray"), "checkout changed", "stash")
	equal(t, "the person's things", r.sh("ls misplaced; git stash list | grep -c main"), "misplaced\n1")

	r.sh("touch edited-between-runs")
	r.exits(1, "run", r.plan(fmt.Sprintf(plan, r.Repo)+"- {id: tidy, prompt: Go.}"))
	equal(t, "flags of a later, tidy agent", r.flagsOf("tidy"), "")
}

func TestARunWhoseTreeWasDeletedIsNotTakenForASuccess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.part("agent", `touch agent; [ $N = 2 ] || rm -rf "$PWD"`)
	r.exits(1, "run", r.plan(`work: [{id: agent, prompt: Go.}, {id: command, run: 'touch lost; rm -rf "$PWD"'}]`))
	s := r.status("g")
	r.expect(s, "agent:succeeded command:failed")
	r.contains(s.item("command").Reason, "deleted")
	equal(t, "result", r.filesOf("rouse/g/result"), "README agent")
}

func TestChecksHaveTheirOwnCap(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const alone = "mkdir $T/checking && sleep 0.05 && rmdir $T/checking"
	r.rouse("run", r.plan("check: "+alone+"\nwork: [{id: i, each: [1, 2, 3, 4], run: touch $ROUSE_ITEM, check: "+alone+"}]"))
	equal(t, "claims", len(r.status("g").Claims), 4)
}

func TestALowDiskPausesNewWork(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("worktrees: {min_free: 900000GB}")
	plan := r.plan("work: [{id: a, run: touch a}]")
	r.rouse("run", "-d", plan)
	s := r.until("g", func(s status) bool { return s.Status == model.GraphPaused })
	r.contains(s.item("a").Reason, "MiB of disk")
	equal(t, "claims", len(s.Claims), 0)
	r.configure("")
	r.rouse("run", plan)
}

func TestDoctorTriesSetupAndTheCheckInAFreshTree(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh("echo deps >.gitignore; git add .; git commit -qm ignore; touch uncommitted")
	r.configure("setup: touch deps\ncheck: test -e deps")
	r.contains(r.rouse("doctor"), "agent operator", "`test -e deps` passed", "MiB free")
	r.configure("check: cat uncommitted")
	r.contains(r.exits(1, "doctor"), "FAIL", "uncommitted: No such file")
	r.configure("setup: touch generated")
	r.contains(r.exits(1, "doctor"), "generated", ".gitignore")
	equal(t, "left behind", r.sh("ls $HOME/.local/state/rouse; git worktree list | grep -c .; git for-each-ref | grep -c ."), "1\n1")
}
