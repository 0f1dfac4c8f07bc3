// Package command runs any program as an agent: the prompt is its standard
// input, the answer its standard output, and exit 0 is success.
//
// It may append JSON lines to the file named by $ROUSE_REPORT. Each sets fields
// of a [model.TurnReport], in place of what earlier lines said.
package command

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/model"
)

// Program describes plain commands.
var Program = harness.Program{
	Name: "command", RunTurn: runTurn, Probe: probe,
	SessionVariables: []string{"ROUSE_REPORT", "ROUSE_CONVERSATION", "ROUSE_MODEL", "ROUSE_TOOLS"},
}

// probe only finds the program: running it would be a turn.
func probe(_ context.Context, agent model.Agent, dir string, env []string) (string, error) {
	return proc.Find(agent.Command[0], dir, env)
}

func runTurn(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (string, error) {
	if turn.Compact {
		return "", harness.ErrCannotCompact
	}
	facts, err := os.OpenFile(filepath.Join(record.Dir, "facts.jsonl"), os.O_RDONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	defer facts.Close()
	process, err := proc.Spec{
		Argv:   slices.Concat(turn.Agent.Command, turn.Agent.Args),
		Set:    variables(turn, facts.Name()),
		Stdin:  strings.NewReader(harness.TurnPrompt(turn)),
		Record: record,
	}.Start(ctx)
	if err != nil {
		return "", err
	}
	output := proc.NewTail()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(io.MultiWriter(output, record.Transcript), process.Stdout)
		process.Stop()
	}()
	stated, err := readFacts(process.Running, facts, turn, record)
	<-copied
	return cmp.Or(stated.Answer, proc.Summary(output)), outcome(stated, cmp.Or(err, process.Wait()))
}

// outcome believes a stated failure over exit 0, but not the reverse.
func outcome(stated model.TurnReport, exit error) error {
	if stated.End == "" || stated.End == model.TurnCompleted {
		return exit
	}
	if stated.Error == "" && exit != nil {
		stated.Error = exit.Error()
	}
	return &harness.TurnError{End: stated.End, Message: stated.Error, ResetAt: stated.ResetAt, Fault: model.OneLine(stated.Fault, model.MaxIDChars)}
}

func variables(turn model.Turn, facts string) []string {
	env := []string{"ROUSE_REPORT=" + facts}
	if turn.Conversation != "" {
		env = append(env, "ROUSE_CONVERSATION="+turn.Conversation)
	}
	if turn.Agent.Model != "" {
		env = append(env, "ROUSE_MODEL="+turn.Agent.Model)
	}
	if len(turn.Tools) > 0 {
		tools, _ := json.Marshal(turn.Tools)
		env = append(env, "ROUSE_TOOLS="+string(tools))
	}
	return env
}
