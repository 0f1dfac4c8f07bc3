package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"rouse/model"
)

func (f *fixture) request(layers ...model.Layer) LandRequest {
	return LandRequest{Branch: "main", Layers: layers, Message: "Do all", Refs: "refs/rouse/landed", Tree: f.tree("land"), Env: userEnv()}
}

// twoLayers asks to land edits to a and b, and a new file.
func (f *fixture) twoLayers() LandRequest {
	return f.request(f.layers("echo A >a", "echo B >b; echo n >new")...)
}

// tryLanding takes the steps of a landing as the host does.
func (f *fixture) tryLanding(l LandRequest) (Committed, error) {
	unlock, err := f.LockLanding(f.ctx)
	if err != nil {
		return Committed{}, err
	}
	defer unlock()
	committed, err := f.CommitLanding(f.ctx, l)
	if err != nil {
		return Committed{}, err
	}
	return committed, f.FastForward(f.ctx, committed.Landing, l.Env)
}

func (f *fixture) landLayers(l LandRequest) Committed {
	f.Helper()
	committed, err := f.tryLanding(l)
	f.ok(err)
	return committed
}

func (f *fixture) subjects() string { return f.user("git log --reverse --format=%%s main | xargs") }

func (f *fixture) hook(name, script string) {
	f.user("mkdir -p .git/hooks; cd .git/hooks; printf '#!/bin/sh\n%%s\n' %s >%s; chmod +x %[2]s", model.Quote(script), name)
}

func (f *fixture) checkoutState() string {
	return f.user("git rev-parse main; git status --porcelain --ignored; git stash list; grep -r . [a-z]*")
}

// onBothRoutes runs a test without commit hooks, and with one.
func onBothRoutes(t *testing.T, test func(f *fixture, hooked bool)) {
	t.Parallel()
	for name, hooked := range map[string]bool{"plain": false, "hooked": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			if f.hook("pre-push", "exit 1"); hooked {
				f.hook("commit-msg", ":")
			}
			test(f, hooked)
		})
	}
}

func TestALandingIsOneCommitALayerAsTheUser(t *testing.T) {
	onBothRoutes(t, func(f *fixture, hooked bool) {
		l, setUp := f.twoLayers(), false
		l.Layers = append(l.Layers, l.Layers[0])
		l.Layers[1].Message = "Do 2 \n\n\n# why\n"
		l.Setup = func(context.Context) error { setUp = true; return nil }
		f.user("echo mine >dir/c; git config branch.main.mergeOptions --squash")
		committed := must(f.CommitLanding(f.ctx, l))
		f.equal([]bool{setUp, exists(l.Tree.Path)}, []bool{hooked, hooked})
		f.equal(f.user("git gc -q --prune=now; git rev-parse main"), f.base)

		f.ok(f.FastForward(f.ctx, committed.Landing, l.Env))
		f.ok(f.FastForward(f.ctx, committed.Landing, l.Env))
		landing := model.Landing{Branch: "main", From: f.base, To: f.user("git rev-parse HEAD")}
		f.equal(committed, Committed{Landing: landing, Tree: f.user("git rev-parse HEAD:"), Commits: 2})
		f.equal(f.user("git log --format='%%an %%cn %%B' %s..; git status --porcelain; cat a", f.base),
			"user user Do 2\n\n# why\n\nuser user Do 1\n\n M dir/c\nA")
		landing.From = landing.To
		f.equal(f.landLayers(l), Committed{Landing: landing, Tree: committed.Tree})
	})
}

func TestALandingTakesItsIdentityFromTheBranch(t *testing.T) {
	onBothRoutes(t, func(f *fixture, _ bool) {
		l := f.twoLayers()
		l.Env = os.Environ()
		f.user("git config user.useConfigOnly true")
		_, err := f.tryLanding(l)
		f.refused(err, model.Refused, `"Do 1"`, "identity")
		f.user(`printf '[user]\nname = work\nemail = w@example.com\n' >.git/work; git config includeIf.onbranch:main.path work`)
		f.landLayers(l)
		f.equal(f.user("git log -1 --format='%%an %%ce'"), "work w@example.com")
	})
}

func TestALandingIsSigned(t *testing.T) {
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("signing needs ssh-keygen")
	}
	onBothRoutes(t, func(f *fixture, _ bool) {
		f.user(`ssh-keygen -q -t ed25519 -N '' -f ../key
			git config gpg.format ssh; git config user.signingKey %s/key; git config commit.gpgSign yes`, f.dir)
		f.landLayers(f.twoLayers())
		f.equal(f.user("git rev-list main | git cat-file --batch | grep -c '^gpgsig'"), "2")
	})
}

func TestALandingSquashesOntoABranchWhereverItIs(t *testing.T) {
	for name, script := range map[string]string{"nowhere": ":", "linked": "git worktree add -q ../linked main"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			l := f.twoLayers()
			l.Squash = true
			f.user("git switch -qc other; %s", script)
			f.landLayers(l)
			f.equal(f.subjects()+" "+f.files("main"), "base Do all a:A b:B dir/c:c new:n")
			f.equal(f.user("cat a; test ! -d ../linked || git -C ../linked status --porcelain"), "a")
		})
	}
}

