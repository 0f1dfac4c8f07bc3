package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rouse/internal/fleet"
	"rouse/internal/fleet/hub"
	"rouse/model"
)

// probeWorkers looks at the hub, if there is one. What is wrong there is a fault
// only if the settings send work to it.
func (d *doctor) probeWorkers(ctx context.Context, commit string) {
	runsOn := d.header.Settings.RunsOn
	wanted := model.Remote(runsOn)
	key, err := hub.HostKey()
	if errors.Is(err, hub.ErrNoHub) && !wanted {
		return
	}
	var f *fleet.Fleet
	var workers model.Workers
	if err == nil {
		f, err = fleet.Dial(key, d.repo)
	}
	if err == nil {
		defer f.Close()
		workers, err = f.Survey(ctx)
	}
	if !d.weigh("hub", strings.Join(key.Addresses, ", ")+" knows "+model.Count(len(workers.All), "worker"), err, wanted) {
		return
	}
	d.weigh("travel", "this repository can run on other machines", f.Vet(ctx, commit), wanted)
	able := false
	for _, w := range workers.All {
		able = d.probeWorker(ctx, f, w) && (runsOn == model.OnAny || runsOn == w.Name) || able
	}
	if wanted && !able {
		d.find("runs_on", "", fmt.Errorf("no worker could take work for `runs_on: %s` now", runsOn))
	}
}

// weigh is find for something that may not be needed.
func (d *doctor) weigh(subject, text string, fault error, needed bool) bool {
	if fault != nil && !needed {
		d.warn(subject, fault.Error())
		return false
	}
	return d.find(subject, text, fault)
}

// probeWorker reports whether the worker answers, and has the default agent.
func (d *doctor) probeWorker(ctx context.Context, f *fleet.Fleet, w model.Worker) (able bool) {
	settings := d.header.Settings
	if w.Status == model.WorkerUnreachable {
		d.warn(w.Name, "it is unreachable; run `rouse worker` there")
		return false
	}
	skew, err := f.ClockSkew(ctx, w.WorkerRef)
	if !d.weigh(w.Name, fmt.Sprintf("git %s, rouse %s, %s at a time", w.Git, w.Version, model.Count(w.Jobs, "job")), err, false) {
		return false
	}
	if skew.Abs() > time.Minute {
		d.warn(w.Name, fmt.Sprintf("its clock is %s off this one, so times and time budgets will be too", skew.Abs().Round(time.Second)))
	}
	if able = w.Holdup == ""; !able {
		d.warn(w.Name, "it takes no work, since "+w.Holdup)
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Agents)) {
		agent := settings.Agents[name]
		if name != settings.Agent && name != settings.Review && !slices.Contains(w.Programs, fleet.ProgramOf(d.repo, agent)) {
			continue
		}
		version, err := f.Probe(ctx, w.WorkerRef, agent)
		able = (d.weigh(w.Name, "agent "+name+": "+version, err, false) || name != settings.Agent) && able
	}
	return able
}
