package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func (r *rig) hook(name, script string) { r.write(".git/hooks/"+name, "#!/bin/sh\n"+script+"\n") }

func TestLandingOnANewBranchLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan(twoItems))
	r.sh("echo theirs >a; git add a; git commit -qm newer; echo mine >b; git branch taken; git branch in/use")
	checkout := func() string { return r.sh("git status -sb; git rev-parse HEAD; cat a b") }
	before := checkout()
	for _, name := range []string{"", "a b", "a..b", "-x", "HEAD", "@{-1}", "x/", "rouse", "rouse/g/result", "refs/heads/x", "a\nb"} {
		r.exits(2, "land", "g", "--branch="+name)
	}
	for name, why := range map[string]string{"main": "exists", "taken": "--onto taken", "in": "beside in/use", "taken/x": "beside taken"} {
		r.contains(r.exits(1, "land", "g", "--branch", name), why)
	}
	r.contains(r.exits(1, "land", "g", "--branch", "pr", "--onto", "main"), "conflicts", "rouse sync --onto main g")

	r.contains(r.rouse("land", "g", "--branch", "team/pr"), "2 commits on the new branch team/pr")
	r.contains(r.rouse("land", "g", "--branch", "team/pr"), "already has")
	equal(t, "the branch", r.sh("git log --format=%an team/pr | xargs; git diff team/pr rouse/g/result"), "user user user")
	r.sh("rouse add g --run 'touch c'; rouse wait g")
	r.contains(r.rouse("land", "g", "--branch", "team/pr"), "1 commit on team/pr")
	r.rouse("drop", "g", "b")
	r.contains(r.exits(1, "land", "g", "--branch", "team/pr"), "before a sync or a drop")
	equal(t, "checkout", checkout(), before)
}

func TestANewBranchFollowsASyncAndBringsBackNothingAmendedAway(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh("touch secret; git add .; git commit -qm oops")
	r.rouse("run", r.plan(twoItems))
	r.sh("git mv secret fine; git commit -q --amend -m mended")
	r.rouse("land", "g", "--branch", "first")
	equal(t, "first", r.filesOf("first"), "README a b fine")

	r.sh("git switch -qc ahead; touch newer; git add .; git commit -qm newer; git tag next; git switch -q main")
	r.rouse("sync", "g", "--onto", "next")
	r.contains(r.exits(1, "land", "g", "--branch", "first"), "before a sync")
	r.rouse("land", "g", "--branch", "second")
	equal(t, "second", r.sh("git rev-parse second~2"), r.sh("git rev-parse next"))
}

func TestWhatAHookRewritesIsCheckedBeforeItLands(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan("check: '! grep -qs broken a'\n"+twoItems))
	r.hook("pre-commit", "cp $T/style a; git diff --quiet")
	r.sh("echo broken >$T/style")
	said := r.exits(1, "land", "g")
	r.contains(said, "the check fails", "your hooks have rewritten it")
	equal(t, "names a sync, which would not help", strings.Contains(said, "sync"), false)
	r.contains(r.rouse("land", "g", "--no-verify", "--branch", "plain"), "2 commits")
	r.sh("echo tidy >$T/style")
	r.contains(r.rouse("land", "g"), "2 commits", "hooks rewrote files", "check passed again")
	equal(t, "landed", r.sh("git show plain:a main~:a; cat a; git status -s"), "a\ntidy\ntidy")
}

func TestLandingAnEmptyResultClosesNoDoors(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan("work: [{id: try, each: [1, 2], merge: false, run: 'echo $ROUSE_ITEM >answer'}]"))
	r.contains(r.rouse("land", "g")+r.rouse("land", "g", "--branch", "pr"), "nothing was landed")
	equal(t, "landed, or a branch", r.status("g").Landed+r.sh("git branch --list pr"), "")
	r.contains(r.rouse("gc", "--purge"), "has not landed")
	r.rouse("finish", "g", "try-2")
	r.rouse("land", "g")
	equal(t, "answer", r.sh("cat answer"), "2")
}

