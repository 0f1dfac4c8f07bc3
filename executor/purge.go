package executor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"rouse/model"
)

// Ref is a full ref and the commit that it names.
type Ref struct{ Name, Commit string }

// IsBranch tells a branch from a ref that only keeps a commit.
func (ref Ref) IsBranch() bool { return strings.HasPrefix(ref.Name, heads) }

func (r *Repo) listRefs(ctx context.Context, args ...string) (refs []Ref, err error) {
	out, err := r.git().Output(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)"}, args...)...)
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs = append(refs, Ref{name, commit})
	}
	return refs, err
}

// RefsOf lists a graph's branches and refs.
func (r *Repo) RefsOf(ctx context.Context, graphID string) ([]Ref, error) {
	slug := model.Slug(graphID)
	refs, err := r.listRefs(ctx, heads+"rouse/"+slug+"/", ownRefs+slug+"/")
	// A graph's own refs lie a folder deeper than those that share its name, such as keptRefs.
	return slices.DeleteFunc(refs, func(ref Ref) bool { return filepath.Dir(ref.Name) == ownRefs+slug }), err
}

// BranchesAfter lists the user's branches, and those of their remotes, that have a commit.
func (r *Repo) BranchesAfter(ctx context.Context, commit string) ([]Ref, error) {
	if found, err := readCommits(ctx, r.git(), commit); err != nil || found[0].missing() {
		return nil, err
	}
	refs, err := r.listRefs(ctx, "--contains="+commit, "--sort=-committerdate", heads, "refs/remotes/")
	return slices.DeleteFunc(refs, func(ref Ref) bool {
		_, branch, _ := strings.Cut(strings.TrimPrefix(ref.Name, "refs/remotes/"), "/")
		return isOurs(ref.Name) || strings.HasPrefix(branch, "rouse/")
	}), err
}

// RefuseInUse returns a [*CheckedOutError] if one of refs is checked out anywhere
// but in the trees of the folder own.
func (r *Repo) RefuseInUse(ctx context.Context, refs []Ref, own string) error {
	gitDirs, err := r.gitDirs()
	if err != nil {
		return err
	}
	names := set{}
	for _, ref := range refs {
		names.add(ref.Name)
	}
	for _, gitDir := range gitDirs {
		for _, branch := range r.branchesOf(ctx, gitDir) {
			if !names[heads+branch] {
				continue
			}
			if dir, err := r.checkoutOf(ctx, gitDir); err != nil {
				return err
			} else if dir != "" && filepath.Dir(dir) != own {
				return &CheckedOutError{Branch: branch, Dir: dir, HeadFile: headFile(gitDir)}
			}
		}
	}
	return ctx.Err()
}

// Beyond returns, for each of refs that has commits which none of known has,
// the stretch of them.
func (r *Repo) Beyond(ctx context.Context, refs []Ref, known []string) ([]model.Landing, error) {
	var names []string
	for _, ref := range refs {
		names = append(names, ref.Commit)
	}
	for _, commit := range known {
		if commit != "" {
			names = append(names, "^"+commit)
		}
	}
	out, err := r.git().Input("\n", names...).Output(ctx, "rev-list", "--parents", "--ignore-missing", "--stdin")
	parents := map[string]string{}
	for line := range strings.Lines(out) {
		ids := append(strings.Fields(line), "")
		parents[ids[0]] = ids[1]
	}
	var stretches []model.Landing
	for _, ref := range refs {
		from := ref.Commit
		for parent, unknown := parents[from]; unknown; parent, unknown = parents[from] {
			from = parent
		}
		if from != ref.Commit {
			stretches = append(stretches, model.Landing{Branch: ref.Name, From: from, To: ref.Commit})
		}
	}
	return stretches, err
}

// KeptRef names the ref under which [Repo.DeleteRefs] keeps a commit.
func KeptRef(commit string) string { return keptRefs + commit }

// DeleteRefs deletes all of refs, or none if one has moved. The commits in keep get refs of their own.
func (r *Repo) DeleteRefs(ctx context.Context, refs []Ref, keep []string) error {
	var updates []refUpdate
	for commit := range setOf(keep) {
		updates = append(updates, put(KeptRef(commit), commit))
	}
	for _, ref := range refs {
		if !isOurs(ref.Name) {
			return model.Errorf(model.InvalidInput, "%q is not one of rouse's refs", ref.Name)
		}
		updates = append(updates, refUpdate{ref: ref.Name, command: drop(ref.Name).command + ref.Commit})
	}
	return r.updateRefs(ctx, r.git(), updates...)
}
