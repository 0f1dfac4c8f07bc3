package executor

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"rouse/model"
)

const noMode = "000000"

// A fileChange is a file that differs between two trees. A side that lacks it has [noMode].
type fileChange struct {
	path string
	// renamedFrom is set only if renames were asked for.
	renamedFrom string
	from, to    treeEntry
}

// Files names the files that differ between two commits.
func (r *Repo) Files(ctx context.Context, from, to string) (files []string, err error) {
	changes, err := r.compare(ctx, "--no-renames", from, to)
	for _, change := range changes {
		files = append(files, change.path)
	}
	return files, err
}

// compare lists what differs between a commit or tree and each of some others, one after another.
func (r *Repo) compare(ctx context.Context, renames, from string, others ...string) (changes []fileChange, err error) {
	names := append([]string{from}, others...)
	trees, err := lookUp(ctx, r.git(), "info", withSuffix(names, "^{tree}"))
	if err != nil {
		return nil, err
	}
	var pairs []string
	for i, tree := range trees {
		if tree.id == "" {
			return nil, errNoCommit(names[i])
		} else if tree.id != trees[0].id {
			pairs = append(pairs, trees[0].id+" "+tree.id)
		}
	}
	if len(pairs) == 0 {
		return nil, nil
	}
	// git repeats each pair before its changes, and a line that it has no use for.
	lines := append(pairs, "that is all")
	read := func(out *bufio.Reader) error {
		changes = nil
		for _, want := range lines {
			for next, _ := out.Peek(1); string(next) == ":"; next, _ = out.Peek(1) {
				change, err := readChange(out)
				if err != nil {
					return err
				}
				changes = append(changes, change)
			}
			if line, _ := out.ReadString('\n'); line != want+"\n" {
				return fmt.Errorf("git diff-tree answered %q to %q", line, want)
			}
		}
		return nil
	}
	err = r.git().Input("\n", lines...).Query(ctx, read, "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-abbrev", renames)
	return changes, err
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
	changes, err := r.compare(ctx, "--find-renames", patch.Base, patch.Commit)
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
