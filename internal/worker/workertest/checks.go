package workertest

import (
	"context"
	"errors"
	"time"

	"rouse/internal/worker"
)

func (h *host) checking(script string) worker.CheckRequest {
	return worker.CheckRequest{Setup: h.setup(), Run: h.run(), Script: script, Commit: h.base}
}

func (h *host) check(req worker.CheckRequest) worker.Checked {
	h.Helper()
	checked, err := h.worker.Check(h.ctx, req, func() {})
	h.ok(err)
	return checked
}

// begin sets a check going. The function gives up on it, as a host that ends does.
func (h *host) begin(req worker.CheckRequest) (abandon func()) {
	ctx, cancel := context.WithCancel(h.ctx)
	w := h.worker
	done := async(func() (worker.Checked, error) { return w.Check(ctx, req, func() {}) })
	return func() {
		h.Helper()
		cancel()
		h.equal(errors.Is((<-done).err, context.Canceled), true)
		h.restart()
	}
}

func (h *host) cutShort(checked worker.Checked) {
	h.Helper()
	if checked.Passed || checked.Failure != nil {
		h.Errorf("got %+v (%+v), want a check that was cut short", checked, checked.Failure)
	}
}

func verdicts(h *host) {
	req := h.checking(`test "$(cat a)" = A`)
	req.Commit = h.commit("echo A >a")
	h.equal(h.check(req).Passed, true)
	failure := h.check(h.checking(failsEarly)).Failure
	h.mentions(failure.Headline, "undefined: Send")
	h.equal(failure.Files, []string{"dir/c.go"})
	h.equal(h.check(h.checking("exit 4")).Failure.Headline, "exit 4")
	h.cutShort(h.check(h.checking(`echo ran >>"$D/log"; ` + killShim)))
	h.equal(h.logged(), "ran")

	req = h.checking("echo waiting; sleep 60")
	req.Settings.CheckTimeout = 100 * time.Millisecond
	checked := h.check(req)
	h.equal(checked.Failure.Headline, "timed out after 100ms")
	h.equal(checked.Took >= 99*time.Millisecond, true)

	h.settings.Setup = logSetup + "echo 'error: no registry'; exit 1"
	req = h.checking(`echo check >>"$D/log"`)
	checked = h.check(req)
	h.equal(checked.Failure.Headline, "setup failed: error: no registry")
	h.equal(h.read(req.Run), "error: no registry\n")
	h.restart()
	h.equal(h.check(req), checked)
	h.equal(h.logged(), "setup")
}

func adoptsChecks(h *host) {
	inSetup, setupReached := h.gate()
	inCheck, checkReached := h.gate()
	h.settings.Setup = logSetup + inSetup
	req := h.checking(`echo check >>"$D/log"; ` + inCheck)
	abandon := h.begin(req)
	open := setupReached()
	abandon()
	abandon = h.begin(req)
	open()
	open = checkReached()
	abandon()
	open()
	h.equal(h.check(req).Passed, true)
	h.restart()
	h.equal(h.check(req).Passed, true)
	h.equal(h.logged(), "setup check")

	// A check whose tree has gone to another since its setup begins anew.
	h.settings.Setup = `test -e "$D/once" || { touch "$D/once"; ` + inSetup + "; }"
	req, other := h.checking(`test "$(cat a)" = a`), h.checking("true")
	other.Commit = h.commit("echo A >a")
	abandon = h.begin(req)
	open = setupReached()
	abandon()
	open()
	h.equal(h.check(other).Passed, true)
	h.equal(h.check(req).Passed, true)
}

func checksTakeTurns(h *host) {
	h.settings.Checks = 2
	hold := func() (open func()) {
		gate, reached := h.gate()
		defer h.begin(h.checking(`basename "$PWD" >>"$D/log"; ` + gate + `; echo ended >>"$D/log"`))()
		return reached()
	}
	openFirst, openSecond := hold(), hold()
	h.nextGraph()
	req := h.checking(`basename "$PWD" >>"$D/log"`)
	req.Settings.CheckTimeout = time.Second
	began := make(chan struct{}, 100)
	third := async(func() (worker.Checked, error) { return h.worker.Check(h.ctx, req, func() { began <- struct{}{} }) })
	select {
	case <-began:
		h.Error("a third check began beside two")
	case <-time.After(req.Settings.CheckTimeout):
	}
	openSecond()
	h.equal((<-third).value.Passed, true)
	h.equal(len(began) > 0, true)
	h.equal(h.logged(), "1 2 ended 2")
	openFirst()
	h.settings.Checks = 1
	h.equal(h.check(h.checking(`echo last >>"$D/log"`)).Passed, true)
	h.equal(h.logged(), "ended last")
}

func stopsChecks(h *host) {
	const never = `echo ran >>"$D/log"`
	stop := func(req worker.CheckRequest, attended bool, reached func()) {
		h.Helper()
		if !attended {
			abandon := h.begin(req)
			reached()
			abandon()
			h.ok(h.worker.Stop(h.ctx, req.Run))
			return
		}
		done := async(func() (worker.Checked, error) { return h.worker.Check(h.ctx, req, func() {}) })
		reached()
		h.ok(h.worker.Stop(h.ctx, req.Run))
		h.equal((<-done).err, nil)
	}
	for _, attended := range []bool{true, false} {
		gate, reached := h.gate()
		running, waiting, inSetup := h.checking(gate), h.checking(never), h.checking(never)
		stop(running, attended, func() {
			reached()
			if attended {
				stop(waiting, true, func() {})
			} else {
				h.ok(h.worker.Stop(h.ctx, waiting.Run))
			}
		})
		inSetup.Settings.Setup, reached = h.gate()
		stop(inSetup, attended, func() { reached() })
		h.equal(h.check(h.checking("true")).Passed, true) // so none of them has its turn still
		for _, req := range []worker.CheckRequest{running, waiting, inSetup} {
			h.cutShort(h.check(req))
		}
	}
	h.equal(h.logged(), "")
}

func checkTrees(h *host) {
	h.settings.Setup, h.settings.SetupInputs, h.settings.Worktrees.Keep = logSetup+"mkdir -p cache", []string{"dir/deps.lock"}, []string{"cache"}
	const script = `test -d cache && test ! -e junk && touch junk && echo check >>"$D/log"`
	h.check(h.checking(script))
	must(h.worker.Release(h.ctx, worker.ReleaseRequest{Graph: h.graph, RescueRefs: "refs/rouse/g/released/"}))
	h.nextGraph()
	h.restart()
	for _, change := range []string{"echo A >a", "echo 2 >dir/deps.lock"} {
		req := h.checking(script)
		req.Commit = h.commit(change)
		h.check(req)
	}
	h.equal(h.logged(), "setup check check setup check")
}

func ownCheck(h *host) {
	h.settings.Setup = logSetup
	tree := h.tree("t", "one")
	saved := h.work(h.request(tree, h.base, false), "echo A >a; echo built >x.log")
	h.logged()
	req := h.checking("test -e x.log && echo formatted >a && echo junk >junk")
	req.Tree, req.Commit, req.RescueRef = tree, saved.Commit, rescueRef(req.Run)
	h.equal(h.check(req).Passed, true)
	h.equal(h.files(req.RescueRef), "a:formatted b:b junk:junk")
	where := h.prepare(h.request(tree, saved.Commit, true)).Where
	h.equal(h.sh(where, "cat a x.log; git status --porcelain; echo hand >b"), "A built")
	h.equal(h.logged(), "")
	h.equal(h.check(req).Passed, true)
	h.equal(h.sh(where, "cat b"), "hand")
}
