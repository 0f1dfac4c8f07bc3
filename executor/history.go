package executor

import (
	"context"

	"rouse/executor/git"
)

// A history is the commits that some tips have and a base lacks, by id.
type history map[string]commit

func readHistory(ctx context.Context, g git.Runner, base string, tips ...string) (history, error) {
	ids, err := commitsSince(ctx, g, base, tips...)
	if err != nil {
		return nil, err
	}
	commits, err := requireCommits(ctx, g, ids...)
	h := make(history, len(commits))
	for _, c := range commits {
		h[c.id] = c
	}
	return h, err
}

// since returns tips and their ancestors, parents first, stopping at known commits.
func (h history) since(known set, tips ...string) (commits []commit) {
	seen := set{}
	var visit func(id string)
	visit = func(id string) {
		if c, ok := h[id]; ok && !known[id] && seen.add(id) {
			for _, parent := range c.parents {
				visit(parent)
			}
			commits = append(commits, c)
		}
	}
	for _, tip := range tips {
		visit(tip)
	}
	return commits
}

// standsFor names the commits whose change c brings: itself, and those it holds.
func (c commit) standsFor() []string { return append([]string{c.id}, c.holds...) }
