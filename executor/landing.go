package executor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"rouse/model"
)

// LandRequest asks for layers to be committed on top of a branch.
type LandRequest struct {
	Branch string
	// Aside refuses a branch that is checked out. Start is where it begins, if it is new.
	Aside  bool
	Start  string
	Layers []model.Layer
	Squash bool
	// NoVerify skips the commit hooks.
	NoVerify bool
	// Refs begins the name of the ref that keeps the last commit.
	Refs string
	// Message is for a squash, and for a layer that has none.
	Message string
	// Tree is a scratch tree, used only if there are commit hooks to run.
	Tree Tree
	// Setup, if set, readies Tree for the hooks once it is checked out.
	Setup func(ctx context.Context) error
	// Env is the user's, for their identity, signing and hooks. Nil is this process's.
	Env []string
}

// Committed is a landing that the branch has yet to be moved to.
type Committed struct {
	model.Landing
	// Tree names the files of To, with whatever the hooks changed.
	Tree string
	// Commits is 0, and To is From, if the branch has everything already.
	Commits int
	// New means that the branch has yet to be made, and Rewritten that hooks changed files.
	New, Rewritten bool
}

// LandConflictError refuses a landing that does not apply to its branch.
type LandConflictError struct {
	Branch string
	Files  []string
}

func (e *LandConflictError) Error() string {
	return fmt.Sprintf("the result conflicts with newer commits on %s, in %s", e.Branch, model.List(e.Files))
}

// Unwrap gives the error its code.
func (e *LandConflictError) Unwrap() error { return model.Errorf(model.Refused, "%s", e.Error()) }

// LockLanding waits for the turn to land in this repository, which the caller
// holds from [Repo.Standing] to [Repo.FastForward]. It first takes back what a
// killed landing left in a checkout.
func (r *Repo) LockLanding(ctx context.Context) (unlock func(), err error) {
	select {
	case r.landing <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := r.undoHalfLanding(ctx); err != nil {
		<-r.landing
		return nil, err
	}
	return func() { <-r.landing }, nil
}

// CommitLanding makes one commit for each layer that the branch lacks, or one
// for all, as the user would. It moves no branch, and refuses a landing that
// would touch something uncommitted.
func (r *Repo) CommitLanding(ctx context.Context, l LandRequest) (Committed, error) {
	if l.Env == nil {
		l.Env = os.Environ()
	}
	l.Message = cmp.Or(tidyMessage(l.Message), "Land the work of rouse")
	found, err := readCommits(ctx, r.git(), cmp.Or(l.Start, heads+l.Branch))
	if err != nil {
		return Committed{}, err
	}
	tip := found[0]
	if tip.missing() {
		return Committed{}, model.Errorf(model.Refused, "there is no branch %q to land on; name another with --onto, or a new one with --branch", l.Branch)
	}
	steps, err := r.landingSteps(ctx, l, tip)
	if err != nil {
		return Committed{}, err
	}
	if len(steps) == 0 {
		return Committed{Landing: model.Landing{Branch: l.Branch, From: tip.id, To: tip.id}, Tree: tip.tree, New: l.Start != ""}, nil
	}
	// This is asked again at the end; asking now spares the hooks and the check.
	last := steps[len(steps)-1]
	dir, err := r.admit(ctx, l, tip, last)
	if err != nil {
		return Committed{}, err
	}
	top, err := r.commitSteps(ctx, l, cmp.Or(dir, r.Root), tip, steps)
	if err != nil {
		return Committed{}, err
	}
	return Committed{
		Landing: model.Landing{Branch: l.Branch, From: tip.id, To: top.id},
		Tree:    top.tree, Commits: len(steps), New: l.Start != "", Rewritten: top.tree != last.tree,
	}, r.Pin(ctx, l.Refs+"/"+top.id, top.id) // so that the landing can be recognised after a rebase
}

// admit refuses a landing that its branch could not take, and returns the
// checkout that is on that branch, if any.
func (r *Repo) admit(ctx context.Context, l LandRequest, tip commit, last step) (dir string, err error) {
	if l.Aside {
		return "", cmp.Or(r.refuseClash(ctx, l.Branch), r.refuseCheckedOut(ctx, l.Branch, ""))
	}
	way, err := r.clearWay(ctx, l.Branch, tip.id, last.tree)
	return way.dir, err
}

// A step is one commit of a landing.
type step struct{ tree, message string }

func (r *Repo) landingSteps(ctx context.Context, l LandRequest, tip commit) (steps []step, err error) {
	built, err := r.Stack(ctx, tip.id, l.Layers)
	if err != nil {
		return nil, err
	}
	if conflict := built.Conflict; conflict != nil {
		// Where layers touch the same lines, their sum may apply although they do not.
		if built, err = r.stackSum(ctx, tip, l.Layers); err != nil {
			return nil, err
		}
		if built.Conflict != nil || built.Tree != tip.tree && !l.Squash {
			refusal := &LandConflictError{Branch: l.Branch}
			for _, file := range conflict.Files {
				refusal.Files = append(refusal.Files, file.Path)
			}
			return nil, refusal
		}
	}
	switch {
	case built.Tree == tip.tree:
		return nil, nil
	case l.Squash:
		return []step{{built.Tree, l.Message}}, nil
	}
	commits, err := requireCommits(ctx, r.git(), built.Commits...)
	below := tip
	for i, c := range commits {
		if c.id != below.id {
			steps = append(steps, step{c.tree, cmp.Or(tidyMessage(l.Layers[i].Message), l.Message)})
		}
		below = c
	}
	return steps, err
}

// stackSum builds on tip the one change that layers make where they began.
func (r *Repo) stackSum(ctx context.Context, tip commit, layers []model.Layer) (model.Built, error) {
	first := slices.IndexFunc(layers, func(layer model.Layer) bool { return len(layer.Patches) > 0 })
	start := layers[first].Patches[0].Base
	built, err := r.Stack(ctx, start, layers)
	if err != nil || built.Conflict != nil {
		return built, err
	}
	sum := model.Patch{Base: start, Commit: built.Commits[len(built.Commits)-1]}
	return r.Stack(ctx, tip.id, []model.Layer{{Patches: []model.Patch{sum}}})
}
