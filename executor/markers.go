package executor

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A line of equals signs is not counted: Markdown underlines headings with it.
const (
	addedMarker = "^(<{7}|>{7}) "
	ownMarker   = "^(<{7,}|>{7,}) " // git lengthens its markers in some files
)

// markers names those of changed that gained conflict markers between two trees,
// and those of given that still have any.
func (w *worktree) markers(ctx context.Context, base, tree string, changed, given []string) (files []string, err error) {
	remaining, err := w.countMatches(ctx, ownMarker, tree, given)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(changed, w.mayHaveMarkers) {
		files, err = w.addedMarkers(ctx, base, tree, len(given) > 0)
	}
	for file := range remaining {
		files = append(files, file)
	}
	return sortedUnion(files), err
}

// mayHaveMarkers spares nearly every save the search by git.
func (w *worktree) mayHaveMarkers(file string) bool {
	const worthReading = 4 << 20
	file = filepath.Join(w.Path, file)
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() {
		return !isDir(w.Path)
	}
	if info.Size() > worthReading {
		return true
	}
	content, err := os.ReadFile(file)
	return err != nil || bytes.Contains(content, []byte("<<<<<<< ")) || bytes.Contains(content, []byte(">>>>>>> "))
}

func (w *worktree) addedMarkers(ctx context.Context, base, tree string, inConflict bool) ([]string, error) {
	renames := "--find-renames" // moving a test fixture adds no marker
	if inConflict {
		renames = "--no-renames" // moving a conflict does not resolve it
	}
	files, err := w.refs().Records(ctx, "diff-tree", "-r", "-z", "--name-only", renames, "--pickaxe-regex", "-S"+addedMarker, base, tree)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	before, err := w.countMatches(ctx, addedMarker, base, files)
	if err != nil {
		return nil, err
	}
	after, err := w.countMatches(ctx, addedMarker, tree, files)
	if err != nil {
		return nil, err
	}
	return w.withoutSamples(ctx, slices.DeleteFunc(files, func(file string) bool { return after[file] <= before[file] }))
}

// withoutSamples drops the files that are meant to show markers. git's way to
// say so is the conflict-marker-size attribute.
func (w *worktree) withoutSamples(ctx context.Context, files []string) ([]string, error) {
	if len(files) == 0 || !isDir(w.Path) {
		return files, nil
	}
	answers, err := w.git.Input("\x00", files...).Records(ctx, "check-attr", "-z", "--stdin", "conflict-marker-size")
	samples := set{}
	for answer := range slices.Chunk(answers, 3) {
		size, _ := strconv.Atoi(answer[len(answer)-1])
		samples[answer[0]] = size > 7
	}
	return slices.DeleteFunc(files, samples.has), err
}

// countMatches counts the matching lines in those of files that have any.
func (w *worktree) countMatches(ctx context.Context, pattern, tree string, files []string) (map[string]int, error) {
	counts := map[string]int{}
	for batch := range slices.Chunk(files, 200) {
		args := append([]string{"grep", "-z", "--count", "--text", "--no-color", "--extended-regexp", "-e", pattern, tree, "--"}, batch...)
		// The output is "TREE:FILE\0COUNT\n", over and over.
		records, err := w.refs().Options("--literal-pathspecs").Matches(ctx, args...)
		if err != nil {
			return nil, err
		}
		for i := 1; i < len(records); i++ {
			_, file, _ := strings.Cut(records[i-1], tree+":")
			count, _, _ := strings.Cut(records[i], "\n")
			counts[file], _ = strconv.Atoi(count)
		}
	}
	return counts, nil
}
