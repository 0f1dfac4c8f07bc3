package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const twoItems = "work: [{id: a, run: echo a >a}, {id: b, needs: a, run: echo b >b}]"

// leftOvers lists the graphs, the refs of rouse and the worktrees besides the checkout.
func (r *rig) leftOvers() string {
	return r.sh(`{ rouse status --json | grep -o '"graphId": *"[^"]*"' | cut -d'"' -f4
		git for-each-ref --format='%(refname)' refs/rouse refs/heads/rouse; git worktree list | sed 1d; } | xargs`)
}

func TestAPurgeTakesAGraphOnceGitHasItsResult(t *testing.T) {
	t.Parallel()
	const (
		request      = "rouse land g --branch pr; "
		listBranches = "git for-each-ref refs/heads refs/remotes | grep -v heads/rouse/"
		edit         = "; echo later >a; git commit -qam later"
	)
	for name, c := range map[string]struct {
		script string
		landed bool
	}{
		"landed":              {"rouse land g" + edit, true},
		"landed, then synced": {"rouse land g; rouse sync g", true},
		"dropped from":        {"rouse drop g b; rouse land g --squash", true},
		"on a new branch":     {request, true},
		"rewritten by a hook": {`printf '#!/bin/sh\necho tidy >a' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; rouse land g`, true},
		"squashed by hand":    {"git switch -qc mine; git merge -q --squash rouse/g/result; git commit -qm all" + edit, true},
		"merged on a remote": {request + `git clone -q . $T/origin; (cd $T/origin; git merge -q --squash origin/pr; git commit -qm all)
			git remote add origin $T/origin; git fetch -q origin; git branch -qD pr`, true},
		"not landed":        {":", false},
		"only pushed":       {"git update-ref refs/remotes/origin/rouse/g/result rouse/g/result", false},
		"half picked":       {"git cherry-pick rouse/g/result~", false},
		"reverted":          {"rouse land g; git revert --no-edit HEAD~2..", false},
		"request abandoned": {request + "git branch -qD pr", false},
		"grown since":       {"rouse land g; rouse add g --run 'touch c'; rouse wait g", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.rouse("run", r.plan(twoItems))
			r.sh(c.script)
			before, branches := r.leftOvers(), r.sh(listBranches)
			equal(t, "foretold", strings.Contains(r.rouse("gc", "--purge", "--dry-run"), "Would purge g,"), c.landed)
			equal(t, "after a dry run", r.leftOvers(), before)
			if said := r.rouse("gc", "--purge"); !c.landed {
				r.contains(said, "has not landed", "rouse gc --purge g")
				r.contains(r.filesOf("rouse/g/result"), "a b")
				r.contains(r.rouse("gc", "--purge", "g"), "none of your branches")
			}
			equal(t, "left", r.leftOvers(), "")
			equal(t, "the person's branches", r.sh(listBranches), branches)
		})
	}
}

func TestAPurgedNameCanBeUsedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan(twoItems), "--graph", "g2")
	for round := range 2 { // one host sees it all
		r.rouse("run", "-d", r.plan(fmt.Sprintf("check: 'true'\nwork: [{id: a, run: touch n%d}]", round)))
		r.rouse("wait", "g")
		r.rouse("land", "g")
		r.contains(r.rouse("gc", "--purge"), "Purged g,", "g2: it has not landed")
		r.exits(2, "status", "g")
	}
	r.rouse("land", "g2")
	equal(t, "landed", r.filesOf("main"), "README a b n0 n1")
	r.contains(r.rouse("store", "check"), "1 graph")
}

func TestAPurgeSparesWhatIsInUse(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan(twoItems))
	r.rouse("land", "g")
	r.exits(1, "run", r.plan("work: [{id: a, run: 'false'}]"), "--graph", "open")
	r.contains(r.exits(1, "gc", "--purge", "open"), "still open")

	r.sh("git worktree add -q $T/look rouse/g/result")
	r.contains(r.exits(1, "gc", "--purge", "g", "--dry-run"), "checked out in "+r.T+"/look")
	r.contains(r.rouse("gc", "--purge"), "checked out in", "open: it is still open")
	r.sh("git -C $T/look switch -q --detach")
	r.contains(r.rouse("gc", "--purge"), "Purged g,")
	r.rouse("status", "open")
}

func TestAPurgeNeverDeletesEditsMadeByHand(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"in a tree":     `echo mine >"$TREE/mine"`,
		"on the result": "git switch -q rouse/g/result; echo mine >mine; git add .; git commit -qm mine; git commit -q --allow-empty -m more; git switch -q main",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.configure("")
			r.part("a", "touch a")
			r.rouse("run", r.plan("work: [{id: a, prompt: Begin.}]"))
			r.rouse("land", "g")
			r.sh("TREE=" + r.status("g").item("a").Worktree + "; " + script)
			r.contains(r.rouse("gc", "--purge"), "edits made by hand", "have not landed")
			said := r.rouse("gc", "--purge", "g")
			kept := r.leftOvers()
			r.contains(said, "Purged g,", "as "+kept)
			equal(t, "kept", r.sh("git show "+kept+":mine"), "mine")
		})
	}
}

func TestAPurgeThatIsKilledCanBeRepeated(t *testing.T) {
	t.Parallel()
	for point := range strings.FieldsSeq("tree-emptied purge-decided purge-refs-deleted purged") {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.rouse("run", r.plan(twoItems))
			r.rouse("land", "g", "--squash")
			r.sh("git switch -q rouse/g/result; git commit -q --allow-empty -m nothing; git switch -q main")
			r.rouse("shutdown")
			equal(t, "exit", r.crashing(point, "gc", "--purge").Code, -1)
			r.rouse("gc", "--purge")
			equal(t, "left", r.leftOvers(), "")
			equal(t, "landed", r.filesOf("main"), "README a b")
			r.rouse("store", "check")
			r.rouse("run", r.plan("work: [{id: c, run: touch c}]"))
		})
	}
}
