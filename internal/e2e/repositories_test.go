package e2e

import "testing"

func TestAGraphGetsTheThingsOfTheCheckoutThatItWasMadeIn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh(`git clone -q . $T/lib; git -c protocol.file.allow=always submodule -q add $T/lib lib
		printf '.env\nhooks\n' >.gitignore; echo .env >.worktreeinclude; git add .; git commit -qm more
		git config core.hooksPath hooks; git worktree add -q ../other -b topic
		echo production >.env; cd ../other; echo scratch >.env; echo 'README merge=union' >.gitattributes
		git -c protocol.file.allow=always submodule -q update; cd lib; echo unpushed >README; git commit -qam unpushed; cd ..; git commit -qam lib`)
	r.write("hooks/commit-msg", "#!/bin/sh\nexit 1\n")
	r.write("../other/hooks/commit-msg", "#!/bin/sh\necho hooked >\"$1\"\n")
	hold := r.gate("hold")
	r.rouse("run", "-d", "--graph", "first", r.plan("check: grep production .env\nwork: [{id: a, run: read _ <$T/hold}]"))
	defer hold.reached()()

	r.rouse("-C", "../other", "run", r.plan(`check: grep scratch .env && grep unpushed lib/README
work: [{id: i, each: [1, 2], run: cat .env >>README; echo $ROUSE_ITEM >>README}]`))
	r.rouse("land", "g")
	equal(t, "what landed", r.sh("git show topic:README | sort -u | xargs; git log -1 --format=%s topic"), "1 2 hello scratch\nhooked")
}

func TestABuildCacheThatGoesByFileTimesNeverServesAnotherTreesBuild(t *testing.T) {
	t.Parallel()
	needs(t, "make")
	for name, out := range map[string]string{"kept in the tree": "cache", "shared by all trees": "$(T)/cache"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.write("Makefile", "OUT = "+out+"\nfresh: $(OUT)/a $(OUT)/b\n\tcmp a $(OUT)/a && cmp b $(OUT)/b || echo $$PWD >>$(T)/stale\n"+
				"$(OUT)/%: %\n\tmkdir -p $(OUT); cp $< $@\n")
			r.sh("echo a >a; echo b >b; echo cache >.gitignore; git add .; git commit -qm make")
			r.configure("jobs: 1\nworktrees: {keep: [cache]}")
			// No two builds overlap, which a shared cache could not bear.
			r.rouse("run", "--graph", "one", r.plan("work: [{id: a, merge: false, run: make; sleep 0.02; echo A >a; make}, {id: b, run: make; sleep 0.02; echo B >b; make}]"))
			for graph, file := range map[string]string{"two": "a", "three": "b"} {
				r.rouse("run", "--graph", graph, r.plan("work: [{id: i, run: echo "+graph+" >"+file+", check: make}]"))
				r.rouse("run", "--graph", graph+"-checked", r.plan("check: make\nwork: [{id: i, run: echo checked >"+file+"}]"))
			}
			equal(t, "trees that were served another build", r.scratch("stale"), "")
		})
	}
}

func TestGraphsThatLandAtOnceAllLand(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	graphs := []string{"a", "b", "c", "d"}
	for _, graph := range graphs {
		r.rouse("run", "--graph", graph, r.plan("work: [{id: i, run: touch "+graph+"}]"))
	}
	var landings []*process
	for _, graph := range graphs {
		landings = append(landings, r.start("land", graph))
	}
	for _, landing := range landings {
		r.contains(landing.wait().String(), "landed 1 commit")
	}
	equal(t, "main, and what is uncommitted", r.filesOf("main")+r.sh("git status --porcelain"), "README a b c d")
}

func TestFollowingTheAdviceOfARefusedLandingBringsNothingBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh("echo TOKEN=dummy >secret; git add .; git commit -qm oops")
	r.configure("")
	r.part("a", "if [ $N = 1 ]; then echo item >>README; else printf 'hello\\nmine\\nitem\\n' >README; fi")
	r.rouse("run", r.plan("work: [{id: a, prompt: Go.}]"))
	r.sh("git rm -q secret; echo mine >>README; git commit -qa --amend -m mended")
	r.contains(r.exits(1, "land", "g"), "rouse sync g")
	r.rouse("sync", "g")
	r.rouse("land", "g")
	equal(t, "history and text", r.sh("git log --oneline --full-history -- secret; xargs <README"), "hello mine item")
}
