package codex

import (
	"context"
	"errors"
	"fmt"
	"os"

	"rouse/harness"
	"rouse/harness/jsonrpc"
	"rouse/harness/proc"
	"rouse/model"
)

func runTurn(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (string, error) {
	// Under "never", a refused edit leaves no trace. This way it is asked, and declined.
	// With a ChatGPT login, a second model would answer in rouse's place and may approve.
	argv := harness.TurnCommand(turn.Agent, programName, "app-server",
		"-c", `sandbox_mode="workspace-write"`, "-c", `approval_policy="on-request"`, "-c", `approvals_reviewer="user"`)
	if len(turn.Tools) > 0 {
		argv = append(argv, "-c", toolsSetting(turn.Tools, os.Environ(), true))
	}
	peer, err := proc.Spec{Argv: append(argv, turn.Agent.Args...), Record: record}.StartPeer(ctx)
	if err != nil {
		return "", err
	}
	defer peer.Close()
	stream := turnStream{record: record, totals: map[string]int64{}, limits: resets{}}
	peer.Handle = stream.handle
	if stream.thread, err = openTurnThread(peer, turn); err != nil {
		return "", err
	}
	record.Began(stream.thread)
	if err := startTurn(peer, stream.thread, turn); err != nil {
		return "", err
	}
	if err := peer.Until(func() bool { return stream.ended != nil }); err != nil {
		return "", err
	}
	return stream.answer, stream.failure()
}

type turnThread struct {
	ThreadID     string `json:"threadId,omitempty"`
	ExcludeTurns bool   `json:"excludeTurns,omitempty"`
	Dir          string `json:"cwd,omitempty"`
	Model        string `json:"model,omitempty"`
	Sandbox      string `json:"sandbox,omitempty"`
	Approval     string `json:"approvalPolicy,omitempty"`
}

func openTurnThread(peer *jsonrpc.Peer, turn model.Turn) (id string, err error) {
	if err := initialize(peer, nil); err != nil {
		return "", err
	}
	method, thread := "thread/start", turnThread{Model: turn.Agent.Model}
	if len(turn.Tools) > 0 {
		thread.Sandbox, thread.Approval = "read-only", "never"
	}
	// A resumed thread goes back to its old directory unless it is given one. A
	// new thread must not be: Codex would save it as trusted in the user's settings.
	if turn.Conversation != "" {
		method, thread.ThreadID, thread.ExcludeTurns = "thread/resume", turn.Conversation, true
		if thread.Dir, err = os.Getwd(); err != nil {
			return "", err
		}
	}
	var opened struct{ Thread struct{ ID string } }
	err = peer.Call(method, thread, &opened)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == turnInvalidRequest && turn.Conversation != "" {
		return "", fmt.Errorf("%w: %w", harness.ErrCannotResume, err)
	}
	if err == nil && opened.Thread.ID == "" {
		return "", harness.ErrNoOutcome
	}
	return opened.Thread.ID, err
}

const turnInvalidRequest = -32600

func startTurn(peer *jsonrpc.Peer, thread string, turn model.Turn) error {
	if turn.Compact {
		return peer.Call("thread/compact/start", callParams{ThreadID: thread}, nil)
	}
	return peer.Call("turn/start", callParams{ThreadID: thread, Input: textInput(harness.TurnPrompt(turn))}, nil)
}
