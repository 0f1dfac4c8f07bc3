// Package acp runs any agent that speaks the Agent Client Protocol.
//
// It takes the SDK's messages but not its connection, which closes, and so ends
// the turn, on a line over 10 MiB (one large diff) or with 1024 updates queued
// (a replayed conversation). Neither limit can be set. [jsonrpc.Peer] has no queue.
package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/model"
)

// probe shakes hands with the agent.
func probe(ctx context.Context, agent model.Agent, dir string, env []string) (string, error) {
	peer, err := proc.Spec{Argv: slices.Concat(agent.Command, agent.Args), Dir: dir, Env: env, Set: environment(false)}.StartPeer(ctx)
	if err != nil {
		return "", err
	}
	defer peer.Close()
	greeting, err := greet(peer)
	if err != nil {
		return "", fmt.Errorf("`%s` does not answer as an ACP agent: %w", strings.Join(agent.Command, " "), cmp.Or(ctx.Err(), err))
	}
	info := greeting.AgentInfo
	return proc.NoteUntested(cmp.Or(info.Version, "unknown version"), known[info.Name].program.Tested), nil
}

func runTurn(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (string, error) {
	saved, err := recall(turn)
	if err != nil {
		return "", err
	}
	spec := proc.Spec{Argv: slices.Concat(turn.Agent.Command, turn.Agent.Args), Set: environment(len(turn.Tools) > 0), Record: record}
	server, err := serveOpenCode(turn.Agent, &spec)
	if err != nil {
		return "", err
	}
	peer, err := spec.StartPeer(ctx)
	if err != nil {
		return "", err
	}
	defer peer.Close()
	defer record.Conclude(ctx)
	greeting, err := greet(peer)
	if err != nil {
		return "", err
	}
	text, err := promptText(turn, greeting)
	if err != nil {
		return "", err
	}
	if saved.Session, err = open(peer, greeting, turn, saved.Dir); err != nil {
		return "", classify(err, 0)
	}
	record.Began(string(saved.Session))

	// Updates before this point were a replay of the conversation.
	updates := stream{
		running: peer.Running, turn: turn, record: record, traits: known[greeting.AgentInfo.Name],
		saved: saved, costBefore: saved.USD, calls: map[string]*toolCall{},
	}
	watch := server.watch(&updates)
	updates.metered = watch != nil
	peer.Handle = updates.handle
	var response sdk.PromptResponse
	err = peer.Call(sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: saved.Session, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}, &response)
	updates.endMessage()
	if err := watch.end(err); err != nil {
		return "", err
	}
	return updates.finish(response)
}

func promptText(turn model.Turn, greeting greeting) (string, error) {
	text := harness.TurnPrompt(turn)
	switch compact := known[greeting.AgentInfo.Name].compact; {
	case turn.Compact && compact == "":
		return "", harness.ErrCannotCompact
	case turn.Compact:
		return compact, nil
	case strings.IndexAny(strings.TrimSpace(text), "/$") == 0: // agents take these for commands
		return "Task:\n" + text, nil
	}
	return text, nil
}
