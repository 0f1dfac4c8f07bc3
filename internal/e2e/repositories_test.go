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
