package executor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/model"
)

func TestAnEditThatKeepsSizeAndTimeIsSavedAndRescued(t *testing.T) {
	f := newFixture(t, "git config core.trustctime false")
	tree, ref := f.tree("one"), f.ref()
	start := f.fresh(tree)
	// As if the files had been written long before the index.
	age := func() {
		later := time.Now().Add(time.Hour)
		for _, name := range []string{ownIndex, "index"} {
			f.ok(os.Chtimes(f.worktree(tree).file(name), later, later))
		}
	}
	age()
	f.equal(f.files(f.run(tree, start, "cp -p a ../was; echo A >a; touch -r ../was a").Commit), "a:A b:b dir/c:c")
	age()
	f.sh(tree.Path, "cp -p dir/c ../was; echo C >dir/c; touch -r ../was dir/c")
	f.ok(f.Remove(f.ctx, tree, ref))
	f.equal(f.files(ref), "a:A b:b dir/c:C")
}

func TestEveryVersionOfTheIndexIsReadAndATornOneIsNot(t *testing.T) {
	long := strings.Repeat("x", 200)
	f := newFixture(t, "echo >dir/"+long+"; echo >dir/y")
	for _, script := range []string{"git update-index --index-version 2", "git update-index --skip-worktree b", "git update-index --index-version 4"} {
		want := f.user("%s; git ls-files --stage", script)
		data := must(os.ReadFile(filepath.Join(f.CommonDir, "index")))
		entries, _ := parseIndex(data, len(f.base)/2)
		var lines []string
		for _, entry := range entries {
			lines = append(lines, entry.object().mode+" "+entry.object().id+" 0\t"+entry.path)
			f.equal(entry.special, entry.path == "b" && !strings.HasSuffix(script, "2"))
		}
		f.equal(strings.Join(lines, "\n"), want)
		for end := range data {
			if torn, ok := parseIndex(data[:end], len(f.base)/2); ok {
				f.equal(torn, entries) // only what follows them is missing
			}
		}
	}
}

func TestAQuestionAboutARefOrAnObjectGetsTodaysAnswer(t *testing.T) {
	f := newFixture(t)
	other := f.user("git switch -qc other; echo o >'two\nlines'; git add .; git commit -qm other; git switch -q main; git gc -q; git rev-parse other")
	f.equal(must(f.Tip(f.ctx, "other")), other)
	f.equal(must(f.Contents(f.ctx, f.base+":two\nlines", other+":two\nlines", other+":a 1 2", other+":a")), []string{"", "o\n", "", "a\n"})
	f.user("git branch -f other main")
	f.equal(must(f.Tip(f.ctx, "other")), f.base)
	f.user("git reflog expire --expire=now --all; git gc -q --prune=now")
	f.equal(must(f.Contents(f.ctx, other)), []string{""})
}

func TestPatchesAreComparedInTurnAndALostCommitIsAnError(t *testing.T) {
	f := newFixture(t)
	one, two := f.work("one", "echo A >a; mv b moved"), f.work("two", "echo C >dir/c")
	lost := strings.Repeat("1", len(one))
	for _, patch := range []model.Patch{{Base: lost, Commit: one}, {Base: one, Commit: lost}, {Base: "main", Commit: one}, {}} {
		if files, err := f.FilesOf(f.ctx, patch); err == nil {
			t.Errorf("%v changes %q", patch, files)
		}
	}
	for range 2 {
		f.equal(must(f.FilesOf(f.ctx, model.Patch{Base: one, Commit: one}, model.Patch{Base: f.base, Commit: two})), []string{"dir/c"})
		f.equal(must(f.FilesOf(f.ctx, model.Patch{Base: two, Commit: one})), []string{"a", "b", "dir/c", "moved"})
	}
}

func TestAFolderOrAWorktreeAtRestIsReadAgainOnceItChanges(t *testing.T) {
	f := newFixture(t)
	tree := f.tree("one")
	start := f.fresh(tree)
	f.user("git branch -q %s; git worktree add -q --detach ../linked", resultBranch)
	time.Sleep(1100 * time.Millisecond) // nothing younger counts as at rest
	saved := f.run(tree, f.run(tree, start, "echo A >a").Commit, ":")
	f.ok(f.Move(f.ctx, resultBranch, start, saved.Commit))
	f.equal(f.files(f.run(tree, saved.Commit, "echo n >dir/new").Commit), "a:A b:b dir/c:c dir/new:n")
	f.user("git -C ../linked switch -q %s", resultBranch)
	f.mentions(fmt.Sprint(f.Move(f.ctx, resultBranch, saved.Commit, start)), "is checked out in")
}
