package executor

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rouse/model"
)

func needs(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip("needs " + program)
	}
}

func TestAnUnlockedGitCryptRepositoryWorks(t *testing.T) {
	needs(t, "git-crypt")
	f := newFixture(t, "git-crypt init; echo 'vault filter=git-crypt' >.gitattributes; echo plain >vault")
	tree := f.tree("one")
	first := f.run(tree, f.fresh(tree), "grep -qx plain vault; echo more >>vault; git commit -qam more").Commit
	second := f.run(tree, f.carryOn(tree, first), `echo last >>vault; git status; rm -r "$(git rev-parse --git-dir)"`).Commit
	f.equal(f.user("git cat-file --filters %s:vault | xargs", second), "plain more last")
	f.equal(f.user("git cat-file blob %s:vault | grep -ac -e plain -e last || true", second), "0")
	f.equal(f.sh(tree.Path, `ls -ld "$(git rev-parse --git-dir)/git-crypt" | cut -c -10`), "drwx------")
}

func TestMovingAFileToLFSIsSaved(t *testing.T) {
	needs(t, "git-lfs")
	f := newFixture(t, "git lfs install --local >&2; seq 9999 | tee big >other")
	tree := f.tree("one")
	saved := f.run(tree, f.fresh(tree), "git lfs track big; git add --renormalize .; git add .; git commit -qm lfs")
	f.equal(f.changed(saved), "A:.gitattributes M:big")
	f.mentions(f.user("git show %s:big", saved.Commit), lfsPointer)
}

const (
	farFolders = "mkdir far wide; echo 1 >far/1; echo 2 >far/2; echo w >wide/w"
	listFiles  = "find [a-z]* -type f | sort | xargs"
)

func TestATreeIsAsSparseAsTheCheckoutAndLosesNothing(t *testing.T) {
	for name, c := range map[string]struct{ script, changed string }{
		"inside":       {"echo C >dir/c; rm a", "D:a M:dir/c"},
		"committed":    {"echo C >dir/c; git commit -qam x", "M:dir/c"},
		"outside":      {"mkdir far new; echo x >far/1; echo >new/n", "M:far/1 A:new/n"},
		"widened":      {"git sparse-checkout add far; echo x >far/1; rm far/2", "M:far/1 D:far/2"},
		"narrowed":     {"git sparse-checkout set far; echo x >far/1", "M:far/1"},
		"made full":    {"git sparse-checkout disable; echo x >wide/w", "M:wide/w"},
		"removed":      {"git rm -q --sparse far/2", "D:far/2"},
		"hidden again": {"git sparse-checkout add far; echo x >far/1; git commit -qam x; git sparse-checkout set dir", "M:far/1"},
		"torn indexes": {`rm a; mkdir far; echo x >far/1; cd "$(git rev-parse --git-dir)"; echo | tee index >rouse-index`, "D:a M:far/1"},
		"pruned":       {`rm a; rm -r "$(git rev-parse --git-dir)"`, "D:a"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, farFolders)
			f.user("git sparse-checkout set --cone --sparse-index dir")
			tree := f.tree("one")
			f.fresh(tree)
			f.equal(f.sh(tree.Path, listFiles+"; git sparse-checkout list; git status --porcelain"), "a b dir/c\ndir")
			saved := f.run(tree, f.base, c.script)
			f.equal(f.changed(saved), c.changed)
			f.equal(f.run(tree, f.carryOn(tree, saved.Commit), "git status").Changed, false)
			f.fresh(tree)
			f.equal(f.sh(tree.Path, listFiles), "a b dir/c")
		})
	}
}

func TestASparseTreeShowsAllWorkAndFetchesNoMore(t *testing.T) {
	f := newFixture(t, farFolders, "git config uploadpack.allowFilter true")
	full := f.Root
	f.user("git clone -q --template= --filter=blob:none --sparse file://%s ../thin", full)
	f.Repo = must(Locate(filepath.Join(f.dir, "thin")))
	work := f.work("one", "mkdir far new; echo x >far/1; echo >new/n")
	check := Tree{Path: f.tree("check").Path}
	f.place(check, work)
	f.equal(f.sh(check.Path, listFiles+"; git status --porcelain"), "a b far/1 far/2 new/n")
	f.equal(f.user("git rev-list --objects --missing=print main | grep -c '^?'"), "3")

	f.hook("pre-commit", "test -e new/n")
	f.landLayers(f.request(layerOf("Do", model.Patch{Base: f.base, Commit: work})))
	f.equal(f.user(listFiles+"; git diff --name-only HEAD~ HEAD | xargs; git sparse-checkout disable"), "a b\nfar/1 new/n")
	f.place(check, work)
	f.equal(f.sh(check.Path, listFiles), "a b dir/c far/1 far/2 new/n wide/w")
}

func TestOtherUsersOfASharedRepositoryCanTendIt(t *testing.T) {
	f := newFixture(t)
	f.user("git init -q --template= --shared=group; chmod -R g+rwX .git; find .git -type d | xargs chmod g+s")
	tree := f.tree("one")
	f.fresh(tree)
	f.equal(f.user("find .git/worktrees -type d ! -perm -2070; find .git/worktrees ! -perm -040"), "")
	// To another user the folder is as good as missing.
	f.user("mv ../trees ../unseen; git worktree prune; mv ../unseen ../trees")
	f.equal(f.sh(tree.Path, "git status --porcelain --branch"), "## "+tree.Branch)
	f.ok(f.Remove(f.ctx, tree, f.ref()))
	f.equal(f.user("ls .git/worktrees"), "")
}

func TestASubmoduleIsSavedOnlyAtACommitThatOthersCanFetch(t *testing.T) {
	const own = "cd lib; git commit -qm own --allow-empty; cd ..; echo B >b"
	for name, c := range map[string]struct{ script, changed, flag string }{
		"updated":       {"git -c protocol.file.allow=always submodule -q update --remote lib", "M:lib", ""},
		"fetched":       {"cd lib; git fetch -q origin; git checkout -q origin/HEAD", "M:lib", ""},
		"own commit":    {own, "M:b", "submodule lib"},
		"own, recorded": {own + "; git commit -qam x", "M:b", "submodule lib"},
		"removed":       {"git rm -q lib", "M:.gitmodules D:lib", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, withSubmodule, "(cd lib; git commit -qm unpushed --allow-empty; git checkout -q --detach HEAD~)")
			upstream := f.user("cd ../lib; git commit -qm newer --allow-empty; git rev-parse HEAD")
			tree := f.tree("one")
			saved := f.run(tree, f.fresh(tree), c.script)
			f.equal(f.changed(saved), c.changed)
			f.mentions(fmt.Sprint(saved.Flags), c.flag)
			f.equal(len(saved.Flags), min(1, len(c.flag)))
			if strings.Contains(c.changed, "M:lib") {
				f.equal(f.user("git rev-parse %s:lib", saved.Commit), upstream)
			}
		})
	}
}

func TestASubmoduleThatIsNeverUpdatedStaysEmpty(t *testing.T) {
	f := makeFixture(t, withSubmodule, "git config -f .gitmodules submodule.lib.update none")
	f.user("git submodule -q deinit -f lib")
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	f.equal(f.work("one", `test -z "$(ls -A lib)"`), f.base)
}
