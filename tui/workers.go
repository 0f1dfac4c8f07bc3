package tui

import (
	"fmt"

	"rouse/model"
	"rouse/model/words"
)

var workerTones = map[model.WorkerStatus]tone{model.WorkerReady: plain, model.WorkerBusy: active, model.WorkerUnreachable: bad}

// workersLine gives each worker's load, or where there is no room for that, the sum.
func workersLine(cv *canvas, workers *model.Workers, width int) line {
	lead := text(muted, " workers ")
	if workers.ConnectedAt == 0 || len(workers.All) == 0 {
		return cv.clip(join(lead, text(warn, words.Workers(workers))), width)
	}
	var each []line
	var away []string
	var load, jobs int
	for _, w := range workers.All {
		if each = append(each, text(workerTones[w.Status], words.Load(w))); w.Status == model.WorkerUnreachable {
			away = append(away, w.Name)
		} else {
			load, jobs = load+w.Load, jobs+w.Jobs
		}
	}
	sum := dotted(text(plain, fmt.Sprintf("%d/%d on %d", load, jobs, len(each)-len(away))), text(bad, prefixed("unreachable: ", model.List(away))))
	return cv.firstFitting(width, join(lead, dotted(each...)), cv.clip(join(lead, sum), width))
}
