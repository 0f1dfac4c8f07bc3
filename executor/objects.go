package executor

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"rouse/executor/git"
	"rouse/model"
)

// An object is a blob, a tree or a commit as git stores it. A missing one has no id.
type object struct {
	id, content string
	size        int64
}

// readObjects looks up many names in one call.
func readObjects(ctx context.Context, g git.Runner, names ...string) ([]object, error) {
	return lookUp(ctx, g, "contents", names)
}

// lookUp asks for the "contents" of objects, or for the "info" alone.
func lookUp(ctx context.Context, g git.Runner, what string, names []string) ([]object, error) {
	if len(names) == 0 {
		return nil, nil
	}
	objects, commands := make([]object, len(names)), make([]string, len(names))
	for i, name := range names {
		if strings.ContainsRune(name, 0) {
			return nil, model.Errorf(model.InvalidInput, "%q cannot name anything in git", name)
		}
		commands[i] = what + " " + name
	}
	read := func(out *bufio.Reader) (err error) {
		for i, name := range names {
			if objects[i], err = readObject(out, name, what == "contents"); err != nil {
				return fmt.Errorf("git cat-file gave no answer to %q: %w", name, err)
			}
		}
		return nil
	}
	if err := g.Input("\x00", commands...).Query(ctx, read, "cat-file", "--batch-command", "-z"); err != nil {
		return nil, err
	}
	return objects, nil
}

// readObject reads "ID TYPE SIZE", or else the name, which may have line breaks, and why there is none.
func readObject(out *bufio.Reader, name string, withContent bool) (found object, err error) {
	header, err := out.ReadString('\n')
	for more := ""; err == nil && strings.HasPrefix(name, header); header += more {
		more, err = out.ReadString('\n')
	}
	fields := strings.Fields(header)
	if err != nil || len(fields) != 3 || header == name+" missing\n" {
		return object{}, err
	}
	found.id = fields[0]
	if found.size, err = strconv.ParseInt(fields[2], 10, 64); err != nil || !withContent {
		return found, err
	}
	content := make([]byte, found.size+1) // a line break follows
	_, err = io.ReadFull(out, content)
	found.content = string(content[:found.size])
	return found, err
}

func withSuffix(names []string, suffix string) []string {
	longer := make([]string, len(names))
	for i, name := range names {
		longer[i] = name + suffix
	}
	return longer
}

// A commitWriter stores any number of commits through one git process. Their
// ids depend on nothing but its arguments.
type commitWriter struct {
	dialog *git.Dialog
	draft  string
}

// newCommitWriter needs a g that runs in dir, which is the caller's to remove.
func newCommitWriter(ctx context.Context, g git.Runner, dir string) commitWriter {
	return commitWriter{g.Dialog(ctx, "hash-object", "-t", "commit", "-w", "--no-filters", "--stdin-paths"), filepath.Join(dir, "commit")}
}

func (w commitWriter) write(ctx context.Context, tree, parent, message string, at model.Time) (commit, error) {
	// Some file systems flush a file that is overwritten, but not a new one.
	defer os.Remove(w.draft)
	if err := os.WriteFile(w.draft, []byte(commitText(tree, parent, message, at)), 0o600); err != nil {
		return commit{}, err
	}
	id, err := w.dialog.Ask(ctx, filepath.Base(w.draft))
	return commit{id: id, tree: tree}, err
}

func (w commitWriter) close() { w.dialog.Close() }

func commitText(tree, parent, message string, at model.Time) string {
	text := "tree " + tree + "\n"
	if parent != "" {
		text += "parent " + parent + "\n"
	}
	signature := fmt.Sprintf("rouse <rouse@localhost> %d +0000", max(at.Std().Unix(), 0))
	return text + "author " + signature + "\ncommitter " + signature + "\n\n" + tidyMessage(message) + "\n"
}

// hashLike is the function that made an id.
func hashLike(id string) hash.Hash {
	if len(id) == 2*sha1.Size {
		return sha1.New()
	}
	return sha256.New()
}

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
	sum := hashLike(entry.id)
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, err = io.Copy(sum, content)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == entry.id
}
