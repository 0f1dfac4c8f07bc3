// Package executor is everything that rouse does with git.
package executor

import (
	"context"
	"errors"

	"rouse/model"
)

var errUnbuilt = errors.ErrUnsupported

type (
	Repo struct{ Root, CommonDir string }
	Base struct {
		Commit, Branch string
		Dirty          bool
	}
	Tree struct {
		Path, Branch string
		Settings     model.Worktrees
	}
	Start struct {
		Commit    string
		Conflicts []string
	}
	SaveRequest struct{ Ref, Start, Message string }
	Saved       struct {
		Commit         string
		Changed        bool
		Markers, Flags []string
	}
	Piece   struct{ Name, Commit, Base, Message string }
	Checked struct {
		Passed bool
		Output string
	}
	Check   func(ctx context.Context, commit string) (Checked, error)
	Verdict struct {
		Merged        []string
		Tip, Rejected string
		Conflicts     []string
		Output        string
	}
	CheckedOutError struct{ Branch, Dir, HeadFile string }
	ConflictError   struct {
		Name  string
		Files []string
	}
	Landing struct {
		Branch, From, Result string
		Pieces               []Piece
		Squash               bool
		Message              string
		Tree                 Tree
		Env                  []string
	}
	Landed struct {
		Commit    string
		Commits   int
		Rechecked bool
	}
)

func (e *CheckedOutError) Error() string { return e.Branch + " is checked out in " + e.Dir }
func (e *ConflictError) Error() string   { return e.Name + " conflicts in " + model.List(e.Files) }

func Locate(dir string) (*Repo, error)     { return nil, errUnbuilt }
func Unbind(env []string) []string         { return env }
func FreeBytes(path string) (int64, error) { return 0, errUnbuilt }

func (r *Repo) Base(ctx context.Context, dir, rev string) (Base, error) { return Base{}, errUnbuilt }
func (r *Repo) GraphRefsFree(ctx context.Context, graphID string) error { return errUnbuilt }
func (r *Repo) Fresh(ctx context.Context, t Tree, commits []string) (Start, error) {
	return Start{}, errUnbuilt
}
func (r *Repo) Bring(ctx context.Context, t Tree, commits []string) (Start, error) {
	return Start{}, errUnbuilt
}
func (r *Repo) Intact(t Tree) bool { return false }
func (r *Repo) Save(ctx context.Context, t Tree, req SaveRequest) (Saved, error) {
	return Saved{}, errUnbuilt
}
func (r *Repo) Remove(ctx context.Context, t Tree, ref string) error { return errUnbuilt }
func (r *Repo) Rescue(ctx context.Context, t Tree, ref string) error { return errUnbuilt }
func (r *Repo) Integrate(ctx context.Context, branch, base, tested string, pieces []Piece, check Check, report func(Verdict) error) error {
	return errUnbuilt
}
func (r *Repo) Build(ctx context.Context, base, tip string, keep, leave []Piece) (string, error) {
	return "", errUnbuilt
}
func (r *Repo) Tip(ctx context.Context, branch string) (string, error)  { return "", errUnbuilt }
func (r *Repo) Move(ctx context.Context, branch, from, to string) error { return errUnbuilt }
func (r *Repo) Land(ctx context.Context, l Landing, check Check) (Landed, error) {
	return Landed{}, errUnbuilt
}
func (r *Repo) Diff(ctx context.Context, from, to string) (string, error) { return "", errUnbuilt }
func (r *Repo) DiffTree(ctx context.Context, t Tree, from string) (string, error) {
	return "", errUnbuilt
}
func (r *Repo) Files(ctx context.Context, from, to string) ([]string, error) { return nil, errUnbuilt }
func (r *Repo) Fingerprint(ctx context.Context, dir string) (string, error)  { return "", errUnbuilt }
