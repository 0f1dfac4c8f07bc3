package executor

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rouse/executor/git"
	"rouse/internal/sys"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isDir is false for a symbolic link to a folder.
func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// isWithin reports whether a path of a tree is another, or lies below it.
func isWithin(file, folder string) bool {
	return folder == "." || strings.HasPrefix(file+"/", folder+"/")
}

// readLine reads one of git's one-line files. A missing one is empty.
func readLine(dir, name string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSuffix(string(content), "\n")
}

// writeLine makes line the content of a file, unless it already is.
func writeLine(dir, name, line string) error {
	if readLine(dir, name) == line {
		return nil
	}
	return replaceFile(filepath.Join(dir, name), strings.NewReader(line+"\n"), time.Time{})
}

// writeLink is [writeLine] for the files that tie a worktree to its repository.
// If a power cut left one empty, git would prune the tree, or fail in every checkout.
func writeLink(gitDir, name, line string) error {
	if readLine(gitDir, name) == line {
		return nil
	}
	return sys.ReplaceFile(filepath.Join(gitDir, name), func(draft *os.File) error {
		_, err := draft.WriteString(line + "\n")
		return errors.Join(err, draft.Chmod(0o644), git.WriteOut(draft.Name()))
	})
}

// replaceFile replaces a file in one step. A zero modified means now. Who may
// read it is up to its folder.
func replaceFile(path string, content io.Reader, modified time.Time) error {
	return sys.ReplaceFile(path, func(draft *os.File) error {
		if _, err := io.Copy(draft, content); err != nil {
			return err
		}
		return errors.Join(draft.Chmod(0o644), os.Chtimes(draft.Name(), modified, modified))
	})
}

func fill(file *os.File, content io.Reader) error {
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.Close()
}

// copyIndex keeps the time of the index, by which git knows which of its
// entries are too recent to be trusted.
func copyIndex(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return replaceFile(to, source, info.ModTime())
}

func emptyDir(path string) error {
	if err := RemoveAll(path); err != nil {
		return err
	}
	return os.Mkdir(path, 0o777)
}
