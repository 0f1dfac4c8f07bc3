package executor

import (
	"context"
	"strings"

	"rouse/executor/git"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// CheckBranchName refuses a name that none of the user's branches could have.
func (r *Repo) CheckBranchName(ctx context.Context, name string) error {
	if first, _, _ := strings.Cut(name, "/"); first == "rouse" {
		return model.Errorf(model.InvalidInput, "%q is among the names of rouse's own branches; choose another", name)
	}
	// git takes the last few as refs, but then reads their names as something else.
	err := r.git().Run(ctx, "check-ref-format", heads+name)
	if git.SaidNo(err) || strings.ContainsRune(name, 0) || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "refs/") || name == "HEAD" || name == "@" {
		return model.Errorf(model.InvalidInput, "%q cannot be the name of a branch; `git help check-ref-format` has the rules", name)
	}
	return err
}

// refuseClash refuses a new branch that would be a folder of another, or in one.
func (r *Repo) refuseClash(ctx context.Context, name string) error {
	first, _, _ := strings.Cut(name, "/")
	out, err := r.git().Output(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", heads+first)
	for line := range strings.Lines(out) {
		if other := strings.TrimSuffix(line, "\n"); strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/") {
			return model.Errorf(model.Refused, "git cannot have a branch %s beside %s; choose another name", name, other)
		}
	}
	return err
}

// SetBranch ends a landing that was made [LandRequest.Aside]. It makes the
// branch if that is new, touches no checkout, and may be repeated.
func (r *Repo) SetBranch(ctx context.Context, c Committed) error {
	crashpoint.At("land-committed")
	if c.New {
		c.From = ""
	}
	if err := r.advance(context.WithoutCancel(ctx), c.Branch, c.From, c.To); err != nil {
		return err
	}
	crashpoint.At("land-moved")
	return nil
}

// Contains reports whether a commit is in the history of another.
func (r *Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	return isAncestor(ctx, r.git(), commit, tip)
}
