package claude

import (
	"context"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/model"
)

// Work in the background would keep a finished turn alive, or be cut off by its end.
const (
	noBackgroundTasks = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"
	backgroundTools   = "ScheduleWakeup,CronCreate,Monitor,Workflow"
)

// worktreeTools would move the work to a tree that rouse does not save.
const worktreeTools = "EnterWorktree,Agent(isolation:worktree)"

func runTurn(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if isOperator(turn) {
		removePlaceholders()
		defer removePlaceholders()
	}
	spec := proc.Spec{Argv: turnArgs(turn), Set: []string{noBackgroundTasks}, Record: record, KeepAlive: `{"type":"keep_alive"}`}
	process, stdin, err := spec.StartWithInput(ctx)
	if err != nil {
		return "", err
	}
	defer process.Stop()
	defer stdin.Close()
	stream := turnStream{running: ctx, turn: turn, record: record, input: newInput(stdin), meter: meter{price: turn.Agent.Price}}
	stream.begin()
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
	if ctx.Err() != nil {
		return stream.result.Result, nil // its exit tells only of the stop
	}
	return stream.result.Result, process.Wait()
}

func isOperator(turn model.Turn) bool { return len(turn.Tools) == 0 }

func turnArgs(turn model.Turn) []string {
	// Partial messages are the only sign of life during a long reply.
	args := []string{"-p", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages"}
	if isOperator(turn) {
		args = append(args, "--permission-mode=acceptEdits", "--permission-prompt-tool=stdio",
			"--disallowedTools=AskUserQuestion,"+worktreeTools+","+backgroundTools)
	} else {
		args = append(args, "--permission-mode=dontAsk", "--tools=Read,Grep,Glob", "--strict-mcp-config")
		args = append(args, toolFlags(turn.Tools)...)
	}
	return conversationCommand(turn, args...)
}

func attach(turn model.Turn) ([]string, error) {
	return conversationCommand(turn, "--permission-mode=acceptEdits", "--disallowedTools="+worktreeTools), nil
}

func conversationCommand(turn model.Turn, flags ...string) []string {
	args := harness.TurnCommand(turn.Agent, programName, flags...)
	if turn.Conversation != "" {
		args = append(args, "--resume="+turn.Conversation)
	}
	if turn.Agent.Model != "" {
		args = append(args, "--model="+turn.Agent.Model)
	}
	return append(args, turn.Agent.Args...)
}
