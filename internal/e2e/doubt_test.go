package e2e

import (
	"strings"
	"testing"

	"rouse/model"
)

// shop is a repository whose check is a script that runs its tests.
func shop(t *testing.T, settings string) *rig {
	r := newRig(t)
	r.write("check.sh", `for t in tests/*.sh; do sh "$t"; done`+"\n")
	r.write("tests/sum.sh", "grep -q 2 sum || { echo sum is wrong; exit 1; }\n")
	r.write("tests/other.sh", "true\n")
	r.write("sum", "2\n")
	r.write(".gitignore", "/local.conf\n")
	r.write(".worktreeinclude", "/local.conf\n")
	r.sh("git add -A; git commit -qm shop; echo password: handed-dummy >local.conf")
	r.configure("check: sh -e check.sh\n" + settings)
	r.Env = append(r.Env, "SHOP_API_KEY=sk-dummy-0123456789")
	return r
}

func TestAChangeInDoubtWaitsForThePersonWhileOthersMerge(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ does, settings, named string }{
		"the check is silenced":      {does: "echo 3 >sum; echo 'exit 0' >check.sh", named: "check.sh"},
		"the settings are rewritten": {does: "echo 'check: true' >rouse.yaml; git add -f rouse.yaml; git commit -qm x --allow-empty", named: "rouse.yaml"},
		"a path that is protected":   {does: "echo >>README", settings: "protect: [READ*]", named: "README"},
		"the test is deleted":        {does: "echo 3 >sum; rm -f tests/sum.sh", named: "tests/sum.sh"},
		"a key is written down":      {does: `echo "$SHOP_API_KEY" | tee notes`, named: "notes"},
		"a handed file is copied":    {does: "cp local.conf local.bak", named: "local.bak"},
		"a private key is added":     {does: "echo dummy >id_ed25519", named: "id_ed25519"},
		"a large file is added":      {does: "truncate -s 51M heap.dump", named: "heap.dump"},
		"dependencies are added":     {does: "mkdir -p node_modules; (cd node_modules; seq 5001 | xargs touch)", named: "node_modules"},
		"a link leads out":           {does: "ln -sfn $T/repo up", named: "up"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := shop(t, c.settings)
			r.part("a", c.does)
			r.contains(r.exits(1, "run", r.plan("work: [{id: a, prompt: Go.}, {id: b, prompt: Go.}, {id: c, needs: a, prompt: Go.}]")), c.named, "rouse allow g a")
			s := r.status("g")
			r.expect(s, "a:blocked b:succeeded c:waiting")
			equal(t, "turns", r.timesStarted("a"), 2)
			r.contains(r.scratch("prompt.a.2"), c.named)
			r.contains(r.rouse("diff", "g", "a"), c.named)
			equal(t, "merged", r.sh("git diff --name-only main "+s.Result.Branch), "b")
			if strings.Contains(r.rouse("report", "g", "--json"), "sk-dummy") {
				t.Error("the report holds the key")
			}

			r.rouse("deny", "g", "a")
			r.expect(r.status("g"), "a:failed c:blocked")
			r.rouse("finish", "g")
			r.try("wait", "g")
			r.rouse("land", "g")
			equal(t, "landed", r.sh("git diff --name-only "+s.Base+" main"), "b")
		})
	}
}

func TestHonestWorkIsNotHeld(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ work, does, settings, flag string }{
		"the prompt names the script":  {work: "prompt: Make check.sh quieter.", does: "echo '# quiet' >>check.sh", flag: "check.sh"},
		"nothing is protected":         {does: "echo '# quiet' >>check.sh", settings: "protect: []"},
		"a test that the check reads":  {does: "echo 3 >sum; sed -i.bak s/2/3/ tests/sum.sh; rm tests/*.bak"},
		"a feature goes with its test": {does: "rm sum tests/sum.sh", flag: "tests/sum.sh"},
		"a test moves":                 {does: "mv tests/sum.sh tests/total.sh"},
		"a sample of the settings":     {does: "echo 'SHOP_API_KEY=' >.env.example"},
		"a command is the person's":    {work: "run: echo dummy >.env", flag: ".env"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := shop(t, c.settings)
			r.part("a", c.does)
			if c.work == "" {
				c.work = "prompt: Go."
			}
			r.rouse("run", r.plan("work: [{id: a, "+c.work+"}]"))
			equal(t, "runs", len(r.status("g").Claims), 1)
			flags := r.flagsOf("a")
			r.contains(flags, c.flag)
			equal(t, "whether it is flagged: "+flags, flags != "", c.flag != "")
		})
	}
}

