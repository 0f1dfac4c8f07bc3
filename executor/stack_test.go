package executor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"rouse/model"
)

// change commits what a script does to the files of base, and leaves the checkout as it was.
func (f *fixture) change(base, script string) model.Patch {
	f.Helper()
	commit := f.user(`git clone -qs --template= . ../change; cd ../change; git checkout -q --detach %s
		%s
		git add -A; git commit -qm change --allow-empty; git push -q origin HEAD:refs/changes/%d; git rev-parse HEAD; rm -rf "$PWD"`,
		base, script, f.serial.Add(1))
	return model.Patch{Base: base, Commit: commit}
}

func layerOf(message string, patches ...model.Patch) model.Layer {
	return model.Layer{Patches: patches, Message: message, At: 1_700_000_000_500}
}

// layers makes one layer on the fixture's base of each script.
func (f *fixture) layers(scripts ...string) (layers []model.Layer) {
	f.Helper()
	for i, script := range scripts {
		layers = append(layers, layerOf(fmt.Sprint("Do ", i+1), f.change(f.base, script)))
	}
	return layers
}

func (f *fixture) stack(base string, layers ...model.Layer) model.Built {
	f.Helper()
	built, err := f.Stack(f.ctx, base, layers)
	f.ok(err)
	return built
}

// restart forgets what only memory held.
func (f *fixture) restart() { f.Repo = must(Locate(f.Root)) }

// gitsOf lists the git commands that do starts. The test cannot be parallel.
func (f *fixture) gitsOf(do func()) string {
	trace := filepath.Join(f.dir, fmt.Sprint("trace", f.serial.Add(1)))
	os.Setenv("GIT_TRACE", trace)
	do()
	os.Unsetenv("GIT_TRACE")
	return f.user(`sed -n 's/.*built-in: git \([^ ]*\).*/\1/p' %s | sort | xargs`, trace)
}

func TestAStackIsOneCommitALayer(t *testing.T) {
	f := newFixture(t)
	layers := f.layers("echo A >a", ":", "echo B >b", "echo A >a")
	layers[2].Patches = append(layers[2].Patches, f.change(layers[2].Patches[0].Commit, "echo BB >b; echo n >new"))
	layers[2].Message = "\nDo \x1b[31mB \n\n\nparent x\n"
	built := f.stack(f.base, layers...)
	first, top := built.Commits[0], built.Commits[2]
	f.equal(built, model.Built{Commits: []string{first, first, top, top}, Tree: f.user("git rev-parse %s:", top)})
	f.equal(f.files(top), "a:A b:BB dir/c:c new:n")
	f.equal(f.user("git log -1 --date=raw --format='%%P %%an %%cn %%ad %%cd%%n%%B' %s", top),
		first+" rouse rouse 1700000000 +0000 1700000000 +0000\nDo B\n\nparent x")
	f.equal(f.user("git rev-parse %s~; git fsck --strict --no-dangling; git status --porcelain", first), f.base)
	f.equal(f.stack(f.base), model.Built{Tree: f.user("git rev-parse main:")})
}

func TestOnlyTheTreesOfAPatchCount(t *testing.T) {
	f := newFixture(t)
	dropped := f.change(f.base, "echo D >a")
	repaired := f.change(dropped.Commit, "echo R >b")
	orphan := f.user("git commit-tree -m orphan %s:", repaired.Commit)
	merged := f.user("git commit-tree -m merge -p %s -p %s %s:", f.base, dropped.Commit, repaired.Commit)
	below := f.change(f.base, "echo C >dir/c").Commit
	want := f.stack(below, layerOf("Repair", repaired))
	f.equal(f.files(want.Commits[0]), "a:a b:R dir/c:C")
	for _, commit := range []string{orphan, merged} {
		f.equal(f.stack(below, layerOf("Repair", model.Patch{Base: dropped.Commit, Commit: commit})), want)
	}
	undo := layerOf("Undo", model.Patch{Base: dropped.Commit, Commit: f.base})
	f.equal(f.files(f.stack(repaired.Commit, undo).Commits[0]), "a:a b:R dir/c:c")
}

func TestEqualLayersGiveEqualCommits(t *testing.T) {
	f := makeFixture(t)
	layers := f.layers("echo A >a", "echo B >b", "echo C >dir/c", "echo X >a")
	want := f.stack(f.base, layers...)
	t.Setenv("TZ", "Asia/Tokyo")
	t.Setenv("GIT_AUTHOR_DATE", "2001-01-01T00:00:00")
	f.user("git config commit.gpgSign true; git config i18n.commitEncoding latin1")
	f.restart()
	f.equal(f.stack(want.Commits[0], layers[1:3]...).Commits, want.Commits[1:])
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() { f.equal(must(f.Stack(f.ctx, f.base, layers)), want) })
	}
	all.Wait()
}

