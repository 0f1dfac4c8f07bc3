package dsh

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/model"
)

//go:embed turn.mjs
var turnPlugin []byte

func runTurn(ctx context.Context, turn model.Turn, record *harness.TurnRecord) (string, error) {
	patch, err := writeTurnPatch(record.Dir, turn.Tools)
	if err != nil {
		return "", err
	}
	input, _ := json.Marshal(struct {
		Prompt       string `json:"prompt"`
		Conversation string `json:"conversation"`
		Model        string `json:"model"`
		ReadOnly     bool   `json:"readOnly"`
		Compact      bool   `json:"compact"`
	}{harness.TurnPrompt(turn), turn.Conversation, turn.Agent.Model, len(turn.Tools) > 0, turn.Compact})
	argv := append(harness.TurnCommand(turn.Agent, programName, "--profile", "headless", "--patch", patch), turn.Agent.Args...)
	mode := []string{"DSH_PERMISSION_MODE=workspace-write"} // only the agent's own command can widen it
	process, err := proc.Spec{Argv: argv, Set: mode, Stdin: bytes.NewReader(input), Record: record}.Start(ctx)
	if err != nil {
		return "", err
	}
	defer process.Stop()
	stream := turnStream{record: record, calls: map[string]string{}}
	for event := range proc.Events[turnEvent](process.Stdout) {
		switch {
		case event.Type == "rouse/gone":
			return "", harness.ErrCannotResume
		case event.Type == "rouse/failed" && turn.Compact:
			return "", errors.New(event.Data.Failure.Message)
		case event.Type == "rouse/failed":
			return "", fmt.Errorf("%w: %s", harness.ErrNoOutcome, event.Data.Failure.Message)
		case event.Type == "rouse/done" && turn.Compact:
			return "", nil
		case event.Type == "rouse/done":
			return stream.answer, stream.failure()
		}
		stream.read(event)
	}
	return "", process.NoOutcome()
}

func writeTurnPatch(dir string, tools []string) (path string, err error) {
	plugin := url.URL{Scheme: "file", Path: filepath.Join(dir, "dsh-turn.mjs")}
	if err := os.WriteFile(plugin.Path, turnPlugin, 0o600); err != nil {
		return "", err
	}
	rows := []patchRow{
		{ID: "headless-startup", Disabled: true},
		{ID: "headless-runner", Disabled: true},
		{ID: "session-title-llm", Disabled: true}, // a model call that no report would count
		{Insert: []patchRow{{ID: "rouse-turn", Name: plugin.String()}}},
	}
	if len(tools) > 0 {
		rows = append(rows, toolRows(tools, os.Environ())...)
	}
	path = filepath.Join(dir, "dsh-patch.yml")
	return path, harness.ReplaceJSON(path, rows)
}
