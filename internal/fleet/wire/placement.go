package wire

import (
	"time"

	"rouse/internal/worker"
	"rouse/model"
)

// Heartbeat paces the renewal of a worker's key, which lasts for AliveFor.
const (
	Heartbeat = 2500 * time.Millisecond
	AliveFor  = 8 * time.Second
)

// Facts are the value of a worker's key.
type Facts struct {
	model.Worker
	// Connection differs each time that the worker reaches the hub, since it may have missed a bell.
	Connection string `json:"connection"`
}

// Order is an offer in a queue. It says nothing of the work.
type Order struct {
	Host string `json:"host"`
	ID   string `json:"id"`
	Seat string `json:"seat"`
}

// Ask is a worker's request for an order. The host replies [Granted], or with nothing.
type Ask struct {
	Order string `json:"order"`
	Disk  string `json:"disk"`
}

// Granted tells a worker that it was the first to ask.
const Granted = "yours"

// Seat names the room that a run takes on a worker.
func Seat(repo string, run worker.Run) string {
	return model.NewID("", repo, run.Dir, model.Slug(run.ID))
}

// Queue names the consumer of ORDERS for the workers that have a program, or for all.
func Queue(program string) string {
	if program == "" {
		return model.OnAny
	}
	return model.NewID("has-", program)
}
