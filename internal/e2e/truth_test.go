package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"rouse/internal/testkit/quick"

	"rouse/internal/testkit/lab"
	"rouse/model"
)

func (r *rig) needs(program string) {
	if _, err := exec.LookPath(program); err != nil {
		r.Skip(err)
	}
}

func TestALineThatFailsIsNotHiddenByTheNext(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure(`check: "test ! -e bad\ntrue"` + "\n" + `notify: "false\necho told >$T/notice"`)
	r.exits(1, "run", r.plan(`work:
  - {id: command, run: "false\ntrue"}
  - {id: aside, worktree: false, run: "false\ntrue"}
  - {id: own, run: "echo >own", check: "false\ntrue"}
  - {id: checked, run: "echo >bad"}
  - {id: spared, run: "false || true\nfalse | cat\nfalse && true\n! true\necho >spared"}`))
	r.expect(r.status("g"), "command:failed aside:failed own:failed checked:failed spared:succeeded")
	r.poll("the notice", func() bool { return r.scratch("notice") != "" })
	for _, key := range []string{"setup", "check"} {
		r.configure(key + `: "false\ntrue"`)
		r.contains(r.exits(1, "doctor"), "FAIL  "+key)
	}
}

func TestEverythingInATreeGetsThatTreesPlaces(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("bin/probe", "#!/bin/sh\n"+`test "$0 $SRC $MADE" = "$PWD/bin/probe $PWD/src $PWD/made" && echo "$1" >>"$T/probed"`+"\n")
	r.write("bin/agent", "#!/bin/sh\nexit 1\n")
	r.write("src/code", "")
	r.write(".gitignore", "made\nrouse.yaml\n")
	r.sh("git add -A; git commit -qm more; ln -s repo ../link")
	r.write("bin/agent", "#!/bin/sh\nprobe agent && echo >a\n")
	r.write(".git/hooks/pre-commit", "#!/bin/sh\ntest -d made\n")
	r.write("rouse.yaml", "setup: probe setup; mkdir -p made\ncheck: probe check\nagents: {mine: {harness: command, command: [agent]}}")
	r.Env = append(r.Env, "PATH="+r.Repo+"/bin:"+r.sh("echo $PATH"), "SRC="+r.T+"/link/src", "MADE="+r.Repo+"/made")
	r.rouse("doctor")
	r.rouse("run", r.plan("work: [{id: a, prompt: Go.}, {id: b, run: probe command; echo >b, check: probe own}]"))
	r.rouse("land", "g")
	equal(t, "probed", r.sh("sort -u $T/probed | xargs"), "agent check command own setup")
}

// editable is a Python project whose active environment, at home, imports the checkout.
func editable(t *testing.T, home string) *rig {
	r := newRig(t)
	r.needs("python3")
	r.write("src/shop.py", "total = 2\n")
	r.write(".gitignore", ".venv\n__pycache__\n")
	r.write("install", `python3 -m venv --without-pip "$1"; echo "$PWD/src" >"$(echo "$1"/lib/python*/site-packages)/shop.pth"`)
	home = r.sh("git add -A; git commit -qm shop; sh -e install " + home + "; cd " + home + "; pwd")
	r.Env = append(r.Env, "VIRTUAL_ENV="+home, "PATH="+home+"/bin:"+r.sh("echo $PATH"))
	r.part("bad", "echo not Python at all >src/shop.py")
	return r
}

const (
	importsShop = `python3 -c "import shop"`
	badAndGood  = "repairs: 0\nwork: [{id: bad, prompt: Go.}, {id: good, prompt: Go.}]"
)

func TestAnEditableInstallIsRefusedUntilItIsCured(t *testing.T) {
	t.Parallel()
	for home, cure := range map[string]string{
		".venv":  "setup: sh -e install .venv\ncheck: " + importsShop,
		"$T/env": `check: export PYTHONPATH="$PWD/src"; ` + importsShop,
	} {
		t.Run(strings.Trim(home, ".$T/"), func(t *testing.T) {
			t.Parallel()
			r := editable(t, home)
			r.configure("setup: touch $T/ran\ncheck: " + importsShop)
			r.rouse("session", "add", "mine", "--log", "none", "--deliver", "true")
			for _, refusal := range []string{r.exits(1, "doctor"), r.exits(2, "run", r.plan(badAndGood)), r.exits(2, "run", "--goal", "Go."), r.firstUpdate(".")} {
				r.contains(refusal, "shop.pth", "PYTHONPATH=", "setup:")
			}
			r.sh("test ! -e $T/ran")
			r.configure(cure)
			r.rouse("doctor")
			r.exits(1, "run", r.plan(badAndGood))
			r.expect(r.status("g"), "bad:failed good:succeeded")
			equal(t, "the person's import", r.sh(`python3 -c "import shop; print(shop.__file__)"`), r.Repo+"/src/shop.py")
		})
	}
}

// firstUpdate is the answer to a supervisor, started in dir, that asks for a new graph.
func (r *rig) firstUpdate(dir string) string {
	r.write("../calls", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"update_agent_graph","arguments":{"addWork":[{"workId":"a","instruction":"Go."}]}}}
