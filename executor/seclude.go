package executor

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	// secludedDir, in a tree's git directory, stands in for the common one.
	secludedDir = "rouse-common"
	// fromSecluded leads from there to the real one.
	fromSecluded = "../../../"
)

// Seclude gives git in a tree its own copy of the repository's settings, hooks
// and info folder, until rouse next opens the tree. All else stays shared.
//
// It is not for agents: their programs trust a tree, and take the person's
// permission rules, only if its common directory is the checkout's.
func (r *Repo) Seclude(tree string) error {
	gitDir := r.worktree(Tree{Path: tree}).gitDir
	if !isDir(gitDir) {
		return nil // git in that tree reaches nothing
	}
	if dir := filepath.Join(gitDir, secludedDir); !exists(filepath.Join(dir, "config")) {
		if err := r.mirror(dir); err != nil {
			return fmt.Errorf("copy git's settings for %s: %w", tree, err)
		}
	}
	return writeLink(gitDir, "commondir", secludedDir)
}

// outdateMirror has the next [Repo.Seclude] make its copies anew.
func (w *worktree) outdateMirror() error {
	if dir := w.file(secludedDir); isDir(dir) {
		return os.RemoveAll(filepath.Join(dir, "config"))
	}
	return os.RemoveAll(w.file(secludedDir))
}

// linkShared leaves dir with only a link to each entry that stays shared. It keeps
// those that are right, since they are most of what an item would create on disk.
func (r *Repo) linkShared(dir string) error {
	if !isDir(dir) {
		if err := emptyDir(dir); err != nil {
			return err
		}
	}
	shared, sharedErr := os.ReadDir(r.CommonDir)
	present, err := os.ReadDir(dir)
	if err := errors.Join(sharedErr, err); err != nil {
		return err
	}
	// git follows a link to a file that is yet to be made.
	missing := setOf([]string{"packed-refs", "shallow", "gc.pid", "index"})
	for _, entry := range shared {
		if name := entry.Name(); !slices.Contains([]string{"config", "hooks", "info", "rouse"}, name) && !strings.HasSuffix(name, ".lock") {
			missing.add(name)
		}
	}
	for _, entry := range present {
		name := entry.Name()
		if target, _ := os.Readlink(filepath.Join(dir, name)); missing[name] && target == fromSecluded+name {
			delete(missing, name)
		} else {
			err = errors.Join(err, RemoveAll(filepath.Join(dir, name)))
		}
	}
	for name := range missing {
		err = errors.Join(err, os.Symlink(fromSecluded+name, filepath.Join(dir, name)))
	}
	return err
}

// mirror writes the settings last, which marks the folder as whole.
func (r *Repo) mirror(dir string) error {
	if err := errors.Join(r.makeLFSDir(), r.linkShared(dir)); err != nil {
		return err
	}
	config, readErr := os.ReadFile(filepath.Join(r.CommonDir, "config"))
	like, statErr := os.Stat(filepath.Join(r.CommonDir, "config"))
	hooks, isNamed := r.hooksDir()
	if isNamed {
		own := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(dir, "hooks"))
		config = fmt.Appendf(hooksPath.ReplaceAll(config, nil), "\n[core]\n\thooksPath = \"%s\"\n", own)
	}
	const depth = 4 // a bound, since links may go round
	if err := errors.Join(readErr, statErr, copyFollowing(hooks, filepath.Join(dir, "hooks"), depth),
		copyFollowing(filepath.Join(r.CommonDir, "info"), filepath.Join(dir, "info"), depth)); err != nil {
		return err
	}
	return sharedFile{like.Mode(), reanchorIncludes(config)}.writeTo(filepath.Join(dir, "config"))
}

// makeLFSDir comes before git-lfs would make the folder in a mirror, where its
// objects would not last.
func (r *Repo) makeLFSDir() error {
	dir := filepath.Join(r.CommonDir, "lfs")
	like, err := os.Stat(r.CommonDir)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Chmod(dir, like.Mode())
}

// copyFollowing copies what links lead to, so that no write gets through one.
func copyFollowing(from, to string, depth int) error {
	info, err := os.Stat(from)
	switch {
	case err != nil, depth == 0, strings.HasSuffix(from, ".sample"):
		return nil //nolint:nilerr // git passes over a broken link too
	case info.Mode().IsRegular():
		content, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		return os.WriteFile(to, content, info.Mode().Perm()|0o600)
	case !info.IsDir():
		return nil
	}
	entries, err := os.ReadDir(from)
	err = errors.Join(err, os.Mkdir(to, 0o700))
	for _, entry := range entries {
		err = errors.Join(err, copyFollowing(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), depth-1))
	}
	return err
}

var (
	configSection = regexp.MustCompile(`^\s*\[\s*(\w+)`)
	relativePath  = regexp.MustCompile(`(?i)^((?:.*\])?\s*path\s*=\s*"?)([^\s"/~%])`)
)

// reanchorIncludes mends the paths that git takes from the folder of the settings.
func reanchorIncludes(config []byte) (moved []byte) {
	var including bool
	for line := range bytes.Lines(config) {
		if section := configSection.FindSubmatch(line); section != nil {
			including = slices.Contains([]string{"include", "includeif"}, strings.ToLower(string(section[1])))
		}
		if including {
			line = relativePath.ReplaceAll(line, []byte("${1}"+fromSecluded+"${2}"))
		}
		moved = append(moved, line...)
	}
	return moved
}
