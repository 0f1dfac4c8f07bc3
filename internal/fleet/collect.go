package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"rouse/executor"
	"rouse/executor/git"
	"rouse/internal/fleet/packs"
	"rouse/internal/fleet/wire"
	"rouse/internal/worker"
)

// adopt leaves a save in the host's repository as a local one would.
func (r remote) adopt(ctx context.Context, req worker.SaveRequest, outcome wire.Outcome[worker.Saved]) (worker.Saved, error) {
	if !packs.IsID(outcome.Result.Commit) {
		return worker.Saved{}, fmt.Errorf("%s says that it saved %q, which is no commit", r.ref.Name, outcome.Result.Commit)
	}
	// Whether the worker could move its own copy of the branch is of no concern.
	saved, unmoved := outcome.Result, req.Branch+" is checked out elsewhere, so it was not moved"
	saved.Flags = slices.DeleteFunc(saved.Flags, func(flag string) bool { return flag == unmoved })
	err := r.collect(ctx, req.Ref, append(outcome.Refs, packs.Ref{Name: req.Ref, Commit: saved.Commit}), req.Start, req.Base)
	if flaw, flawed := errors.AsType[flawedError](err); flawed {
		return worker.Saved{}, &worker.KeptError{Why: fmt.Sprintf("its work stays on %s, since git finds fault with it: %v", r.ref.Name, flaw.error)}
	}
	if err != nil || req.Late || req.Branch == "" {
		return saved, err
	}
	tip, err := r.repo.Tip(ctx, req.Branch)
	if err == nil && tip != saved.Commit {
		err = r.repo.Move(ctx, req.Branch, tip, saved.Commit)
	}
	// A tree in which the person has worked keeps the branch, since its next save goes there.
	if held, taken := errors.AsType[*executor.CheckedOutError](err); taken {
		if err = nil; !worker.IsOwnTree(held.Dir) {
			saved.Flags = append(saved.Flags, unmoved)
		}
	}
	return saved, r.excuse(err, req.Graph)
}

// flawedError is a pack that would be refused however often it came.
type flawedError struct{ error }

// collect gives the host some refs of the graph that own belongs to. The worker
// is known to have bases. No ref but own is moved, and none outside the graph's made.
func (r remote) collect(ctx context.Context, own string, refs []packs.Ref, bases ...string) error {
	var names []string
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref packs.Ref) bool { return !mayName(own, ref) })
	for _, ref := range refs {
		names = append(names, ref.Name, ref.Commit)
	}
	found, err := r.objects().Resolve(ctx, names...)
	if err != nil {
		return err
	}
	var wants []string
	pins := map[string]string{}
	for i, ref := range refs {
		if at, has := found[2*i], found[2*i+1]; at == "" || at != ref.Commit && ref.Name == own {
			if pins[ref.Name] = ref.Commit; has == "" {
				wants = append(wants, ref.Commit)
			}
		}
	}
	if len(wants) > 0 {
		err = r.fetch(ctx, packs.Selection{Wants: wants, Has: slices.DeleteFunc(bases, func(id string) bool { return id == "" })})
	}
	for name, commit := range pins {
		if err == nil {
			err = r.excuse(r.repo.Pin(ctx, name, commit), r.repo.CommonDir)
		}
	}
	return err
}

func mayName(own string, ref packs.Ref) bool {
	plain := !strings.ContainsFunc(ref.Name, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`~^:?*[\@`, r) })
	return plain && packs.IsID(ref.Commit) && (strings.HasPrefix(ref.Name, wire.GraphRefs(own)+"/") || ref.Name == wire.KeptRefs+"/"+ref.Commit)
}

// collectLast takes what a released graph's refs keep. A save that never
// reached the host is of a run that was given up, and gets a rescue ref.
func (r remote) collectLast(ctx context.Context, rescueRefs string, all []packs.Ref) error {
	var refs []packs.Ref
	var commits []string
	all = slices.DeleteFunc(slices.Clone(all), func(ref packs.Ref) bool { return !mayName(rescueRefs, ref) })
	for _, ref := range all {
		commits = append(commits, ref.Commit)
	}
	_, lacks, err := r.objects().Sort(ctx, commits)
	if err != nil {
		return err
	}
	for _, ref := range all {
		if strings.HasPrefix(ref.Name, wire.GraphRefs(rescueRefs)+"/runs/") {
			if !slices.Contains(lacks, ref.Commit) {
				continue
			}
			ref.Name = path.Join(rescueRefs, path.Base(ref.Name)+"-"+r.ref.Name)
		}
		refs = append(refs, ref)
	}
	return r.collect(ctx, rescueRefs, refs)
}

func (r remote) fetch(ctx context.Context, selection packs.Selection) error {
	if len(selection.Has) == 0 {
		stock, err := invoke(ctx, r, wire.Survey, wire.Needs{}, nil)
		if err != nil {
			return err
		}
		if selection.Has, err = r.shared(ctx, stock); err != nil {
			return err
		}
	}
	err := r.withBucket(ctx, func(bucket packs.Bucket) error {
		parcel, err := invoke(ctx, r, wire.Give, selection, nil)
		if err != nil {
			return err
		}
		defer bucket.Delete(parcel)
		return r.excuse(bucket.Receive(ctx, r.objects(), parcel, packs.FromWorker), r.repo.CommonDir)
	})
	if refusal, refused := errors.AsType[*git.Error](err); refused && strings.Contains(refusal.Stderr, "fsck error") {
		return flawedError{err}
	}
	return cmp.Or(ctx.Err(), err)
}
