package cli

import (
	"cmp"
	"context"
	"time"

	"rouse/internal/api"
	"rouse/model"
)

// slowAfter is how long a command may keep silent before it says what it is at.
const slowAfter = 2 * time.Second

// whenSlow calls show if done is not called soon. done ends show's context, and waits for it.
func whenSlow(ctx context.Context, show func(context.Context)) (done func()) {
	ctx, cancel := context.WithCancel(ctx)
	shown := make(chan struct{})
	timer := time.AfterFunc(slowAfter, func() {
		defer close(shown)
		show(ctx)
	})
	return func() {
		if cancel(); !timer.Stop() {
			<-shown
		}
	}
}

// slowSteps says what takes the time in each command that can be slow.
var slowSteps = map[model.Verb]string{
	model.DoLand:   "looking for edits by hand, committing with your hooks, and checking what is new",
	model.DoDrop:   "building the result again, and checking it",
	model.DoFinish: "building the result, and checking it",
	model.DoSync:   "waiting for the result branch, and reading yours",
	model.DoAttach: "preparing the item's tree",
	model.DoDetach: "saving your edits",
	model.DoStop:   "ending the runs, and saving their work",
}

func (a *app) saySlow(what string) { a.errOut.line(faint("rouse: " + what + "…")) }

// showCommand shows what the host does for a slow command, as events after the one numbered after.
func (a *app) showCommand(ctx context.Context, c model.Command, after int) (done func()) {
	return whenSlow(ctx, func(ctx context.Context) {
		a.saySlow(cmp.Or(slowSteps[c.Verb], "waiting for the host"))
		if c.Verb == model.DoSync {
			return // it goes on to print them itself
		}
		t := timeline{app: a, out: a.errOut, graphID: c.GraphID, seen: map[string]int{c.GraphID: after}}
		// The command's own answer tells of any failure.
		_ = watchHost(ctx, a.daemon.Present(), c.GraphID, func(graphs []model.Overview, _ model.Snapshot) error { return t.catchUp(ctx, graphs) })
	})
}

// showTrees names the items that have no event yet because their trees are being made or set up.
func (a *app) showTrees(ctx context.Context, from api.Reader, graphID string) (done func()) {
	return whenSlow(ctx, func(ctx context.Context) {
		s, _ := from.Status(ctx, model.WorkRef{GraphID: graphID}) // as above
		var ids []string
		for _, w := range s.Work {
			if w.Why.Code == model.PreparingTree {
				ids = append(ids, w.WorkID)
			}
		}
		if len(ids) > 0 {
			a.saySlow("making and setting up " + model.Count(len(ids), "tree") + ", for " + model.List(ids))
		}
	})
}
