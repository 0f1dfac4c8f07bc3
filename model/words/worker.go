package words

import (
	"cmp"

	"rouse/model"
)

func (v Voice) ofWorker(r model.Reason) (string, bool) {
	switch r.Code {
	case model.WorkWaits:
		return "work" + v.then(" ", r), true
	case model.AwaitsWorker:
		return "waits for a worker", true
	case model.WorkersBusy:
		return "waits for room on " + cmp.Or(names(r), "a worker"), true
	case model.HubIsAway:
		return "waits for the hub: " + r.Text, true
	case model.NoSuchWorker:
		return "waits for the worker " + names(r) + ", which has never joined; `rouse workers` lists those that have", true
	case model.WorkerIsAway:
		return "waits for the worker " + names(r) + ", which is unreachable; start `rouse worker` there", true
	case model.NoWorkerIsUp:
		return "waits for a worker, and none is reachable; start `rouse worker` on one, or set `runs_on: local`", true
	case model.NoWorkerHasIt:
		return "waits for a worker that has " + r.Text + "; install it on one, or set `runs_on: local`", true
	case model.OutOfReach:
		if r.At == 0 {
			return "its worker " + names(r) + " cannot be reached just now", true
		}
		return "its worker " + names(r) + " is unreachable, and is given up at " + r.At.Std().Format("15:04:05"), true
	case model.WorkerLost:
		return "its worker " + names(r) + " was lost", true
	case model.CameLate:
		return names(r) + " came back with work of a run that was given up; that is kept as " + r.Text, true
	}
	return "", false
}
