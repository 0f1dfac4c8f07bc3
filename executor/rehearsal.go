package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor/git"
)

// A rehearsal is a git directory in which a landing is committed. It shares the
// repository's objects and has a copy of its refs, so hooks and settings find
// themselves on the branch, while the real one stays where it is.
type rehearsal struct {
	gitDir, branch string
	// checkout is where the user would have committed, and env how.
	checkout string
	env      []string
	settings gitSettings
	hooks    string
}

// unshared are the folders of a git directory that hold its refs, or one checkout's state.
var unshared = []string{"refs", "reftable", "logs", "worktrees", "modules", "rebase-merge", "rebase-apply", "sequencer", "rouse"}

// rehearse needs the landing lock. Each rehearsal has a name of its own, which
// the git of a killed host cannot write to.
func (r *Repo) rehearse(ctx context.Context, checkout string, env []string, branch, tip string) (*rehearsal, error) {
	parent := filepath.Join(r.CommonDir, "rouse", "rehearsals")
	_ = os.RemoveAll(parent) // that git may still be at work in the last one
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	gitDir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	h := &rehearsal{gitDir: gitDir, branch: branch, checkout: checkout, env: env}
	if err = h.furnish(ctx, r, tip); err == nil {
		err = h.configure(ctx, r)
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *rehearsal) close() { os.RemoveAll(h.gitDir) }

// user runs git as the user, on the files of their checkout.
func (h *rehearsal) user() git.Runner {
	return git.AsUser(h.checkout, h.env).Options("--git-dir="+h.gitDir, "--work-tree="+h.checkout)
}

func (h *rehearsal) furnish(ctx context.Context, r *Repo, tip string) error {
	entries, err := os.ReadDir(r.CommonDir)
	for _, entry := range entries {
		if name := entry.Name(); name == "shallow" || !entry.Type().IsRegular() && !slices.Contains(unshared, name) && name != "HEAD" && name != "config" {
			err = errors.Join(err, os.Symlink(filepath.Join(r.CommonDir, name), filepath.Join(h.gitDir, name)))
		}
	}
	refs, listErr := r.git().Line(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	if err = errors.Join(err, listErr, os.MkdirAll(filepath.Dir(filepath.Join(h.gitDir, heads, h.branch)), 0o700)); err != nil {
		return err
	}
	return errors.Join(writeLine(h.gitDir, "packed-refs", refs), h.moveTo(tip))
}

func (h *rehearsal) moveTo(commit string) error { return writeLine(h.gitDir, heads+h.branch, commit) }

// configure gives the rehearsal the settings that the checkout would have on its branch.
func (h *rehearsal) configure(ctx context.Context, r *Repo) error {
	inCheckout := git.AsUser(h.checkout, h.env)
	own, err := inCheckout.Line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	actual, err := readSettings(ctx, inCheckout)
	if err != nil {
		return err
	}
	included := setting("include.path", filepath.Join(r.CommonDir, "config"))
	if actual["extensions.worktreeconfig"] != "" {
		included += setting("include.path", filepath.Join(own, "config.worktree"))
	}
	fixed := setting("core.repositoryFormatVersion", "1") + setting("core.bare", "false") +
		setting("core.sparseCheckout", "false") + setting("core.splitIndex", "false") +
		setting("extensions.preciousObjects", "true") + // it cannot see all that keeps an object
		setting("url.rouse-never-pushes://.pushInsteadOf", "") // nor has its work been checked
	if format := actual["extensions.objectformat"]; format != "" {
		fixed += setting("extensions.objectFormat", format)
	}
	settingsOn := func(branch string) (gitSettings, error) {
		if err := errors.Join(writeLine(h.gitDir, "config", included+fixed), writeLine(h.gitDir, "HEAD", "ref: "+heads+branch)); err != nil {
			return nil, err
		}
		return readSettings(ctx, h.user())
	}
	current := headBranch(ctx, own)
	if current == "" {
		current = "HEAD" // no branch has that name
	}
	alike, err := settingsOn(current)
	if err != nil {
		return err
	}
	if h.settings, err = settingsOn(h.branch); err != nil {
		return err
	}
	// What differs on the same branch comes from an includeIf on the git directory.
	for _, key := range slices.Sorted(maps.Keys(actual)) {
		if actual[key] != alike[key] && h.settings[key] == alike[key] && !strings.HasPrefix(key, "include") && !strings.HasPrefix(key, "extensions.") {
			h.settings[key] = actual[key]
			included += setting(key, actual[key])
		}
	}
	if err := writeLine(h.gitDir, "config", included+fixed); err != nil {
		return err
	}
	// A relative core.hooksPath often names an ignored folder, which only the checkout has.
	if h.hooks, err = h.user().Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks"); err != nil {
		return err
	}
	return writeLine(h.gitDir, "config", included+fixed+setting("core.hooksPath", h.hooks))
}

// gitSettings has the last value of each key, spelled as `git config --list` does.
type gitSettings map[string]string

func readSettings(ctx context.Context, g git.Runner) (gitSettings, error) {
	records, err := g.Records(ctx, "config", "--list", "-z")
	settings := gitSettings{}
	for _, record := range records {
		key, value, hasValue := strings.Cut(record, "\n")
		if settings[key] = value; !hasValue {
			settings[key] = "true"
		}
	}
	return settings, err
}

var settingEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// setting writes one key as git-config(1) describes.
func setting(key, value string) string {
	dot := strings.LastIndex(key, ".")
	section := key[:dot]
	if name, subsection, ok := strings.Cut(section, "."); ok {
		section = name + ` "` + settingEscapes.Replace(subsection) + `"`
	}
	return fmt.Sprintf("[%s]\n%s = \"%s\"\n", section, key[dot+1:], settingEscapes.Replace(value))
}