func TestALandingBringsNothingThatWasAmendedAway(t *testing.T) {
	f := newFixture(t, "echo oops >secret")
	l := f.twoLayers()
	f.user("git rm -q secret; echo moved >dir/c; git commit -qa --amend -m rewritten")
	f.landLayers(l)
	f.equal(f.subjects()+" "+f.files("main"), "rewritten Do 1 Do 2 a:A b:B dir/c:moved new:n")
}

func TestALandingMakesNoCommitThatTheBranchDoesNotNeed(t *testing.T) {
	f := newFixture(t)
	first := f.change(f.base, "echo 1 >a")
	second, undo := f.change(first.Commit, "echo 2 >a"), f.change(first.Commit, "echo a >a")
	f.equal(f.landLayers(f.request(layerOf("Do", first), layerOf("Undo", undo))).Commits, 0)
	f.user("echo 2 >a; git commit -qam squashed")
	l := f.request(layerOf("Nothing"), layerOf("First", first), layerOf("Second", second))
	f.equal(f.landLayers(l).Commits, 0)

	l.Layers = append(l.Layers, f.layers("echo B >b")...)
	_, err := f.tryLanding(l)
	conflict, _ := errors.AsType[*LandConflictError](err)
	f.equal(conflict, &LandConflictError{Branch: "main", Files: []string{"a"}})
	l.Squash = true
	f.landLayers(l)
	f.equal(f.subjects()+" "+f.files("main"), "base squashed Do all a:2 b:B dir/c:c")
}

func TestALandingRefusesRatherThanTouchTheUsersWork(t *testing.T) {
	const hook = `mkdir .git/hooks; printf '#!/bin/sh\n%s' >.git/hooks/%s; chmod +x .git/hooks/*`
	for name, c := range map[string]struct{ script, reason string }{
		"edited":    {"echo mine >a; git config merge.autoStash true", "uncommitted changes to a"},
		"staged":    {"echo mine >a; echo B >b; git add a b; git config merge.autoStash true", "overwritten"},
		"deleted":   {"rm a", "uncommitted changes to a"},
		"untracked": {"echo mine >new", "uncommitted changes to new"},
		"ignored":   {"echo new >>.gitignore; echo n >new", "overwritten"},
		"conflict":  {"echo mine >a; git commit -qam mine", "conflicts with newer commits on main, in a"},
		"rebasing":  {"git commit -qm x --allow-empty; ! git rebase -x false HEAD~", "rebased"},
		"hook":      {fmt.Sprintf(hook, "echo no thanks; exit 1", "pre-commit"), "no thanks"},
		"ref hook":  {fmt.Sprintf(hook, "! grep -q heads/main", "reference-transaction"), "could not fast-forward"},
		"filter": {"echo 'new filter=x' >.gitattributes; git config filter.x.smudge false; git config filter.x.required true",
			"could not fast-forward"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			l := f.twoLayers()
			f.sh(f.Root, c.script)
			before := f.checkoutState()
			_, err := f.tryLanding(l)
			f.refused(err, model.Refused, c.reason)
			f.equal(f.checkoutState(), before)
		})
	}
}

func TestALandingNeedsItsBranchWhereItWas(t *testing.T) {
	f := newFixture(t)
	l := f.twoLayers()
	committed := must(f.CommitLanding(f.ctx, l))
	f.user("git commit -qm meanwhile --allow-empty")
	f.refused(f.FastForward(f.ctx, committed.Landing, l.Env), model.Refused, "moved")
	l.Branch = "absent"
	_, err := f.CommitLanding(f.ctx, l)
	f.refused(err, model.Refused, "no branch")
}

func TestALandingTakesTheEditsOfHooks(t *testing.T) {
	f := newFixture(t, `mkdir cache; git config core.hooksPath cache`)
	l := f.twoLayers()
	f.user(`printf '#!/bin/sh\necho x >>stamp; git add stamp' >cache/pre-commit; chmod +x cache/pre-commit`)
	f.equal(f.landLayers(l).Tree, f.user("git rev-parse main:"))
	f.equal(f.files("main"), "a:A b:B dir/c:c new:n stamp:x stamp:x")
	f.equal(f.landLayers(l).Commits, 0)
}

func TestLandingsWaitTheirTurn(t *testing.T) {
	f := newFixture(t)
	var all sync.WaitGroup
	for _, layer := range f.layers("echo A >a", "echo B >b", "echo C >dir/c", "echo n >new") {
		all.Go(func() { f.equal(must(f.tryLanding(f.request(layer))).Commits, 1) })
	}
	all.Wait()
	f.equal(f.files("main")+f.user("git status --porcelain"), "a:A b:B dir/c:C new:n")

	defer must(f.LockLanding(f.ctx))()
	ctx, cancel := context.WithCancel(f.ctx)
	cancel()
	_, err := f.LockLanding(ctx)
	f.equal(err, context.Canceled)
}

