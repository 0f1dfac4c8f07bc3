package executor

import (
	"context"
	"fmt"
	"io"
	"maps"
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
	// orphaned are tracked files that have become folders, whose folder is one no more,
	// or whose name has changed its case.
	orphaned []string
	// unentered are untracked repositories, which git does not look into.
	unentered []string
	// nested are the tracked folders that hold a repository.
	nested     []string
	submodules []submodule
	// scan is what came before the listing, if anything did.
	scan *scan
}

func (l listing) clean() bool { return len(l.changed)+len(l.orphaned)+len(l.unentered) == 0 }

// list reads the index, and whatever else the ls-files options ask for, in one call.
func (w *worktree) list(ctx context.Context, options ...string) (listing, error) {
	var out strings.Builder
	var warnings string
	err := w.onIndex(func(g git.Runner) (err error) {
		warnings, err = g.Options("--literal-pathspecs").Stream(ctx, &out, append([]string{"ls-files", "-z", "-t", "--stage"}, options...)...)
		return err
	})
	if err != nil {
		return listing{}, err
	}
	if strings.Contains(warnings, "could not open directory") {
		return listing{}, fmt.Errorf("cannot read all of %s: %s", w.Path, strings.TrimSpace(warnings))
	}
	var found listing
	var tracked []string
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
		mode, id, file := parseEntry(entry)
		if tag == 'H' && w.notes.Inherited.IgnoresCase {
			tracked = append(tracked, file)
		}
		switch full := filepath.Join(w.Path, file); {
		case tag == 'S':
		case !folders.check(path.Dir(file)), tag == 'C' && mode != gitlinkMode && isDir(full):
			found.orphaned = append(found.orphaned, file)
		case tag != 'C' && mode == gitlinkMode:
			found.submodules = append(found.submodules, submodule{file, id})
		// A file that was committed under other attributes looks changed to git.
		case tag != 'C', holdsExactly(full, treeEntry{mode, id}):
		case mode != gitlinkMode || !w.atOwnCommit(ctx, file):
			found.changed = append(found.changed, file)
		}
	}
	if stale := respelled(w.Path, tracked); len(stale) > 0 {
		found.changed, found.orphaned = slices.DeleteFunc(found.changed, stale.has), slices.AppendSeq(found.orphaned, maps.Keys(stale))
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
func (w *worktree) changes(ctx context.Context, secrets set) (found listing, err error) {
	seen, err := w.scan(ctx)
	if err != nil {
		return listing{}, err
	}
	options := []string{"--modified", "--others", "--exclude-standard", "--"}
	switch paths, all := seen.doubts(w.notes.Inherited.IgnoresCase); {
	case all:
		found, err = w.list(ctx, options...)
	case len(paths) > 0:
		found, err = w.list(ctx, append(options, paths...)...)
		fallthrough
	default:
		found.changed = append(found.changed, seen.resized...)
	}
	found.scan = seen
	found.changed = slices.DeleteFunc(found.changed, func(file string) bool { return secrets[file] || w.asSetupLeft(file) })
	found.unentered = slices.DeleteFunc(found.unentered, w.asSetupLeft)
	return found, err
}

// stage brings the index up to date with the files. start is any commit of the repository.
func (w *worktree) stage(ctx context.Context, start string, secrets set) (listing, error) {
	found, err := w.changes(ctx, secrets)
	if err != nil {
		return listing{}, err
	}
	if err := w.updateIndex(ctx, found.orphaned, "--force-remove", "--stdin"); err != nil {
		return listing{}, err
	}
	if err := w.updateIndex(ctx, found.changed, "--add", "--remove", "--replace", "--stdin"); err != nil {
		return listing{}, err
	}
	if len(found.unentered)+len(found.orphaned) == 0 { // either can uncover more
		return found, nil
	}
	if err := w.enter(ctx, start, found.unentered); err != nil {
		return listing{}, err
	}
	return w.stage(ctx, start, secrets)
}

// enter has git treat repositories as plain folders, so that their files are
// saved. It does so for any folder with an entry in the index, and the next
// listing drops the entry again. A new submodule is recorded as one, if others can
// fetch its commit.
func (w *worktree) enter(ctx context.Context, anyID string, repos []string) error {
	declared, err := declaredSubmodules(ctx, w.git, w.Path)
	if err != nil {
		return err
	}
	var entries []string
	for _, dir := range repos {
		entry := "100644 " + anyID + "\t" + dir + "/.rouse-placeholder"
		if declared[dir] && !w.atOwnCommit(ctx, dir) {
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
	var warnings string
	err := w.onIndex(func(g git.Runner) (err error) {
		warnings, err = g.Input("\x00", records...).Stream(ctx, io.Discard, append([]string{"update-index", "-z"}, options...)...)
		return err
	})
	if _, refused, ok := strings.Cut(warnings, "Ignoring path "); ok {
		name, _, _ := strings.Cut(refused, "\n")
		return fmt.Errorf("git cannot store a file named %q; rename it in %s", name, w.Path)
	}
	return err
}
