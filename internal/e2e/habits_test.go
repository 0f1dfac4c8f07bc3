package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	habitPlans = flag.Int("habits", 4, "how many random plans to land")
	habitSeed  = flag.Uint64("habits.seed", 1, "the seed of the first of them")
)

// A file is what a tree holds at a path, with the content on one line.
type file struct{ mode, content string }

const plainMode, executableMode, linkMode = "100644", "100755", "120000"

// gitHabits leave the files as they are, and do what they like to HEAD and the
// index. $start is where the run began, and $root the repository's first commit.
var gitHabits = []string{
	`git add -A`,
	`save`,
	`git commit -qa --allow-empty -m tracked`,
	`save; git commit -q --amend --allow-empty -m amended`,
	`git switch -q --detach`,
	`save; git reset -q --soft $start; save`,
	`git reset -q $start`,
	`git reset -q --soft $root`,
	`git reset -q $root`,
	`git reset -q $root; save`,
	`save; git reset -q --soft $(git commit-tree -m orphan HEAD:)`,
	`save; git merge -q --no-ff --no-edit $(git commit-tree -m side -p HEAD~ HEAD~:)`,
	`save; git rebase -q --onto $(git commit-tree -m side -p HEAD~ HEAD~:) HEAD~`,
	// History then claims the work of every other item, which the files lack.
	`save; git merge -q -s ours --no-edit --allow-unrelated-histories $(git for-each-ref --format='%(objectname)' refs/heads/rouse)`,
}

// A habitual item edits files that no other item touches, and its own line of one that all share.
type habitual struct {
	*rand.Rand
	id     string
	needs  []*habitual
	script []string
	// before and after are its files.
	before, after map[string]file
}

func (h *habitual) do(format string, args ...any) {
	h.script = append(h.script, fmt.Sprintf(format, args...))
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// edit makes one change to the files.
func (h *habitual) edit() {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(h.after)), func(path string) bool { return strings.HasSuffix(path, ".log") })
	word := fmt.Sprintf("%s-%d", h.id, len(h.script))
	fresh := h.id + pick(h.Rand, []string{"/", "/deep/"}) + word
	h.do("mkdir -p %s/deep", h.id)
	if len(paths) == 0 || h.IntN(5) == 0 {
		h.after[fresh] = file{plainMode, word}
		h.do("echo %s >%s", word, fresh)
		return
	}
	path := pick(h.Rand, paths)
	old := h.after[path]
	delete(h.after, path)
	switch kind := h.IntN(7); {
	case kind == 0:
		h.do("rm %s", path)
	case kind == 1:
		h.after[fresh] = old
		h.do("git mv %s %s 2>/dev/null || mv %[1]s %[2]s", path, fresh)
	case kind == 2 && (path == h.id+"/file" || path == h.id+"/fine"):
		respelled := strings.Replace(path, "/f", "/F", 1)
		h.after[respelled] = old
		h.do("mv %s %s", path, respelled)
	case kind == 3:
		h.after[path] = file{linkMode, word}
		h.do("rm %s; ln -s %s %[1]s", path, word)
	case kind == 4 || old.mode == linkMode:
		h.after[path+"/in"] = file{plainMode, word}
		h.do("rm %s; mkdir %[1]s; echo %s >%[1]s/in", path, word)
	case kind == 5 && old.mode == plainMode:
		h.after[path] = file{executableMode, old.content}
		h.do("chmod +x %s", path)
	case kind == 5:
		h.after[path] = file{plainMode, old.content}
		h.do("sleep 0.02; chmod -x %s", path) // the clock that stamps files has to show that this came after any staging
	default:
		h.after[path] = file{old.mode, word}
		h.do("echo %s >%s", word, path)
	}
}

// editIndex makes a change that only the index shows, and that a later habit would undo.
func (h *habitual) editIndex() {
	switch path := h.id + "/"; h.IntN(4) {
	case 0:
		delete(h.after, path+"old.log")
		h.do("git rm -qf --cached %sold.log", path)
	case 1:
		h.after[path+"new.log"] = file{plainMode, "log"}
		h.do("echo log >%snew.log; git add -f %[1]snew.log", path)
	case 2:
		h.after[path+"tool"] = file{executableMode, "tool"}
		h.do("echo tool >%stool; git add --chmod=+x %[1]stool", path)
	}
	h.do("%s", pick(h.Rand, []string{":", "git commit -q --allow-empty -m staged"}))
}

func newHabitual(random *rand.Rand, earlier []*habitual) *habitual {
	h := &habitual{Rand: random, id: fmt.Sprint("w", len(earlier))}
	for _, other := range earlier {
		if h.IntN(3) == 0 {
			h.needs = append(h.needs, other)
		}
	}
	h.before = map[string]file{
		h.id + "/file": {plainMode, h.id + "-file"}, h.id + "/fine": {executableMode, h.id + "-fine"}, h.id + "/old.log": {plainMode, h.id + "-log"},
	}
	h.after = maps.Clone(h.before)
	h.do(`set -e; start=$(git rev-parse HEAD) root=$(git rev-parse first); save() { git add -A; git commit -q --allow-empty -m saved; }`)
	h.do("sed 's/^%s$/&-done/' shared >$T/%[1]s; cat $T/%[1]s >shared", h.id)
	for range 1 + h.IntN(6) {
		h.edit()
		for range h.IntN(3) {
			h.do("%s", pick(h.Rand, gitHabits))
		}
	}
	h.editIndex()
	return h
}

