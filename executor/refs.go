package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"rouse/executor/git"
	"rouse/model"
)

const (
	heads    = "refs/heads/"
	ownRefs  = "refs/rouse/"
	keptRefs = "refs/rouse/kept/"
)

// errMoved is the refusal of a compare-and-swap.
var errMoved = model.Errorf(model.Refused, "the branch was moved by someone else meanwhile; try again")

// Tip returns the commit of a branch, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) {
	tips, err := r.Tips(ctx, branch)
	return cmp.Or(tips...), err
}

// Tips is [Repo.Tip] for many branches at once.
func (r *Repo) Tips(ctx context.Context, branches ...string) ([]string, error) {
	refs := make([]string, len(branches))
	for i, branch := range branches {
		refs[i] = heads + branch
	}
	tips, err := readCommits(ctx, r.git(), refs...)
	return idsOf(tips), err
}

// CountSince counts the commits of a branch that none of some others has. A
// branch or a commit that is gone has none.
func (r *Repo) CountSince(ctx context.Context, branch string, commits []string) (int, error) {
	count, err := r.git().Line(ctx, slices.Concat([]string{"rev-list", "--count", "--ignore-missing", heads + branch, "--not"}, commits, []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// Move moves a branch that is at from, or missing if from is "". A from that
// is no ancestor of to stays reachable under refs/rouse/. A branch that is
// checked out is not moved: the error is a [*CheckedOutError].
func (r *Repo) Move(ctx context.Context, branch, from, to string) error {
	if !r.stacks.builtOn(to, from) {
		if err := r.keep(ctx, branch, to, from); err != nil {
			return err
		}
	}
	return r.advance(ctx, branch, from, to)
}

// Pin points a ref under refs/rouse/ at a commit, which keeps it from git gc.
func (r *Repo) Pin(ctx context.Context, ref, commit string) error {
	if !strings.HasPrefix(ref, ownRefs) || !isOurs(ref) {
		return model.Errorf(model.InvalidInput, "%q is not a ref under %s", ref, ownRefs)
	}
	return r.updateRefs(ctx, r.git(), put(ref, commit+"^{commit}"))
}

// advance is the compare-and-swap of a branch that nobody has checked out.
func (r *Repo) advance(ctx context.Context, branch, from, to string) error {
	err := r.refuseCheckedOut(ctx, branch, "")
	_, held := errors.AsType[*CheckedOutError](err)
	if err == nil {
		err = r.updateRefs(ctx, r.git(), swap(heads+branch, from, to))
	}
	if err == nil {
		return nil
	}
	switch tip, tipErr := r.Tip(ctx, branch); {
	case tipErr == nil && tip == to:
		return nil
	case tipErr != nil, held, tip == from:
		return err
	}
	return fmt.Errorf("%s: %w", branch, errMoved)
}

// keep gives a ref to each of ids that tip does not reach. If branch is a graph's,
// the refs are too, and go when that is purged: what may be the user's names no branch.
func (r *Repo) keep(ctx context.Context, branch, tip string, ids ...string) error {
	folder := keptRefs
	if parts := strings.Split(branch, "/"); len(parts) > 2 && parts[0] == "rouse" {
		folder = ownRefs + parts[1] + "/kept/"
	}
	for _, id := range ids {
		if id == "" {
			continue
		}
		reached, err := isAncestor(ctx, r.git(), id, tip)
		if err == nil && !reached {
			err = r.updateRefs(ctx, r.git(), put(folder+id, id))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A refUpdate is one line of `git update-ref --stdin -z`.
type refUpdate struct{ ref, to, command string }

func put(ref, to string) refUpdate { return refUpdate{ref, to, "update " + ref + "\x00" + to + "\x00"} }

func swap(ref, from, to string) refUpdate {
	if from == "" {
		return refUpdate{ref, to, "create " + ref + "\x00" + to}
	}
	return refUpdate{ref, to, put(ref, to).command + from}
}

func drop(ref string) refUpdate { return refUpdate{ref, "", "delete " + ref + "\x00"} }

// updateRefs applies all of updates or none, and returns once the store may name them.
func (r *Repo) updateRefs(ctx context.Context, g git.Runner, updates ...refUpdate) error {
	if err := r.updateUnflushed(ctx, g, updates); err != nil || len(updates) == 0 {
		return err
	}
	return flushRef(r.CommonDir, updates[len(updates)-1].ref)
}

func (r *Repo) updateUnflushed(ctx context.Context, g git.Runner, updates []refUpdate) error {
	if r.collecting() {
		release, err := r.shelter(ctx, g, updates)
		if err != nil {
			return err
		}
		defer release()
	}
	return r.writeRefs(ctx, g, updates)
}

func (r *Repo) writeRefs(ctx context.Context, g git.Runner, updates []refUpdate) error {
	// Without "commit", git would apply a list that a crash had cut short.
	commands := []string{"start"}
	for _, update := range updates {
		commands = append(commands, update.command)
	}
	g = g.Input("\x00", append(commands, "commit")...).Config(refLockTimeout, "core.packedRefsTimeout=3000")
	update := func(held *os.File) error {
		return g.Holding(held).Run(ctx, "update-ref", "-m", "rouse", "--no-deref", "-z", "--stdin")
	}
	locks := r.refLocks(updates)
	err := r.withRefs(ctx, syscall.LOCK_SH, update)
	if _, failed := errors.AsType[*git.Error](err); !failed || !slices.ContainsFunc(locks, refLock.remains) {
		return err
	}
	return r.withRefs(ctx, syscall.LOCK_EX, func(held *os.File) error {
		for _, lock := range locks {
			if held != nil && lock.remains() {
				os.Remove(lock.path) // if it stays, git says so
			}
		}
		return update(held)
	})
}

func isOurs(ref string) bool {
	return filepath.Clean(ref) == ref && (strings.HasPrefix(ref, ownRefs) || strings.HasPrefix(ref, heads+"rouse/"))
}
