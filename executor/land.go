package executor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor/git"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Landing asks for From..Result to be put on Branch.
type Landing struct {
	Branch       string
	From, Result string
	// Pieces are the items in Result, steps included, in order.
	Pieces []Piece
	Squash bool
	// Message is for a squash, or for changes that belong to no piece.
	Message string
	// Tree is a scratch tree in which the commits are made.
	Tree Tree
	// Setup, if set, readies Tree for the user's hooks once it is checked out.
	Setup func(ctx context.Context) error
	// Env is the user's, for their identity, signing and hooks.
	Env []string
}

// Landed is the outcome of a landing.
type Landed struct {
	// Commit is the branch afterwards.
	Commit string
	// Commits counts those made by this call: none if all had landed already.
	Commits int
	// Rechecked says that the files differed from the result's, and passed the check.
	Rechecked bool
}

// Land makes one commit for each piece, or one for all, as the user would, and
// fast-forwards the branch to them. If the files then differ from the result's,
// it checks them first. It refuses rather than touch anything uncommitted.
func (r *Repo) Land(ctx context.Context, l Landing, check Check) (Landed, error) {
	if l.Env == nil {
		l.Env = os.Environ()
	}
	l.Tree.Branch, l.Message = "", cmp.Or(l.Message, "Land the work of rouse")
	receipt := landedRefs + model.NewID("", l.Branch, l.Result)
	found, err := readCommits(ctx, r.git(), heads+l.Branch, l.Result, receipt)
	if err != nil {
		return Landed{}, err
	}
	target, result, earlier := found[0], found[1], found[2]
	switch {
	case target.missing():
		return Landed{}, model.Errorf(model.Refused, "there is no branch %q to land on; make it, or name another with --onto", l.Branch)
	case result.missing():
		return Landed{}, errNoCommit(l.Result)
	case !earlier.missing():
		if done, err := isAncestor(ctx, r.git(), earlier.id, target.id); done || err != nil {
			return Landed{Commit: target.id}, err
		}
	}
	l.Result = result.id
	steps, err := r.planLanding(ctx, l, target)
	if err != nil || len(steps) == 0 {
		return Landed{Commit: target.id}, err
	}
	// This is asked again at the end; asking now spares the hooks and the check.
	if _, err := r.clearWay(ctx, l.Branch, target.id, steps[len(steps)-1].tree); err != nil {
		return Landed{}, err
	}
	top, err := r.commitSteps(ctx, l, target, steps)
	if err != nil {
		return Landed{}, err
	}
	landed := Landed{Commit: top.id, Commits: len(steps), Rechecked: check != nil && top.tree != result.tree}
	if landed.Rechecked {
		if err := recheck(ctx, check, l.Branch, top.id); err != nil {
			return Landed{}, err
		}
	}
	// The receipt comes first, and counts only once the branch has reached it.
	if err := r.updateRefs(ctx, r.git(), put(receipt, top.id)); err != nil {
		return Landed{}, err
	}
	crashpoint.At("land-committed")
	if err := r.fastForward(context.WithoutCancel(ctx), l, target.id, top.id); err != nil {
		return Landed{}, err
	}
	crashpoint.At("land-moved")
	return landed, nil
}

func (r *Repo) planLanding(ctx context.Context, l Landing, target commit) ([]step, error) {
	m, err := r.merger(ctx)
	if err != nil {
		return nil, err
	}
	// The branch need not descend from From: it may have been rebased since.
	onto, err := m.assume(ctx, target, l.From)
	if err != nil {
		return nil, err
	}
	final, err := m.merge(ctx, onto.id, l.Result)
	switch {
	case err != nil:
		return nil, err
	case len(final.conflicts) > 0:
		return nil, model.Errorf(model.Refused, "the result conflicts with newer commits on %s, in %s; merge it by hand: git merge %.12s",
			l.Branch, model.List(final.conflicts), l.Result)
	case final.tree == target.tree:
		return nil, nil
	case l.Squash:
		return []step{{final.tree, l.Message}}, nil
	}
	return m.planSteps(ctx, l, onto, final.tree)
}

func recheck(ctx context.Context, check Check, branch, commit string) error {
	outcome, err := check(ctx, commit)
	if err != nil || outcome.Passed {
		return err
	}
	return model.Errorf(model.Refused, "the check fails once the result is on %s, so nothing was landed; commit %.12s shows it:\n%s",
		branch, commit, model.Tail(model.Printable(outcome.Output), model.MaxEvidenceBytes))
}