func TestALandingWhoseGitWasKilledIsTakenBack(t *testing.T) {
	f := newFixture(t, "echo 'm filter=x' >.gitattributes; echo m >m; echo z >z")
	l := f.request(f.layers("echo A >a; echo B >b; rm -r dir; echo d >dir; echo k >'k*'; echo M >m; echo Z >z")...)
	f.user(`echo mine >kept; git config filter.x.smudge 'if mkdir ../once; then kill -9 $PPID; fi; exec cat'`)
	for range 2 {
		_, err := f.tryLanding(l)
		f.refused(err, model.Refused, "cut short", "commit none of that", f.CommonDir+"/index.lock")
	}
	f.user("rm .git/index.lock; echo mine >b")
	_, err := f.tryLanding(l)
	f.refused(err, model.Refused, "half written b;")
	f.equal(f.user("git status --porcelain | xargs; cat b; git restore b"), "M b ?? kept\nmine")
	f.landLayers(l)
	f.equal(f.files("main")+" "+f.user("git status --porcelain"), "a:A b:B dir:d k*:k m:M z:Z ?? kept")
}

func TestTheGitOfAKilledLandingIsWaitedFor(t *testing.T) {
	f := newFixture(t, "echo 'b filter=x' >.gitattributes")
	change := f.change(f.base, "echo A >a; echo B >b")
	f.user(`git branch base; git branch rouse/g/work/one %s; git config filter.x.smudge 'kill -9 $(cat ../host); sleep 0.3; cat'
		! %s=land sh -c 'echo $$ >../host; exec "$0"' '%s'`, change.Commit, victimVariable, must(os.Executable()))
	f.equal(f.landLayers(f.request(layerOf("again", change))).Commits, 0)
	f.equal(f.subjects()+f.user("git status --porcelain"), "base one")
}

func TestWhetherABranchHasALandingIsAskedOfGit(t *testing.T) {
	const (
		edit   = "; echo later >a; git commit -qam later"
		revert = "git revert --no-edit $FROM..$TO"
		squash = "git reset -q --soft $FROM; git commit -qm squashed"
		reset  = "git reset -q --hard $FROM"
	)
	for name, c := range map[string]struct {
		script        string
		has, ancestor bool
	}{
		"untouched":           {":", true, true},
		"edited":              {":" + edit, true, true},
		"appended to a union": {"echo more >>log; git commit -qam more; git revert --no-edit $TO", true, true},
		"partly reverted":     {"git revert --no-edit $TO", true, true},
		"reverted":            {revert, false, true},
		"reverted, moved on":  {"echo x >x; git add x; git commit -qm x; " + revert, false, true},
		"reverted, edited":    {revert + edit, false, true},
		"reverted, redone":    {revert + "; git cherry-pick $FROM..$TO" + edit, true, true},
		"squashed":            {squash, true, false},
		"squashed, edited":    {squash + edit, true, false},
		"rebased":             {reset + "; echo x >x; git add x; git commit -qm x; git cherry-pick $FROM..$TO", true, false},
		"half picked":         {reset + "; git cherry-pick $TO", false, false},
		"reset":               {reset, false, false},
		"reset, edited":       {reset + edit, false, false},
		"pruned":              {squash + "; git update-ref -d refs/rouse/landed/$TO; git reflog expire --expire=now --all; git gc -q --prune=now", false, false},
		"deleted":             {"git branch -m other", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "echo 0 >log; echo 'log merge=union' >.gitattributes")
			landing := f.landLayers(f.request(f.layers("echo 1 >>log", "echo A >a")...)).Landing
			f.user("FROM=%s TO=%s; %s", landing.From, landing.To, c.script)
			f.equal(must(f.Standing(f.ctx, "main", []model.Landing{landing, {To: landing.To}})), []bool{c.has, c.ancestor})
		})
	}
}

func BenchmarkLand(b *testing.B) {
	for route, hook := range map[string]string{"plain": "pre-push", "hooked": "pre-commit"} {
		b.Run(route, func(b *testing.B) {
			reportGrowth(b, func(f *fixture, layers []model.Layer) func() {
				f.hook(hook, ":")
				return func() { f.equal(f.landLayers(f.request(layers...)).Commits, len(layers)) }
			})
		})
	}
}

func TestALandingRunsHooksFromSettings(t *testing.T) {
	f := newFixture(t)
	f.user("git config hook.no.event pre-commit; git config hook.no.command 'echo no thanks; false'")
	if f.user("git hook run pre-commit 2>&1 | head -n 1") != "no thanks" {
		t.Skip("this git has no hooks in its settings")
	}
	_, err := f.tryLanding(f.twoLayers())
	f.refused(err, model.Refused, "no thanks")
}
