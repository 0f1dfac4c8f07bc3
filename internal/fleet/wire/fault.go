package wire

import (
	"errors"

	"rouse/internal/fleet/packs"
	"rouse/internal/worker"
	"rouse/model"
)

// ErrLacks means that a worker must first be given what a call needs.
var ErrLacks = errors.New("the worker lacks a commit or the included files")

// sentinels cross as their place in this list.
var sentinels = []error{nil, worker.ErrUnreachable, worker.ErrNeverStarted, worker.ErrForgotten, ErrLacks, packs.ErrStuck}

// Fault is an error that keeps its type on the way.
type Fault struct {
	Text          string
	Sentinel      int
	Passing, Kept bool
	Setup         *model.Failure
	Code          model.Code
}

// FaultOf returns nil for nil.
func FaultOf(err error) *Fault {
	if err == nil {
		return nil
	}
	fault := &Fault{Text: err.Error(), Code: model.CodeOf(err)}
	for i, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			fault.Sentinel = i
		}
	}
	_, fault.Passing = errors.AsType[worker.PassingError](err)
	_, fault.Kept = errors.AsType[*worker.KeptError](err)
	if setup, failed := errors.AsType[*worker.SetupError](err); failed {
		fault.Setup = &setup.Failure
	}
	return fault
}

// Err says on which worker it happened, since the text may name that machine's paths.
func (f *Fault) Err(name string) error {
	text := "on " + name + ": " + f.Text
	switch {
	case f.Sentinel > 0 && f.Sentinel < len(sentinels):
		return sentinels[f.Sentinel]
	case f.Passing:
		return worker.PassingError(text)
	case f.Kept:
		return &worker.KeptError{Why: text}
	case f.Setup != nil:
		return &worker.SetupError{Failure: *f.Setup}
	case f.Code != "":
		return &model.Error{Code: f.Code, Message: text}
	}
	return errors.New(text)
}
