package executor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"rouse/model"
)

func TestATreeIsOnItsOwnBranchAndLeavesTheCheckoutAlone(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("two")
	f.place(tree, f.work("one", "echo A >a"))
	f.equal(f.sh(tree.Path, "cat a; git status --porcelain --branch"), "A\n## rouse/g/work/two")
	f.equal(f.user("git status --porcelain --branch; git rev-parse HEAD"), "## main\n"+f.base)
}

func TestARecycledTreeIsAsGoodAsNew(t *testing.T) {
	for name, script := range map[string]string{
		"edits":            "echo x >a; rm b; echo >new; echo >x.log; chmod +x dir/c",
		"rebase":           "echo 1 >a; git commit -qam 1; git switch -qc o HEAD~; echo 2 >a; git commit -qam 2; ! git rebase -",
		"no .git":          "rm .git",
		"own .git":         "rm .git; git init -q",
		"hidden edits":     "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo x | tee a >b",
		"sparse":           "git sparse-checkout set elsewhere",
		"read-only":        "mkdir -p ro/ro; touch ro/ro/f; chmod 500 ro/ro ro",
		"read-only, added": "mkdir ro; touch ro/f; git add ro; chmod 500 ro",
		"read-only, rules": "mkdir ro; echo '* text' >ro/.gitattributes; touch ro/f; chmod 500 ro",
		"locks":            `cd "$(git rev-parse --git-dir)"; touch -t 200001010000 index.lock HEAD.lock rouse-index.lock`,
		"torn indexes":     `cd "$(git rev-parse --git-dir)"; echo | tee index >rouse-index`,
		"pruned":           `rm -r "$(git rev-parse --git-dir)"`,
		"deleted":          `rm -r "$PWD"`,
		"link to checkout": `d=$PWD; cd ..; rm -r "$d"; ln -s ../repo "$d"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "echo mine >mine.log")
			tree := f.tree("one")
			f.fresh(tree)
			f.sh(tree.Path, script)
			tree.Branch = "rouse/g/work/two"
			f.fresh(tree)
			f.equal(f.sh(tree.Path, `git status; git ls-files -v; cat a b; find . | sort | xargs`),
				"On branch rouse/g/work/two\nnothing to commit, working tree clean\nH .gitignore\nH a\nH b\nH dir/c\na\nb\n"+
					". ./.git ./.gitignore ./a ./b ./dir ./dir/c")
			f.equal(f.user("cat mine.log; git worktree list | grep -c ."), "mine\n2")
		})
	}
}

func TestRecyclingKeepsCachesAndTheOldBranchTip(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("one")
	tree.Settings.Keep = []string{"cache"}
	f.fresh(tree)
	old := f.sh(tree.Path, "mkdir cache; touch cache/x x.log; git commit -qm old --allow-empty; git rev-parse HEAD")
	f.fresh(tree)
	f.equal(f.sh(tree.Path, "git ls-files --others; git rev-parse HEAD"), "cache/x\n"+f.base)
	f.equal(f.reachable(old), true)
}

func TestAnEditOfTheSameSizeInTheSameSecondIsSeen(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("one")
	for i := range 5 {
		saved := f.run(tree, f.fresh(tree), fmt.Sprintf("test $(cat a) = a; echo %d >a", i))
		f.equal(f.files(saved.Commit), fmt.Sprintf("a:%d b:b dir/c:c", i))
		f.equal(f.files(f.run(tree, saved.Commit, "echo B >b").Commit), fmt.Sprintf("a:%d b:B dir/c:c", i))
		f.equal(f.files(f.run(tree, f.fresh(tree), "cp -p b dir/c").Commit), "a:a b:b dir/c:b")
	}
}

func TestManyTreesStartAtOnceWithoutConfigOrHooks(t *testing.T) {
	f := newFixture(t)
	f.user(`git worktree add -q --detach ../offline; rm -r ../offline; mkdir .git/hooks
		for h in reference-transaction post-checkout post-index-change pre-commit; do
			printf '#!/bin/sh\ntouch %s/hooked; exit 1\n' >.git/hooks/$h; chmod +x .git/hooks/$h
		done
		git config commit.gpgSign true; git config user.useConfigOnly true; touch .git/config.lock`, f.dir)
	var group errgroup.Group
	for i := range 20 {
		group.Go(func() error {
			tree := f.tree(fmt.Sprint(i))
			if _, err := f.Place(f.ctx, tree, Placement{Commit: f.base}); err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(tree.Path, "new"), nil, 0o600); err != nil {
				return err
			}
			return f.Remove(f.ctx, tree, f.ref())
		})
	}
	f.ok(group.Wait())
	f.equal(f.user("git branch --list 'rouse/*' --no-merged main | grep -c .; ls .git/worktrees; ls ../trees"), "20\noffline")
	f.equal(exists(filepath.Join(f.dir, "hooked")), false)
}

func TestAMovedRepositoryKeepsItsTrees(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("one")
	start := f.fresh(tree)
	f.sh(f.dir, "mv repo moved")
	f.Repo = must(Locate(filepath.Join(f.dir, "moved")))
	f.carryOn(tree, start)
	f.equal(f.files(f.run(tree, start, "echo A >a; git commit -qam x").Commit), "a:A b:b dir/c:c")
}

func TestAPathThatHoldsTheRepositoryIsRefused(t *testing.T) {
	f := newFixture(t)
	for _, path := range []string{f.Root, f.dir, "", "relative"} {
		_, err := f.Place(f.ctx, Tree{Path: path}, Placement{Commit: f.base})
		f.refused(err, model.InvalidInput)
	}
}

func TestSkippingLFSLeavesPointers(t *testing.T) {
	f := newFixture(t, `echo 'big filter=lfs' >.gitattributes; echo CONTENT >big
		git config filter.lfs.clean 'tr A-Z a-z'; git config filter.lfs.smudge 'tr a-z A-Z'; git config filter.lfs.required true`)
	for skip, want := range map[bool]string{false: "CONTENT", true: "content"} {
		tree := f.tree(want)
		tree.Path += fmt.Sprint(skip)
		tree.Branch, tree.Settings.SkipLFS = "", skip
		saved := f.run(tree, f.fresh(tree), "test $(cat big) = "+want+"; touch big; echo A >a")
		f.equal(f.files(saved.Commit), "a:A b:b big:content dir/c:c")
	}
}

const withSubmodule = `
	git init -q ../inner; (cd ../inner; echo deep >deep; git add .; git commit -qm deep)
	git init -q ../lib; (cd ../lib; echo lib >lib; git -c protocol.file.allow=always submodule -q add "$PWD/../inner"; git add .; git commit -qm lib)
	git -c protocol.file.allow=always submodule -q add "$PWD/../lib"
	git -c protocol.file.allow=always submodule -q update --init --recursive`

func TestSubmodulesArePopulatedAndTheirWorkIsKept(t *testing.T) {
	f := newFixture(t, withSubmodule, "(cd lib; echo unpushed >lib; git commit -qam unpushed); rm -rf ../lib ../inner")
	config := f.user("cat .git/config")
	tree := f.tree("one")
	for _, script := range []string{"echo edit >lib/lib", "echo >lib/inner/new", "cd lib; git commit -qm own --allow-empty"} {
		saved := f.run(tree, f.fresh(tree), "test $(cat lib/lib)$(cat lib/inner/deep) = unpusheddeep; "+script)
		f.mentions(strings.Join(saved.Flags, "\n"), "submodule lib")
		f.refused(f.Remove(f.ctx, tree, f.ref()), model.Refused, tree.Path, "submodule lib")
		f.ok(f.Discard(f.ctx, tree))
	}
	f.fresh(tree)
	f.ok(f.Remove(f.ctx, tree, f.ref()))
	f.equal(exists(tree.Path), false)
	f.equal(f.user("cat .git/config"), config)
}

func TestATreeInUseFollowsASubmoduleThatMovesOrGoes(t *testing.T) {
	f := newFixture(t, withSubmodule)
	tree := f.tree("one")
	f.fresh(tree)
	moved := f.user("(cd lib; echo newer >lib; git commit -qam newer); git commit -qam moved; git rev-parse HEAD")
	f.carryOn(tree, moved)
	f.equal(f.sh(tree.Path, "cat lib/lib lib/inner/deep"), "newer\ndeep")
	gone := f.user("git rm -q lib; git commit -qm gone; git rev-parse HEAD")
	f.equal(f.run(tree, f.carryOn(tree, gone), ":"), Saved{Commit: gone})
}

func TestASubmoduleThatTheCheckoutLacksComesFromItsURL(t *testing.T) {
	f := makeFixture(t, withSubmodule)
	config := f.user("git submodule -q deinit -f lib; cat .git/config")
	tree := f.tree("one")
	f.fresh(tree) // git forbids file URLs by default, and the user does without it too
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	f.fresh(tree)
	f.equal(f.sh(tree.Path, "cat lib/lib lib/inner/deep; git status --porcelain"), "lib\ndeep")
	f.ok(f.Remove(f.ctx, tree, f.ref()))
	f.equal(f.user("cat .git/config"), config)
}

func TestATreeNeverHasTheIncludesOfAnotherCheckout(t *testing.T) {
	f := newFixture(t, "echo cache >.worktreeinclude; mkdir cache; echo main >cache/main")
	f.user("git worktree add -q --detach ../linked; mkdir ../linked/cache; echo linked >../linked/cache/linked")
	tree, linked := Tree{Path: f.tree("check").Path}, filepath.Join(f.dir, "linked")
	tree.Settings.Keep = []string{"cache"}
	f.fresh(tree)
	must(f.From(linked).Place(f.ctx, tree, Placement{Commit: f.base}))
	f.equal(f.sh(tree.Path, "ls cache"), "linked")

	f.user("git worktree remove ../linked")
	f.mentions(fmt.Sprint(must(f.From(linked).Place(f.ctx, tree, Placement{Commit: f.base})).Flags), linked+" is gone")
	f.equal(f.sh(tree.Path, "ls cache"), "")
}

func TestATreeForChecksIsRidOfRepositories(t *testing.T) {
	f := newFixture(t)
	tree := Tree{Path: f.tree("check").Path}
	f.fresh(tree)
	f.sh(tree.Path, "git init -q dir; git init -q sub")
	f.fresh(tree)
	f.equal(f.sh(tree.Path, "find . | sort | xargs"), ". ./.git ./.gitignore ./a ./b ./dir ./dir/c")
}

func TestARecycledTreeFollowsEachKindOfChange(t *testing.T) {
	for name, script := range map[string]string{
		"plain":          "echo A >a; rm b; mkdir -p new/deep; echo n >new/deep/n; chmod +x dir/c; ln -s a link",
		"emptied folder": "rm -r dir",
		"file to folder": "rm a; mkdir a; echo a >a/a",
		"folder to file": "rm -r dir; echo dir >dir",
		"folder to link": "mv dir moved; ln -s moved dir",
		"attributes":     "echo 'n eol=crlf' >.gitattributes; echo n >n",
		"odd names":      `echo | tee ./'*' ./':(top)b' ./--force`,
		"many":           "seq 100 | split -l 1",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			const look = "git status --porcelain --ignored; git diff-files; find . -name .git -o -print | sort; git ls-files --stage --eol"
			changed, reused := f.work("one", script), f.tree("reused")
			f.fresh(reused)
			for i, commit := range []string{changed, f.base} {
				made := f.tree(fmt.Sprint(i))
				f.place(made, commit)
				f.place(reused, commit)
				f.equal(f.sh(reused.Path, look), f.sh(made.Path, look))
			}
		})
	}
}

func TestATreeForChecksIsRidOfEditsThatKeepSizeAndTime(t *testing.T) {
	f := newFixture(t)
	tree := Tree{Path: f.tree("check").Path}
	for _, also := range []string{":", "git status", "git init -q dir"} {
		f.fresh(tree)
		f.sh(tree.Path, "cp -p a ../was; echo X >a; touch -r ../was a; "+also)
		f.fresh(tree)
		f.equal(f.sh(tree.Path, "cat a"), "a")
	}
}
