package executor

import (
	"testing"

	"rouse/model"
)

func TestALinkThatACheckLeftLeadsNoCheckoutAstray(t *testing.T) {
	f := newFixture(t)
	tree, next := Tree{Path: f.tree("check").Path}, f.work("one", "mkdir latest; echo new >latest/c")
	f.fresh(tree)
	f.sh(tree.Path, "ln -s dir latest")
	f.place(tree, next)
	f.equal(f.sh(tree.Path, "git status --porcelain; cat dir/c latest/c"), "c\nnew")
}

func TestFilesAreWrittenUnderTheAttributesOfTheirCommit(t *testing.T) {
	const look = "git status --porcelain --ignored; git ls-files --eol"
	for name, test := range map[string]struct{ change, left string }{
		"added":      {"echo 'c eol=crlf' >dir/.gitattributes", ":"},
		"changed":    {"echo 'b eol=crlf' >.gitattributes", ":"},
		"removed":    {"rm .gitattributes", ":"},
		"left there": {"echo C >dir/c", "echo 'c eol=crlf' >dir/.gitattributes"},
		"edited":     {"echo B >b", "echo 'b eol=crlf' >.gitattributes; rm b; git checkout -q b"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "echo 'a eol=crlf' >.gitattributes")
			next := f.user("%s; git add -A; git commit -qm next; git rev-parse HEAD", test.change)
			made, reused, continued := f.tree("made"), Tree{Path: f.tree("check").Path}, f.tree("continued")
			f.place(made, next)
			f.fresh(reused)
			f.sh(reused.Path, test.left)
			f.place(reused, next)
			f.fresh(continued)
			f.carryOn(continued, next)
			f.equal(f.sh(reused.Path, look), f.sh(made.Path, look))
			f.equal(f.sh(continued.Path, look), f.sh(made.Path, look))
		})
	}
}

func TestATreeThatSkippedLFSGetsTheContentWhenThatIsWanted(t *testing.T) {
	f := newFixture(t, `echo 'big filter=lfs' >.gitattributes; echo CONTENT >big
		git config filter.lfs.clean 'tr A-Z a-z'; git config filter.lfs.smudge 'tr a-z A-Z'`)
	tree := Tree{Path: f.tree("check").Path}
	for _, want := range []string{"content", "CONTENT", "content"} {
		tree.Settings.SkipLFS = want == "content"
		f.fresh(tree)
		f.equal(f.sh(tree.Path, "cat big"), want)
	}
}

func TestASubmoduleThatGitIsToldToIgnoreIsStillAChange(t *testing.T) {
	f := newFixture(t)
	added := f.user("%s\ngit config -f .gitmodules submodule.lib.ignore all; git add .gitmodules; git commit -qm lib; git rev-parse HEAD", withSubmodule)
	f.equal(must(f.Files(f.ctx, f.base, added)), []string{".gitmodules", "lib"})
	f.equal(must(f.FilesOf(f.ctx, model.Patch{Base: f.base, Commit: added})), []string{".gitmodules", "lib"})
	f.mentions(must(f.Diff(f.ctx, f.base, added)), "+Subproject commit")
	tree := f.tree("one")
	f.fresh(tree)
	f.equal(f.run(tree, f.place(tree, added), ":").Changed, false)
	f.equal(f.sh(tree.Path, "cat lib/lib"), "lib")
}
