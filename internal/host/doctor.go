package host

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rouse/executor"
	"rouse/harness/programs"
	"rouse/internal/awake"
	"rouse/internal/engine"
	"rouse/internal/plan"
	"rouse/internal/site"
	"rouse/model"
)

// Finding is one thing that [Doctor] looked at.
type Finding struct {
	OK            bool
	Subject, Text string
}

// Doctor tries out what a night's work will rely on, without a store or a
// model call, and reports whether all is well.
func Doctor(ctx context.Context, repo *executor.Repo, dir string, env []string, report func(Finding)) bool {
	healthy := true
	find := func(subject, text string, err error) bool {
		if err != nil {
			healthy, text = false, err.Error()
		}
		report(Finding{OK: err == nil, Subject: subject, Text: text})
		return err == nil
	}
	header := model.Header{ID: "doctor", Checkout: dir}
	base, err := repo.Base(ctx, dir, "")
	if !find("git", describeBase(base), cmp.Or(err, repo.GraphRefsFree(ctx, "rouse-doctor"))) {
		return false
	}
	header.Settings, err = plan.Settings(dir)
	if !find("settings", fmt.Sprintf("%s at a time", model.Count(header.Settings.Jobs, "job")), err) {
		return false
	}
	env = site.Unbind(env)
	probeAgents(ctx, header, env, find)
	sleep := "the machine is kept awake while work runs"
	if err := awake.Probe(); err != nil {
		sleep = "rouse cannot keep this machine awake (" + err.Error() + "); see that it does not sleep"
	}
	find("sleep", sleep, nil)
	if header.Dir, err = newStateDir(dir, header.ID); !find("state", filepath.Dir(header.Dir), err) {
		return false
	}
	tryTree(ctx, &site.Site{Repo: repo, Engine: engine.Local{}}, header, base.Commit, env, find)
	return healthy
}

type finder func(subject, text string, err error) bool

func describeBase(base executor.Base) string {
	text := fmt.Sprintf("work would start from %.10s on %s", base.Commit, cmp.Or(base.Branch, "a detached HEAD"))
	if base.Dirty {
		text += ", without your uncommitted edits"
	}
	return text
}

// probeAgents passes over a built-in agent that nothing asks for and is not installed.
func probeAgents(ctx context.Context, header model.Header, env []string, find finder) {
	builtin, installed, probed := programs.Builtin(), programs.Installed(env), false
	for _, name := range slices.Sorted(maps.Keys(header.Settings.Agents)) {
		agent := header.Settings.Agents[name]
		_, isInstalled := installed[name]
		if plain, ok := builtin[name]; ok && !isInstalled && name != header.Settings.Agent && model.Fingerprint(plain) == model.Fingerprint(agent) {
			continue
		}
		version, err := programs.Probe(ctx, agent, header.Checkout, env)
		find("agent "+name, version, err)
		probed = true
	}
	if !probed {
		find("agents", "none is installed or configured, so only plans of commands can run", nil)
	}
}

func tryTree(ctx context.Context, s *site.Site, header model.Header, commit string, env []string, find finder) {
	tree := site.SpareTree(header, "check")
	defer func() {
		// Making it fresh first leaves Remove nothing to rescue.
		ctx := context.WithoutCancel(ctx)
		_, _ = s.Repo.Fresh(ctx, tree, []string{commit})
		if err := s.Repo.Remove(ctx, tree, model.RescueRef(header.ID, tree.Path, model.At(time.Now()))); err != nil {
			find("clean-up", "", err)
		} else {
			os.RemoveAll(header.Dir)
		}
	}()
	began := time.Now()
	_, err := s.Repo.Fresh(ctx, tree, []string{commit})
	if !find("worktree", "made in "+time.Since(began).Round(time.Millisecond).String(), err) {
		return
	}
	for _, step := range []struct{ name, script, absent string }{
		{"setup", header.Settings.Setup, "none"},
		{"check", header.Settings.Check, "none in rouse.yaml; without one there or in the plan, results merge untested"},
	} {
		began, text := time.Now(), step.absent
		checked, err := s.Do(ctx, header, site.Chore{Name: step.name, Script: step.script, Dir: tree.Path, Env: env})
		if step.script != "" {
			text = fmt.Sprintf("`%s` passed in a fresh tree in %s", step.script, time.Since(began).Round(time.Millisecond))
		}
		if err == nil && !checked.Passed {
			err = fmt.Errorf("`%s` fails in a fresh tree:\n%s", step.script, model.Tail(checked.Output, 2000))
		}
		if !find(step.name, text, err) {
			break
		}
	}
	free, err := executor.FreeBytes(tree.Path)
	need := diskUsage(tree.Path)*int64(header.Settings.MaxTrees()+1) + header.Settings.Worktrees.MinFreeBytes
	text := fmt.Sprintf("%d MiB free; %s and the reserve would take about %d MiB", free>>20, model.Count(header.Settings.MaxTrees()+1, "tree"), need>>20)
	if err == nil && free < need {
		err = fmt.Errorf("only %s; free some, or lower worktrees.max", text)
	}
	find("disk", text, err)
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
