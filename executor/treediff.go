package executor

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"rouse/model"
)

const (
	noMode = "000000"
	// everySubmodule overrules `ignore = all` in .gitmodules, which hides a submodule's move even between commits.
	everySubmodule = "--ignore-submodules=none"
)

// A fileChange is a file that differs between two trees. A side that lacks it has [noMode].
type fileChange struct {
	path string
	// renamedFrom is set only if renames were asked for.
	renamedFrom string
	from, to    treeEntry
}

// Files names the files that differ between two commits or trees, however those are named.
func (r *Repo) Files(ctx context.Context, from, to string) ([]string, error) {
	names := []string{from, to}
	trees, err := lookUp(ctx, r.git(), "info", withSuffix(names, "^{tree}"))
	if i := slices.IndexFunc(trees, func(tree object) bool { return tree.id == "" }); i >= 0 {
		return nil, errNoCommit(names[i])
	} else if err != nil {
		return nil, err
	}
	pair := trees[0].id + " " + trees[1].id
	return pathsOf(r.askDiffs(ctx, "--no-renames", []diffQuery{{pair, pair + "\n"}}))
}

// FilesOf is [Repo.Files] for patches between the ids of commits, at half the cost. It is sorted.
func (r *Repo) FilesOf(ctx context.Context, patches ...model.Patch) ([]string, error) {
	files, err := pathsOf(r.compare(ctx, "--no-renames", patches...))
	return sortedUnion(files), err
}

func pathsOf(changes []fileChange, err error) (paths []string, _ error) {
	for _, change := range changes {
		paths = append(paths, change.path)
	}
	return paths, err
}

// compare lists the changes of each patch, one after another.
func (r *Repo) compare(ctx context.Context, renames string, patches ...model.Patch) ([]fileChange, error) {
	queries := make([]diffQuery, len(patches))
	for i, patch := range patches {
		if len(patch.Base) != len(patch.Commit) { // git would take the real parent in its place
			return nil, errNoCommit(patch.Base)
		}
		queries[i] = diffQuery{patch.Commit + " " + patch.Base, patch.Commit + "\x00"} // as if that were its parent
	}
	return r.askDiffs(ctx, renames, queries)
}

// A diffQuery is a line for `git diff-tree --stdin`, and the heading of its answer.
type diffQuery struct{ line, heading string }

func (r *Repo) askDiffs(ctx context.Context, renames string, queries []diffQuery) (changes []fileChange, err error) {
	if len(queries) == 0 {
		return nil, nil
	}
	// git repeats a line that it has no use for, which shows that it is done.
	const end = "that is all"
	var lines []string
	for _, query := range queries {
		lines = append(lines, query.line, end)
	}
	read := func(out *bufio.Reader) error {
		changes = nil
		for _, query := range queries {
			if !skip(out, query.heading) {
				return fmt.Errorf("git cannot compare %s", query.line)
			}
			for next, _ := out.Peek(1); string(next) == ":"; next, _ = out.Peek(1) {
				change, err := readChange(out)
				if err != nil {
					return err
				}
				changes = append(changes, change)
			}
			if !skip(out, end+"\n") {
				return fmt.Errorf("git cannot compare %s", query.line)
			}
		}
		return nil
	}
	err = r.git().Input("\n", lines...).Query(ctx, read, "diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--no-abbrev", everySubmodule, renames)
	return changes, err
}

// skip reads as far as the output is text, and reports whether all of it was there.
func skip(out *bufio.Reader, text string) bool {
	for i := range len(text) {
		if next, err := out.ReadByte(); err != nil || next != text[i] {
			return false
		}
	}
	return true
}

// readChange reads ":MODE MODE ID ID STATUS", and then one path, or two for a rename.
func readChange(out *bufio.Reader) (change fileChange, err error) {
	next := func() (record string) {
		record, err = out.ReadString(0)
		return strings.TrimSuffix(record, "\x00")
	}
	header := next()
	fields := strings.Fields(strings.TrimPrefix(header, ":"))
	if len(fields) != 5 {
		return change, fmt.Errorf("git diff-tree printed %q", header)
	}
	if fields[4][0] == 'R' {
		change.renamedFrom = next()
	}
	change.path, change.from, change.to = next(), treeEntry{fields[0], fields[2]}, treeEntry{fields[1], fields[3]}
	return change, err
}

// Survey lists what a patch does to each file.
func (r *Repo) Survey(ctx context.Context, patch model.Patch) (edits []model.FileEdit, err error) {
	changes, err := r.compare(ctx, "--find-renames", patch)
	if err != nil {
		return nil, err
	}
	var ids []string
	blob := func(entry treeEntry) string {
		if entry.mode == noMode || entry.mode == gitlinkMode {
			return ""
		}
		ids = append(ids, entry.id)
		return entry.id
	}
	for _, change := range changes {
		edits = append(edits, model.FileEdit{Path: change.path, From: change.renamedFrom, Old: blob(change.from), New: blob(change.to), Link: change.to.mode == "120000"})
	}
	edits = slices.DeleteFunc(edits, func(e model.FileEdit) bool { return e.Old+e.New == "" })
	blobs, err := lookUp(ctx, r.git(), "info", ids)
	sizes := make(map[string]int64, len(blobs))
	for _, blob := range blobs {
		sizes[blob.id] = blob.size // a partial clone may lack an old one
	}
	for i, edit := range edits {
		edits[i].OldSize, edits[i].Size = sizes[edit.Old], sizes[edit.New]
	}
	return edits, err
}
