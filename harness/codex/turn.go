package codex

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"rouse/harness"
	"rouse/harness/jsonrpc"
	"rouse/harness/proc"
	"rouse/model"
)

// steeringID marks the messages that are the person's words.
const steeringID = "rouse-steering"

func serverCommand(agent model.Agent) []string {
	return append(harness.TurnCommand(agent, programName, "app-server"), agent.Args...)
}

func runTurn(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (string, error) {
	spending := &meter{record: record, price: turn.Agent.Price, began: time.Now(), threads: map[string]threadTokens{}}
	server, err := proc.Spec{Argv: serverCommand(turn.Agent), Record: record}.StartPeer(ctx)
	if err != nil {
		return "", err
	}
	defer spending.following.Wait()
	defer server.Close()
	defer record.Conclude(ctx)
	d := turnDriver{server: server, turnStream: turnStream{
		record: record, meter: spending, turn: turn, working: map[string]bool{}, commands: map[string]string{}, limits: resets{},
	}}
	server.Handle = d.handle
	thread, err := openThread(server, turn, record)
	if err != nil {
		return "", err
	}
	d.thread = thread.ID
	record.Began(thread.ID)
	spending.follow(server.Running, thread.ID, thread.Path)
	if turn.Compact {
		return "", d.compact()
	}
	if err := d.say(harness.TurnPrompt(turn), ""); err != nil {
		return "", err
	}
	err = d.finishWork()
	return d.answer, err
}

// turnDriver keeps a thread going until its subagents and commands are done
// with. That may take several of what Codex calls turns.
type turnDriver struct {
	turnStream
	server *jsonrpc.Peer
	// awaited is the turn that took the latest message.
	awaited string
	// overdue fires when the commands that outlived the model's answer have had their time.
	overdue <-chan time.Time
}

func (d *turnDriver) compact() error {
	if err := d.server.Call("thread/compact/start", callParams{ThreadID: d.thread}, nil); err != nil {
		return err
	}
	if err := d.server.Until(func() bool { return len(d.ended) > 0 }); err != nil {
		return err
	}
	return d.failure()
}

func (d *turnDriver) say(text, id string) error {
	return d.start(callParams{Input: textInput(text), ClientID: id})
}

// start starts a turn, or joins the one that is running.
func (d *turnDriver) start(params callParams) error {
	params.ThreadID = d.thread
	var result struct{ Turn turnState }
	if err := d.server.Call("turn/start", params, &result); err != nil {
		return err
	}
	d.awaited = result.Turn.ID
	return nil
}

func (d *turnDriver) idle() bool {
	return !slices.Contains(slices.Collect(maps.Values(d.working)), true) &&
		slices.ContainsFunc(d.ended, func(turn turnState) bool { return turn.ID == d.awaited })
}

func (d *turnDriver) finishWork() (err error) {
	steering := d.record.Steering(d.server.Running)
	for err == nil {
		d.meterSubagents()
		switch {
		case d.failure() != nil:
			return d.failure()
		case !d.idle():
			d.overdue = nil
		case d.staleFor > 0:
			// Only a turn with no input starts with the subagents' messages.
			d.staleFor = 0
			err = d.start(callParams{Input: []callInput{}})
			continue
		case len(d.commands) == 0 && d.commandEnded:
			err = d.remind(harness.WorkEnded)
			continue
		case len(d.commands) == 0:
			return nil
		case d.overdue == nil:
			d.overdue = time.After(harness.BackgroundGrace)
		}
		select {
		case <-d.server.Arrived():
			err = d.server.Receive()
		case words, open := <-steering:
			if !open || d.say(words, steeringID) != nil {
				steering = nil // these words and any later ones become a follow-up
			}
		case <-d.overdue:
			err = d.remind(harness.StillRunning + strings.Join(slices.Sorted(maps.Values(d.commands)), "\n"))
		}
	}
	return err
}

// remind has the model answer again, and waits no more for the commands now running.
func (d *turnDriver) remind(text string) error {
	d.record.Note("rouse says: " + text)
	d.commandEnded = false
	clear(d.commands)
	return d.say(text, "")
}

func (d *turnDriver) meterSubagents() {
	for len(d.unmetered) > 0 {
		id := d.unmetered[0]
		d.unmetered = d.unmetered[1:]
		if thread, err := callThread(d.server, "thread/read", threadParams{ThreadID: id}); err == nil {
			d.meter.follow(d.server.Running, id, thread.Path)
		}
	}
}