`)
	r.gate("answered")
	return r.sh(`{ cat $T/calls; read _ <$T/answered; } | rouse -C ` + dir + ` mcp --session mine | { grep -m1 '"id":2' || true; echo >$T/answered; }`)
}

func TestACheckWaitsWhenANewHostsEnvironmentWouldTestTheCheckout(t *testing.T) {
	quick.SkipSlow(t)
	t.Parallel()
	r := editable(t, "$T/env")
	active, gate := r.Env, r.gate("gate")
	r.Env = append(r.Env, "PYTHONPATH="+r.Repo+"/src")
	r.configure("check: " + importsShop)
	r.part("bad", "read _ <$T/gate; echo not Python at all >src/shop.py")
	r.rouse("run", "-d", r.plan(badAndGood))
	open := gate.reached()
	r.untilItem("g", "good", model.Succeeded)
	r.killHost()
	r.Env, active = active, r.Env
	r.rouse("resume", "g")
	open()
	r.poll("the check to be held", func() bool { return strings.Contains(r.rouse("status", "g"), "shop.pth") })
	r.Env = active
	r.exits(1, "run", r.plan(badAndGood))
	r.expect(r.status("g"), "bad:failed good:succeeded")
}

func TestSettingsInASubfolderAreNotPassedOver(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("apps/web/rouse.yaml", "check: 'false'")
	r.write("apps/web/src/code", "")
	plan := r.plan("work: [{id: a, run: echo >a}]")
	for _, refusal := range []string{r.exits(2, "-C", "apps/web", "run", plan), r.exits(1, "-C", "apps/web/src", "doctor"), r.firstUpdate("apps/web")} {
		r.contains(refusal, "web/rouse.yaml", "cd 'apps/web'")
	}
	r.rouse("-C", "apps", "run", plan)
}

const personsGit = `git config --global --list; cd .git; cat config info/exclude; find hooks -type f ! -name '*.sample' -exec cksum {} +`

func TestTwentyRunsAndDoctorLeaveHooksAndSettingsAlone(t *testing.T) {
	quick.SkipSlow(t)
	t.Parallel()
	r := newRig(t)
	r.write(".git/hooks/pre-commit", "#!/bin/sh\n")
	r.write("../meddle", `git config core.hooksPath .husky; git config user.name "Bot $$"
		cd "$(git rev-parse --git-common-dir)"; echo 'exit 1' | tee hooks/pre-commit >hooks/commit-msg; echo '*.c' >>info/exclude`)
	r.configure("jobs: 20\nsetup: sh -e $T/meddle\ncheck: sh -e $T/meddle")
	plan, before := "work:\n", r.sh(personsGit)
	for i := range 10 {
		plan += fmt.Sprintf("  - {id: a%d, prompt: Go.}\n  - {id: c%[1]d, run: sh -e $T/meddle; echo >%[1]d.c}\n", i)
	}
	r.rouse("doctor")
	r.rouse("run", r.plan(plan))
	r.rouse("land", "g")
	equal(t, "the person's", r.sh(personsGit), before)
	equal(t, "authors", r.sh("git log --format=%an | uniq"), "user")
	equal(t, "files", r.sh("git ls-files | wc -l"), "21")
}

func TestAnAgentsSettingsArePutBackByTheNextHost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	gate, before := r.gate("gate"), r.sh(personsGit)
	r.part("a", `git config user.name Bot; git config --global user.email bot@example.com
		echo "$PWD/.venv/lint" >"$(git rev-parse --git-path hooks)/pre-commit"; read _ <$T/gate; echo >a`)
	r.rouse("run", "-d", r.plan("work: [{id: a, prompt: Go.}]"))
	open := gate.reached()
	r.killHost()
	open()
	r.rouse("wait", "g")
	r.contains(r.flagsOf("a"), "user.name, which", "user.email, which", "pre-commit, which")
	equal(t, "the person's", r.sh(personsGit), before)
}

func TestLFSObjectsThatACommandCommitsOutlastItsTree(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.needs("git-lfs")
	before := r.sh(personsGit)
	r.rouse("run", r.plan("work: [{id: a, run: git lfs install --local; git lfs track big; echo content >big; git add -A; git commit -qm big}]"))
	equal(t, "the person's", r.sh(personsGit), before)
	equal(t, "objects", r.sh("find .git/lfs/objects -type f -exec cat {} +"), "content")
}

func TestRealClaudeKeepsYourRulesAfterSetupAndLosesItsIdentity(t *testing.T) {
	r := newRealRig(t)
	r.write(".claude/settings.local.json", `{"permissions": {"allow": ["Bash(git config:*)"]}}`)
	before := r.sh("cat .git/config")
	r.On("name yourself", lab.Run("git config user.name Bot"), lab.Write("a", "a\n"), lab.Say("Done."))
	r.rouse("run", r.plan("setup: git config setup.ran yes\nwork: [{id: a, agent: claude, prompt: Please name yourself.}]"))
	equal(t, "flags", r.flagsOf("a"), "it changed your git setting user.name, which rouse has put back")
	equal(t, "settings", r.sh("cat .git/config"), before)
}

func TestDoctorFailsWithNoIdentity(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.contains(r.rouse("doctor"), "user <user@example.com>")
	r.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n")
	r.contains(r.exits(1, "doctor"), "FAIL  identity", "git config --global user.email")
}

func TestWhereNoSocketCanBeMadeDoctorAndRunSayWhy(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.needs("strace")
	for _, command := range []string{"doctor", "run " + r.plan("work: [{id: a, run: 'true'}]")} {
		r.contains(r.sh("! strace -f -qq -o /dev/null -e trace=bind -e inject=bind:error=EOPNOTSUPP rouse "+command), "Unix socket", "local disk")
	}
}
