package executor

import (
	"cmp"
	"context"
	"fmt"

	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Placement says what a tree is to hold.
type Placement struct {
	Commit string
	// Continue keeps ignored files and edits made by hand, if the tree was last
	// used for the same branch.
	Continue bool
	// RescueRef keeps whatever was changed in the tree since it was last saved.
	RescueRef string
	Setup     Setup
}

// Placed is a tree at its commit.
type Placed struct {
	// NeedsSetup asks the caller to run the script, and then call [Repo.NoteSetup].
	NeedsSetup bool
	Flags      []string
}

// UnsavedError means that a tree was left as it is, because its work could not be saved.
type UnsavedError struct{ error }

func (e *UnsavedError) Unwrap() error { return e.error }

// Place puts a tree at exactly the files of a commit, whatever it held. It
// makes the tree if there is none.
func (r *Repo) Place(ctx context.Context, t Tree, p Placement) (Placed, error) {
	return r.place(ctx, t, placing{Placement: p})
}

// Revert moves the edits in a tree to ref, and puts it back at commit. Ignored files stay.
func (r *Repo) Revert(ctx context.Context, t Tree, commit, ref string) error {
	_, err := r.place(ctx, t, placing{Placement: Placement{Commit: commit, Continue: true, RescueRef: ref}, reverting: true})
	return err
}

// A placing is one placement in progress.
type placing struct {
	*worktree
	Placement
	Placed
	reverting bool
	// files is target with any edits by hand. last is what the tree holds, and
	// tip the commit of its branch.
	target, files, last, tip commit
}

func (r *Repo) place(ctx context.Context, t Tree, p placing) (_ Placed, err error) {
	used := exists(t.Path) || exists(r.worktree(t).gitDir)
	if p.worktree, err = r.open(ctx, t); err != nil {
		return Placed{}, err
	}
	defer p.close()
	p.Continue = p.Continue && t.Branch != "" && p.notes.Branch == t.Branch && isDir(p.Path)
	if err := p.removeHandouts(); err != nil {
		return Placed{}, err
	}
	if used && t.Branch+p.notes.Branch != "" {
		// A tree that is continued loses nothing that a ref cannot hold.
		if err := p.rescue(ctx, p.RescueRef, !p.Continue); err != nil && p.Continue && p.notes.Head == p.Commit {
			return Placed{}, ctx.Err() // the run may yet mend what keeps its work from being saved
		} else if err != nil {
			return Placed{}, cmp.Or[error](ctx.Err(), &UnsavedError{err})
		}
	}
	if err := p.look(ctx); err != nil {
		return Placed{}, err
	}
	if err := p.move(ctx); err != nil {
		return Placed{}, err
	}
	return p.Placed, nil
}

// look finds the files that the tree is to have.
func (p *placing) look(ctx context.Context) error {
	edits := model.Patch{Base: p.notes.BeforeEdits, Commit: p.notes.Head}
	if p.notes.Setup.Running { // its edits cannot be told from any made since
		edits.Commit = p.notes.Setup.Commit
	}
	found, err := readCommits(ctx, p.repo.git(), p.Commit, p.notes.Head, heads+p.Branch, edits.Base, edits.Commit, "refs/stash")
	if err != nil {
		return err
	}
	p.target, p.files, p.last, p.tip = found[0], found[0], found[1], found[2]
	before, edited := found[3], found[4]
	p.notes.Stash = found[5].id
	if p.target.missing() {
		return errNoCommit(p.Commit)
	}
	if !p.Continue || p.reverting || before.missing() || edited.missing() {
		return nil
	}
	if edited.tree != p.last.tree {
		p.Flags = append(p.Flags, "setup was interrupted; what changed in the worktree meanwhile is in "+cmp.Or(p.notes.Ref, p.last.id))
	}
	switch before.tree {
	case edited.tree:
	case p.target.tree:
		p.files = edited
	default:
		return p.carryOver(ctx, edits)
	}
	return nil
}

func (p *placing) carryOver(ctx context.Context, edits model.Patch) error {
	built, err := p.repo.Stack(ctx, p.target.id, []model.Layer{{Patches: []model.Patch{edits}, Message: rescueMessage}})
	if err != nil {
		return err
	}
	if built.Conflict != nil {
		p.Flags = append(p.Flags, fmt.Sprintf("edits made by hand in %s conflict with the newer code, and are kept in %s", p.Path, cmp.Or(p.notes.Ref, edits.Commit)))
		return nil
	}
	p.files = commit{id: built.Commits[0], tree: built.Tree}
	return nil
}

// move writes the files and then moves HEAD.
func (p *placing) move(ctx context.Context) (err error) {
	// A tip at which rouse left this tree is in a ref of its own, if it holds work.
	if named := p.tip.id == p.last.id && (p.notes.BeforeEdits == "" || p.notes.Ref != ""); !named {
		if err := p.repo.keep(ctx, "", p.target.id, p.tip.id); err != nil {
			return err
		}
	}
	moves := !p.Continue || p.notes.Changing || p.files.tree != p.last.tree
	if err := p.writeFiles(ctx, moves); err != nil {
		return err
	}
	if err := p.noteMatch(p.files.tree == p.target.tree); err != nil {
		return err
	}
	crashpoint.At("tree-written")
	if err := p.planSetup(ctx, moves); err != nil {
		return err
	}
	branch := p.Branch
	if !p.tip.missing() { // nobody is on a branch that has yet to be made
		if branch, err = p.freeBranch(ctx); err != nil {
			return err
		}
	}
	p.notes.BeforeEdits, p.notes.Ref, p.notes.Flags = "", "", nil
	if p.Continue {
		p.Flags = sortedUnion(p.notes.Placed, p.Flags)
	}
	p.notes.Placed, p.notes.Keep = p.Flags, p.Settings.Keep
	return p.settle(ctx, branch, p.tip.id, p.target.id)
}

func (p *placing) writeFiles(ctx context.Context, moves bool) error {
	touched, err := p.touch(ctx, p.files)
	if err != nil {
		return err
	}
	torn := p.notes.Changing
	// The index is that of the tree's last commit, unless a git was cut short in it.
	known := !torn && !p.last.missing() && !p.usedGit()
	if !p.Continue {
		p.notes.Branch = "" // from here on it is nobody's to continue
	}
	if moves {
		if err := p.beginChange(); err != nil {
			return err
		}
	}
	if !p.Continue {
		if err := p.renew(ctx, p.files, known, touched); err != nil {
			return err
		}
		if p.movedTo != "" {
			p.Flags = append(p.Flags, "a run left files that only another user may delete, which are now in "+p.Attic+"; delete that folder with sudo")
		}
		return p.copyIncludes(ctx)
	}
	if err := p.link(); err != nil {
		return err
	}
	if moves {
		if err := p.update(ctx, p.files); err != nil {
			return err
		}
	}
	if torn { // the index does not know of the files that the checkout before had written
		if err := p.git.Run(ctx, "clean", "-fdq"); err != nil {
			return err
		}
	}
	if p.files.tree == p.target.tree {
		return nil
	}
	return p.git.Run(ctx, "read-tree", "--reset", p.target.id)
}
