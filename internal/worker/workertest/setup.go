package workertest

import (
	"context"
	"errors"
	"strings"

	"rouse/internal/worker"
)

const logSetup = `echo setup >>"$D/log"; `

// setsUp prepares a tree, and reports whether that ran a setup which logs.
func (h *host) setsUp(tree worker.Tree, commit string, continued bool) bool {
	h.Helper()
	h.logged()
	h.prepare(h.request(tree, commit, continued))
	return h.logged() != ""
}

func setupFollowsCode(h *host) {
	h.settings.Setup = logSetup
	tree := h.tree("t", "one")
	saved := h.work(h.request(tree, h.base, false), "echo A >a")
	h.equal(h.setsUp(tree, saved.Commit, true), false)
	h.equal(h.setsUp(tree, h.base, true), true)
	h.equal(h.setsUp(tree, h.base, false), true)
	h.settings.Setup += "true"
	h.equal(h.setsUp(tree, h.base, true), true)
}

func setupInputs(h *host) {
	h.settings.Setup, h.settings.SetupInputs = logSetup+"mkdir -p cache/empty; cp dir/deps.lock cache/", []string{"*.lock", "**/b"}
	tree, other := h.tree("t", "one"), h.commit("echo A >a")
	h.equal(h.setsUp(tree, h.base, false), true)
	h.equal(h.setsUp(tree, other, true), false)
	for _, keep := range [][]string{nil, {"deps.lock"}} {
		h.settings.Worktrees.Keep = keep
		h.equal(h.setsUp(tree, h.base, false), true)
	}
	h.settings.Worktrees.Keep = []string{"cache"}
	h.restart()
	h.equal(h.setsUp(tree, other, false), false)
	h.equal(h.setsUp(tree, h.commit("echo 2 >dir/deps.lock"), false), true)
	h.equal(h.setsUp(tree, h.base, false), true)

	// A run that changed an input may have changed the output too.
	h.work(h.request(tree, h.base, false), "echo B >b")
	h.equal(h.setsUp(tree, h.base, false), true)
	h.work(h.request(tree, h.base, false), "rm cache/deps.lock")
	h.equal(h.setsUp(tree, h.base, false), true)
}

func setupEdits(h *host) {
	h.settings.Setup = "echo setup >a; echo made >generated; rm -f b"
	tree := h.tree("t", "one")
	req := h.request(tree, h.base, false)
	h.mentions(h.prepare(req).Flags, "setup changes a, b, generated")
	h.equal(h.play(req, "cat a generated; echo n >new; git add -A; git commit -qm all"), "setup made")
	h.equal(strings.Contains(must(h.worker.Diff(h.ctx, tree, h.base)), "generated"), false)
	saved := h.save(saving(req))
	h.equal(h.files(saved.Commit), "a:a b:b new:n")

	req = h.request(tree, h.commit("echo newer >a"), true)
	h.sh(h.prepare(h.request(tree, saved.Commit, true)).Where, "echo hand >hand")
	h.equal(h.prepare(req).Flags, []string(nil))
	h.equal(h.play(req, "cat a; echo more >>generated"), "setup")
	saved = h.save(saving(req))
	h.equal(saved.Files, []string{"generated", "hand"})
	h.mentions(saved.Flags, "generated may include")
}

// killShim makes a script lose the process that watches over it.
const killShim = "kill -9 $PPID; sleep 60"

func setupEnds(h *host) {
	tree := h.tree("t", "one")
	h.settings.Setup = failsEarly
	_, err := h.worker.Prepare(h.ctx, h.request(tree, h.base, false))
	h.equal(is[*worker.SetupError](err), true)
	h.mentions(err, "undefined: Send")

	h.settings.Setup = logSetup + killShim
	_, err = h.worker.Prepare(h.ctx, h.request(tree, h.base, true))
	h.mentions(err, "cut short 4 times")
	h.settings.Setup = `test -e "$D/once" || { touch "$D/once"; ` + killShim + "; }"
	h.prepare(h.request(tree, h.base, true))

	gate, reached := h.gate()
	h.settings.Setup = `echo $$ >"$D/pid"; echo half >a; ` + gate
	ctx, cancel := context.WithCancel(h.ctx)
	req := h.request(tree, h.base, true)
	prepared := async(func() (worker.Prepared, error) { return h.worker.Prepare(ctx, req) })
	reached()
	cancel()
	h.equal(errors.Is((<-prepared).err, context.Canceled), true)
	h.sh(h.dir, `! kill -0 "$(cat pid)" 2>/dev/null`)
	h.settings.Setup = "true"
	h.equal(h.work(h.request(tree, h.base, true), ":").Changed, false)
}
