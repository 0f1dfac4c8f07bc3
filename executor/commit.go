package executor

import (
	"context"
	"slices"
	"strings"

	"rouse/executor/git"
	"rouse/model"
)

// A commit is what rouse reads and writes of a git commit. The zero value
// stands for one that does not exist.
type commit struct {
	id, tree string
	parents  []string
}

// readCommits looks up many names in one call. A missing one is the zero commit.
func readCommits(ctx context.Context, g git.Runner, names ...string) ([]commit, error) {
	objects, err := readObjects(ctx, g, withSuffix(names, "^{commit}")...)
	if err != nil {
		return nil, err
	}
	commits := make([]commit, len(names))
	for i, found := range objects {
		commits[i] = parseCommit(found.id, found.content)
	}
	return commits, nil
}

// requireCommits is readCommits for names that must exist.
func requireCommits(ctx context.Context, g git.Runner, names ...string) ([]commit, error) {
	commits, err := readCommits(ctx, g, names...)
	if i := slices.IndexFunc(commits, commit.missing); i >= 0 {
		return nil, errNoCommit(names[i])
	}
	return commits, err
}

func errNoCommit(name string) error {
	return model.Errorf(model.InvalidInput, "the repository has no commit %q", name)
}

func (c commit) missing() bool { return c.id == "" }

func parseCommit(id, object string) commit {
	c := commit{id: id}
	headers, _, _ := strings.Cut(object, "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.tree = value
		case "parent":
			c.parents = append(c.parents, value)
		}
	}
	return c
}

// write stores c and returns it with its id.
func (c commit) write(ctx context.Context, g git.Runner, message string) (commit, error) {
	args := []string{"commit-tree", "--no-gpg-sign", c.tree}
	for _, parent := range c.parents {
		args = append(args, "-p", parent)
	}
	var err error
	c.id, err = g.Input("\n", tidyMessage(message)).Line(ctx, args...)
	return c, err
}

// Tracked names the files of a commit.
func (r *Repo) Tracked(ctx context.Context, commit string) ([]string, error) {
	return r.git().Records(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", "--end-of-options", commit)
}

func isAncestor(ctx context.Context, g git.Runner, older, newer string) (bool, error) {
	if older == newer {
		return true, nil
	}
	err := g.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", older, newer)
	if git.SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// independent drops the commits that are missing, repeated or ancestors of
// another, and keeps the order of the rest.
func independent(ctx context.Context, g git.Runner, commits []commit) ([]commit, error) {
	seen := set{"": true}
	commits = slices.DeleteFunc(slices.Clone(commits), func(c commit) bool { return !seen.add(c.id) })
	if len(commits) < 2 {
		return commits, nil
	}
	out, err := g.Output(ctx, append([]string{"merge-base", "--independent"}, idsOf(commits)...)...)
	tips := setOf(strings.Fields(out))
	return slices.DeleteFunc(commits, func(c commit) bool { return !tips[c.id] }), err
}

// commitsSince lists what tips have and base lacks, parents first.
func commitsSince(ctx context.Context, g git.Runner, base string, tips ...string) ([]string, error) {
	out, err := g.Input("\n", append([]string{"^" + base}, tips...)...).Output(ctx, "rev-list", "--topo-order", "--reverse", "--stdin")
	return strings.Fields(out), err
}

func idsOf(commits []commit) []string {
	ids := make([]string, len(commits))
	for i, c := range commits {
		ids[i] = c.id
	}
	return ids
}

// A set holds commit ids or paths.
type set map[string]bool

func setOf(members []string) set {
	s := make(set, len(members))
	for _, member := range members {
		s[member] = true
	}
	return s
}

// add reports whether member is new.
func (s set) add(member string) bool {
	known := s[member]
	s[member] = true
	return !known
}

func (s set) has(member string) bool { return s[member] }

func sortedUnion(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