func (h *habitual) buildsOn(other *habitual) bool {
	return h == other || slices.ContainsFunc(h.needs, func(need *habitual) bool { return need.buildsOn(other) })
}

// sharedFile has a line for each item, far enough apart to merge.
func sharedFile(items []*habitual, done func(*habitual) bool) (words []string) {
	for _, h := range items {
		word := h.id
		if done(h) {
			word += "-done"
		}
		words = append(words, word, "a-"+h.id, "b-"+h.id, "c-"+h.id)
	}
	return words
}

func TestWhatLandsIsTheBasePlusExactlyTheChosenChanges(t *testing.T) {
	t.Parallel()
	for n := range uint64(*habitPlans) {
		seed := *habitSeed + n
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			landRandomPlan(newRig(t), rand.New(rand.NewPCG(seed, 0)))
		})
	}
}

func landRandomPlan(r *rig, random *rand.Rand) {
	var items []*habitual
	for range 2 + random.IntN(4) {
		items = append(items, newHabitual(random, items))
	}
	r.makeBase(items)
	r.sh(pick(random, []string{":", "git config core.ignoreCase true"}))
	r.write(".git/hooks/"+pick(random, []string{"pre-commit", "pre-push"}), "#!/bin/sh\n")
	r.configure(pick(random, []string{"", "check: test -e shared\n"}) + pick(random, []string{"", "jobs: 1\nworktrees: {max: 1}"}))
	const theirs = `cat .git/config $HOME/.gitconfig; cksum .git/hooks/* .git/info/*; git stash list; git status --porcelain; cat README
		git for-each-ref | grep -v -e /rouse/ -e heads/main`
	before := r.sh(theirs)

	r.rouse("run", r.plan(r.planOf(items, random)))
	want := map[string]file{"README": {executableMode, "hello"}, ".gitignore": {plainMode, "*.log"}, "late.log": {plainMode, "late"}}
	chosen := func(*habitual) bool { return true }
	// The first item always stays, so that there is a result.
	if dropped := pick(random, items); random.IntN(3) > 0 && dropped != items[0] {
		r.rouse("drop", "g", dropped.id)
		chosen = func(h *habitual) bool { return !h.buildsOn(dropped) }
	}
	if random.IntN(2) == 0 {
		r.sh("echo moved >moved; git add moved; git commit -qm moved")
		want["moved"] = file{plainMode, "moved"}
		if random.IntN(2) == 0 {
			r.rouse("sync", "g")
		}
	}
	r.rouse("land", "g", fmt.Sprint("--squash=", random.IntN(4) == 0))
	r.rouse("gc")

	want["shared"] = file{plainMode, strings.Join(sharedFile(items, chosen), " ")}
	for _, h := range items {
		if chosen(h) {
			maps.Copy(want, h.after)
		} else {
			maps.Copy(want, h.before)
		}
	}
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(want)) {
		lines = append(lines, path+" "+want[path].mode+" "+want[path].content)
	}
	equal(r, "landed", r.sh(`git ls-tree -r main | while read mode _ id path; do echo "$path $mode $(git cat-file blob $id | xargs)"; done | LC_ALL=C sort`),
		strings.Join(lines, "\n"))
	equal(r, "merges on main", r.sh("git rev-list --merges main"), "")
	equal(r, "the person's things", r.sh(theirs), before)
}

// makeBase commits the items' files, and leaves the person with refs, a stash and an edit of their own.
func (r *rig) makeBase(items []*habitual) {
	script := `echo '*.log' >.gitignore; printf '%s\n' ` + strings.Join(sharedFile(items, func(*habitual) bool { return false }), " ") + " >shared\n"
	for _, h := range items {
		script += "mkdir " + h.id + "\n"
		for path, f := range h.before {
			script += fmt.Sprintf("echo %s >%s; chmod %s %[2]s\n", f.content, path, f.mode[3:])
		}
	}
	r.sh(script + `git add -f .; git commit -q --amend -m first; git tag first; git branch theirs
		echo late >late.log; git add -f late.log; git commit -qm second
		echo stashed >README; git stash -q; echo unstaged >README`)
}

// planOf makes some of the items agents, and the rest commands.
func (r *rig) planOf(items []*habitual, random *rand.Rand) string {
	plan := "work:\n"
	for _, h := range items {
		r.part(h.id, strings.Join(h.script, "\n"))
		r.Logf("%s:\n%s", h.id, strings.Join(h.script, "\n"))
		var needs []string
		for _, need := range h.needs {
			needs = append(needs, need.id)
		}
		plan += fmt.Sprintf("- {id: %s, needs: [%s], %s}\n", h.id, strings.Join(needs, ", "), pick(random, []string{"prompt: Go.", "run: sh $T/parts/" + h.id}))
	}
	return plan
}
