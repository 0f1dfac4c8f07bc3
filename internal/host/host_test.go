package host

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"rouse/internal/api"
	"rouse/internal/testkit/sandbox"
	"rouse/internal/worker"
	"rouse/model"
)

func TestARefusedPlanKeepsTheSessionsStateAndWhyMergesWait(t *testing.T) {
	r, settings := newRig(t), model.DefaultSettings()
	r.addSession(model.SessionBusy)
	must(t, r.run("s", settings, model.Work{ID: "a", Run: sandbox.Until("go") + "; touch a"}))
	r.await(func(s model.Snapshot) bool { return s.Supervisor == model.SessionBusy })
	must(t, r.host.until(r.ctx, "g", func(g *model.Graph) bool { return g.Header().Branch != "" }))
	r.Sh("git switch -q rouse/g/result")
	r.Signal("go")
	before := r.await(func(s model.Snapshot) bool { return s.Needs.Code == model.MergesHeld })

	// The settings are changed before the item is refused, so the fold is made again.
	settings.Jobs++
	same(t, model.CodeOf(r.run("s", settings, model.Work{ID: "A", Run: "true"})), model.InvalidInput)
	same(t, r.status(), before)

	r.Sh("git switch -q main")
	r.await(func(s model.Snapshot) bool { return s.Work[0].Merged })
}

func TestARefusedResumeKeepsTheSessionsState(t *testing.T) {
	r, settings := newRig(t), model.DefaultSettings()
	settings.Budget.Time = time.Millisecond
	r.addSession(model.SessionIdle)
	must(t, r.run("s", settings, model.Work{ID: "a", Run: sandbox.Until("never")}))
	before := r.await(func(s model.Snapshot) bool {
		return s.Status == model.GraphPaused && !s.Live && s.Supervisor == model.SessionIdle
	})

	same(t, model.CodeOf(r.do(model.DoResume)), model.Refused)
	same(t, r.status(), before)
}

func TestAFinishWhoseCheckHangsHoldsUpNeitherClientsNorAShutdown(t *testing.T) {
	r, settings := newRig(t), model.DefaultSettings()
	settings.Check = `if [ -e "$ASIDE/slow" ]; then ` + sandbox.Until("go") + "; fi"
	r.addSession(model.SessionBusy)
	must(t, r.run("s", settings, model.Work{ID: "a", Run: "touch a"}, model.Work{ID: "b", Run: "touch b", Merge: model.MergeNever}))
	r.await(func(s model.Snapshot) bool { return s.Tally.Succeeded == 2 && !s.Work[0].Queued })
	r.Signal("slow")

	socket := filepath.Join(os.Getenv("HOME"), "finish.sock") // the test's own folder has too long a name
	listener, err := net.Listen("unix", socket)
	must(t, err)
	server := api.Serve(listener, r.host)
	client := &api.Client{Dial: func(context.Context) (net.Conn, error) { return net.Dial("unix", socket) }}
	finish := api.ScheduleRequest{Caller: api.Caller{SessionID: "s", Dir: r.Root}, Change: api.Change{Finish: &model.Finish{WorkIDs: []string{"b"}}}}
	finished := make(chan error, 1)
	go func() { _, err := client.Schedule(r.ctx, finish); finished <- err }()
	r.await(func(s model.Snapshot) bool {
		last := s.Checks[len(s.Checks)-1]
		return last.Purpose == model.ForFinish && last.BeganAt != 0
	})

	_, err = client.View(r.ctx, api.ViewRequest{Caller: finish.Caller})
	must(t, err)
	_, err = client.Do(r.ctx, model.Command{Verb: model.DoPause, GraphID: "g"})
	must(t, err)
	server.Drain(time.Millisecond)
	r.close()
	server.Close(true)
	must(t, r.ctx.Err())
	same(t, <-finished != nil, true)

	r.Signal("go")
	r.open()
	_, err = r.host.Schedule(r.ctx, finish)
	must(t, err)
	same(t, r.Sh("git ls-tree --name-only rouse/g/result"), "README\nb")
}

func TestAClaimDoesNotStartTwiceWhenTheStateFolderIsLost(t *testing.T) {
	r := newRig(t)
	work := model.Work{ID: "migrate", Scratch: true, Run: `echo "$ROUSE_RUN" >>"$ASIDE/ledger"; ` + sandbox.Until("go")}
	must(t, r.run("", model.DefaultSettings(), work))
	r.Sh(sandbox.Until("ledger"))
	header, err := r.host.store.Header("g")
	must(t, err)
	run := worker.Run{Dir: header.Dir, ID: r.status().Claims[0].RunID}
	r.close()
	r.Signal("go")
	_, err = r.host.machine.Wait(r.ctx, run, nil)
	must(t, err)
	must(t, os.RemoveAll(filepath.Dir(r.host.machine.Path(worker.Tree{Graph: header.Dir, Name: "any"}))))

	r.open()
	after := r.await(func(s model.Snapshot) bool { return !s.Live })
	same(t, []string{string(after.Work[0].Status), r.Sh(`cat "$ASIDE/ledger"`)}, []string{"interrupted", run.ID})
}
