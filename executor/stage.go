package executor

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor/git"
)

const gitlinkMode = "160000"

// A listing compares a tree's files with the index.
type listing struct {
	// changed are modified, deleted and new files.
	changed []string
	// orphaned are tracked files that have become folders, or whose folder is one no more.
	orphaned []string
	// unentered are untracked repositories, which git does not look into.
	unentered []string
	// nested are the tracked folders that hold a repository.
	nested     []string
	submodules []submodule
}

func (l listing) clean() bool { return len(l.changed)+len(l.orphaned)+len(l.unentered) == 0 }

// list reads the index, and whatever else the ls-files options ask for, in one call.
func (w *worktree) list(ctx context.Context, options ...string) (listing, error) {
	var out strings.Builder
	warnings, err := w.git.Stream(ctx, &out, append([]string{"ls-files", "-z", "-t", "--stage"}, options...)...)
	if err != nil {
		return listing{}, err
	}
	if strings.Contains(warnings, "could not open directory") {
		return listing{}, fmt.Errorf("cannot read all of %s: %s", w.Path, strings.TrimSpace(warnings))
	}
	var found listing
	folders := folderCheck{root: w.Path, present: set{".": true}}
	for _, record := range git.Split(out.String()) {
		tag, entry := record[0], record[2:]
		if tag == '?' && isNestedRepo(entry) {
			found.unentered = append(found.unentered, path.Clean(entry))
			continue
		} else if tag == '?' {
			found.changed = append(found.changed, entry)
			continue
		}
		switch mode, id, file := parseEntry(entry); {
		case !folders.check(path.Dir(file)), tag == 'C' && mode != gitlinkMode && isDir(filepath.Join(w.Path, file)):
			found.orphaned = append(found.orphaned, file)
		case tag == 'C':
			found.changed = append(found.changed, file)
		case mode == gitlinkMode:
			found.submodules = append(found.submodules, submodule{file, id})
		}
	}
	found.nested = folders.nested
	return found, nil
}

// isNestedRepo tells an untracked repository from a file in git's listings.
func isNestedRepo(entry string) bool { return strings.HasSuffix(entry, "/") }

// parseEntry reads a record of `git ls-files --stage`.
func parseEntry(entry string) (mode, id, file string) {
	fields, file, _ := strings.Cut(entry, "\t")
	mode, fields, _ = strings.Cut(fields, " ")
	id, _, _ = strings.Cut(fields, " ")
	return mode, id, file
}

// A folderCheck looks once at each tracked folder.
type folderCheck struct {
	root    string
	present set
	nested  []string
}

func (f *folderCheck) check(dir string) bool {
	present, known := f.present[dir]
	if !known {
		present = f.check(path.Dir(dir)) && isDir(filepath.Join(f.root, dir))
		f.present[dir] = present
		if present && exists(filepath.Join(f.root, dir, ".git")) {
			f.nested = append(f.nested, dir)
		}
	}
	return present
}

// changes lists what differs from the index, apart from ignored files, secrets
// and what setup changed.
func (w *worktree) changes(ctx context.Context, secrets set) (listing, error) {
	found, err := w.list(ctx, "--modified", "--others", "--exclude-standard")
	found.changed = slices.DeleteFunc(found.changed, func(file string) bool { return secrets[file] || w.asSetupLeft(file) })
	found.unentered = slices.DeleteFunc(found.unentered, w.asSetupLeft)
	return found, err
}

// stage brings the index up to date with the files, and with the ignored
// files in also. start is any commit of the repository.
func (w *worktree) stage(ctx context.Context, start string, secrets set, also []string) (listing, error) {
	found, err := w.changes(ctx, secrets)
	if err != nil {
		return listing{}, err
	}
	if err := w.updateIndex(ctx, found.orphaned, "--force-remove", "--stdin"); err != nil {
		return listing{}, err
	}
	if err := w.updateIndex(ctx, append(found.changed, also...), "--add", "--remove", "--replace", "--stdin"); err != nil {
		return listing{}, err
	}
	if len(found.unentered)+len(found.orphaned) == 0 { // either can uncover more
		return found, nil
	}
	if err := w.enter(ctx, start, found.unentered); err != nil {
		return listing{}, err
	}
	return w.stage(ctx, start, secrets, nil)
}

// enter has git treat repositories as plain folders, so that their files are
// saved. It does so for any folder with an entry in the index, and the next
// listing drops the entry again. A new submodule is recorded as one.
func (w *worktree) enter(ctx context.Context, anyID string, repos []string) error {
	declared, err := declaredSubmodules(ctx, w.git, w.Path)
	if err != nil {
		return err
	}
	var entries []string
	for _, dir := range repos {
		entry := "100644 " + anyID + "\t" + dir + "/.rouse-placeholder"
		if declared[dir] {
			if head, err := w.inSubmodule(dir).Line(ctx, "rev-parse", "--verify", "HEAD"); err == nil {
				entry = gitlinkMode + " " + head + "\t" + dir
			}
		}
		entries = append(entries, entry)
	}
	return w.updateIndex(ctx, entries, "--index-info")
}

func (w *worktree) updateIndex(ctx context.Context, records []string, options ...string) error {
	if len(records) == 0 {
		return nil
	}
	var none strings.Builder
	warnings, err := w.git.Input("\x00", records...).Stream(ctx, &none, append([]string{"update-index", "-z"}, options...)...)
	if _, refused, ok := strings.Cut(warnings, "Ignoring path "); ok {
		name, _, _ := strings.Cut(refused, "\n")
		return fmt.Errorf("git cannot store a file named %q; rename it in %s", name, w.Path)
	}
	return err
}

// honourRunsIndex acts on the two things that only the run's index knows. It
// restores the files that a sparse checkout hid, which are not deletions, and
// returns the ignored files that the run chose to track.
func (w *worktree) honourRunsIndex(ctx context.Context, secrets set) (forced []string, err error) {
	g := w.runsGit()
	entries, err := g.Records(ctx, "ls-files", "-z", "-t")
	if err != nil {
		return nil, ctx.Err() // a ruined index knows nothing
	}
	var hidden []string
	for _, entry := range entries {
		if file := entry[2:]; entry[0] == 'S' && !exists(filepath.Join(w.Path, file)) {
			hidden = append(hidden, file)
		}
	}
	if len(hidden) > 0 {
		if err := g.Input("\x00", hidden...).Run(ctx, "checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin"); err != nil {
			return nil, err
		}
	}
	forced, err = g.Records(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	return slices.DeleteFunc(forced, func(file string) bool { return secrets[file] || isDir(filepath.Join(w.Path, file)) }), err
}
