package executor

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rouse/model"
)

const lfsPointer = "version https://git-lfs.github.com/spec/"

var openingMarker = regexp.MustCompile(`(?m)^<{7,}(\s|$)`)

// A clash is what git reports about one path of a failed merge.
type clash struct {
	path         string
	kind         string // empty if git speaks only of the contents
	ours, theirs treeEntry
}

type treeEntry struct{ mode, id string }

func (e treeEntry) isFile() bool { return strings.HasPrefix(e.mode, "100") }

// explain lists the files of a failed merge, and returns its tree with no
// markers inside an LFS pointer.
func (b *workbench) explain(ctx context.Context, failed treeMerge) (tree string, files []model.ConflictFile, err error) {
	clashes := parseClashes(failed.report)
	var texts []*clash
	var names []string
	for _, c := range clashes {
		if c.ours.mode == "120000" {
			c.kind = cmp.Or(c.kind, "symlink")
		} else if c.kind != "binary" && (c.ours.isFile() || c.theirs.isFile()) {
			texts = append(texts, c)
			names = append(names, cmp.Or(c.ours.id, c.theirs.id), cmp.Or(c.theirs.id, c.ours.id), failed.tree+":"+c.path)
		}
	}
	blobs, err := readObjects(ctx, b.repo.git(), names...)
	if err != nil {
		return "", nil, err
	}
	var pointers []string
	for i, c := range texts {
		ours, theirs, merged := blobs[3*i], blobs[3*i+1], blobs[3*i+2]
		switch {
		case strings.HasPrefix(ours.content, lfsPointer), strings.HasPrefix(theirs.content, lfsPointer):
			if c.kind = cmp.Or(c.kind, "lfs"); merged.id != "" {
				pointers = append(pointers, cmp.Or(c.ours.mode, c.theirs.mode)+" "+ours.id+"\t"+c.path)
			}
		case ours.id == theirs.id:
			c.kind = cmp.Or(c.kind, "mode")
		case merged.id == ours.id, !openingMarker.MatchString(merged.content):
			c.kind = cmp.Or(c.kind, "content") // a merge driver gave up
		}
	}
	for _, c := range clashes {
		files = append(files, model.ConflictFile{Path: c.path, Kind: c.kind})
	}
	tree, err = b.replace(ctx, failed.tree, pointers)
	return tree, files, err
}

// replace returns tree with some entries changed, each given as "MODE ID\tPATH".
func (b *workbench) replace(ctx context.Context, tree string, entries []string) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	g := b.repo.git().Config("core.splitIndex=false", "core.sparseCheckout=false").Env("GIT_INDEX_FILE=" + filepath.Join(b.dir, "index"))
	if err := g.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := g.Input("\x00", entries...).Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return g.Line(ctx, "write-tree")
}

// parseClashes reads the two sections that git-merge-tree(1) describes: records
// of "MODE ID STAGE\tPATH", an empty one, and then for each message a count,
// that many paths, a type and a sentence.
func parseClashes(report []string) []*clash {
	clashes := map[string]*clash{}
	at := func(path string) *clash {
		clashes[path] = cmp.Or(clashes[path], &clash{path: path})
		return clashes[path]
	}
	for ; len(report) > 0 && report[0] != ""; report = report[1:] {
		info, path, _ := strings.Cut(report[0], "\t")
		switch c, fields := at(path), strings.Fields(info); fields[2] {
		case "2":
			c.ours = treeEntry{fields[0], fields[1]}
		case "3":
			c.theirs = treeEntry{fields[0], fields[1]}
		}
	}
	for report = report[min(1, len(report)):]; len(report) > 0; {
		count, err := strconv.Atoi(report[0])
		if err != nil || count < 1 || len(report) < count+3 {
			break // advice about submodules follows the messages
		}
		paths, kind := report[1:count+1], conflictKind(report[count+1])
		if report = report[count+3:]; kind == "" {
			continue
		}
		if !slices.ContainsFunc(paths, func(path string) bool { return clashes[path] != nil }) {
			at(paths[0]) // a conflict between folders leaves no file unmerged
		}
		for _, path := range paths {
			if c := clashes[path]; c != nil && (c.kind == "" || c.kind == "binary") {
				c.kind = kind
			}
		}
	}
	return slices.SortedFunc(maps.Values(clashes), func(a, b *clash) int { return cmp.Compare(a.path, b.path) })
}

// conflictKind shortens the type of a message, such as "CONFLICT (modify/delete)".
func conflictKind(messageType string) string {
	kind, isConflict := strings.CutPrefix(messageType, "CONFLICT")
	if kind = strings.Trim(kind, " ()"); !isConflict || kind == "contents" {
		return ""
	}
	for _, family := range []string{"submodule", "directory rename"} {
		if strings.Contains(kind, family) {
			return family
		}
	}
	return kind
}
