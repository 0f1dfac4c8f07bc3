package codex

import (
	"context"
	"errors"
	"strings"

	"rouse/harness"
	"rouse/harness/delivery"
	"rouse/harness/jsonrpc"
	"rouse/harness/proc"
	"rouse/model"
)

// Send implements [harness.Supervisor].
func (Sessions) Send(ctx context.Context, s model.Session, d model.Delivery, env []string) error {
	return withQueue(ctx, s, env, func(q threadQueue) error {
		// The queue outlives Codex, so an attempt that was given up may still be in it.
		if _, err := q.remove(ctx, harness.WakeMark); err != nil {
			return err
		}
		added, err := call(ctx, q.server, "thread/queue/add", callParams{
			ThreadID: q.thread, ClientID: harness.WakeMark + d.AttemptID, Input: textInput(d.Message),
		})
		if err == nil && q.holdsThread {
			// Esc pauses the queue. This is refused if the message, or any turn, has begun.
			_, _ = call(ctx, q.server, "thread/queue/start", callParams{ThreadID: q.thread, QueuedID: added.QueuedSubmission.ID})
		}
		return err
	})
}

// Withdraw implements [harness.Supervisor].
func (Sessions) Withdraw(ctx context.Context, s model.Session, token string, env []string) (withdrawn bool, err error) {
	err = withQueue(ctx, s, env, func(q threadQueue) error {
		withdrawn, err = q.remove(ctx, harness.WakeMark+token)
		return err
	})
	return withdrawn, err
}

type threadQueue struct {
	server      *jsonrpc.Peer
	thread      string
	holdsThread bool
}

// withQueue reaches a thread's queue through the server that holds the thread.
// If there is none, any server will do, since queues are kept on disk.
func withQueue(ctx context.Context, s model.Session, env []string, use func(threadQueue) error) error {
	link := sessionLinkOf(s)
	if client := link.dial(ctx); client != nil {
		defer client.Close()
		return use(threadQueue{server: client, thread: link.Thread, holdsThread: true})
	}
	if link.home == "" {
		return errors.New("the log is not in Codex's sessions folder")
	}
	socket, stop, err := startPrivateServer(ctx, proc.Spec{
		Argv: []string{programName, "app-server"}, Dir: link.home, Env: env, Set: []string{"CODEX_HOME=" + link.home},
	})
	if err != nil {
		return err
	}
	defer stop()
	client, err := dialSocket(ctx, socket, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	return use(threadQueue{server: client, thread: link.Thread})
}

// remove deletes the queued messages whose client id starts with prefix.
func (q threadQueue) remove(ctx context.Context, prefix string) (removed bool, err error) {
	queue, err := call(ctx, q.server, "thread/queue/list", callParams{ThreadID: q.thread})
	for _, queued := range queue.Data {
		if strings.HasPrefix(queued.ClientUserMessageID, prefix) {
			result, failed := call(ctx, q.server, "thread/queue/delete", callParams{ThreadID: q.thread, QueuedID: queued.ID})
			removed, err = removed || result.Deleted, errors.Join(err, failed)
		}
	}
	return removed, err
}

// CanCompact implements [harness.Compactor].
func (Sessions) CanCompact(s model.Session) bool { return sessionLinkOf(s).Socket != "" }

// Compact implements [harness.Compactor].
func (p Sessions) Compact(ctx context.Context, s model.Session) error {
	link := sessionLinkOf(s)
	return delivery.CompactWhenIdle(ctx, p, s, func() error {
		client := link.dial(ctx)
		if client == nil {
			return errors.New("no running Codex has this thread")
		}
		defer client.Close()
		_, err := call(ctx, client, "thread/compact/start", callParams{ThreadID: link.Thread})
		return err
	})
}
