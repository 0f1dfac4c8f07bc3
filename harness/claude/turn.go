package claude

import (
	"bytes"
	"context"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/model"
)

func runTurn(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (string, error) {
	process, err := proc.Spec{Argv: turnArgs(turn), Stdin: bytes.NewReader(turnInput(turn)), Record: record}.Start(ctx)
	if err != nil {
		return "", err
	}
	defer process.Stop()
	stream := turnStream{turn: turn, record: record, counted: map[string]bool{}}
	for event := range proc.Events[turnEvent](process.Stdout) {
		if err := stream.read(event); err != nil {
			return "", err
		}
	}
	if stream.result == nil {
		return "", process.NoOutcome()
	}
	if err := stream.failure(); err != nil {
		return "", err
	}
	return stream.result.Result, process.Wait()
}

func turnArgs(turn model.Turn) []string {
	// Partial messages are the only sign of life during a long reply.
	args := harness.TurnCommand(turn.Agent, programName,
		"-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages")
	if turn.Conversation != "" {
		args = append(args, "--resume="+turn.Conversation)
	}
	if turn.Agent.Model != "" {
		args = append(args, "--model="+turn.Agent.Model)
	}
	if len(turn.Tools) == 0 {
		// EnterWorktree would move the work to a tree that rouse does not save.
		args = append(args, "--permission-mode=acceptEdits", "--disallowedTools=EnterWorktree")
	} else {
		args = append(args, "--permission-mode=dontAsk", "--tools=Read,Grep,Glob", "--strict-mcp-config")
		args = append(args, toolFlags(turn.Tools)...)
	}
	return append(args, turn.Agent.Args...)
}

func turnInput(turn model.Turn) []byte {
	if turn.Compact {
		return userMessage{}.line("/compact")
	}
	return userMessage{Verbatim: true}.line(harness.TurnPrompt(turn))
}
