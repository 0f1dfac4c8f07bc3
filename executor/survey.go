package executor

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"rouse/executor/git"
	"rouse/model"
)

// Survey lists what a patch does to each file.
func (r *Repo) Survey(ctx context.Context, patch model.Patch) (edits []model.FileEdit, err error) {
	records, err := r.git().Records(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames", "--end-of-options", patch.Base, patch.Commit, "--")
	if err != nil {
		return nil, err
	}
	var ids []string
	blob := func(mode, id string) string {
		if mode == "000000" || mode == gitlinkMode {
			return ""
		}
		ids = append(ids, id)
		return id
	}
	for len(records) > 0 {
		var oldMode, newMode, oldID, newID, status string
		if _, err := fmt.Sscanf(records[0], ":%s %s %s %s %s", &oldMode, &newMode, &oldID, &newID, &status); err != nil {
			return nil, fmt.Errorf("git diff-tree printed %q: %w", records[0], err)
		}
		edit := model.FileEdit{Path: records[1], Old: blob(oldMode, oldID), New: blob(newMode, newID), Link: newMode == "120000"}
		if records = records[2:]; status[0] == 'R' {
			edit.From, edit.Path, records = edit.Path, records[0], records[1:]
		}
		if edit.Old+edit.New != "" {
			edits = append(edits, edit)
		}
	}
	if len(ids) == 0 {
		return edits, nil
	}
	out, err := r.git().Input("\n", ids...).Output(ctx, "cat-file", "--batch-check=%(objectname) %(objectsize)")
	sizes := make(map[string]int64, len(ids))
	for line := range strings.Lines(out) {
		id, size, _ := strings.Cut(strings.TrimSpace(line), " ")
		sizes[id], _ = strconv.ParseInt(size, 10, 64) // a partial clone may lack an old one
	}
	for i, edit := range edits {
		edits[i].OldSize, edits[i].Size = sizes[edit.Old], sizes[edit.New]
	}
	return edits, err
}

// Contents returns objects, each named by its id or as COMMIT:PATH. A missing one is empty.
func (r *Repo) Contents(ctx context.Context, names ...string) ([]string, error) {
	contents := make([]string, len(names))
	if len(names) == 0 {
		return contents, nil
	}
	objects, err := readObjects(ctx, r.git(), names...)
	for i, object := range objects {
		contents[i] = object.content
	}
	return contents, err
}

// HasText reports whether some file of a commit holds a line of text. That may
// be a secret, so it is never an argument.
func (r *Repo) HasText(ctx context.Context, commit, text string) (bool, error) {
	err := r.git().Input("\n", text).Run(ctx, "grep", "--quiet", "--text", "--no-textconv", "--fixed-strings", "-f", "-", commit, "--")
	if git.SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}
