package executor

import (
	"os"
	"testing"

	"rouse/model"
)

// landAside lands on a new branch, from the base.
func (f *fixture) landAside(l LandRequest, branch string) {
	f.Helper()
	l.Branch, l.Aside, l.Start = branch, true, f.base
	f.ok(f.SetBranch(f.ctx, must(f.CommitLanding(f.ctx, l))))
}

func TestHooksAreOnTheBranchWhileTheRealOneStays(t *testing.T) {
	f := newFixture(t)
	l := f.twoLayers()
	f.user("git tag v1; git init -q --bare ../origin; git remote add origin %s/origin; echo mine >dir/c; git stash -q", f.dir)
	f.hook("prepare-commit-msg", `echo $(git branch --show-current) $(git describe --tags --abbrev=0) $(git diff --cached --name-only) >"$1"`)
	f.hook("post-commit", "git push -q origin HEAD; git stash clear")
	committed := must(f.CommitLanding(f.ctx, l))
	f.equal(f.user("git rev-parse main; git log --format=%%s main..%s", committed.To), f.base+"\nmain v1 b new\nmain v1 a")
	f.landAside(l, "ABC-1/x")
	f.equal(f.user("git log -1 --format=%%s ABC-1/x; git ls-remote origin; git stash list | grep -c .; ls .git/rouse/rehearsals"), "ABC-1/x v1 b new\n1")
}

func TestALandingHasTheSettingsOfItsCheckoutOnItsBranch(t *testing.T) {
	onBothRoutes(t, func(f *fixture, _ bool) {
		l := f.twoLayers()
		l.Env = os.Environ()
		f.user(`git config user.name plain; git config user.email plain@example.com
			git config -f .git/dir user.name 'by "folder" \ too'; git config includeIf.gitdir:%s.path dir
			git config -f .git/main user.email main@example.com; git config includeIf.onbranch:main.path main
			git config -f .git/topic user.email topic@example.com; git config 'includeIf.onbranch:topic/**.path' topic`, f.CommonDir)
		who := func(branch string) string {
			f.landAside(l, branch)
			return f.user("git log -1 --format='%%an %%ce' %s", branch)
		}
		f.equal(who("other"), `by "folder" \ too plain@example.com`)
		f.equal(who("topic/a"), `by "folder" \ too topic@example.com`)
		f.user("git switch -q --detach; git config extensions.worktreeConfig true; git config --worktree user.email own@example.com")
		f.equal(who("topic/b"), `by "folder" \ too own@example.com`)
	})
}

func TestALandingAddsWhatAFixerLeavesAndNothingElse(t *testing.T) {
	const fix = `for f in $(git diff --cached --name-only); do grep -q '!' $f || { echo '!' >>$f; fixed=1; }; done; `
	for name, end := range map[string]string{"fails": `test -z "$fixed"`, "passes": ":", "stages and fails": `git add $(git diff --cached --name-only); test -z "$fixed"`} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, `printf 'x\r\n' >.dos`)
			l := f.request(f.layers("echo A >a", "echo n >new")...)
			f.user("mkdir .git/info; echo '.dos text' >.git/info/attributes") // so that it looks edited
			f.hook("pre-commit", "touch litter; "+fix+end)
			f.equal(f.landLayers(l).Rewritten, true)
			f.equal(f.files("main~")+", "+f.user("git diff --name-only %s main | xargs", f.base), "a:A a:! b:b dir/c:c, a new")
			f.equal(f.subjects(), "base Do 1 Do 2")
		})
	}
}

func TestAFixerThatNeverSettlesRefusesUnlessHooksAreSkipped(t *testing.T) {
	f := newFixture(t)
	l := f.twoLayers()
	f.hook("pre-commit", "echo again >>a; echo still untidy; false")
	_, err := f.tryLanding(l)
	f.refused(err, model.Refused, "still untidy")
	l.NoVerify, l.Tree = true, f.tree("unused")
	f.landLayers(l)
	f.equal(f.files("main"), "a:A b:B dir/c:c new:n")
	f.equal(exists(l.Tree.Path), false)
}
