package worker

import (
	"context"

	"rouse/model"
)

// Fleet is the workers on other machines, as the host of one repository sees them.
type Fleet interface {
	// Vet refuses a commit whose trees no other machine could make.
	Vet(ctx context.Context, commit string) error
	// Place waits, through any outage, until a worker has made room for a run or
	// a check. Nothing starts there before the host calls that worker, so the host
	// stores the answer first, and never offers that run again.
	Place(context.Context, Offer) (model.WorkerRef, error)
	// Vacate gives back the room of a run or a check, and does not wait. Room
	// that is not given back is free again once it has been idle for a while.
	Vacate(model.WorkerRef, Run)
	// Worker returns a worker, without reaching for it. It copies the output of
	// what it waits for or checks to where a [Machine] reads it. Once its disk has
	// been replaced, Stop and Release do nothing, and all else gives [ErrForgotten].
	Worker(model.WorkerRef) Worker
	// Watch reports the workers, at once and after each change, until ctx ends.
	Watch(ctx context.Context, report func(model.Workers))
	Close()
}

// Offer asks for room for a run or a check.
type Offer struct {
	Run Run
	// RunsOn is a worker's name, or [model.OnAny].
	RunsOn string
	// Program, if any, is what the worker must have installed. A worker that is
	// named is taken without it, so that the run fails and says what is missing.
	Program string
}
