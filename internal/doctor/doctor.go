// Package doctor tries out what a night of work will rely on, before bed.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rouse/executor"
	"rouse/harness/programs"
	"rouse/internal/daemon"
	"rouse/internal/environ"
	"rouse/internal/plan"
	"rouse/internal/sys/awake"
	"rouse/internal/worker"
	"rouse/model"
)

// Finding is one thing that [Examine] looked at.
type Finding struct {
	Verdict       Verdict
	Subject, Text string
}

// Verdict grades a [Finding].
type Verdict int

// A warning leaves the night possible, and a fault does not.
const (
	Sound Verdict = iota
	Warning
	Fault
)

// Examine looks at each thing in turn, with no store and no model call, and
// reports whether it found no fault.
func Examine(ctx context.Context, repo *executor.Repo, host *daemon.Daemon, env []string, report func(Finding)) bool {
	dir := repo.Root
	d := &doctor{repo: repo, machine: worker.NewMachine(repo), env: environ.Unbind(env), report: report}
	d.header = model.Header{ID: "doctor", Checkout: dir}
	base, err := repo.Base(ctx, dir, "")
	if !d.find("git", describeBase(base), cmp.Or(err, repo.GraphRefsFree(ctx, "rouse-doctor"))) {
		return false
	}
	identity, err := executor.Identity(ctx, dir, d.env)
	d.find("identity", "you land as "+identity, err)
	d.find("socket", "a host can listen in "+host.Dir, host.Probe())
	d.header.Settings, err = plan.Settings(dir)
	if !d.find("settings", model.Count(d.header.Settings.Jobs, "job")+" at a time", cmp.Or(plan.CheckStart(dir, "."), err)) {
		return false
	}
	d.probeAgents(ctx)
	d.probeWorkers(ctx, base.Commit)
	if err := awake.Probe(); err != nil {
		d.warn("sleep", "rouse cannot keep this machine awake ("+err.Error()+"); see that it does not sleep")
	} else {
		d.find("sleep", "the machine is kept awake while work runs", nil)
	}
	if d.header.Dir, err = worker.NewGraphDir(dir, d.header.ID); d.find("state", filepath.Dir(d.header.Dir), err) {
		d.tryTree(ctx, base.Commit)
	}
	return !d.foundFault
}

type doctor struct {
	repo       *executor.Repo
	machine    *worker.Machine
	header     model.Header
	env        []string
	report     func(Finding)
	foundFault bool
}

// find reports text, or else a fault, and says whether all was well.
func (d *doctor) find(subject, text string, fault error) bool {
	if fault != nil {
		d.foundFault = true
		d.report(Finding{Fault, subject, fault.Error()})
		return false
	}
	d.report(Finding{Sound, subject, text})
	return true
}

func (d *doctor) warn(subject, text string) { d.report(Finding{Warning, subject, text}) }

func describeBase(base executor.Base) string {
	text := fmt.Sprintf("work would start from %s on %s", model.ShortCommit(base.Commit), cmp.Or(base.Branch, "a detached HEAD"))
	// The settings count as they are in the checkout.
	if left := slices.DeleteFunc(base.Uncommitted, func(path string) bool { return path == plan.SettingsFile }); plan.LeavesOut(left) {
		text += ", without your uncommitted changes to " + model.List(left)
	}
	return text
}

// probeAgents passes over a built-in agent that nothing asks for and is not installed.
func (d *doctor) probeAgents(ctx context.Context) {
	settings := d.header.Settings
	builtin, installed, probed := programs.Builtin(), programs.Installed(d.env), false
	for _, name := range slices.Sorted(maps.Keys(settings.Agents)) {
		agent := settings.Agents[name]
		_, isInstalled := installed[name]
		if plain, ok := builtin[name]; ok && !isInstalled && name != settings.Agent && model.Fingerprint(plain) == model.Fingerprint(agent) {
			continue
		}
		version, err := programs.Probe(ctx, agent, d.header.Checkout, d.env)
		d.weigh("agent "+name, version, err, !model.Remote(settings.RunsOn))
		d.findPrice(name, name == settings.Agent || model.Fingerprint(builtin[name]) != model.Fingerprint(agent))
		probed = true
	}
	if !probed {
		d.warn("agents", "none is installed or configured, so only plans of commands can run")
	}
}