func TestAStackCostsOneProcessAMergeAndNoneTwice(t *testing.T) {
	f := makeFixture(t)
	layers := f.layers("echo A >a", "echo B >b", ":", "echo C >dir/c")
	var built model.Built
	build := func(n int) string { return f.gitsOf(func() { built = f.stack(f.base, layers[:n]...) }) }
	f.equal(build(1), "cat-file hash-object")
	f.equal(build(4), "cat-file config hash-object merge-tree merge-tree")
	f.equal(build(4), "cat-file")
	top := built.Commits[3]
	f.ok(f.Move(f.ctx, resultBranch, "", f.base))
	move := f.gitsOf(func() { f.ok(f.Move(f.ctx, resultBranch, f.base, top)) })
	f.equal(strings.TrimPrefix(move, "symbolic-ref "), "update-ref") // only git can read a reftable's HEAD
	f.equal(f.gitsOf(func() { f.equal(must(f.EditsOn(f.ctx, resultBranch, top)), Edits{Tip: top}) }), "cat-file")
}

func TestAStackIsBuiltAgainAfterGitHasPrunedIt(t *testing.T) {
	f := newFixture(t)
	layers := f.layers("echo A >a", "echo B >b")
	built := f.stack(f.base, layers...)
	f.ok(f.Pin(f.ctx, "refs/rouse/g/first", built.Commits[0]))
	f.user("git gc -q --prune=now; git cat-file -e %s; if git cat-file -e %s; then false; fi", built.Commits[0], built.Commits[1])
	f.equal(f.stack(f.base, layers...), built)
	f.equal(f.files(built.Commits[1]), "a:A b:B dir/c:c")
}

func TestAStackOnABranchFollowsIt(t *testing.T) {
	f := newFixture(t)
	layers := f.layers("echo A >a")
	f.stack("main", layers...)
	f.user("echo B >b; git commit -qam moved")
	f.equal(f.files(f.stack("main", layers...).Commits[0]), "a:A b:B dir/c:c")
}

func TestBadInputToAStackIsNamed(t *testing.T) {
	f := newFixture(t)
	_, err := f.Stack(f.ctx, "nope", nil)
	f.refused(err, model.InvalidInput, "nope")
	_, err = f.Stack(f.ctx, f.base, []model.Layer{layerOf("x", model.Patch{Base: f.base, Commit: "--all"})})
	f.refused(err, model.InvalidInput, "--all")
	for _, ref := range []string{"refs/heads/main", "refs/rouse/../heads/main"} {
		f.refused(f.Pin(f.ctx, ref, f.base), model.InvalidInput, ref)
	}
}

func TestAStackStopsAtItsFirstConflict(t *testing.T) {
	f := newFixture(t)
	layers := f.layers("echo L >a", "echo B >b", "echo later >new")
	layers[1].Patches = append(layers[1].Patches, f.change(f.base, "echo R >a; echo C >dir/c"))
	built := f.stack(f.base, layers...)
	c := built.Conflict
	f.equal([]int{len(built.Commits), c.Layer, c.Patch}, []int{1, 1, 1})
	f.equal(c.Files, []model.ConflictFile{{Path: "a"}})
	f.equal(f.user("git rev-parse %s~ %s~ %s:", c.Commit, c.Below, built.Commits[0]), c.Below+"\n"+built.Commits[0]+"\n"+built.Tree)
	f.equal(f.files(c.Below), "a:L b:B dir/c:c")
	f.equal(f.user("git show %[1]s:a %[1]s:dir/c | sed 's/-0-g.*//' | xargs", c.Commit), "<<<<<<< already-merged L ======= R >>>>>>> this-change C")

	layers[1].Patches = layers[1].Patches[1:]
	f.equal(f.stack(f.base, layers...).Conflict.Below, built.Commits[0])
}

