package host

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strconv"
	"time"

	"rouse/internal/sys/awake"
	"rouse/internal/worker"
	"rouse/model"
	"rouse/model/words"
)

const (
	notifyTimeout = 30 * time.Second
	// awakeAfter spares short graphs the cost of holding off sleep.
	awakeAfter = 20 * time.Second
)

// notice is what the notify command reads. One command may serve many repositories.
type notice struct {
	model.Event
	Repository string `json:"repository"`
	Checkout   string `json:"checkout"`
}

// notify gives the oldest notice to the notify command. It is a run named
// after the event, so a crash neither drops nor repeats it.
func (d *driver) notify(ctx context.Context) error {
	header, err := d.host.store.Header(d.graphID)
	if err != nil || len(header.Notices) == 0 {
		return err
	}
	event, checkout := header.Notices[0], d.host.repo.Checkout(header.Checkout)
	input, err := json.Marshal(notice{words.Event(event), filepath.Base(checkout), checkout})
	if err != nil {
		return err
	}
	ending, err := worker.Finish(ctx, context.Background(), d.host.machine, worker.Run{Dir: header.Dir, ID: "notice-" + strconv.Itoa(event.Seq)}, worker.Launch{
		Script: header.Settings.Notify, Stdin: append(input, '\n'), Dir: checkout, Env: d.host.envs.Of(header), Timeout: notifyTimeout, Linger: true,
	}, nil)
	if ctx.Err() != nil {
		return err
	}
	if err == nil && !ending.OK() {
		err = errors.New(ending.String() + " " + model.LastLine(ending.Stderr))
	}
	return d.host.store.Change(d.graphID, func(g *model.Graph) {
		g.Notified(event.Seq)
		if err != nil {
			g.Flag("the notify command failed: " + err.Error())
		}
	})
}

func (d *driver) keepAwake(ctx, halt context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(halt, cancel)()
	if !d.sleep(ctx, awakeAfter) {
		return nil
	}
	if err := awake.Keep(ctx); err != nil && !d.saidSleepy {
		d.saidSleepy = true
		_ = d.host.store.Change(d.graphID, func(g *model.Graph) { g.Flag("rouse cannot keep this machine awake: " + err.Error()) }) // only a courtesy
	}
	<-ctx.Done()
	return nil
}
