package worker

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
	"time"

	"rouse/executor/shim"
	"rouse/harness/programs"
	"rouse/harness/tail"
	"rouse/model"
	"rouse/model/failure"
)

// progressEvery spaces out the looks at a run that keeps writing. A run that
// ends sooner is never watched at all.
const progressEvery = 100 * time.Millisecond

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

// readProgress makes do with what it can read, since the next look may read more.
func readProgress(run Run) model.Progress {
	turn, _ := programs.ReadReport(run.Folder())
	progress := model.Progress{Usage: turn.Usage, Ask: turn.Ask, Conversation: turn.Conversation}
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

// Read implements [Worker]. It does not wait for a run that has ended.
func (m *Machine) Read(ctx context.Context, run Run, offset int64, wait bool) (Chunk, error) {
	text, from, err := run.ReadOutput(offset)
	if err != nil || !wait || len(text) > 0 {
		return Chunk{text, from}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := tail.Changes(ctx, run.Folder())
	for {
		_, judged := run.verdict()
		state := run.state()
		if text, from, err = run.ReadOutput(offset); err != nil || len(text) > 0 || judged || state == shim.Ended || state == shim.Died {
			return Chunk{text, from}, err
		}
		select {
		case <-changes:
		case <-ctx.Done():
			return Chunk{}, ctx.Err()
		}
	}
}

// Explain implements [Worker].
func (m *Machine) Explain(ctx context.Context, run Run, commit string) (model.Failure, error) {
	exit, err := run.runs().Wait(ctx, run.ID)
	if err != nil {
		return model.Failure{}, err
	}
	var tracked []string
	if commit != "" {
		if tracked, err = m.repo.Tracked(ctx, commit); err != nil {
			return model.Failure{}, err
		}
	}
	var found model.Failure
	if output, err := os.Open(run.OutputPath()); err == nil {
		defer output.Close()
		found = failure.Read(lines(output), tracked)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	if exit.Cause != shim.Exited || found.Headline == "" {
		found.Headline = exit.String()
		found.Excerpt = model.Tail(strings.TrimSpace(found.Excerpt+"\n"+exit.String()), model.MaxEvidenceBytes)
		found.Digest = model.NewID("", found.Digest, exit.String())
	}
	return found, nil
}

// lines has no bound on a line but that on the whole output.
func lines(output io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		scanner := bufio.NewScanner(output)
		scanner.Buffer(nil, 2*shim.MaxOutputBytes)
		for scanner.Scan() {
			if !yield(scanner.Text()) {
				return
			}
		}
	}
}
