package executor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"rouse/model"
)

func TestSaveTakesWhateverTheRunLeft(t *testing.T) {
	// A script prints the commits that must stay reachable.
	const commit = "git commit -qam x; git rev-parse HEAD; "
	for name, c := range map[string]struct{ script, files, flag string }{
		"edits":         {"echo A >a; rm b; echo n >new; echo >x.log", "a:A dir/c:c new:n", ""},
		"commits":       {"echo A >a;" + commit, "a:A b:b dir/c:c", ""},
		"detached":      {"git switch -q --detach; echo A >a;" + commit + "echo B >b", "a:A b:B dir/c:c", "detached HEAD"},
		"detached once": {"git switch -q --detach; echo A >a;" + commit + "git switch -q -; echo B >b", "a:a b:B dir/c:c", ""},
		"reset away":    {"echo 1 >a;" + commit + "git reset -q --hard HEAD~; echo A >a", "a:A b:b dir/c:c", ""},
		"other branch":  {"echo A >a;" + commit + "git switch -qc other HEAD~; echo B >b;" + commit, "a:a b:B dir/c:c", "for other"},
		"orphan":        {"git switch -q --orphan o; echo n >new", "new:n", ""},
		"reset":         {"git reset -q --soft HEAD~; echo A >a", "a:A b:b dir/c:c", ""},
		"rebase": {"git branch o; echo 1 >a;" + commit + "git switch -q o; echo 2 >a;" + commit +
			"git switch -q -; ! git rebase o >&2; echo 3 >a", "a:3 b:b dir/c:c", "unfinished"},
		"merge": {"git branch o; echo 1 >a;" + commit + "git switch -q o; echo 2 >a;" + commit +
			"git switch -q -; ! git merge o >&2; echo 3 >a", "a:3 b:b dir/c:c", "unfinished"},
		"stale lock":     {`echo A >a; touch -t 200001010000 "$(git rev-parse --git-dir)/index.lock"`, "a:A b:b dir/c:c", ""},
		"torn indexes":   {`echo A >a; cd "$(git rev-parse --git-dir)"; echo | tee index >rouse-index`, "a:A b:b dir/c:c", ""},
		"no .git":        {"rm .git; echo A >a", "a:A b:b dir/c:c", ""},
		"pruned":         {`rm -r "$(git rev-parse --git-dir)"; echo A >a; rm b`, "a:A dir/c:c", ""},
		"own .git":       {"rm .git; git init -q; echo A >a", "a:A b:b dir/c:c", "replaced .git"},
		"nested":         {"git init -q sub; git init -q sub/in; echo n >sub/in/new", "a:a b:b dir/c:c sub/in/new:n", "nested repository in sub"},
		"hidden edits":   {"git update-index --assume-unchanged a; git update-index --skip-worktree b; echo x | tee a >b", "a:x b:x dir/c:c", ""},
		"sparse":         {"git sparse-checkout set elsewhere; test ! -e dir; echo A >a", "a:A b:b dir/c:c", ""},
		"types swapped":  {"rm a; mkdir a; echo n >a/new; mv dir real; ln -s real dir", "a/new:n b:b real/c:c", ""},
		"tracked ignore": {"git mv a a.log", "a.log:a b:b dir/c:c", ""},
		"stash":          {"echo A >a; git stash -q; git stash apply -q", "a:A b:b dir/c:c", "stash"},
		"deleted":        {"echo A >a;" + commit + `rm -r "$PWD"`, "a:A b:b dir/c:c", "deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "git commit -qm first --allow-empty")
			tree := f.tree("one")
			req := SaveRequest{Ref: f.ref(), Start: f.fresh(tree), Message: "Save"}
			made := strings.Fields(f.sh(tree.Path, c.script))
			saved := must(f.Save(f.ctx, tree, req))
			f.equal(f.files(saved.Commit), c.files)
			f.equal(saved.Changed && f.descends(saved.Commit, req.Start), true)
			f.equal(f.user("git rev-parse %s %s | uniq", req.Ref, tree.Branch), saved.Commit)
			f.mentions(strings.Join(saved.Flags, "\n"), c.flag)
			for _, id := range made {
				f.equal(f.user("git for-each-ref --contains %s refs/rouse", id) != "", true)
			}
			f.equal(must(f.Save(f.ctx, tree, req)), saved)
			if name != "deleted" {
				f.equal(f.sh(tree.Path, "git status"), "On branch rouse/g/work/one\nnothing to commit, working tree clean")
			}
		})
	}
}

func TestAnUntouchedTreeMakesNoCommit(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("one")
	f.equal(f.run(tree, f.fresh(tree), "git status; touch a"), Saved{Commit: f.base})
}

func TestOnlyTheRunThatTookFromTheStashIsFlagged(t *testing.T) {
	f := newFixture(t)
	f.user("echo mine >a; git stash -q")
	taker, bystander := f.tree("taker"), f.tree("bystander")
	start, _ := f.fresh(taker), f.fresh(bystander)
	f.mentions(strings.Join(f.run(taker, start, "git stash pop -q").Flags, "\n"), "stash lost its entry")
	f.user("echo mine >b; git stash -q")
	f.equal(f.run(bystander, start, "echo B >b; git add b").Flags, []string(nil))
}

func TestOddFileNamesStayText(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("one")
	saved := f.run(tree, f.fresh(tree), `for name in '*' '--force' ':(top)x' 'new
line' '日本 $(x)'; do echo '<<<<<<< ours' >"./$name"; done`)
	want := []string{"*", "--force", ":(top)x", "new\nline", "日本 $(x)"}
	f.equal(must(f.Files(f.ctx, f.base, saved.Commit)), want)
	f.equal(saved.Markers, want)
}

