package worker

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"rouse/executor/shim"
	"rouse/harness/programs"
	"rouse/model"
)

func (r Run) runs() shim.Runs { return shim.Runs{Dir: filepath.Join(r.Dir, runsFolder)} }

// Folder holds the run's files.
func (r Run) Folder() string { return r.runs().Path(r.ID) }

// OutputPath is the file with the run's output.
func (r Run) OutputPath() string { return r.runs().OutputPath(r.ID) }

// state takes a run that cannot be looked at for alive, so that nothing of its is reused.
func (r Run) state() shim.State {
	state, err := r.runs().Observe(r.ID)
	if err != nil {
		return shim.Alive
	}
	return state
}

// start puts the run under a shim in launch.Dir, unless it has been started before.
func (r Run) start(launch Launch) error {
	if state, err := r.runs().Observe(r.ID); err != nil || state != shim.NeverStarted {
		return err
	}
	spec, err := r.spec(launch)
	if err != nil {
		return err
	}
	// A start that did not take, as when its shim was killed, costs nothing to repeat.
	for tries := 1; ; tries++ {
		if err := r.runs().Start(r.ID, spec); tries == 3 || !errors.Is(err, ErrNeverStarted) {
			return err
		}
	}
}

// spec also makes the folders and files that the program expects.
func (r Run) spec(launch Launch) (spec shim.Spec, err error) {
	spec = shim.Spec{
		Command: []string{"/bin/sh", "-c", "--", launch.Script}, Dir: launch.Dir, Stdin: launch.Stdin,
		Env: append(slices.Clip(launch.Env), "PWD="+launch.Dir), Timeout: launch.Timeout, Silence: launch.Stall, Linger: launch.Linger, Joined: launch.Joined,
		MoreStdout: launch.MoreStdout,
	}
	if launch.strict {
		spec.Command[1] = "-ec"
	}
	if launch.Tree.Scratch {
		if err := os.MkdirAll(launch.Dir, 0o700); err != nil {
			return spec, err
		}
	}
	if launch.Turn == nil {
		return spec, nil
	}
	turn := *launch.Turn
	if !filepath.IsAbs(turn.Home) {
		turn.Home = filepath.Join(r.Dir, turn.Home)
	}
	spec.Command, spec.Heartbeat = []string{shim.Self(), programs.TurnArg, r.Folder()}, programs.ReportFile
	if spec.Stdin, err = json.Marshal(turn); err != nil {
		return spec, err
	}
	return spec, os.MkdirAll(turn.Home, 0o700)
}

func (r Run) file(name string) string { return filepath.Join(r.Folder(), name) }

func (r Run) writeJSON(name string, value any) error { return writeJSON(r.file(name), value) }

// writeJSON breaks lines, since agents' tools cut a long one.
func writeJSON(path string, value any) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, append(encoded, '\n'), 0o600)
}

func (r Run) wait(ctx context.Context, progress func(model.Progress)) (Ending, error) {
	if progress != nil {
		watching, stop := context.WithCancel(ctx)
		stopped := make(chan struct{})
		go func() { defer close(stopped); watch(watching, r, progress) }()
		defer func() { stop(); <-stopped }()
	}
	exit, err := r.runs().Wait(ctx, r.ID)
	if err != nil {
		return Ending{}, err
	}
	report, err := programs.ReadReport(r.Folder())
	if err != nil {
		report = model.TurnReport{End: model.TurnFailed, Error: err.Error()}
	}
	return Ending{Exit: exit, Report: report}, nil
}

// end stops a run that has begun, and waits until none of its processes is left.
func (r Run) end(ctx context.Context) error {
	if r.state() == shim.NeverStarted {
		return nil
	}
	if err := r.runs().Stop(r.ID); err != nil {
		return err
	}
	if _, err := r.runs().Wait(ctx, r.ID); !errors.Is(err, ErrNeverStarted) {
		return err
	}
	return nil
}

func (r Run) discard(ctx context.Context) error {
	if err := r.end(ctx); err != nil {
		return err
	}
	return os.RemoveAll(r.Folder())
}