func TestEveryConflictHasMarkersOrAKind(t *testing.T) {
	const (
		pointer = `printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%%064d\nsize 5\n' %d >a.bin`
		module  = "mkdir -p sub; git update-index --add --cacheinfo 160000,$(git hash-object a | tr -c '\\n' 0 | cut -c2-)%d,sub"
		locked  = "echo c >x; echo 'x merge=lock' >.gitattributes; git config merge.lock.driver "
		longer  = "; seq 9 >x"
	)
	for name, c := range map[string]struct{ setup, left, right, conflicts, probe, want string }{
		"text":          {"", "echo L >'x\ny'", "echo R >'x\ny'", "x\ny:", "grep -c '^[<>]' x?y", "2"},
		"-merge":        {"seq 20 >x; echo 'x -merge' >.gitattributes", "sed -i.log 1s/1/L/ x", "echo R >>x", "x:binary", "grep [LR] x", "L"},
		"binary":        {`printf '\0' >x`, `printf '\0L' >x`, `printf '\0R' >x`, "x:binary", "tail -c 1 x", "L"},
		"modify/delete": {"", "rm a", "echo R >>a", "a:modify/delete", "xargs <a", "a R"},
		"file/folder":   {"", "echo f >x", "mkdir x; echo d >x/y", "x~already-merged:file/directory", "cat x/y x~* | xargs", "d f"},
		"rename/rename": {"seq 50 >n", "mv n l", "mv n r", "l:rename/rename n:rename/rename r:rename/rename", "echo [lnr]", "l r"},
		"rename/delete": {"seq 50 >n", "mv n l", "rm n", "l:rename/delete", "echo [ln]", "l"},
		"symlink":       {"ln -s a x", "ln -sf L x", "ln -sf R x", "x:symlink", "readlink x", "L"},
		"link/file":     {"", "ln -s L x", "echo R >x", "x:distinct modes x~this-change:distinct modes", "readlink x", "L"},
		"mode":          {"", "echo x >x", "echo x >x; chmod +x x", "x:mode", "cat x", "x"},
		"folder rename": {"", "mv dir lib", "echo n >dir/new", "lib/new:directory rename", "echo lib/*", "lib/c lib/new"},
		"folder split":  {"seq 9 >dir/d", "mkdir l r; mv dir/c l; mv dir/d r", "echo n >dir/new", "dir:directory rename", "cat dir/new", "n"},
		"lfs": {fmt.Sprintf(pointer, 0), fmt.Sprintf(pointer, 1) + "; echo L >a", fmt.Sprintf(pointer, 2) + "; echo R >a",
			"a: a.bin:lfs", "sed '1d; s/:0*/ /' a.bin | xargs", "oid sha256 1 size 5"},
		"submodule": {fmt.Sprintf(module, 1), fmt.Sprintf(module, 2), fmt.Sprintf(module, 3), "sub:submodule", "git rev-parse HEAD:sub | tr -d 0", "2"},

		"rename and edit": {"seq 50 >n", "mv n m", "echo R >>n", "", "echo [mn]; tail -n 1 m", "m\nR"},
		"mode and edit":   {"", "chmod +x a", "echo R >a", "", "test -x a; cat a", "R"},
		"case and edit":   {"seq 50 >N", "git mv N n", "echo R >>N", "", "git ls-files '[nN]'; tail -n 1 n", "n\nR"},
		"union":           {"echo 'a merge=union' >.gitattributes", "echo L >>a", "echo R >>a", "", "xargs <a", "a L R"},

		"driver":              {locked + "'echo chatter; sort -u %A %B -o %A # tidy'", "echo l >>x", "echo r >>x", "", "xargs <x", "c l r"},
		"driver keeps ours":   {locked + "true", "echo L >>x", "echo R >>x", "x:", "grep -c '^[<>LR]' x", "4"},
		"driver takes theirs": {locked + "'mv %B %A'" + longer, "sed -i.log 1s/1/L/ x", "echo R >>x", "", "grep [LR] x | xargs", "L R"},
		"driver picks hunks": {locked + "'git merge-file --ours %A %O %B'" + longer, "echo L >>x", "sed -i.log 1s/1/R/ x; echo R >>x",
			"x:", "grep -c '^[<>LR]' x", "5"},
		"driver on binary": {locked + "true", `printf '\0L' >x`, `printf '\0R' >x`, "x:content", "tail -c 1 x", "L"},
		"driver gives up":  {locked + "'echo no >%A; exit 200'", "echo L >>x", "echo R >>x", "x:content", "cat x", "no"},
		"driver missing":   {locked + "./absent", "echo L >>x", "echo R >>x", "x:", "grep -c '^[<>LR]' x", "4"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.setup)
			built := f.stack(f.base, f.layers(c.left, c.right)...)
			top, conflicts := built.Commits[len(built.Commits)-1], []string{}
			if built.Conflict != nil {
				top = built.Conflict.Commit
				for _, file := range built.Conflict.Files {
					path, _, _ := strings.Cut(file.Path, "-0-g")
					conflicts = append(conflicts, path+":"+file.Kind)
				}
			}
			f.equal(strings.Join(conflicts, " "), c.conflicts)
			f.equal(f.user("git status --porcelain; git checkout -q %s; %s", top, c.probe), c.want)
		})
	}
}

func TestMergeAttributesComeFromTheCheckout(t *testing.T) {
	for name, script := range map[string]string{
		"linked":         "git worktree add -q --detach ../linked",
		"linked to bare": "git clone -q --mirror . ../bare; git -C ../bare worktree add -q --detach ../linked",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			layers := f.layers("echo L >>a", "echo R >>a")
			f.sh(f.Root, script)
			f.Repo = must(Locate(filepath.Join(f.dir, "linked")))
			f.equal(len(f.stack(f.base, layers...).Commits), 1)
			f.user("echo 'a merge=union' >.gitattributes")
			f.equal(len(f.stack(f.base, layers...).Commits), 2)
		})
	}
}

