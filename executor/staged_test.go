package executor

import (
	"strings"
	"testing"
)

// changed lists what a save did to the base, as "STATUS:PATH", with a mode that it gave.
func (f *fixture) changed(saved Saved) string {
	return f.user(`git diff-tree -r %s %s | awk '{print $5 ":" $6 ($2 == "100755" ? "+x" : "")}' | xargs`, f.base, saved.Commit)
}

func TestASaveHoldsExactlyWhatTheRunMeant(t *testing.T) {
	const (
		blind  = "git config core.ignoreCase true"
		commit = "; git commit -qm x"
		// crlf was committed before the attributes that would have normalised it.
		stale = `printf 'x\r\n' >crlf; touch -t 200001010000 crlf; git add crlf; echo 'crlf text' >.gitattributes`
		older = "git add .; git commit -qm older; echo >x.log; git add -f x.log; chmod +x a"
	)
	for name, c := range map[string]struct{ setup, script, changed, flag string }{
		"case by git":           {blind, "git mv a A" + commit, "A:A D:a", ""},
		"case by hand":          {blind, "mv a A", "A:A D:a", ""},
		"case of a folder":      {blind, "mv dir Dir; echo >Dir/new", "A:Dir/c A:Dir/new D:dir/c", ""},
		"case, both names seen": {blind, "git mv a A; ln A a", "A:A D:a", ""},
		"case, twins":           {"echo A >A; git add .;" + blind, "rm a", "D:a", ""},

		"untracked":          {"", "echo a >>.gitignore; git rm -q --cached a; git add ." + commit, "M:.gitignore D:a", ""},
		"all added anew":     {"echo >x.log; git add -f x.log", "git rm -qr --cached .; git add .", "D:x.log", ""},
		"untracked in vain":  {"", "git rm -q --cached a" + commit, "", "untracked a, which stays"},
		"removed, rewritten": {"", "git rm -q a" + commit + "; echo A >a", "M:a", ""},
		"index deleted":      {"echo >x.log; git add -f x.log", `rm "$(git rev-parse --git-path index)"`, "", ""},
		"index rewound":      {older, "git reset -q HEAD~; echo B >b; git add b" + commit, "M:b", ""},
		"rewound, squashed":  {older, "s=$(git rev-parse HEAD); git reset -q HEAD~; echo B >b; git add .; git reset -q --soft $s" + commit, "M:b", ""},
		"ignored, added":     {"", "echo >x.log; git add -f x.log; echo more >>x.log", "A:x.log", ""},
		"staged, taken back": {"", "echo A >a; echo B >b; echo >new; git add .; echo a >a; rm new", "M:b", ""},

		"mode, unseen by git": {"git config core.fileMode false", "echo >new; git add --chmod=+x new a", "M:a+x A:new+x", ""},
		"mode in the index":   {"chmod +x b", "git update-index --chmod=+x a --chmod=-x b" + commit, "M:a+x M:b", ""},
		"mode after staging":  {"chmod +x b", "git mv b moved; echo >new; git add new" + commit + "; sleep 0.02; chmod +x new; chmod -x moved", "D:b A:moved A:new+x", ""},

		"renormalised":       {`printf 'x\r\n' >crlf`, "echo '* text=auto' >.gitattributes; echo B >b; git add --renormalize .; git add .", "A:.gitattributes M:b M:crlf", ""},
		"only renormalised":  {stale, "git add --renormalize ." + commit, "M:crlf", ""},
		"never touched":      {stale, "touch crlf; echo B >b", "M:b", ""},
		"swept in by git":    {stale, "touch crlf; echo B >b; git add -A" + commit, "M:b", "renormalised crlf"},
		"edited, normalised": {stale, "echo y >>crlf", "M:crlf", ""},

		"only ignored": {"", "mkdir cache; echo >cache/guide", "", "nothing but cache/guide"},
		"also ignored": {"", "echo >x.log; echo B >b", "M:b", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.setup)
			tree := f.tree("one")
			req := SaveRequest{Ref: f.ref(), Start: f.fresh(tree), Message: "Save"}
			f.sh(tree.Path, c.script)
			saved := must(f.Save(f.ctx, tree, req))
			f.equal(f.changed(saved), c.changed)
			f.mentions(strings.Join(saved.Flags, "\n"), c.flag)
			f.equal(len(saved.Flags), min(1, len(c.flag)))
			f.equal(must(f.Save(f.ctx, tree, req)), saved)

			// Nothing is left over to pass for an edit by hand.
			f.ok(f.Remove(f.ctx, tree, "refs/rouse/g/rescued"))
			f.equal(f.user("git for-each-ref refs/rouse/g/rescued"), "")
		})
	}
}

func TestWhatTheTreeWasGivenIsNeitherSavedNorFlagged(t *testing.T) {
	f := newFixture(t, "echo key >.env; echo .env >.worktreeinclude")
	tree, setup := f.tree("one"), Setup{Script: "echo S >a; rm b; echo >generated; mkdir cache; echo >cache/dep; echo >setup.log"}
	tree.Settings.Keep = []string{"kept.log"}
	must(f.Place(f.ctx, tree, Placement{Commit: f.base, Setup: setup}))
	f.sh(tree.Path, setup.Script)
	f.equal(must(f.NoteSetup(f.ctx, tree, setup, true)), []string{"a", "b", "generated"})
	saved := f.run(tree, f.base, "echo >cache/more; echo >kept.log; echo >guide.log; git add -A; git commit -qm all")
	f.equal(f.changed(saved), "")
	f.equal(saved.Flags, []string{"it changed nothing but guide.log, which .gitignore keeps out"})
}
