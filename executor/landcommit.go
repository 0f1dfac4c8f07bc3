package executor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor/git"
	"rouse/model"
)

var commitHooks = []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}

// commitSteps commits the steps on top of tip, as the user would in the checkout dir.
func (r *Repo) commitSteps(ctx context.Context, l LandRequest, dir string, tip commit, steps []step) (commit, error) {
	// A relative core.hooksPath often names an ignored folder, which only the checkout has.
	hooks, err := git.AsUser(r.Root, l.Env).Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err != nil {
		return commit{}, err
	}
	// These may depend on the checkout or its branch. Newer gits also take hooks from their settings.
	user := git.AsUser(dir, l.Env)
	settings, err := user.Matches(ctx, "config", "-z", "--get-regexp", `^(user|author|committer|gpg)\.|^commit\.gpgsign$|^hook\..*\.event$`)
	if err != nil {
		return commit{}, err
	}
	hooked := slices.ContainsFunc(commitHooks, func(name string) bool {
		info, err := os.Stat(filepath.Join(hooks, name))
		return err == nil && info.Mode()&0o111 != 0
	})
	carried := []string{"core.hooksPath=" + hooks}
	for _, setting := range settings {
		if key, event, _ := strings.Cut(setting, "\n"); strings.HasPrefix(key, "hook.") {
			hooked = hooked || slices.Contains(commitHooks, event)
		} else {
			carried = append(carried, strings.Replace(setting, "\n", "=", 1))
		}
	}
	if hooked {
		return r.commitWithHooks(ctx, l, carried, tip, steps)
	}
	return commitTrees(ctx, user, tip, steps)
}

// commitTrees needs no checkout, since there is no hook to look at one.
func commitTrees(ctx context.Context, user git.Runner, top commit, steps []step) (commit, error) {
	signs, err := user.Line(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
	if err != nil {
		return commit{}, err
	}
	signing := "--no-gpg-sign"
	if signs == "true" {
		signing = "--gpg-sign" // commit-tree does not read the setting
	}
	for _, s := range steps {
		id, err := user.Input("\n", s.message).Line(ctx, "commit-tree", signing, "-p", top.id, s.tree)
		if err != nil {
			return commit{}, s.refusal(err)
		}
		top = commit{id: id, tree: s.tree}
	}
	return top, nil
}

func (r *Repo) commitWithHooks(ctx context.Context, l LandRequest, settings []string, tip commit, steps []step) (commit, error) {
	l.Tree.Branch = ""
	if _, err := r.Place(ctx, l.Tree, Placement{Commit: tip.id}); err != nil {
		return commit{}, err
	}
	if l.Setup != nil {
		if err := l.Setup(ctx); err != nil {
			return commit{}, err
		}
	}
	w, err := r.open(ctx, l.Tree)
	if err != nil {
		return commit{}, err
	}
	defer w.close()
	if err := w.beginChange(); err != nil { // and so it stays: nothing here is worth a rescue
		return commit{}, err
	}
	user := git.AsUser(w.Path, l.Env).Config(settings...).Holding(w.lock)
	previous := tip.tree
	for _, s := range steps {
		if err := w.commitStep(ctx, user, tip.id, previous, s); err != nil {
			return commit{}, err
		}
		previous = s.tree
	}
	top, err := requireCommits(ctx, w.refs(), "HEAD")
	if err != nil {
		return commit{}, err
	}
	return top[0], nil
}

func (w *worktree) commitStep(ctx context.Context, user git.Runner, tip, previous string, s step) error {
	// The two-tree form carries along what a hook has edited. If the step changes
	// the same file, the hook gets to see that file again.
	g := w.smudging(w.runsGit())
	if g.Run(ctx, "read-tree", "-m", "-u", previous, s.tree) != nil {
		if err := g.Run(ctx, "read-tree", "--reset", "-u", s.tree); err != nil {
			return err
		}
	}
	if err := w.showWork(ctx, g, tip, s.tree); err != nil {
		return err
	}
	return s.refusal(user.Input("\n", s.message).Run(ctx, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"))
}

// refusal words git's failure to commit a step.
func (s step) refusal(err error) error {
	if _, failed := errors.AsType[*git.Error](err); !failed {
		return err
	}
	subject, _, _ := strings.Cut(s.message, "\n")
	return model.Errorf(model.Refused, "could not commit %q, so nothing was landed: %v", subject, err)
}
