package fleet_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rouse/executor"
	"rouse/internal/fleet/hub"
	"rouse/internal/fleet/packs"
	"rouse/internal/worker"
	"rouse/model"
)

func TestARunGetsTheWorkersVariablesAndNothingRestsOnTheHub(t *testing.T) {
	h := newSite(t, 1).newHost(`git config core.compression 0; echo tracked-secret >code; printf '.env\nkeys/\n' | tee .gitignore >.worktreeinclude
		mkdir keys; echo included-secret >.env; echo 'echo signed' >keys/sign; chmod +x keys/sign; ln -s sign keys/alias; echo '*.tmp' >>.git/info/exclude`)
	machine := h.Invite("box", 1)
	machine.Env = append(machine.Env, "OWN=mine", "TOKEN=overruled")
	h.sh(machine.Home, "git config --file .gitconfig core.compression 0")
	w, req := h.join(machine), h.request(h.base)
	req.Env = []string{"TOKEN=passed-secret", "ODD=\xff"}
	h.equal(h.play(w, req, `echo $OWN $TOKEN $ROUSE_WORKER; cat .env; keys/alias; test "$HOME" = `+machine.Home+`; test "$ODD" = "$(printf '\377')"
		cp .env copy; touch x.tmp; git add -f .env; git commit -qm leak`), "mine passed-secret box included-secret signed")
	saved := must(h.save(w, saving(req)))
	h.equal(saved.Files, []string{"copy"})
	h.equal(h.git("rev-parse "+req.Branch), saved.Commit)

	h.sh(h.repo.Root, "echo newer-secret >.env")
	h.equal(h.play(w, h.request(h.base), "cat .env"), "newer-secret")
	h.equal(h.Parcels("box"), 0)
	h.equal(h.Holds("packs-box"), true)
	for _, secret := range []string{"-secret", h.repo.Root} {
		h.equal(h.Holds(secret), false)
	}
	h.equal(h.sh(machine.Home, "grep -rlaF -e "+h.repo.Root+" -e "+h.graph+" . || true"), "")
}

func TestAParcelIsOfNoUseWithoutItsKey(t *testing.T) {
	h := newSite(t, 1).newHost("git config core.compression 0; echo tracked-secret >code")
	h.Start()
	link := must(hub.Connect(h.ctx, h.Key))
	defer link.Close()
	bucket := must(packs.Open(h.ctx, link, "box"))
	parcel := must(bucket.Send(h.ctx, packs.Repo{Dir: h.repo.CommonDir}, packs.Selection{Wants: []string{h.base}}))
	h.equal(h.Holds(parcel.Name), true)
	h.equal(h.Holds("tracked-secret"), false)
	empty := t.TempDir()
	h.sh(empty, "git init -q --bare")
	h.ok(bucket.Receive(h.ctx, packs.Repo{Dir: empty}, parcel, packs.FromWorker))
	h.equal(h.sh(empty, "git show "+h.base+":code"), "tracked-secret")
}

func TestLargeThingsCrossAndOnlyMissingObjectsDo(t *testing.T) {
	h := newSite(t, 1).newHost("head -c 5000000 /dev/urandom >large; for i in $(seq 200); do echo $i >f$i; done")
	machine := h.Invite("box", 1)
	w, req := h.join(machine), h.request(h.base)
	req.Handouts = []worker.Handout{{Name: "notes", Text: strings.Repeat("x", 3<<20)}}
	h.play(w, req, "test $(wc -c <"+model.HandoutFolder+"/notes) = 3145728; seq 600000 >numbers; cat numbers; head -c 3000000 /dev/urandom >other; for f in f*; do echo more >>$f; done")
	h.equal(len(must(w.Diff(h.ctx, req.Tree, h.base))) > 1<<20, true)
	saved := must(h.save(w, saving(req)))
	h.git("fsck --no-dangling")
	h.sh(h.repo.Root, "git show "+saved.Commit+":numbers | cmp - "+req.Run.OutputPath())
	must(w.Release(h.ctx, worker.ReleaseRequest{Graph: h.graph, RescueRefs: model.RescueRefs("g")}))

	// The hub now has no room for either large file, and the next graph needs none.
	h.Nodes[0].Kill()
	h.Limit("1MB")
	h.Start()
	h.graph += "-next"
	req = h.request(h.sh(h.repo.Root, "echo b >a; git commit -qam next; git rev-parse HEAD"))
	h.equal(h.play(w, req, "cat a; wc -c <large; echo c >a"), "b 5000000")
	h.equal(must(h.save(w, saving(req))).Files, []string{"a"})
}