func TestOnlyNewMarkersCount(t *testing.T) {
	f := newFixture(t, `printf '<<<<<<< a\n>>>>>>> b\n' >sample; seq 20 | cat - sample | tee moved >trimmed
		echo 'guide conflict-marker-size=32' >.gitattributes`)
	tree := f.tree("one")
	saved := f.run(tree, f.fresh(tree), `mv moved there; seq 20 >trimmed; cp sample guide; echo more >>sample
		printf 'Heading\n=======\n' >a; echo '>>>>>>> theirs' >b`)
	f.equal(saved.Markers, []string{"b"})
}

func TestIncludedFilesAreCopiedAndNeverCommitted(t *testing.T) {
	for name, script := range map[string]string{
		"left alone":  ":",
		"unignored":   ": >.gitignore; rm -r cache",
		"force-added": "git add -f .env",
		"committed":   "git add -f .env; git commit -qm leak",
		"taken back":  "git add -f .env; git commit -qm leak; git rm -q --cached .env; git commit -qm oops",
		"notes lost":  `: >.gitignore; rm -r "$(git rev-parse --git-dir)"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, `echo secret >.env; mkdir cache; echo tool >cache/tool; chmod +x cache/tool; ln -s tool cache/link
				echo >other.log; printf '.env\ncache\nloose\n' >.worktreeinclude`)
			f.user("echo >loose")
			tree := f.tree("one")
			saved := f.run(tree, f.fresh(tree), "grep -q secret .env; test -x cache/link; test ! -e other.log; test ! -e loose; echo A >a; "+script)
			f.equal(f.files(saved.Commit), "a:A b:b dir/c:c")
			f.ok(f.Remove(f.ctx, tree, f.ref()))
			f.equal(f.user("git log --all --full-history --oneline -- .env cache"), "")
		})
	}
}

func TestAWorkBranchIsNotMovedUnderAPerson(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("one")
	start := f.fresh(tree)
	f.user("git switch -q --ignore-other-worktrees %s", tree.Branch)
	saved := f.run(tree, start, "echo A >a")
	f.mentions(strings.Join(saved.Flags, "\n"), "checked out elsewhere")
	f.equal(f.reachable(saved.Commit), true)
	f.place(tree, saved.Commit)
	f.equal(f.user("git status --porcelain; git rev-parse HEAD"), f.base)
}

func TestOnlyWhatIsNewIsRescued(t *testing.T) {
	f := newFixture(t)
	f.work("one", "echo A >a")
	next, ref := f.tree("one"), f.ref()
	next.Branch = "rouse/g/work/two"
	must(f.Place(f.ctx, next, Placement{Commit: f.base, RescueRef: ref}))
	f.equal(f.user("git for-each-ref %s", ref), "")
	f.sh(next.Path, "echo B >b")
	next.Branch = "rouse/g/work/three"
	must(f.Place(f.ctx, next, Placement{Commit: f.base, RescueRef: ref}))
	f.equal(f.files(ref), "a:a b:B dir/c:c")
	f.equal(must(f.Tip(f.ctx, next.Branch)), f.base)
}

func TestRemoveLosesNothing(t *testing.T) {
	f := newFixture(t)
	tree, ref := f.tree("one"), f.ref()
	f.fresh(tree)
	f.sh(tree.Path, "git switch -q --detach; echo A >a; git commit -qam x; echo B >b; echo n >new; git init -q dir")
	f.refused(f.Remove(f.ctx, tree, ref), model.Refused, "nested repository in dir")
	f.refused(f.Remove(f.ctx, tree, ref), model.Refused, "nested repository in dir")
	f.sh(tree.Path, "rm -rf dir/.git")
	f.ok(f.Remove(f.ctx, tree, ref))
	f.ok(f.Remove(f.ctx, tree, ref))
	f.equal(f.files(ref), "a:A b:B dir/c:c new:n")
	f.equal(f.user("ls ../trees; git worktree list | grep -c ."), "1")
}

func TestATreeThatCannotBeSavedStays(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("one")
	f.fresh(tree)
	f.sh(tree.Path, "mkdir git~1; echo work >git~1/file")
	if err := f.Remove(f.ctx, tree, f.ref()); err == nil {
		t.Error("a file that git will not store was dropped")
	}
	f.equal(f.sh(tree.Path, "cat git~1/file"), "work")
}

// BenchmarkFirstSave compares the first save of a new tree of 2,800 files with a later one.
func BenchmarkFirstSave(b *testing.B) {
	f := makeFixture(b, "for d in $(seq 70); do mkdir d$d; (cd d$d; seq $d 70000 | split -l 1750); done")
	var first, later time.Duration
	timed := func(tree Tree, start string, took *time.Duration) string {
		f.sh(tree.Path, "echo more >>a")
		began := time.Now()
		saved := must(f.Save(f.ctx, tree, SaveRequest{Ref: f.ref(), Start: start, Message: "Save"}))
		*took += time.Since(began)
		return saved.Commit
	}
	for b.Loop() {
		tree := f.tree(fmt.Sprint(f.serial.Add(1)))
		start := timed(tree, f.fresh(tree), &first)
		time.Sleep(time.Second) // git trusts the files once it has written the index in a later second
		timed(tree, timed(tree, start, new(time.Duration)), &later)
	}
	b.ReportMetric(float64(first)/float64(later), "first/later")
	b.ReportMetric(first.Seconds()*1000/float64(b.N), "ms/first")
}