func TestGraphsThatLandAtOnceAllArrive(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.hook("commit-msg", ":")
	graphs := []string{"a", "b", "c", "d"}
	for _, id := range graphs {
		r.rouse("run", r.plan(fmt.Sprintf("check: 'true'\nwork: [{id: a, run: touch %s}]", id)), "--graph", id)
	}
	var landings []*process
	for _, id := range append(graphs, "a") {
		landings = append(landings, r.start("land", id))
	}
	for _, landing := range landings {
		if got := landing.wait(); got.Code != 0 {
			t.Error(got)
		}
	}
	equal(t, "checkout", r.sh("git status -s; ls | xargs; git rev-list --count main"), "README a b c d\n5")
}

func TestALandingOrASyncThatIsKilledCanBeRepeated(t *testing.T) {
	t.Parallel()
	for command, points := range map[string]string{
		"land g":             "land-hooked land-rehearsed land-committed land-moved landed",
		"land g --branch pr": "land-hooked land-rehearsed land-committed land-moved landed",
		"sync g":             "synced stacked result-moved merged",
	} {
		for point := range strings.FieldsSeq(points) {
			t.Run(command+" "+point, func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				r.rouse("run", r.plan("check: 'true'\n"+twoItems))
				r.sh("touch newer; git add .; git commit -qm newer")
				r.hook("pre-commit", "echo tidy >a; git diff --quiet")
				args, branch, want := strings.Fields(command), "main", "README a b newer 4"
				r.rouse("shutdown")
				if args[0] == "sync" { // which would start one doomed host after another
					died := r.serveUntil(point)
					sync := r.start(args...)
					died()
					sync.wait()
					r.rouse(args...)
					args = []string{"land", "g"}
				} else {
					equal(t, "exit", r.crashing(point, args...).Code, 1)
				}
				if len(args) > 2 {
					branch, want = "pr", "README a b 3"
				}
				r.rouse(args...)
				equal(t, "landed", r.filesOf(branch)+" "+r.sh("git rev-list --count "+branch+"; git status -s; git fsck --no-dangling"), want)
				equal(t, "a", r.sh("git show "+branch+":a"), "tidy")
				r.contains(r.rouse("gc", "--purge"), "Purged g,")
				equal(t, "left", r.leftOvers(), "")
			})
		}
	}
}

func TestAPassphraseIsTypedAtTheTerminalWhereverTheHostIs(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]struct{ program, script, prompt string }{
		"ssh": {"ssh-agent", `ssh-keygen -q -t ed25519 -N dummy -f ~/key; git config gpg.format ssh; git config user.signingKey '~/key.pub'`, "Enter passphrase for"},
		"gpg": {"pinentry-curses", `mkdir -m 700 $GNUPGHOME; echo "pinentry-program $(command -v pinentry-curses)
			s2k-count 65536" >$GNUPGHOME/gpg-agent.conf
			gpg -q --batch --passphrase dummy --quick-generate-key 'user <user@example.com>' ed25519 sign; gpg-connect-agent reloadagent /bye`, "Passphrase:"},
	} {
		for _, door := range []string{"command", "console"} {
			t.Run(name+" "+door, func(t *testing.T) {
				t.Parallel()
				if _, err := exec.LookPath(key.program); err != nil {
					t.Skip(err)
				}
				r := newRig(t)
				if name == "gpg" { // the path of its socket has to be short
					r.Env = append(r.Env, "GNUPGHOME="+r.sh("mktemp -du /tmp/gpg.XXXXXX"))
					t.Cleanup(func() { r.sh("gpgconf --kill gpg-agent; rm -rf $GNUPGHOME") })
				}
				r.sh(key.script + "; git config commit.gpgSign true")
				r.hook("commit-msg", ":")
				r.rouse("run", "-d", r.plan(twoItems))
				r.rouse("wait", "g")
				r.contains(r.exits(1, "land", "g"), "could not sign")
				var s screen
				if door == "command" {
					s = r.onScreen("land", "g")
				} else {
					s = r.onScreen()
					s.see("finished")
					s.press("L")
					s.see("Land g?")
					s.press("y")
				}
				s.see(key.prompt)
				s.press("d", "u", "m", "m", "y", "enter")
				s.see("landed 2 commits")
				equal(t, "signed", r.sh("git rev-list main | git cat-file --batch | grep -c '^gpgsig'"), "2")
			})
		}
	}
}
