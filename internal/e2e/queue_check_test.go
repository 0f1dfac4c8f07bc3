package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"rouse/model"
)

func TestChecksAreRowsWithWholeLogs(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.checkWith("echo files: *; seq 30000; test ! -e bad || { echo 'error: bad is here'; exit 1; }", "")
	r.runAsOneBatch("work: [{id: good, run: touch good}]")
	r.rouse("wait", "g")
	r.rouse("add", "g", "--id", "bad", "--run", "touch bad")
	r.exits(1, "wait", "g")
	r.rouse("shutdown")

	s := r.status("g")
	var rows []string
	for _, c := range s.Checks {
		rows = append(rows, fmt.Sprint(c.Purpose, c.WorkIDs, c.Outcome))
		log := r.rouse("logs", "g", "--check", c.CheckID)
		r.contains(log, "files: "+r.filesOf(c.Commit)+"\n1\n", "\n30000\n", c.Headline)
		equal(t, "the log by its number", r.rouse("logs", "g", "--check", fmt.Sprint(c.Number)) == log, true)
	}
	equal(t, "rows", strings.Join(rows, ", "), "base[]passed, batch[good]passed, batch[bad]failed, suspect[bad]failed, tip[]passed")
	equal(t, "starts of the check", r.lines("checks"), len(rows))
	var report struct{ Checks []model.CheckView }
	r.must(json.Unmarshal([]byte(r.rouse("report", "g", "--json")), &report))
	equal(t, "rows of the report", fmt.Sprint(report.Checks), fmt.Sprint(s.Checks))
	r.contains(r.rouse("report", "g"), "3 passed", "2 failed", "error: bad is here")
	r.contains(r.exits(2, "logs", "g", "--check", "99"), `no check "99"`)
}

func TestACheckOutlivesItsHostAndStartsOnce(t *testing.T) {
	t.Parallel()
	for _, ends := range []string{"with no host", "under the next host"} {
		t.Run(ends, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			check := r.gate("gate")
			r.checkWith("test -e a || exit 0; echo $$ >$T/pid; echo before; read _ <$T/gate; echo after", "")
			r.rouse("run", "-d", r.plan("work: [{id: a, run: touch a}]"))
			open := check.reached()
			r.killHost()
			if ends == "under the next host" {
				r.rouse("resume", "g")
			}
			open()
			r.poll("the check to end", func() bool { return !r.isRunning(r.pidIn("pid")) })
			r.rouse("wait", "g")
			equal(t, "rows and starts", fmt.Sprint(len(r.isSound("g").Checks), r.lines("checks")), "2 2")
			equal(t, "log", r.rouse("logs", "g", "--check", "2"), "before\nafter\n")
		})
	}
}

func TestACheckThatKillsItsShimIsNotRunForEver(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	plan := r.plan("check: echo >>$T/checks; test -e $T/mended || kill -9 $PPID\nwork: [{id: a, run: touch a}]")
	r.contains(r.exits(1, "run", plan), "the check was killed", "rouse retry g")
	equal(t, "starts of the check", r.lines("checks"), model.MaxResumes+1)
	r.sh("touch $T/mended")
	r.rouse("retry", "g")
	r.rouse("wait", "g")
	equal(t, "claims", len(r.status("g").Claims), 1)
}

func TestThreeChecksRunAtOnceAndEachRunAndCheckHasASlotOfItsOwn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// A check of n items waits at the gate check-n.
	r.checkWith(`gate=$T/check-$(ls | grep -c item)
test ! -p $gate || { echo $ROUSE_SLOT >>$T/slots; read _ <$gate; }`, "checks: 3\njobs: 5")
	gates := map[string]gate{}
	for name := range strings.FieldsSeq("item-1 item-2 item-3 item-4 item-5 check-1 check-2 check-4") {
		gates[name] = r.gate(name)
	}
	r.rouse("run", "-d", r.plan(`work:
- {id: item, each: [1, 2, 3, 4], run: 'read _ <$T/$ROUSE_WORK; touch $ROUSE_WORK'}
- {id: item-5, run: 'echo $ROUSE_SLOT >>$T/slots; read _ <$T/item-5; touch item-5'}`))
	endRun := gates["item-5"].reached()
	gates["item-1"].open()
	endChecks := []func(){gates["check-1"].reached()}
	gates["item-2"].open()
	endChecks = append(endChecks, gates["check-2"].reached())
	gates["item-3"].open() // the last slot waits for more than one item
	gates["item-4"].open()
	endChecks = append(endChecks, gates["check-4"].reached())
	equal(t, "small numbers that differ", r.sh("sort -u $T/slots | grep -cx '[0-9]'"), "4")

	endRun()
	r.contains(r.until("g", func(s status) bool { return s.item("item-5").Queued }).item("item-5").Reason, "checks: 3")
	for _, end := range endChecks {
		end()
	}
	r.rouse("wait", "g")
	equal(t, "checks", r.lines("checks"), 5)
	equal(t, "commits", r.commitsOf("rouse/g/result"), "item-1, item-2, item-3, item-4, item-5")
}

func TestSetupRunsAgainOnlyWhenItsInputsDiffer(t *testing.T) {
	t.Parallel()
	for inputs, want := range map[string]string{"setup_inputs: ['*.lock']": "1 2", "": "1 1 1 2"} {
		t.Run(inputs, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.commit("echo deps >.gitignore; echo 1 >deps.lock")
			r.configure(inputs + `
setup: mkdir -p deps; cp deps.lock deps/installed; cat deps.lock >>$T/setups${ROUSE_WORK:+.items}
check: cmp deps.lock deps/installed
worktrees: {max: 1, keep: [deps]}
jobs: 1`)
			r.rouse("run", r.plan(`work:
- {id: a, run: touch a}
- {id: b, needs: a, run: touch b}
- {id: upgrade, needs: b, run: echo 2 >deps.lock}
- {id: c, needs: upgrade, run: cp deps/installed c}`))
			equal(t, "what the last item found installed", r.sh("git show rouse/g/result:c"), "2")
			equal(t, "failed checks", len(r.status("g").failedChecks()), 0)
			equal(t, "setups for items", r.sh("xargs <$T/setups.items"), want)
			if inputs != "" {
				equal(t, "setups for checks", r.sh("xargs <$T/setups"), want)
			}
		})
	}
}
