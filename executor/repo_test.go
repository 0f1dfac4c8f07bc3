package executor

import (
	"path/filepath"
	"strings"
	"testing"

	"rouse/model"
)

func TestLocateFindsOneRepositoryFromEverywhere(t *testing.T) {
	f := makeFixture(t)
	f.user("git worktree add -q --detach ../linked; git init -q --bare ../bare")
	t.Setenv("GIT_DIR", filepath.Join(f.dir, "bare"))
	for dir, root := range map[string]string{"repo/dir": "repo", "linked/dir": "linked"} {
		found := must(Locate(filepath.Join(f.dir, dir)))
		f.equal([]string{found.Root, found.CommonDir}, []string{filepath.Join(f.dir, root), f.CommonDir})
	}
	for dir, cause := range map[string]string{".": "git init", "bare": "bare", "absent": "not a folder"} {
		_, err := Locate(filepath.Join(f.dir, dir))
		f.refused(err, model.InvalidInput, cause)
	}
	f.sh(f.dir, `printf '#!/bin/sh\necho git version 2.37.1\n' >git; chmod +x git`)
	t.Setenv("PATH", f.dir)
	_, err := f.Base(f.ctx, f.Root, "")
	f.refused(err, model.InvalidInput, "2.37.1")
	t.Setenv("PATH", f.Root)
	_, err = Locate(f.Root)
	f.refused(err, model.InvalidInput, "install")
}

func TestBaseIsWhatTheUserSees(t *testing.T) {
	f := newFixture(t)
	f.equal(must(f.Base(f.ctx, f.Root, "")), Base{Commit: f.base, Branch: "main"})
	head := f.user("git switch -qc feature; git commit -qm more --allow-empty; echo edit >a; git rev-parse HEAD")
	f.equal(must(f.Base(f.ctx, f.Root, "")), Base{Commit: head, Branch: "feature", Uncommitted: []string{"a"}})
	f.equal(must(f.Base(f.ctx, f.Root, "main")).Branch, "main")
	f.equal(must(f.Base(f.ctx, f.Root, f.base)).Branch, "feature")
	f.user("git switch -q --detach; git init -q ../empty")
	f.equal(must(f.Base(f.ctx, f.Root, "")).Branch, "")
	for _, rev := range []string{"nope", "--all", "^main", "HEAD:a"} {
		_, err := f.Base(f.ctx, f.Root, rev)
		f.refused(err, model.InvalidInput, rev)
	}
	_, err := f.Base(f.ctx, filepath.Join(f.dir, "empty"), "")
	f.refused(err, model.InvalidInput, "no commit")
}

func TestTakenBranchNamesAreRefused(t *testing.T) {
	f := newFixture(t)
	f.user("git branch rouse")
	f.refused(f.GraphRefsFree(f.ctx, "g"), model.Refused, "git branch -m")
	f.user("git branch -m rouse rouse/g-2/result")
	f.ok(f.GraphRefsFree(f.ctx, "g"))
	f.refused(f.GraphRefsFree(f.ctx, "g-2"), model.Refused, "rouse/g-2/result")
}

func TestRoomAtAFolderNotYetMade(t *testing.T) {
	if free := must(RoomAt(filepath.Join(t.TempDir(), "a", "b"))); free.Bytes <= 0 || free.Files <= 0 {
		t.Errorf("free = %d", free)
	}
}

func TestFingerprintFollowsEditsAndHead(t *testing.T) {
	f := newFixture(t)
	seen := set{}
	for _, script := range []string{":", "echo 1 >a", "echo 22 >a", "echo >dir/new", "git add a", "git commit -qm x", "git switch -qc other"} {
		f.sh(f.Root, script)
		if !seen.add(must(f.Fingerprint(f.ctx, f.Root))) {
			t.Errorf("%q went unnoticed", script)
		}
	}
	f.user("echo >ignored.log")
	f.work("item", "echo 3 >a")
	f.equal(seen[must(f.Fingerprint(f.ctx, filepath.Join(f.Root, "dir")))], true)
}

func TestDiffIsPlainAndBounded(t *testing.T) {
	f := newFixture(t, "git config color.ui always; git config diff.external false; git config diff.x.textconv false; echo '* diff=x' >.gitattributes")
	small := f.work("small", "echo new >-dash")
	f.mentions(must(f.Diff(f.ctx, f.base, small)), "+++ b/-dash\n@@ -0,0 +1 @@\n+new\n")
	f.equal(must(f.Files(f.ctx, f.base, small)), []string{"-dash"})
	big := must(f.Diff(f.ctx, f.base, f.work("big", "yes "+strings.Repeat("x", 999)+" | head -n 5000 >big")))
	f.mentions(big[len(big)-200:], "x\n[cut at 4 MiB")
	f.equal(len(big) < MaxDiffBytes+200, true)
	if _, err := f.Diff(f.ctx, "--output=leak", f.base); err == nil || exists(filepath.Join(f.Root, "leak")) {
		t.Error("a revision was taken for an option")
	}
}

func TestDiffOfALiveTreeLeavesItsGitAlone(t *testing.T) {
	f := newFixture(t, "echo secret >.env; echo .env >.worktreeinclude")
	tree := f.tree("live")
	f.fresh(tree)
	f.sh(tree.Path, `echo committed >a; git commit -qam x; echo untracked >new; : >.gitignore; touch "$(git rev-parse --git-dir)/index.lock"`)
	const state = "find .git -type f | sort | xargs cksum"
	before := f.user(state)
	patch := must(f.DiffTree(f.ctx, tree, f.base))
	f.mentions(patch, "+committed")
	f.mentions(patch, "+untracked")
	f.equal(strings.Contains(patch, "secret"), false)
	f.equal(f.user(state), before)
}
