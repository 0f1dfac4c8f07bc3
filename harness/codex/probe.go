package codex

import (
	"context"
	"fmt"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/model"
)

// probe goes as far as a turn does before it opens a thread.
func probe(ctx context.Context, agent model.Agent, dir string, env []string) (string, error) {
	version, err := proc.Version(ctx, harness.TurnCommand(agent, programName), dir, env, testedVersion)
	if err != nil {
		return "", err
	}
	server, err := proc.Spec{Argv: serverCommand(agent), Dir: dir, Env: env}.StartPeer(ctx)
	if err != nil {
		return version, err
	}
	defer server.Close()
	if _, err := readSettings(server, dir); err != nil {
		return version, harness.Unfit(ctx, programName, version, "@openai/codex@"+testedVersion, fmt.Errorf("`codex app-server`: %w", err))
	}
	return version, nil
}
