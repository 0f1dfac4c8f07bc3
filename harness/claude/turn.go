package claude

import (
	"bytes"
	"context"
	"encoding/json"

	"rouse/harness"
	"rouse/model"
)

const turnsTestedWith = "2.1.358"

// Turns is the [harness.TurnDriver] for `claude -p`.
type Turns struct{}

// Probe implements [harness.TurnDriver].
func (Turns) Probe(ctx context.Context, agent model.Agent, dir string, env []string) (string, error) {
	return harness.ProbeVersion(ctx, harness.TurnSpec{Argv: harness.TurnCommand(agent, "claude", "--version"), Dir: dir, Env: env}, turnsTestedWith)
}

// RunTurn implements [harness.TurnDriver].
func (Turns) RunTurn(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (string, error) {
	process, err := harness.TurnSpec{Argv: turnArgs(turn), Stdin: bytes.NewReader(turnInput(turn)), Record: record}.Start(ctx)
	if err != nil {
		return "", err
	}
	defer process.Stop()
	stream := turnStream{turn: turn, record: record, counted: map[string]bool{}}
	for event := range harness.TurnEvents[turnEvent](process.Stdout) {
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
	args := harness.TurnCommand(turn.Agent, "claude",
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
		args = append(args, "--permission-mode=dontAsk", "--tools=Read,Grep,Glob",
			"--strict-mcp-config", "--mcp-config="+turnServers(turn.Tools), "--allowedTools=mcp__"+harness.ToolServer)
	}
	return append(args, turn.Agent.Args...)
}

func turnServers(command []string) string {
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	config, _ := json.Marshal(map[string]map[string]server{"mcpServers": {harness.ToolServer: {command[0], command[1:]}}})
	return string(config)
}

func turnInput(turn model.Turn) []byte {
	type message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	text := harness.TurnPrompt(turn)
	if turn.Compact {
		text = "/compact"
	}
	input, _ := json.Marshal(struct {
		Type    string  `json:"type"`
		Message message `json:"message"`
		// Verbatim keeps a leading slash from being a command, and @path from
		// attaching a file.
		Verbatim bool `json:"client_composed"`
	}{"user", message{"user", text}, !turn.Compact})
	return append(input, '\n')
}