func TestEditsOnABranch(t *testing.T) {
	f := newFixture(t)
	f.equal(must(f.EditsOn(f.ctx, "absent", f.base)), Edits{})
	tip := f.user("echo A >a; git commit -qam 'Mend a' -m 'By hand.'; git rev-parse HEAD")
	f.equal(must(f.EditsOn(f.ctx, "main", f.base)), Edits{Tip: tip, Files: []string{"a"}})
	tip = f.user("echo B >b; git commit -qam more; git rev-parse HEAD")
	f.equal(must(f.EditsOn(f.ctx, "main", f.base)), Edits{Tip: tip, Files: []string{"a", "b"}})
	f.equal(must(f.Messages(f.ctx, model.Patch{Base: f.base, Commit: tip}, time.Unix(0, 0))), []string{"Mend a\n\nBy hand.", "more"})
	f.equal(must(f.Subjects(f.ctx, tip, 2)), []string{"more", "Mend a"})
}

func TestMoveKeepsWhatItLeavesAndMayBeRepeated(t *testing.T) {
	f := newFixture(t)
	layers := f.layers("echo A >a", "echo B >b")
	left, right := f.stack(f.base, layers[0]).Commits[0], f.stack(f.base, layers[1]).Commits[0]
	f.ok(f.Move(f.ctx, resultBranch, "", left))
	f.refused(f.Move(f.ctx, resultBranch, f.base, right), model.Refused, "moved")
	f.ok(f.Move(f.ctx, resultBranch, left, right))
	f.user("git switch -q %s", resultBranch)
	f.ok(f.Move(f.ctx, resultBranch, left, right))
	f.equal(f.reachable(left), true)
	f.mentions(f.Move(f.ctx, resultBranch, right, left).Error(), "checked out")
}

// manyLayers makes a repository of 1,000 files, and a layer that edits each of the first n.
func manyLayers(b *testing.B, n int) (*fixture, []model.Layer) {
	f := makeFixture(b, "for d in $(seq 0 39); do mkdir d$d; for i in $(seq 0 24); do echo $d $i >d$d/f$i; done; done")
	var stream strings.Builder
	for i := range n {
		fmt.Fprintf(&stream, "commit refs/changes/%04d\ncommitter u <u> 0 +0000\ndata 0\nfrom %s\nM 100644 inline d%d/f%d\ndata <<.\n%[1]d\n.\n", i, f.base, i%40, i/40)
	}
	f.ok(f.git().Input("\n", stream.String()).Run(f.ctx, "fast-import", "--quiet"))
	var layers []model.Layer
	for commit := range strings.FieldsSeq(f.user("git for-each-ref --format='%%(objectname)' refs/changes")) {
		layers = append(layers, layerOf("Edit", model.Patch{Base: f.base, Commit: commit}))
	}
	return f, layers
}

// reportGrowth reports how many times as long 1,000 layers take as 100.
func reportGrowth(b *testing.B, prepare func(f *fixture, layers []model.Layer) (timed func())) {
	took := map[int]time.Duration{}
	for b.Loop() {
		for _, n := range []int{100, 1000, 100} { // on both sides, against a load that drifts
			timed := prepare(manyLayers(b, n))
			start := time.Now()
			timed()
			took[n] += time.Since(start)
		}
	}
	b.ReportMetric(2*took[1000].Seconds()/took[100].Seconds(), "1000/100")
	b.ReportMetric(took[1000].Seconds()/float64(b.N), "ms/layer")
}

func BenchmarkStack(b *testing.B) {
	reportGrowth(b, func(f *fixture, layers []model.Layer) func() {
		return func() { f.equal(len(f.stack(f.base, layers...).Commits), len(layers)) }
	})
}

func TestABranchIsHeldUntilItsWorktreeLeavesIt(t *testing.T) {
	f := newFixture(t)
	next := f.change(f.base, "echo A >a").Commit
	f.user("git worktree add -q ../look -b %s", resultBranch)
	holder, _ := errors.AsType[*CheckedOutError](f.Move(f.ctx, resultBranch, f.base, next))
	f.equal([]bool{holder.Dir == f.dir+"/look", exists(holder.HeadFile), f.Holds(f.ctx, holder)}, []bool{true, true, true})
	f.user("git -C ../look switch -q --detach")
	f.equal(f.Holds(f.ctx, holder), false)
	f.ok(f.Move(f.ctx, resultBranch, f.base, next))
}
