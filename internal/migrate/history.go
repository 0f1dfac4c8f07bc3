package migrate

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/executor"
	"rouse/executor/git"
	"rouse/model"
)

type commit struct {
	id, message string
	parents     []string
	at          model.Time
	byRouse     bool
}

// history is the commits that a tip has and a base lacks, by id.
type history map[string]commit

func plumbing(repo *executor.Repo) git.Runner {
	return git.Plumbing(repo.CommonDir).Options("--git-dir=" + repo.CommonDir)
}

func readCommits(ctx context.Context, repo *executor.Repo, revisions ...string) (commits []commit, err error) {
	const fields = 5
	out, err := plumbing(repo).Output(ctx, slices.Concat(
		[]string{"rev-list", "--ignore-missing", "--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%P%x00%ct%x00%ce%x00%B%x00"}, revisions, []string{"--"})...)
	for c := range slices.Chunk(strings.Split(out, "\x00"), fields) {
		if len(c) == fields {
			seconds, _ := strconv.ParseInt(c[2], 10, 64) // a commit may have no date
			commits = append(commits, commit{
				id: strings.TrimSpace(c[0]), parents: strings.Fields(c[1]), at: model.At(time.Unix(seconds, 0)),
				byRouse: c[3] == "rouse@localhost", message: strings.TrimSpace(c[4]),
			})
		}
	}
	return commits, err
}

func readHistory(ctx context.Context, repo *executor.Repo, base, tip string) (history, error) {
	commits, err := readCommits(ctx, repo, tip, "^"+base)
	h := make(history, len(commits))
	for _, c := range commits {
		h[c.id] = c
	}
	return h, err
}

// line follows first parents from tip, and returns those commits oldest first.
func (h history) line(tip string) (line []commit) {
	for c, known := h[tip]; known; c, known = h[c.parents[0]] {
		if line = append(line, c); len(c.parents) == 0 {
			break
		}
	}
	slices.Reverse(line)
	return line
}

var holdsTrailer = regexp.MustCompile(`(?m)^Rouse-Holds: ([0-9a-f]+)$`)

// take removes a commit and its ancestors, and returns them together with the
// commits whose change they have without descending from them.
func (h history) take(id string) (taken []string) {
	for next := []string{id}; len(next) > 0; next = next[1:] {
		c, known := h[next[0]]
		if !known {
			continue
		}
		delete(h, c.id)
		taken, next = append(taken, c.id), append(next, c.parents...)
		for _, held := range holdsTrailer.FindAllStringSubmatch(c.message, -1) {
			taken = append(taken, held[1])
		}
	}
	return taken
}

var keptSubject = regexp.MustCompile(`^Keep ([0-9a-f]+), which was made by hand$`)

// ownMessage is what the person wrote, even if a drop has made their commit again.
func (c commit) ownMessage(ctx context.Context, repo *executor.Repo) string {
	if kept := keptSubject.FindStringSubmatch(c.message); kept != nil {
		if found, err := readCommits(ctx, repo, "--no-walk", kept[1]); err == nil && len(found) == 1 {
			return found[0].ownMessage(ctx, repo)
		}
	}
	return c.message
}

// leftAt returns the commit at which rouse left the result branch. That is past
// the recorded result if a host was killed between moving the branch and the store.
func leftAt(ctx context.Context, repo *executor.Repo, result model.Result) (string, error) {
	tip, err := repo.Tip(ctx, result.Branch)
	if err != nil || tip == "" || tip == result.Commit {
		return result.Commit, err
	}
	h, err := readHistory(ctx, repo, result.Commit, tip)
	left := result.Commit
	for _, c := range h.line(tip) {
		if !c.byRouse || !strings.HasPrefix(c.message, "Merge ") {
			break
		}
		left = c.id
	}
	return left, err
}

// findMissing returns those of some commits that the repository no longer has.
func findMissing(ctx context.Context, repo *executor.Repo, ids []string) (map[string]bool, error) {
	out, err := plumbing(repo).Input("\n", ids...).Output(ctx, "cat-file", "--batch-check")
	missing := map[string]bool{}
	for line := range strings.Lines(out) {
		if id, isMissing := strings.CutSuffix(line, " missing\n"); isMissing {
			missing[id] = true
		}
	}
	return missing, err
}
