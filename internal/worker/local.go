package worker

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rouse/executor/shim"
	"rouse/harness/programs"
	"rouse/harness/tail"
	"rouse/model"
)

// Local runs each run under a shim on this machine.
type Local struct{}

// progressEvery spaces out the looks at a run that keeps writing. A run that
// ends sooner is never watched at all.
const progressEvery = 100 * time.Millisecond

func (r Run) runs() shim.Runs { return shim.Runs{Dir: filepath.Join(r.Dir, "runs")} }

// Folder holds the run's files.
func (r Run) Folder() string { return r.runs().Path(r.ID) }

// OutputPath is the file with the run's output.
func (r Run) OutputPath() string { return r.runs().OutputPath(r.ID) }

// Start implements [Engine].
func (Local) Start(run Run, launch Launch) error {
	if state, err := run.runs().Observe(run.ID); err != nil || state != shim.NeverStarted {
		return err
	}
	spec := shim.Spec{
		Command: []string{"/bin/sh", "-c", "--", launch.Script}, Dir: launch.Dir, Stdin: launch.Stdin,
		Env: append(slices.Clip(launch.Env), "PWD="+launch.Dir), Timeout: launch.Timeout, Silence: launch.Stall, Linger: launch.Linger,
	}
	var err error
	if launch.Turn != nil {
		spec.Command, spec.Heartbeat = []string{shim.Self(), programs.TurnArg, run.Folder()}, programs.ReportFile
		spec.Stdin, err = json.Marshal(launch.Turn)
		err = errors.Join(err, os.MkdirAll(launch.Turn.Home, 0o700))
	}
	if launch.Scratch {
		err = errors.Join(err, os.MkdirAll(launch.Dir, 0o700))
	}
	if launch.Inputs != nil {
		path := filepath.Join(run.Folder(), "inputs.json")
		spec.Env = append(spec.Env, "ROUSE_INPUTS="+path)
		inputs, encodeErr := json.Marshal(launch.Inputs)
		err = errors.Join(err, encodeErr, os.MkdirAll(run.Folder(), 0o700), os.WriteFile(path, inputs, 0o600))
	}
	if err != nil {
		return err
	}
	return run.runs().Start(run.ID, spec)
}

// Wait implements [Engine].
func (Local) Wait(ctx context.Context, run Run, progress func(model.Progress)) (Ending, error) {
	if progress != nil {
		watching, stop := context.WithCancel(ctx)
		stopped := make(chan struct{})
		go func() { defer close(stopped); watch(watching, run, progress) }()
		defer func() { stop(); <-stopped }()
	}
	exit, err := run.runs().Wait(ctx, run.ID)
	if err != nil {
		return Ending{}, err
	}
	report, err := programs.ReadReport(run.Folder())
	if err != nil {
		report = model.TurnReport{End: model.TurnFailed, Error: err.Error()}
	}
	return Ending{Exit: exit, Report: report}, nil
}

func watch(ctx context.Context, run Run, report func(model.Progress)) {
	var changes <-chan struct{}
	for {
		select {
		case <-time.After(progressEvery):
		case <-ctx.Done():
			return
		}
		if changes == nil {
			changes = tail.Changes(ctx, run.Folder())
		}
		report(readProgress(run))
		select {
		case <-changes:
		case <-ctx.Done():
			return
		}
	}
}

// readProgress makes do with what it can read, since progress is only shown.
func readProgress(run Run) model.Progress {
	turn, _ := programs.ReadReport(run.Folder())
	progress := model.Progress{Usage: turn.Usage, Ask: turn.Ask}
	if info, err := os.Stat(run.OutputPath()); err == nil && info.Size() > 0 {
		end, _, _ := run.ReadOutput(-2048)
		progress.Activity, progress.At = model.LastLine(string(end)), model.At(info.ModTime())
	}
	return progress
}

// ReadOutput reads a chunk of output, and returns the offset at which it began.
// A negative offset counts from the end.
func (r Run) ReadOutput(offset int64) (chunk []byte, from int64, err error) {
	const maxChunk = 256 << 10
	file, err := os.Open(r.OutputPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, max(offset, 0), nil
	} else if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	if offset < 0 {
		size, err := file.Seek(0, io.SeekEnd)
		if err != nil {
			return nil, 0, err
		}
		offset = max(0, size+offset)
	}
	chunk, err = io.ReadAll(io.NewSectionReader(file, offset, maxChunk))
	return chunk, offset, err
}

// Stop implements [Engine].
func (Local) Stop(run Run) error { return run.runs().Stop(run.ID) }

// Discard implements [Engine].
func (l Local) Discard(ctx context.Context, run Run) error {
	if err := l.Stop(run); err != nil {
		return err
	}
	if _, err := run.runs().Wait(ctx, run.ID); err != nil && !errors.Is(err, ErrNeverStarted) {
		return err
	}
	return os.RemoveAll(run.Folder())
}