// commitSteps commits the steps on top of target, in the scratch tree.
func (r *Repo) commitSteps(ctx context.Context, l Landing, target commit, steps []step) (commit, error) {
	if _, err := r.Fresh(ctx, l.Tree, []string{target.id}); err != nil {
		return commit{}, err
	}
	if l.Setup != nil {
		if err := l.Setup(ctx); err != nil {
			return commit{}, err
		}
	}
	// A relative core.hooksPath often names an ignored folder, which only the checkout has.
	hooks, err := git.AsUser(r.Root, l.Env).Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return commit{}, err
	}
	w, err := r.open(ctx, l.Tree)
	if err != nil {
		return commit{}, err
	}
	defer w.close()
	if err := w.beginChange(); err != nil { // and so it stays: nothing here is worth a rescue
		return commit{}, err
	}
	user := git.AsUser(w.Path, l.Env).Config("core.hooksPath=" + hooks).Holding(w.lock)
	previous := target.tree
	for _, step := range steps {
		if err := w.commitStep(ctx, user, previous, step); err != nil {
			return commit{}, err
		}
		previous = step.tree
	}
	top, err := requireCommits(ctx, w.refs(), "HEAD")
	if err != nil {
		return commit{}, err
	}
	return top[0], nil
}

func (w *worktree) commitStep(ctx context.Context, user git.Runner, previous string, s step) error {
	// The two-tree form carries along what a hook has edited. If the step changes
	// the same file, the hook gets to see that file again.
	g := w.smudging(w.runsGit())
	if g.Run(ctx, "read-tree", "-m", "-u", previous, s.tree) != nil {
		if err := g.Run(ctx, "read-tree", "--reset", "-u", s.tree); err != nil {
			return err
		}
	}
	err := user.Input("\n", model.Printable(s.message)).Run(ctx, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
	if _, failed := errors.AsType[*git.Error](err); failed {
		subject, _, _ := strings.Cut(s.message, "\n")
		return model.Errorf(model.Refused, "could not commit %q, so nothing was landed: %v", subject, err)
	}
	return err
}

// clearWay returns the checkout that is on branch, if any, and refuses if
// moving it from one commit to another would touch something uncommitted.
func (r *Repo) clearWay(ctx context.Context, branch, from, to string) (dir string, err error) {
	err = r.refuseCheckedOut(ctx, branch, "")
	holder, held := errors.AsType[*CheckedOutError](err)
	if !held {
		return "", err
	}
	g := git.Plumbing(holder.Dir)
	if !exists(filepath.Join(holder.Dir, ".git")) {
		return "", model.Errorf(model.Refused, "%s is checked out in %s, which is missing; restore it, or run `git worktree prune`", branch, holder.Dir)
	}
	if on, _ := g.Line(ctx, "symbolic-ref", "--quiet", "HEAD"); on != heads+branch {
		return "", model.Errorf(model.Refused, "%s is being rebased or bisected in %s; finish that, then land again", branch, holder.Dir)
	}
	edits, err := status(ctx, g)
	if err != nil {
		return "", err
	}
	// git guards staged and ignored files itself, but would undo a deletion.
	unstaged := set{}
	for _, edit := range edits {
		unstaged[edit.path] = edit.unstaged()
	}
	files, err := r.Files(ctx, from, to)
	if files = slices.DeleteFunc(files, func(file string) bool { return !unstaged[file] }); len(files) > 0 {
		return "", model.Errorf(model.Refused, "landing would overwrite uncommitted changes to %s in %s; commit or move them, then land again",
			model.List(files), holder.Dir)
	}
	return holder.Dir, err
}

func (r *Repo) fastForward(ctx context.Context, l Landing, from, to string) error {
	dir, err := r.clearWay(ctx, l.Branch, from, to)
	if err != nil {
		return err
	}
	if dir == "" {
		return r.advance(ctx, l.Branch, from, to)
	}
	if tip, err := r.Tip(ctx, l.Branch); err != nil || tip != from {
		return cmp.Or(err, errMoved)
	}
	err = git.AsUser(dir, l.Env).Config("branch."+l.Branch+".mergeOptions=").Env("GIT_REFLOG_ACTION=rouse land").
		Run(ctx, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", to)
	if err != nil {
		return model.Errorf(model.Refused, "could not fast-forward %s in %s: %v", l.Branch, dir, err)
	}
	return nil
}