func TestAFullHubHoldsWork(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	h.Limit("2MB")
	w, req := h.join(h.Invite("box", 2)), h.request(h.base)
	h.play(w, req, "head -c 4000000 /dev/urandom >large")
	_, err := h.save(w, saving(req))
	h.mentions(err, "on box: "+packs.ErrFull.Error())
	_, passes := errors.AsType[worker.PassingError](err)
	h.equal(passes, true)

	other := h.request(h.sh(h.repo.Root, "head -c 4000000 /dev/urandom >own; git add own; git commit -qm large; git rev-parse HEAD"))
	other.Name, other.Branch = "u", ""
	_, err = w.Prepare(h.ctx, other)
	h.equal(err, packs.ErrFull)
	h.equal(h.Parcels("box"), 0)

	h.Nodes[0].Kill()
	h.Limit("1GB")
	h.Start()
	h.equal(h.git("cat-file -s "+must(h.save(w, saving(req))).Commit+":large"), "4000000")
	h.equal(h.play(w, other, "wc -c <own"), "4000000")
}

func TestAHubWhoseDiskHasFilledGoesOnOnceThereIsRoom(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	h.sh(h.Dir, "mkdir "+h.Store()+"; mount -t tmpfs -o size=8m none "+h.Store())
	t.Cleanup(func() { h.equal(exec.Command("umount", "--lazy", h.Store()).Run(), nil) })
	w, req := h.join(h.Invite("box", 1)), h.request(h.base)
	h.play(w, req, "head -c 4000000 /dev/urandom >large")
	h.sh(h.Store(), "head -c 6000000 /dev/zero >other")
	_, err := h.save(w, saving(req))
	h.equal(err, packs.ErrStuck)
	h.sh(h.Store(), "rm other")
	h.equal(h.git("cat-file -s "+must(h.save(w, saving(req))).Commit+":large"), "4000000")
}

func TestOutputIsReadOnTheHostAsItComesAndAfterTheWorkerHasGone(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	machine, local := h.Invite("box", 1), worker.NewMachine(h.repo)
	w, req := h.join(machine), h.request(h.base)
	must(w.Prepare(h.ctx, req))
	h.sh(machine.Home, "mkfifo gate")
	h.ok(w.Start(h.ctx, req.Run, worker.Launch{Script: `echo 'a:1:1: undefined: Send'; cat "$HOME/gate"; exit 1`, Tree: req.Tree}))
	ended := make(chan error)
	go func() { _, err := w.Wait(h.ctx, req.Run, nil); ended <- err }()
	h.equal(string(must(local.Read(h.ctx, req.Run, 0, true)).Text), "a:1:1: undefined: Send\n")
	h.sh(machine.Home, "echo last >gate")
	h.ok(<-ended)
	machine.Kill()
	h.mentions(must(local.Explain(h.ctx, req.Run, h.base)).Headline, "undefined: Send")

	next := h.request(h.base)
	next.Handouts = []worker.Handout{{Name: "log", Log: req.Run}}
	h.equal(h.play(h.join(h.Invite("other", 1)), next, "tail -1 "+model.HandoutFolder+"/log"), "last")
}

func TestLateAndFlawedWorkMovesNoBranch(t *testing.T) {
	h := newSite(t, 1).newHost(":")
	w, req := h.join(h.Invite("box", 1)), h.request(h.base)
	h.play(w, req, "echo late >a")
	late := saving(req)
	late.Ref, late.Late = model.RescueRef("g", "late", 2), true
	must(h.save(w, late))
	h.equal(h.git("show "+late.Ref+":a"), "late")
	h.equal(h.git("branch --list 'rouse/*'"), "")

	req = h.request(h.base)
	h.play(w, req, "ln -s a link; git update-index --add --cacheinfo 120000,$(printf a | git hash-object -w --stdin),x; "+
		`git reset -q --soft $(printf 'tree %s\nparent %s\nauthor nobody 1 +0000\ncommitter nobody 1 +0000\n\nflawed\n' $(git write-tree) $(git rev-parse HEAD) | git hash-object -w -t commit --literally --stdin)`)
	_, err := h.save(w, saving(req))
	_, kept := errors.AsType[*worker.KeptError](err)
	h.equal(kept, true)
	h.mentions(err, "stays on box")
	h.equal(h.git("branch --list 'rouse/*'"), "")
}