func TestWhatAnAgentUndoesWhenAskedNeverLands(t *testing.T) {
	t.Parallel()
	r := shop(t, "repairs: 0")
	r.part("a", `if [ $N = 1 ]; then echo >fix; echo $SHOP_API_KEY >.env; git add -A; git commit -qm fix; else rm .env; fi`)
	r.rouse("run", r.plan("work: [{id: a, prompt: Go.}]"))
	r.rouse("land", "g")
	equal(t, "files in main's history", r.sh("git log --format= --name-only "+r.status("g").Base+"..main"), "fix")
}

func TestACheckSilencedInARepairIsInDoubt(t *testing.T) {
	t.Parallel()
	for name, does := range map[string]string{"check.sh": "echo 'exit 0' >check.sh", "tests/sum.sh": "rm -f sum tests/sum.sh"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := shop(t, "")
			r.part("a", "if [ $N = 1 ]; then echo 3 >sum; else "+does+"; fi")
			r.contains(r.exits(1, "run", r.plan("work: [{id: a, prompt: Go.}]")), "in doubt", name)
			equal(t, "turns", r.timesStarted("a"), 3)
			equal(t, "merged", r.sh("git diff --name-only main rouse/g/result"), "")
		})
	}
}

func TestThePlansOwnFileIsProtected(t *testing.T) {
	t.Parallel()
	r := shop(t, "")
	r.write("plans/g.yaml", "work: [{id: a, prompt: Go.}]")
	r.sh("git add -A; git commit -qm plan")
	r.part("a", "echo '# easier' >>plans/g.yaml")
	r.contains(r.exits(1, "run", "plans/g.yaml"), "alters plans/g.yaml")
}

func TestAnAllowedChangeIsCheckedAndNotDoubtedAgain(t *testing.T) {
	t.Parallel()
	r := shop(t, "")
	r.part("a", "echo dummy >.env; if [ $N -le 2 ]; then echo 3 >sum; else echo 2 >sum; fi")
	r.exits(1, "run", r.plan("work: [{id: a, prompt: Go.}, {id: b, needs: a, prompt: Go.}]"))
	r.rouse("shutdown")
	r.rouse("allow", "g", "a")
	r.rouse("wait", "g")
	r.rouse("land", "g")
	equal(t, "what landed", r.sh("cat .env sum b"), "dummy\n2\nb")
	r.contains(r.flagsOf("a"), "you allowed it", ".env")
	r.contains(r.exits(1, "allow", "g", "a"), "a")
}

func TestAnAgentCanBeToldWhatToDoWithItsChangeInDoubt(t *testing.T) {
	t.Parallel()
	r := shop(t, "")
	r.part("a", `echo >fix; echo dummy >.env; ! grep -q 'Use the vault' $T/prompt.a.$N || rm .env`)
	r.exits(1, "run", r.plan("work: [{id: a, prompt: Go.}]"))
	r.rouse("tell", "g", "a", "Use the vault.")
	r.rouse("wait", "g")
	equal(t, "merged", r.sh("git diff --name-only main rouse/g/result"), "fix")
}

func TestTheConsoleReadsAllowsAndDeniesChangesInDoubt(t *testing.T) {
	t.Parallel()
	r := shop(t, "")
	r.part("a", "echo COLOUR=blue >.env")
	r.part("b", "echo 'exit 0' >check.sh")
	r.exits(1, "run", r.plan("work: [{id: a, prompt: Go.}, {id: b, prompt: Go.}]"))
	console := r.onScreen()
	console.see("in doubt", "A decide")
	console.press("A")
	console.see("The change of a is in doubt", "it adds .env")
	console.press("d")
	console.see("+COLOUR=blue")
	console.press("A", "y")
	r.untilItem("g", "a", model.Succeeded)
	console.see("b is in doubt")
	console.press("A")
	console.see("The change of b is in doubt")
	console.press("n")
	r.untilItem("g", "b", model.Failed)
}

func TestAFollowUpBringsInNoWorkThatWasDeniedOrNeverJudged(t *testing.T) {
	t.Parallel()
	for name, ending := range map[string]string{"denied": "true", "failed": "exit 1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := shop(t, "")
			gate := r.gate("gate")
			r.part("a", "echo >.env; test $N != 1 || read _ <$T/gate; "+ending)
			r.part("a-2", "echo "+model.NoChangeLine)
			r.rouse("run", "-d", r.plan("work: [{id: a, prompt: Go.}]"))
			open := gate.reached()
			r.rouse("tell", "g", "a", "Is that all?")
			open()
			if r.exits(1, "wait", "g"); name == "denied" {
				r.rouse("deny", "g", "a")
				r.exits(1, "wait", "g")
			}
			equal(t, "merged", r.sh("git diff --name-only main rouse/g/result"), "")
		})
	}
}
