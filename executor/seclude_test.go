package executor

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
)

const sharedState = `cd .git; cat config; for f in hooks/* info/exclude; do ls -ld $f | cut -c1-10; echo $f; cat $f; done`

func withHooks(t *testing.T) *fixture {
	return newFixture(t, `mkdir .git/hooks .git/info; echo '*.tmp' >.git/info/exclude; git config user.name me
		echo 'echo mine' >lint; chmod +x lint; ln -s ../../lint .git/hooks/pre-push; cp lint .git/hooks/post-merge`)
}

func (f *fixture) same(what, got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestASecludedTreeKeepsItsSettingsAndHooksToItself(t *testing.T) {
	f := withHooks(t)
	f.user(`printf '[team]\nstyle = tabs\n' >../team; git config include.path ../../team`)
	tree, before := f.tree("a"), f.user(sharedState)
	f.fresh(tree)
	f.ok(f.Seclude(tree.Path))
	f.same("what it inherits", f.sh(tree.Path, `git config --local user.name; git config team.style; git check-ignore x.tmp; sh "$(git rev-parse --git-path hooks/pre-push)"`), "me\ntabs\nx.tmp\nmine")
	f.sh(tree.Path, `common=$(git rev-parse --git-common-dir); git config user.name Bot; git remote add up /none
		for f in hooks/pre-push hooks/pre-commit info/exclude; do echo b >"$common/$f"; done; rm "$common/hooks/post-merge"; git config core.hooksPath .husky`)
	f.ok(f.Seclude(tree.Path))
	f.same("its own", f.sh(tree.Path, "git config user.name"), "Bot")
	f.same("the person's", f.user(sharedState), before)
	f.fresh(tree)
	f.same("an agent's common directory", f.sh(tree.Path, "git rev-parse --path-format=absolute --git-common-dir"), f.CommonDir)
}

func TestASecludedTreeInheritsNothingFromItsLastRun(t *testing.T) {
	for name, script := range map[string]string{
		"edits":         `git config user.name Bot; echo b | tee hooks/pre-commit info/exclude >stray; rm refs; mkdir refs`,
		"a link for it": `cd ..; rm -r rouse-common; ln -s ../.. rouse-common`,
	} {
		t.Run(name, func(t *testing.T) {
			f := withHooks(t)
			tree, before := f.tree("a"), f.user(sharedState)
			const enter = `cd "$(git rev-parse --git-common-dir)"; `
			start := func() string {
				f.fresh(tree)
				f.ok(f.Seclude(tree.Path))
				return f.sh(tree.Path, enter+"git config user.name; ls hooks; cat info/exclude; readlink refs; test ! -e stray")
			}
			first := start()
			f.sh(tree.Path, enter+script)
			f.same("the next run's", start(), first)
			f.same("the person's", f.user(sharedState), before)
		})
	}
}

func TestGitsUpkeepInASecludedTreeLosesNothing(t *testing.T) {
	f := withHooks(t)
	tree := f.tree("a")
	f.fresh(tree)
	f.ok(f.Seclude(tree.Path))
	f.user("git switch -q --detach; git commit -q --allow-empty -m detached; echo staged >new; git add new")
	f.sh(tree.Path, "git commit -q --allow-empty -m work; git tag v1; git tag v2; git reflog expire --expire=now --all; git gc -q --prune=now; git tag -d v2; git worktree prune")
	f.same("the person's", f.user("git fsck --no-dangling; git show :new; git log -1 --format=%%s; git tag; git log -1 --format=%%s %s", tree.Branch), "staged\ndetached\nv1\nwork")
	f.user("git gc -q --prune=now")
	f.ok(f.Discard(f.ctx, tree))
	f.user("git fsck --no-dangling; test -f .git/packed-refs || test -d .git/reftable")
}

// agent begins a watched run, and returns what runs a script in it and what ends it.
// Each call is made by a new Watch, as after a crash.
func (f *fixture) agent(name string) (does func(script string), end func() string) {
	tree, runDir := f.tree(name), filepath.Join(f.dir, "run-"+name)
	f.fresh(tree)
	f.sh(f.dir, "mkdir run-"+name)
	env := must(NewWatch(f.Repo).Begin(f.ctx, runDir, tree.Path))
	return func(script string) {
			f.sh(tree.Path, "export '"+strings.Join(env, "' '")+"'; hooks=$(git rev-parse --git-path hooks); "+script)
		},
		func() string { return strings.Join(must(NewWatch(f.Repo).End(f.ctx, runDir)), "\n") }
}

func TestWhatAnAgentChangedIsPutBackAndThePersonsEditsStay(t *testing.T) {
	f := withHooks(t)
	f.user("git config my.list one; git config --add my.list two; git config my.gone here")
	a, endA := f.agent("a")
	a(`git config user.name 'A Bot'; git config core.hooksPath .husky; git config --add my.list three; git config --unset my.gone
		rm $hooks/pre-push; for h in pre-push pre-commit; do echo "exec $PWD/.venv/lint" >$hooks/$h; done`)
	b, endB := f.agent("b")
	_, endC := f.agent("c")
	b("git config user.name Second")
	f.user("git switch -qc mine --track main")
	f.same("the flags of a run that changed nothing", endC(), "")
	f.user("git config pull.rebase true; echo 'echo edited' >.git/hooks/post-merge")
	flags := endA()
	for _, want := range []string{"core.hookspath, which rouse has put back", "pre-commit, which rouse has put back", "pull.rebase changed", "post-merge changed"} {
		if !strings.Contains(flags, want) {
			t.Errorf("missing %q in:\n%s", want, flags)
		}
	}
	f.same("the flags, asked for again", endA(), flags)
	f.same("the last one's flags", endB(), "it changed your git setting user.name, which rouse has put back")
	f.same("settings", f.user(`git config --get-regexp '^(user|my|pull|core.hooks)' | sort | xargs`), "my.gone here my.list one my.list two pull.rebase true user.name me")
	f.same("hooks", f.user("cd .git/hooks; ls; readlink pre-push; cat post-merge ../rouse/earlier-post-merge"), "post-merge\npre-push\n../../lint\necho edited\necho mine")
}

func TestThePersonsLaterValueIsNeverUndone(t *testing.T) {
	f := withHooks(t)
	_, end := f.agent("before")
	end()
	f.user("git config user.email between@runs")
	a, end := f.agent("a")
	a("git config user.name Bot; git init -q other; git -C other config user.email test@example.com")
	f.user("git config user.name renamed")
	f.same("flags", end(), "your git setting user.name changed while agents ran; if that was not you, see `git config --local --list`")
	f.same("settings", f.user("git config user.name; git config user.email"), "renamed\nbetween@runs")
}

func TestHooksThatASettingNamesAreKeptToo(t *testing.T) {
	f := newFixture(t, `mkdir ../hooks; echo 'echo mine' >../hooks/pre-push; git config core.hooksPath "$(cd ../hooks; pwd)"`)
	const install = `cd "$(git rev-parse --git-path hooks)"; sh pre-push; echo "$OLDPWD/lint" >pre-push`
	tree := f.tree("script")
	f.fresh(tree)
	f.ok(f.Seclude(tree.Path))
	f.same("what a script inherits", f.sh(tree.Path, install+"; cd $OLDPWD; git config core.hooksPath .husky"), "mine")
	agent, end := f.agent("agent")
	agent(install)
	f.same("flags", end(), "it changed your "+f.dir+"/hooks/pre-push, which rouse has put back")
	f.same("the person's", f.user("sh ../hooks/pre-push"), "mine")
}

func TestWatchingWhatHasNotChangedStartsNoGit(t *testing.T) {
	f := withHooks(t)
	known := must(f.readShared(f.ctx, gitSetup{}))
	noGit, cancel := context.WithCancel(f.ctx)
	cancel()
	now, err := f.readShared(noGit, known)
	f.ok(err)
	f.same("the name", strings.Join(now.Configs[f.CommonDir+"/config"].Values["user.name"], ""), "me")
}