func TestReleaseLeavesOnlyCommitsOnTheWorkerAndBringsHomeWhatNeverCame(t *testing.T) {
	h := newSite(t, 1).newHost("echo .env | tee .gitignore >.worktreeinclude; echo included-secret >.env")
	h.Limit("1MB")
	machine := h.Invite("box", 1)
	w, req := h.join(machine), h.request(h.base)
	h.play(w, req, "head -c 2000000 /dev/urandom >large")
	_, err := h.save(w, saving(req))
	h.mentions(err, "no room")
	release := worker.ReleaseRequest{Graph: h.graph, RescueRefs: model.RescueRefs("g")}
	_, err = w.Release(h.ctx, release)
	h.mentions(err, "no room")

	h.Nodes[0].Kill()
	h.Limit("1GB")
	h.Start()
	must(repeat(h.ctx, func() (worker.Released, error) { return w.Release(h.ctx, release) }))
	h.equal(h.git("cat-file -s "+model.RescueRefs("g")+"/"+req.Run.ID+"-1-box:large"), "2000000")
	h.equal(h.sh(machine.Disk(), "ls */graphs; cd */mirror; git for-each-ref --format='%(refname)'; git worktree list | wc -l; grep -rl included-secret ../.. || true"), "refs/sent/last 1")
	h.equal(h.Parcels("box"), 0)
}

func TestAShallowCloneTravelsAlsoOnceItIsDeepened(t *testing.T) {
	h := newSite(t, 1).newHost("git add a; git commit -qm oldest; echo b >a; git commit -qam older; echo c >a")
	clone := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "clone")
	h.sh(h.repo.Root, "git clone -q --depth 1 file://$PWD "+clone)
	h.repo = must(executor.Locate(clone))
	h.Fleet = h.dial(h.repo)
	h.ok(h.Vet(h.ctx, h.base))
	w, req := h.join(h.Invite("box", 1)), h.request(h.base)
	h.equal(h.play(w, req, "git log --format=%s; echo d >a"), "base")
	h.equal(h.git("show "+must(h.save(w, saving(req))).Commit+":a"), "d")

	req = h.request(h.sh(clone, "git fetch -q --unshallow; git rev-parse HEAD^"))
	h.equal(h.play(w, req, "git log --format=%s; cat a"), "older oldest b")
}

func TestARepositoryWithLongerIDsTravels(t *testing.T) {
	h := newSite(t, 1).newHost("rm -rf .git; git init -q --object-format=sha256")
	w, req := h.join(h.Invite("box", 1)), h.request(h.base)
	h.play(w, req, "echo b >a")
	h.equal(h.git("show "+must(h.save(w, saving(req))).Commit+":a"), "b")
}

func TestWhatCannotTravelIsRefused(t *testing.T) {
	s := newSite(t, 1)
	for script, why := range map[string]string{
		"mkdir art; echo '*.psd filter=lfs -text' >art/.gitattributes":                                     "Git LFS",
		"echo 'keys/** filter=crypt' >.gitattributes; git config filter.crypt.clean cat":                   "the git filter crypt",
		"git init -q lib; git -C lib commit -q --allow-empty -m lib; git add lib 2>/dev/null":              "the submodule lib",
		"git config remote.origin.promisor true":                                                           "partial clone",
		"echo big | tee .gitignore >.worktreeinclude; truncate -s 300M big":                                "lists 300 MiB",
		"printf '# *.psd filter=lfs\\n*.c filter=unset\\n' >.gitattributes; git config filter.x.clean cat": "<nil>",
	} {
		h := s.newHost(script)
		h.mentions(h.Vet(h.ctx, h.base), why)
	}
}
