package host

import (
	"context"
	"unicode/utf8"

	"rouse/boltstore"
	"rouse/internal/sys"
	"rouse/internal/worker"
	"rouse/model"
)

// Output implements [api.Reader].
func (r *Reader) Output(ctx context.Context, request model.OutputRequest) (model.Output, error) {
	for {
		next := r.next(request.Wait)
		trace, header, err := r.traceOutput(request)
		if err != nil {
			return model.Output{}, err
		}
		output := model.Output{RunID: trace.RunID, Done: trace.Ended}
		if trace.RunID != "" {
			if request.RunID != "" && request.RunID != trace.RunID {
				request.Offset = min(request.Offset, 0)
			}
			waits := next != nil && trace.Live && request.RunID == trace.RunID
			chunk, err := r.read(ctx, worker.Run{Dir: header.Dir, ID: trace.RunID}, request.Offset, waits, next)
			if err != nil {
				return output, err
			}
			text := wholeRunes(chunk.Text, trace.Live)
			output.Text, output.Offset, output.Done = string(text), chunk.From+int64(len(text)), trace.Ended && len(text) == 0
		}
		if next == nil || output.Done || output.Text != "" || output.RunID != request.RunID {
			return output, nil
		}
		if err := sys.Await(ctx, next); err != nil {
			return output, err
		}
	}
}

// read stops waiting for output when the graph changes, since the run may be over.
func (r *Reader) read(ctx context.Context, run worker.Run, offset int64, wait bool, changed <-chan struct{}) (worker.Chunk, error) {
	if !wait {
		return r.worker.Read(ctx, run, offset, false)
	}
	until, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { _ = sys.Await(until, changed); cancel() }()
	chunk, err := r.worker.Read(until, run, offset, true)
	if err != nil && ctx.Err() == nil && until.Err() != nil {
		return worker.Chunk{From: max(offset, 0)}, nil
	}
	return chunk, err
}

func (r *Reader) traceOutput(request model.OutputRequest) (trace model.Trace, header model.Header, err error) {
	if request.CheckID == "" {
		trace, header, err = traceOf(r.store, request.WorkRef)
	} else {
		trace, err = boltstore.Read(r.store, request.GraphID, func(g *model.Graph) (model.Trace, error) {
			header = g.Header()
			check, err := g.FindCheck(request.CheckID)
			return model.Trace{RunID: check.ID, Live: check.Outcome == "", Ended: check.Outcome != ""}, err
		})
	}
	if err == nil && header.TornDown && trace.RunID != "" {
		err = model.Errorf(model.Refused, "the output of graph %s was removed by `rouse gc`", header.ID)
	}
	return trace, header, err
}

// wholeRunes leaves a character that was cut in two for the next chunk.
func wholeRunes(chunk []byte, growing bool) []byte {
	for i := len(chunk) - 1; i >= max(0, len(chunk)-utf8.UTFMax); i-- {
		if utf8.RuneStart(chunk[i]) && !utf8.FullRune(chunk[i:]) && (growing || i > 0) {
			return chunk[:i]
		}
	}
	return chunk
}
