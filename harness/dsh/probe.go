package dsh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/model"
)

// probe boots dsh with the plugin. A version number is not enough, since an
// install with the wrong peers prints one and cannot boot.
func probe(ctx context.Context, agent model.Agent, dir string, env []string) (string, error) {
	version, err := proc.Version(ctx, harness.TurnCommand(agent, programName), dir, env, testedVersion)
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp("", "rouse-dsh")
	if err != nil {
		return version, err
	}
	defer os.RemoveAll(scratch)
	patch, err := writeTurnPatch(scratch, nil)
	if err != nil {
		return version, err
	}
	var stderr strings.Builder
	spec := proc.Spec{Argv: pluginCommand(agent, patch), Dir: dir, Env: env, Record: &harness.TurnRecord{Dir: scratch, Stderr: &stderr}}
	process, err := startPlugin(ctx, spec, pluginTurn{Probe: true}, nil)
	if err != nil {
		return version, err
	}
	defer process.Stop()
	if err := probeOutcome(process, &stderr); err != nil {
		return version, harness.Unfit(ctx, programName, version, "@deepseek-ai/dsh@"+testedVersion, err)
	}
	return version, nil
}

// thrown finds the error in what Node prints as it crashes.
var thrown = regexp.MustCompile(`(?m)^\w*Error\b.*`)

func probeOutcome(process *proc.Child, stderr fmt.Stringer) error {
	for event := range proc.Events[turnEvent](process.Stdout) {
		switch event.Type {
		case "rouse/done":
			return nil
		case "rouse/failed":
			return errors.New(event.Data.Failure.Message)
		}
	}
	exit := process.NoOutcome()
	return fmt.Errorf("it does not boot: %s", model.OneLine(cmp.Or(thrown.FindString(stderr.String()), exit.Error()), 400))
}
