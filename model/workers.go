package model

import (
	"slices"
	"time"
)

// The values of runs_on that name no worker.
const (
	OnLocal = "local"
	OnAny   = "any"
)

// CheckWorkerName refuses a name that no worker can have.
func CheckWorkerName(name string) error {
	const maxLength = 40
	odd := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_' }
	switch {
	case name == OnLocal || name == OnAny:
		return Errorf(InvalidInput, "%q has a meaning of its own in runs_on; give the worker another name", name)
	case name == "" || len(name) > maxLength || name[0] == '-' || slices.ContainsFunc([]rune(name), odd):
		return Errorf(InvalidInput, "%q cannot name a worker; use up to %d lower-case letters, digits, - and _", name, maxLength)
	}
	return nil
}

// WorkerRef names a worker on another machine. Disk is the random id of its
// files: one that comes back without them is, for every claim, another worker.
type WorkerRef struct {
	Name string `json:"name"`
	Disk string `json:"disk"`
}

// WorkerStatus says whether a worker would take work now.
type WorkerStatus string

// A busy worker has as many runs and checks as it has jobs, or else a holdup.
const (
	WorkerReady       WorkerStatus = "ready"
	WorkerBusy        WorkerStatus = "busy"
	WorkerUnreachable WorkerStatus = "unreachable"
)

// Worker is what a worker last said of itself.
type Worker struct {
	WorkerRef
	Status WorkerStatus `json:"status"`
	// Load counts its runs and checks, for all hosts, and Jobs is the most that it takes.
	Jobs int `json:"jobs"`
	Load int `json:"load"`
	// Programs are those that it has, of the built-in agents' and of all that were asked for.
	Programs []string `json:"programs"`
	// Git and Version are the versions of its git and its rouse.
	Git     string `json:"git"`
	Version string `json:"version"`
	// Holdup says why it takes no work, though it may have room.
	Holdup string `json:"holdup,omitempty"`
	// AbsentSince is when this host saw it go, if it did.
	AbsentSince Time `json:"absentSince,omitempty"`
}

// Workers is what a host sees of its hub.
type Workers struct {
	// ConnectedAt is when the present connection was made. While there is none,
	// it is zero, Fault says why, and every worker is unreachable.
	ConnectedAt Time   `json:"connectedAt,omitempty"`
	Fault       string `json:"fault,omitempty"`
	// All are those that have ever joined, by name.
	All []Worker `json:"all"`
}

// Find returns the worker that has a name.
func (w Workers) Find(name string) (Worker, bool) {
	if i := slices.IndexFunc(w.All, func(worker Worker) bool { return worker.Name == name }); i >= 0 {
		return w.All[i], true
	}
	return Worker{}, false
}

// LostAt is when a worker's runs are to be given up, or zero if nothing points
// to that. Absence counts only while the hub is there to tell of it.
func (w Workers) LostAt(ref WorkerRef, patience time.Duration) Time {
	worker, known := w.Find(ref.Name)
	switch {
	case w.ConnectedAt == 0:
		return 0
	case !known || worker.Status == WorkerUnreachable:
		return max(w.ConnectedAt, worker.AbsentSince).Add(patience)
	case worker.Disk != ref.Disk:
		return w.ConnectedAt
	}
	return 0
}
