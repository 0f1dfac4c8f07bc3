package executor

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"rouse/executor/git"
	"rouse/model"
)

// An object is a blob or a commit as git stores it. A missing one has no id.
type object struct{ id, content string }

// readObjects looks up many names in one call.
func readObjects(ctx context.Context, g git.Runner, names ...string) ([]object, error) {
	out, err := g.Input("\x00", names...).Output(ctx, "cat-file", "--batch=%(objectname) %(objectsize)", "-z")
	if err != nil {
		return nil, err
	}
	objects := make([]object, len(names))
	for i, name := range names {
		var missing bool
		if out, missing = strings.CutPrefix(out, name+" missing\n"); missing {
			continue
		}
		var size int
		header, rest, _ := strings.Cut(out, "\n")
		if _, err := fmt.Sscanf(header, "%s %d", &objects[i].id, &size); err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cat-file answered %q to %q", header, name)
		}
		objects[i].content, out = rest[:size], rest[size+1:]
	}
	return objects, nil
}

// A commitWriter stores any number of commits through one git process. Their
// ids depend on nothing but its arguments.
type commitWriter struct {
	dialog *git.Dialog
	draft  string
}

// newCommitWriter needs a g that runs in dir, which is the caller's to remove.
func newCommitWriter(ctx context.Context, g git.Runner, dir, name string) commitWriter {
	return commitWriter{g.Dialog(ctx, "hash-object", "-t", "commit", "-w", "--no-filters", "--stdin-paths"), filepath.Join(dir, name)}
}

// write makes a root commit if parent is "".
func (w commitWriter) write(ctx context.Context, tree, parent, message string, at model.Time) (commit, error) {
	text := "tree " + tree + "\n"
	if parent != "" {
		text += "parent " + parent + "\n"
	}
	signature := fmt.Sprintf("rouse <rouse@localhost> %d +0000", max(at.Std().Unix(), 0))
	text += "author " + signature + "\ncommitter " + signature + "\n\n" + tidyMessage(message) + "\n"
	// Some file systems flush a file that is overwritten, but not a new one.
	defer os.Remove(w.draft)
	if err := os.WriteFile(w.draft, []byte(text), 0o600); err != nil {
		return commit{}, err
	}
	id, err := w.dialog.Ask(ctx, filepath.Base(w.draft))
	return commit{id: id, tree: tree}, err
}

func (w commitWriter) close() { w.dialog.Close() }

// tidyMessage gives a message the form that `git commit --cleanup=whitespace`
// would, so that it is the same on every route into a commit.
func tidyMessage(message string) string {
	var lines []string
	for line := range strings.SplitSeq(model.Printable(message), "\n") {
		line = strings.TrimRight(line, " \t")
		if line != "" || len(lines) > 0 && lines[len(lines)-1] != "" {
			lines = append(lines, line)
		}
	}
	return strings.TrimSuffix(strings.Join(lines, "\n"), "\n")
}

// holdsExactly reports whether a file has the very bytes and mode of an entry, before any filter.
func holdsExactly(file string, entry treeEntry) bool {
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || !entry.isFile() || (info.Mode()&0o100 != 0) != (entry.mode == executableMode) {
		return false
	}
	content, err := os.Open(file)
	if err != nil {
		return false
	}
	defer content.Close()
	sum := sha256.New()
	if len(entry.id) == 2*sha1.Size {
		sum = sha1.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, err = io.Copy(sum, content)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == entry.id
}
