package executor

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"rouse/executor/git"
	"rouse/model"
)

// Checkouts lists the worktrees of the repository that are the person's.
func (r *Repo) Checkouts() []string {
	checkouts := []string{r.Root}
	if filepath.Base(r.CommonDir) == ".git" {
		checkouts = append(checkouts, filepath.Dir(r.CommonDir))
	}
	linked, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // there may never have been one
	for _, entry := range linked {
		if len(entry.Name()) == len(model.NewID("rouse-")) && strings.HasPrefix(entry.Name(), "rouse-") {
			continue
		}
		gitDir := filepath.Join(r.CommonDir, "worktrees", entry.Name())
		if link := readLine(gitDir, "gitdir"); filepath.IsAbs(link) {
			checkouts = append(checkouts, filepath.Dir(link))
		} else if link != "" {
			checkouts = append(checkouts, filepath.Dir(filepath.Join(gitDir, link)))
		}
	}
	return sortedUnion(checkouts)
}

// Identity is the name and address under which the person commits in a checkout.
func Identity(ctx context.Context, dir string, env []string) (identity string, err error) {
	for _, role := range []string{"GIT_COMMITTER_IDENT", "GIT_AUTHOR_IDENT"} {
		if identity, err = git.AsUser(dir, env).Line(ctx, "var", role); err != nil {
			return "", model.Errorf(model.Configuration, "git does not know who you are, so `rouse land` could not commit; "+
				"run `git config --global user.name NAME` and `git config --global user.email ADDRESS`")
		}
	}
	return identity[:strings.LastIndex(identity, ">")+1], nil
}
