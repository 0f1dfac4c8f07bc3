package executor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor/git"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

var commitHooks = []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}

// HookError refuses a landing because a hook has refused one of its commits.
type HookError struct{ error }

func (e *HookError) Unwrap() error { return e.error }

// commitSteps commits the steps on top of tip, as the user would in the checkout dir.
func (r *Repo) commitSteps(ctx context.Context, l LandRequest, dir string, tip commit, steps []step) (commit, error) {
	h, err := r.rehearse(ctx, dir, l.Env, l.Branch, tip.id)
	if err != nil {
		return commit{}, err
	}
	defer h.close()
	signs, err := h.user().Line(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
	if err != nil {
		return commit{}, err
	}
	if l.NoVerify || !h.hooked(ctx) {
		return h.commitTrees(ctx, signs == "true", tip, steps)
	}
	// A trial tells a missing identity or a locked key from a hook's refusal.
	if _, err := h.commitTrees(ctx, signs == "true", tip, steps[:1]); err != nil {
		return commit{}, err
	}
	return r.commitWithHooks(ctx, l, h, tip, steps)
}

func (h *rehearsal) hooked(ctx context.Context) bool {
	// Newer gits also take hooks from their settings.
	events, _ := h.user().Matches(ctx, "config", "-z", "--get-regexp", `^hook\..*\.event$`) // the settings have just been read
	return slices.ContainsFunc(commitHooks, func(name string) bool {
		info, err := os.Stat(filepath.Join(h.hooks, name))
		return err == nil && info.Mode()&0o111 != 0 || slices.ContainsFunc(events, func(event string) bool { return strings.HasSuffix(event, "\n"+name) })
	})
}

// commitTrees needs no checkout, since no hook looks at one.
func (h *rehearsal) commitTrees(ctx context.Context, signs bool, top commit, steps []step) (commit, error) {
	signing := "--no-gpg-sign"
	if signs {
		signing = "--gpg-sign" // commit-tree does not read the setting
	}
	for _, s := range steps {
		id, err := h.user().Input("\n", s.message).Line(ctx, "commit-tree", signing, "-p", top.id, s.tree)
		if err != nil && signs {
			if _, err := h.commitTrees(ctx, false, top, []step{s}); err != nil {
				return commit{}, err
			}
			return commit{}, &model.Error{Code: model.Unsigned, SSHKey: h.sshKey(ctx), Message: fmt.Sprintf("could not sign with your key, so nothing was landed: %v", err)}
		} else if err != nil {
			return commit{}, s.refusal(err)
		}
		top = commit{id: id, tree: s.tree}
	}
	return top, nil
}

// sshKey is the file of the private key, if that is what signs.
func (h *rehearsal) sshKey(ctx context.Context) string {
	if h.settings["gpg.format"] != "ssh" {
		return ""
	}
	key, _ := h.user().Line(ctx, "config", "--type=path", "user.signingKey") // there may be none
	if key = strings.TrimSuffix(key, ".pub"); !filepath.IsAbs(key) {
		key = filepath.Join(h.checkout, key)
	}
	if !exists(key) || isDir(key) {
		return ""
	}
	return key
}

func (r *Repo) commitWithHooks(ctx context.Context, l LandRequest, h *rehearsal, tip commit, steps []step) (commit, error) {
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
	if err := w.checkOut(ctx, tip); err != nil { // setup may have edited tracked files
		return commit{}, err
	}
	index := filepath.Join(h.gitDir, "index")
	defer w.link() //nolint:errcheck // the next placement does it again
	if err := errors.Join(copyIndex(w.file(ownIndex), index), writeLine(w.Path, ".git", "gitdir: "+h.gitDir)); err != nil {
		return commit{}, err
	}
	c := committer{rehearsal: h, dir: w.Path, top: tip, files: w.smudging(w.git.Env("GIT_INDEX_FILE=" + index)), asUser: git.AsUser(w.Path, l.Env).Holding(w.lock)}
	previous := tip.tree
	for _, s := range steps {
		if err := c.stage(ctx, previous, s); err != nil {
			return commit{}, err
		}
		if err := w.showWork(ctx, c.files, tip.id, s.tree); err != nil {
			return commit{}, err
		}
		if err := c.commit(ctx, s); err != nil {
			return commit{}, err
		}
		crashpoint.At("land-hooked")
		previous = s.tree
	}
	return c.top, nil
}

// refusal words git's failure to commit a step.
func (s step) refusal(err error) error {
	if _, failed := errors.AsType[*git.Error](err); !failed {
		return err
	}
	subject, _, _ := strings.Cut(s.message, "\n")
	return model.Errorf(model.Refused, "could not commit %q, so nothing was landed: %v", subject, err)
}