// findPrice says whether an agent's spending can be counted in money. wanted
// means that the settings ask for that agent.
func (d *doctor) findPrice(name string, wanted bool) {
	agent, subject := d.header.Settings.Agents[name], "cost of "+name
	switch price, refusal := agent.Price, plan.CheckPriced(d.header.Settings, name); {
	case refusal != nil && wanted:
		d.find(subject, "", refusal)
	case refusal != nil:
		d.warn(subject, refusal.Error())
	case plan.NeedsPrice(agent):
		d.find(subject, "tokens only; a money budget would need its `price`", nil)
	case price != model.Price{}:
		d.find(subject, fmt.Sprintf("by its price: $%v input, $%v cached and $%v output for a million tokens", price.Input, price.Cached, price.Output), nil)
	default:
		d.find(subject, "as it reports; under a money budget, a turn that reports none pauses the graph", nil)
	}
}

func (d *doctor) tryTree(ctx context.Context, commit string) {
	tree, settings := worker.Tree{Graph: d.header.Dir, Name: "trial"}, d.header.Settings
	path := d.machine.Path(tree)
	defer func() {
		ctx := context.WithoutCancel(ctx)
		err := d.repo.Discard(ctx, executor.Tree{Path: path})
		if err == nil {
			_, err = d.machine.Release(ctx, worker.ReleaseRequest{Graph: d.header.Dir})
		}
		if err != nil {
			d.find("clean-up", "", err)
		}
	}()
	began, request := time.Now(), worker.PrepareRequest{Tree: tree, Commit: commit, Run: worker.Run{Dir: d.header.Dir, ID: "check"}}
	request.Settings.Worktrees = settings.Worktrees
	_, err := d.machine.Prepare(ctx, request)
	if !d.find("worktree", "made in "+time.Since(began).Round(time.Millisecond).String(), err) {
		return
	}
	switch {
	case !d.find("environment", "no install leads a check to your checkout", environ.Vet(d.repo.Checkouts(), d.header.Checkout, d.env, settings, nil)):
	case settings.Setup != "" && (!d.trySetup(ctx, request) || !d.leftClean(ctx, path)):
	case settings.Check == "":
		d.warn("check", "none in rouse.yaml; without one there or in the plan, results merge untested")
	default:
		d.tryCheck(ctx, request)
	}
	room, err := executor.RoomAt(path)
	free := room.Bytes
	trees := settings.MaxTrees() + 1
	need := diskUsage(path)*int64(trees) + settings.Worktrees.MinFreeBytes
	text := fmt.Sprintf("%d MiB free; %s and the reserve would take about %d MiB", free>>20, model.Count(trees, "tree"), need>>20)
	if err == nil && free < need {
		err = fmt.Errorf("only %s; free some, or lower worktrees.max", text)
	}
	d.find("disk", text, err)
}

func (d *doctor) trySetup(ctx context.Context, request worker.PrepareRequest) bool {
	began := time.Now()
	request.Setup = worker.Setup{Settings: d.header.Settings, Env: d.env}
	_, err := d.machine.Prepare(ctx, request)
	if setup, failed := errors.AsType[*worker.SetupError](err); failed {
		err = failsWith(request.Settings.Setup, setup.Failure)
	}
	return d.find("setup", passed(request.Settings.Setup, began), err)
}

func (d *doctor) tryCheck(ctx context.Context, prepared worker.PrepareRequest) {
	began, script := time.Now(), d.header.Settings.Check
	if err := d.machine.VetCheck(prepared.Tree, d.env, script); err != nil {
		d.find("check", "", err)
		return
	}
	launch := worker.Launch{Script: script, Tree: prepared.Tree, Env: d.env, Timeout: d.header.Settings.CheckTimeout}
	ending, err := worker.Finish(context.WithoutCancel(ctx), ctx, d.machine, prepared.Run, launch, nil)
	if err == nil && !ending.OK() {
		var failure model.Failure
		if failure, err = d.machine.Explain(ctx, prepared.Run, prepared.Commit); err == nil {
			err = failsWith(script, failure)
		}
	}
	d.find("check", passed(script, began), err)
}

func passed(script string, began time.Time) string {
	return fmt.Sprintf("`%s` passed in a fresh tree in %s", script, time.Since(began).Round(time.Millisecond))
}

func failsWith(script string, failure model.Failure) error {
	return fmt.Errorf("`%s` fails in a fresh tree:\n%s", script, model.Head(cmp.Or(failure.Excerpt, failure.Headline), 2000))
}

// leftClean faults a setup that changes the repository's own files.
func (d *doctor) leftClean(ctx context.Context, dir string) bool {
	after, err := d.repo.Base(ctx, dir, "")
	if len(after.Uncommitted) > 0 {
		err = fmt.Errorf("it changes %s, so no tree matches its commit; commit that change, or list the files in .gitignore",
			model.List(after.Uncommitted))
	}
	return err == nil || d.find("setup", "", err)
}

func diskUsage(dir string) (bytes int64) {
	_ = filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error { // an estimate skips what it cannot read
		if err == nil {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
