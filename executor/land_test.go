package executor

import (
	"os/exec"
	"testing"

	"rouse/model"
)

func (f *fixture) landing(result string, pieces ...Piece) Landing {
	return Landing{Branch: "main", From: f.base, Result: result, Pieces: pieces, Message: "Do all", Tree: f.tree("land"), Env: userEnv()}
}

// twoItems integrates edits to a and b, and a new file.
func (f *fixture) twoItems() Landing {
	pieces := []Piece{f.piece("a", "echo A >a"), f.piece("b", "echo B >b; echo n >new")}
	f.integrate("", nil, pieces...)
	return f.landing(f.result(), pieces...)
}

func (f *fixture) land(l Landing, check Check) Landed {
	f.Helper()
	landed, err := f.Land(f.ctx, l, check)
	f.ok(err)
	return landed
}

func TestLandMakesOneCommitAnItemAsTheUser(t *testing.T) {
	f := newFixture(t)
	l, tests := f.twoItems(), checker{f: f}
	l.Pieces = append(l.Pieces, f.piece("idle", ":", l.Pieces[0]))
	f.user("echo mine >dir/c; git config branch.main.mergeOptions --squash")
	landed := f.land(l, tests.check)
	f.equal(landed, Landed{Commit: f.user("git rev-parse HEAD"), Commits: 2})
	f.equal(f.user("git log --format='%%an %%cn %%s' %s..; git status --porcelain; cat a", f.base), "user user Do b\nuser user Do a\n M dir/c\nA")
	f.equal(tests.calls, 0)

	head := f.user("echo later >a; git commit -qam later; git rev-parse HEAD")
	f.equal(f.land(l, nil), Landed{Commit: head})
}

func TestLandSquashesOntoABranchWhereverItIs(t *testing.T) {
	for name, script := range map[string]string{"nowhere": ":", "linked": "git worktree add -q ../linked main"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			l := f.twoItems()
			l.Squash = true
			f.user("git switch -qc other; %s", script)
			f.land(l, nil)
			f.equal(f.subjects(), "base Do all")
			f.equal(f.files("main"), f.files(l.Result))
			f.equal(f.user("cat a; test ! -d ../linked || git -C ../linked status --porcelain"), "a")
		})
	}
}

func TestLandChecksAgainOnAMovedBranch(t *testing.T) {
	f := newFixture(t)
	l := f.twoItems()
	head := f.user("echo moved >dir/c; git commit -qa --amend -m rewritten; git rev-parse HEAD")
	red, green := checker{f: f, bad: []string{"a:A", "dir/c:moved"}}, checker{f: f}
	_, err := f.Land(f.ctx, l, red.check)
	f.refused(err, model.Refused, "check fails", "red")
	f.equal(f.user("git rev-parse HEAD"), head)
	f.equal(f.land(l, green.check).Rechecked, true)
	f.equal(f.subjects(), "rewritten Do a Do b")
	f.equal(f.files("main"), "a:A b:B dir/c:moved new:n")
}

func TestLandRefusesRatherThanTouchTheUsersWork(t *testing.T) {
	for name, c := range map[string]struct{ script, reason string }{
		"edited":    {"echo mine >a; git config merge.autoStash true", "uncommitted changes to a"},
		"staged":    {"echo mine >a; git add a; git config merge.autoStash true", "overwritten"},
		"deleted":   {"rm a", "uncommitted changes to a"},
		"untracked": {"echo mine >new", "uncommitted changes to new"},
		"ignored":   {"echo new >>.gitignore; echo mine >new", "overwritten"},
		"conflict":  {"echo mine >a; git commit -qam mine", "conflicts"},
		"rebasing":  {"git commit -qm x --allow-empty; ! git rebase -x false HEAD~", "rebased"},
		"hook":      {`mkdir .git/hooks; printf '#!/bin/sh\necho no thanks; exit 1' >.git/hooks/pre-commit; chmod +x .git/hooks/*`, "no thanks"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			l := f.twoItems()
			f.sh(f.Root, c.script)
			const state = "git rev-parse main; git status --porcelain --ignored; git stash list; grep -r . [a-z]*"
			before := f.user(state)
			_, err := f.Land(f.ctx, l, nil)
			f.refused(err, model.Refused, c.reason)
			f.equal(f.user(state), before)
		})
	}
}

func TestLandRunsHooksAndChecksTheirEdits(t *testing.T) {
	f := newFixture(t, `mkdir cache; git config core.hooksPath cache`)
	l, tests := f.twoItems(), checker{f: f}
	f.user(`printf '#!/bin/sh\necho x >>stamp; git add stamp' >cache/pre-commit; chmod +x cache/pre-commit`)
	f.equal(f.land(l, tests.check).Rechecked, true)
	f.equal(f.files("main"), "a:A b:B dir/c:c new:n stamp:x stamp:x")
	f.equal(f.land(l, tests.check).Commits, 0)
	f.equal(tests.calls, 1)
}

func TestLandSigns(t *testing.T) {
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("signing needs ssh-keygen")
	}
	f := newFixture(t)
	f.user(`ssh-keygen -q -t ed25519 -N '' -f ../key
		git config gpg.format ssh; git config user.signingKey %s/key; git config commit.gpgSign true`, f.dir)
	f.land(f.twoItems(), nil)
	f.equal(f.user("git rev-list main | git cat-file --batch | grep -c '^gpgsig'"), "2")
}

func TestLandFoldsAnItemThatCannotStandAlone(t *testing.T) {
	f := newFixture(t)
	left, right := f.piece("left", "echo L >a"), f.piece("right", "echo R >a")
	join := f.piece("join", "echo LR >a", left, right)
	f.integrate("", nil, join)
	f.land(f.landing(f.result(), join, left, right), nil)
	f.equal(f.user("git log --format=%%B %s.. | xargs", f.base), "Do join Do right Do left")
	f.equal(f.subjects(), "base Do left Do join")
	f.equal(f.files("main~")+" "+f.files("main"), "a:L b:b dir/c:c a:LR b:b dir/c:c")
}
