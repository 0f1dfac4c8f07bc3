package executor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"rouse/executor/git"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// FastForward moves a branch along a landing, with the checkout that is on it.
// It refuses rather than touch anything uncommitted, and may be repeated.
func (r *Repo) FastForward(ctx context.Context, landing model.Landing, env []string) error {
	if landing.From == landing.To {
		return nil
	}
	if env == nil {
		env = os.Environ()
	}
	crashpoint.At("land-committed")
	ctx = context.WithoutCancel(ctx)
	switch tip, err := r.Tip(ctx, landing.Branch); {
	case err != nil, tip == landing.To:
		return err
	case tip != landing.From:
		return errMoved
	}
	way, err := r.clearWay(ctx, landing.Branch, landing.From, landing.To)
	switch {
	case err != nil:
	case way.dir == "":
		err = r.advance(ctx, landing.Branch, landing.From, landing.To)
	default:
		err = r.moveCheckout(ctx, checkoutMove{landing, way}, env)
	}
	if err == nil {
		crashpoint.At("land-moved")
	}
	return err
}

func (r *Repo) moveCheckout(ctx context.Context, move checkoutMove, env []string) error {
	note, err := r.noteMove(move)
	if err != nil {
		return err
	}
	err = git.AsUser(move.dir, env).Config("branch."+move.Branch+".mergeOptions=").Env("GIT_REFLOG_ACTION=rouse land").Holding(note).
		Run(ctx, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", move.To)
	note.Close()
	if err == nil {
		return os.Remove(note.Name())
	}
	refusal := model.Errorf(model.Refused, "could not fast-forward %s in %s: %v", move.Branch, move.dir, err)
	if err := r.undo(ctx, move); err != nil {
		return model.Errorf(model.Refused, "%v\n%v", refusal, err)
	}
	return refusal
}

// A way is the checkout that a landing passes through.
type way struct {
	dir string // empty if the branch is not checked out
	// untouched are the files that the landing changes and the user has not.
	untouched []string
}

// clearWay refuses if moving the checkout that is on branch from one commit to
// another would touch something uncommitted.
func (r *Repo) clearWay(ctx context.Context, branch, from, to string) (way, error) {
	err := r.refuseCheckedOut(ctx, branch, "")
	holder, held := errors.AsType[*CheckedOutError](err)
	if !held {
		return way{}, err
	}
	if !exists(filepath.Join(holder.Dir, ".git")) {
		return way{}, model.Errorf(model.Refused, "%s is checked out in %s, which is missing; restore it, or if it is gone for good run `git worktree remove %s`",
			branch, holder.Dir, model.Quote(holder.Dir))
	}
	if !isOn(ctx, holder.Dir, branch) {
		return way{}, model.Errorf(model.Refused, "%s is being rebased or bisected in %s; finish that, then land again", branch, holder.Dir)
	}
	files, err := r.survey(ctx, holder.Dir, from, to)
	if err != nil {
		return way{}, err
	}
	// git guards staged and ignored files itself, but would undo a deletion.
	found := way{dir: holder.Dir}
	var unstaged []string
	for _, file := range files {
		if file.state == "" {
			found.untouched = append(found.untouched, file.path)
		} else if file.state != ignored && file.unstaged() {
			unstaged = append(unstaged, file.path)
		}
	}
	if len(unstaged) > 0 {
		return way{}, model.Errorf(model.Refused, "landing would overwrite uncommitted changes to %s in %s; commit or move them, then land again",
			model.List(unstaged), holder.Dir)
	}
	return found, nil
}

func isOn(ctx context.Context, dir, branch string) bool {
	on, _ := git.Plumbing(dir).Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	return on == heads+branch
}

// ignored is the state of a file that git neither tracks nor lists.
const ignored = "!!"

// A changedFile is one that a landing changes. Its state is empty if the
// checkout has it as committed.
type changedFile struct {
	edit
	deleted bool
}

// survey lists the files that differ in to, with their states in a checkout that is at from.
func (r *Repo) survey(ctx context.Context, dir, from, to string) (files []changedFile, err error) {
	changes, err := r.git().Records(ctx, "diff-tree", "-r", "-z", "--name-status", "--end-of-options", from, to, "--")
	if err != nil {
		return nil, err
	}
	// Naming the files spares a scan of the checkout, if they fit a command line.
	var paths []string
	for i := 1; i < len(changes) && len(changes) <= 2*maxPathArgs; i += 2 {
		paths = append(paths, changes[i])
	}
	edits, err := status(ctx, git.Plumbing(dir).Options("--literal-pathspecs"), paths...)
	if err != nil {
		return nil, err
	}
	states := map[string]string{}
	for _, edit := range edits {
		states[edit.path] = edit.state
	}
	for i := 1; i < len(changes); i += 2 {
		kind, path := changes[i-1], changes[i]
		if full := filepath.Join(dir, path); kind == "A" && exists(full) && !isDir(full) {
			states[path] = cmp.Or(states[path], ignored)
		}
		files = append(files, changedFile{edit{states[path], path}, kind == "D"})
	}
	return files, nil
}
