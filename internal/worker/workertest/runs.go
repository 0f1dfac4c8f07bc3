package workertest

import (
	"errors"
	"os"
	"sync"

	"rouse/executor/shim"
	"rouse/harness/tail"
	"rouse/internal/worker"
	"rouse/model"
)

func startsOnce(h *host) {
	run := h.scratchRun()
	_, err := h.worker.Wait(h.ctx, run, nil)
	h.equal(errors.Is(err, worker.ErrNeverStarted), true)
	gate, reached := h.gate()
	launch := worker.Launch{Script: `echo started >>"$D/log"; ` + gate + "; exit 3", Tree: h.scratch(), Env: os.Environ()}
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() { h.equal(h.worker.Start(h.ctx, run, launch), nil) })
	}
	starts.Wait()
	open := reached()
	h.restart()
	h.ok(h.worker.Start(h.ctx, run, launch))
	open()
	h.equal(h.wait(run).Code, 3)
	h.restart()
	h.ok(h.worker.Start(h.ctx, run, launch))
	h.equal(h.wait(run).Code, 3)

	// With its files gone, nothing says whether it has started.
	must(h.worker.Release(h.ctx, worker.ReleaseRequest{Graph: h.graph}))
	h.equal(errors.Is(h.worker.Start(h.ctx, run, launch), worker.ErrForgotten), true)
	h.equal(h.logged(), "started")
}

func stops(h *host) {
	run, early := h.scratchRun(), h.scratchRun()
	gate, reached := h.gate()
	h.start(run, h.scratch(), gate+` & echo $! >"$D/child"; wait`)
	reached()
	h.restart()
	h.ok(h.worker.Stop(h.ctx, run))
	h.equal(h.wait(run).Cause, shim.Stopped)
	h.sh(h.dir, `! kill -0 "$(cat child)" 2>/dev/null`)

	h.ok(h.worker.Stop(h.ctx, early))
	h.start(early, h.scratch(), `echo ran >>"$D/log"`)
	h.equal(h.wait(early).Cause, shim.Stopped)
	h.equal(h.logged(), "")
}

func output(h *host) {
	run := h.scratchRun()
	gate, reached := h.gate()
	first := async(func() (worker.Chunk, error) { return h.worker.Read(h.ctx, run, 0, true) })
	h.start(run, h.scratch(), "echo one; "+gate+"; echo two >&2")
	open := reached()
	h.equal(<-first, result[worker.Chunk]{value: worker.Chunk{Text: []byte("one\n")}})
	second := async(func() (worker.Chunk, error) { return h.worker.Read(h.ctx, run, 4, true) })
	ending, err := h.worker.Wait(h.ctx, run, func(progress model.Progress) {
		if progress.Activity == "one" {
			open()
		}
	})
	h.ok(err)
	h.equal(ending.OK(), true)
	two := worker.Chunk{Text: []byte("two\n"), From: 4}
	h.equal((<-second).value, two)
	h.equal(must(h.worker.Read(h.ctx, run, -4, false)), two)
	h.equal(len(must(h.worker.Read(h.ctx, run, 8, true)).Text), 0)
}

// failsEarly prints an error, and then more than any tail would hold.
const failsEarly = "echo 'dir/c.go:1:1: undefined: Send'; yes 'ok  some/package' | head -n 30000; exit 1"

func explains(h *host) {
	loud, silent := h.scratchRun(), h.scratchRun()
	h.start(loud, h.scratch(), failsEarly)
	h.start(silent, h.scratch(), "exit 7")
	h.wait(loud)
	h.wait(silent)
	found := must(h.worker.Explain(h.ctx, loud, h.base))
	h.mentions(found.Headline, "undefined: Send")
	h.equal(found.Files, []string{"dir/c.go"})
	h.equal(must(h.worker.Explain(h.ctx, silent, "")).Headline, "exit 7")
}

// askingAgent speaks ACP. It asks for permission, and logs the reply.
const askingAgent = `
	read -r _; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1}}'
	read -r _; echo '{"jsonrpc":"2.0","id":2,"result":{"sessionId":"s"}}'
	read -r _; echo '{"jsonrpc":"2.0","id":"a","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"title":"make clean","kind":"execute"},'\
		'"options":[{"optionId":"granted","kind":"allow_once"},{"optionId":"refused","kind":"reject_once"}]}}'
	read -r reply; echo "$reply" >>"$D/log"; echo '{"jsonrpc":"2.0","id":3,"result":{"stopReason":"end_turn"}}'`

func answers(h *host) {
	run := h.scratchRun()
	turn := model.Turn{Agent: model.Agent{Harness: "acp", Command: []string{"sh", "-c", askingAgent}}, Prompt: "Clean up.", Home: "agents/op"}
	h.ok(h.worker.Start(h.ctx, run, worker.Launch{Turn: &turn, Tree: h.scratch(), Env: os.Environ()}))
	asked := make(chan struct{}, 1)
	ended := async(func() (worker.Ending, error) {
		return h.worker.Wait(h.ctx, run, func(progress model.Progress) {
			if progress.Ask != nil {
				tail.Signal(asked)
			}
		})
	})
	select {
	case <-asked:
	case early := <-ended:
		h.Fatalf("it ended without asking: %+v", early)
	}
	next := patient{h.newWorker(h.T, h.repo)}
	h.equal(must(next.Answer(h.ctx, run, "another", true)) == nil, true)
	h.equal(must(next.Answer(h.ctx, run, "", true)).Title, "make clean")
	h.equal((<-ended).value.Report.End, model.TurnCompleted)
	h.mentions(h.logged(), "granted")
	h.equal(must(next.Answer(h.ctx, run, "", true)) == nil, true)
}

func slots(h *host) {
	const logSlot = `echo $ROUSE_SLOT >>"$D/log"; `
	hold := func(run worker.Run, tree worker.Tree) (end func()) {
		gate, reached := h.gate()
		h.start(run, tree, logSlot+gate)
		open := reached()
		return func() { open(); h.wait(run) }
	}
	endFirst := hold(h.scratchRun(), h.scratch())
	defer hold(h.scratchRun(), h.scratch())()
	h.restart()
	defer hold(h.scratchRun(), h.scratch())()
	endFirst()
	h.equal(h.logged(), "1 2 3")

	// The slot that setup saw waits for its run.
	h.settings.Setup = logSlot
	req := h.request(h.tree("t", "one"), h.base, false)
	h.prepare(req)
	h.mentions(h.logged(), "1")
	defer hold(h.scratchRun(), h.scratch())()
	defer hold(req.Run, req.Tree)()
	h.equal(h.check(h.checking(logSlot)).Passed, true)
	h.equal(h.logged(), "4 1 5 5")
}
