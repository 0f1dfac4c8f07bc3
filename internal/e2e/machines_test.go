package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"rouse/internal/testkit/quick"

	"rouse/model"
)

func needs(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip("needs " + program)
	}
}

func TestFilesOfRootStopNeitherMergingNorGC(t *testing.T) {
	t.Parallel()
	needs(t, "setpriv")
	r := newRig(t)
	r.sh("echo build >.gitignore; git add .; git commit -qm ignore; mkdir $T/bin; cp $(command -v rouse) $T/bin")
	r.configure("jobs: 1")
	// The test is the container, and rouse runs as a plain user.
	gates := []gate{r.gate("check"), r.gate("first"), r.gate("second")}
	r.write("../container", `test ! -e build || exit 1
name=${ROUSE_WORK:-check}; mkdir $T/$name.once || exit 0
[ $name = check ] || until [ -e $T/checked ]; do sleep 0.05; done
echo $PWD >$T/where; read _ <$T/$name`)
	r.plan(`check: sh $T/container
work: [{id: first, run: sh $T/container && touch first}, {id: second, needs: first, run: sh $T/container && touch second}]`)
	if err := r.command("sh", "-c", "chmod 755 $T/..; chown -R 65534:65534 $T").Run(); err != nil || os.Getuid() != 0 {
		t.Skip("only root can leave files of another user")
	}
	const rouse = "PATH=$T/bin:$PATH setpriv --reuid=65534 --regid=65534 --clear-groups rouse "
	t.Cleanup(func() { _ = r.command("sh", "-c", rouse+"stop g;"+rouse+"shutdown").Run() }) // they may have ended
	r.sh(rouse + "run -d $T/g.yaml")
	for _, gate := range gates {
		open := gate.reached()
		r.sh(`cd "$(cat $T/where)"; mkdir build; touch build/out $T/checked`)
		open()
	}
	r.contains(r.sh(rouse+"wait g;"+rouse+"events g"), "2/2 succeeded", "only another user")
	r.contains(r.sh(rouse+"gc"), "sudo rm -rf")
	equal(t, "left on disk", r.sh("cd $HOME/.local/state/rouse; ls; find leftovers -type f | grep -c ."), "leftovers\n3")
	r.sh("rm -r $HOME/.local/state/rouse/leftovers/*;" + rouse + "gc; test ! -e $HOME/.local/state/rouse/leftovers")
}

func TestTooFewFileDescriptorsOnlySlowAGraphDown(t *testing.T) {
	quick.SkipSlow(t)
	t.Parallel()
	r := newRig(t)
	r.plan("work: [{id: i, each: [" + numbersTo(5) + "], run: touch $ROUSE_ITEM}]")
	r.contains(r.sh("ulimit -n 40; rouse run -j 5 $T/g.yaml"), "5/5 succeeded")
	equal(t, "files", len(strings.Fields(r.filesOf("rouse/g/result"))), 6)
	equal(t, "claims", len(r.status("g").Claims), 5)
}

func TestTooFewInodesPauseAGraphUntilThereAreMore(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if r.command("sh", "-ec", "mkdir $HOME/.local; mount -t tmpfs -o size=1g,nr_inodes=100 none $HOME/.local").Run() != nil {
		t.Skip("needs to mount a file system")
	}
	t.Cleanup(func() { r.leave(); r.sh("umount -l $HOME/.local") })
	r.rouse("run", "-d", r.plan("work: [{id: a, run: touch a}]"))
	s := r.until("g", func(s status) bool { return s.Status == model.GraphPaused })
	r.contains(s.item("a").Reason, "inodes")
	r.sh("mount -o remount,nr_inodes=5000 $HOME/.local")
	r.untilItem("g", "a", model.Succeeded)
}

func TestAGraphComesThroughTheHarshestGCWhole(t *testing.T) {
	quick.SkipSlow(t)
	t.Parallel()
	r := newRig(t)
	gc := r.command("sh", "-c", "for i in $(seq 40); do git gc -q --prune=now; git worktree prune; done; true")
	r.must(gc.Start())
	r.rouse("run", r.plan("check: 'true'\nwork: [{id: i, each: ["+numbersTo(10)+"], run: echo $ROUSE_ITEM >$ROUSE_ITEM}]"))
	r.must(gc.Wait())
	equal(t, "files", len(strings.Fields(r.filesOf("rouse/g/result"))), 11)
	equal(t, "damage", r.sh("git fsck --no-dangling --no-reflogs"), "")
}

func TestAResultThatGCPrunedBeforeItsBranchMovedIsBuiltAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gate := r.gate("hold")
	r.rouse("run", "-d", r.plan("work: [{id: a, run: touch a}, {id: b, run: touch b; read _ <$T/hold}]"))
	r.untilItem("g", "a", model.Succeeded)
	r.sh("git switch -q rouse/g/result")
	gate.open()
	r.until("g", func(s status) bool { return strings.Contains(s.item("b").Reason, "checked out") })
	r.sh("git gc -q --prune=now; git switch -q main")
	r.untilItem("g", "b", model.Succeeded)
	equal(t, "result", r.filesOf("rouse/g/result"), "README a b")
}
