package dsh

import (
	"context"
	_ "embed"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/model"
)

//go:embed turn.mjs
var turnPlugin []byte

// pluginTurn is what turn.mjs is asked to do.
type pluginTurn struct {
	Prompt       string `json:"prompt"`
	Conversation string `json:"conversation"`
	Model        string `json:"model"`
	ReadOnly     bool   `json:"readOnly"`
	Compact      bool   `json:"compact"`
	// Probe ends it before it opens a conversation.
	Probe bool `json:"probe"`

	SteeringMark string `json:"steeringMark"`
	GraceMs      int64  `json:"graceMs"`
	StillRunning string `json:"stillRunning"`
	WorkEnded    string `json:"workEnded"`
}

func pluginCommand(agent model.Agent, patch string) []string {
	return append(harness.TurnCommand(agent, programName, "--profile", "headless", "--patch", patch), agent.Args...)
}

// startPlugin starts dsh, and gives the plugin its turn and then any steering.
func startPlugin(ctx context.Context, spec proc.Spec, turn pluginTurn, steering <-chan string) (*proc.Child, error) {
	process, input, err := spec.StartWithInput(ctx)
	if err != nil {
		return nil, err
	}
	go func() {
		defer input.Close()
		lines := json.NewEncoder(input)
		for err := lines.Encode(turn); err == nil; {
			select {
			case words, open := <-steering:
				if !open {
					return
				}
				err = lines.Encode(words)
			case <-process.Running.Done():
				return
			}
		}
	}()
	return process, nil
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
		{ID: "tool-goal", Disabled: true},         // a goal puts work off to turns that would never come
		{Insert: []patchRow{{ID: "rouse-turn", Name: plugin.String()}}},
	}
	if len(tools) > 0 {
		rows = append(rows, toolRows(tools, os.Environ())...)
	}
	path = filepath.Join(dir, "dsh-patch.yml")
	return path, harness.ReplaceJSON(path, rows)
}
