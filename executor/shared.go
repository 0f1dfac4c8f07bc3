package executor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rouse/executor/git"
	"rouse/internal/sys"
)

// gitSetup is what git uses in every worktree, by the path of each file.
type gitSetup struct {
	// Files are the hooks, and the ignore rules and attributes in info.
	Files   map[string]sharedFile
	Hooks   string
	Configs map[string]sharedConfig
}

// sharedFile is zero for a file that is absent. A link's content is its target.
type sharedFile struct {
	Mode    fs.FileMode
	Content []byte
}

type sharedConfig struct {
	// Digest is that of the file from which exactly these values were read.
	Digest string
	Values map[string][]string
}

// readShared starts git only for a file of settings that differs from the known one.
func (r *Repo) readShared(ctx context.Context, known gitSetup) (now gitSetup, err error) {
	now = gitSetup{Hooks: known.Hooks, Files: map[string]sharedFile{}, Configs: map[string]sharedConfig{}}
	paths := []string{filepath.Join(r.CommonDir, "info", "exclude"), filepath.Join(r.CommonDir, "info", "attributes")}
	hooks, _ := os.ReadDir(now.Hooks) // there need be none
	for _, hook := range hooks {
		if !strings.HasSuffix(hook.Name(), ".sample") {
			paths = append(paths, filepath.Join(now.Hooks, hook.Name()))
		}
	}
	for _, path := range paths {
		if file := readSharedFile(path); file.Mode != 0 {
			now.Files[path] = file
		}
	}
	for _, path := range r.configFiles() {
		if now.Configs[path], err = readConfig(ctx, path, known.Configs[path]); err != nil {
			return gitSetup{}, err
		}
	}
	return now, nil
}

// configFiles are the person's files of settings, the strongest first.
func (r *Repo) configFiles() []string {
	home := os.Getenv("HOME")
	return []string{
		filepath.Join(r.CommonDir, "config"), cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "config"),
	}
}

var hooksPath = regexp.MustCompile(`(?mi)^[ \t]*hooksPath[ \t]*=[ \t]*"?([^"\n]*?)"?[ \t]*$`)

// hooksDir is the folder of hooks that all worktrees share, and says whether a
// setting names it. A relative core.hooksPath is each tree's own.
func (r *Repo) hooksDir() (dir string, isNamed bool) {
	for _, file := range r.configFiles() {
		if set := hooksPath.FindAllStringSubmatch(readLine(file, ""), -1); set != nil {
			dir = set[len(set)-1][1]
			break
		}
	}
	if inHome, ok := strings.CutPrefix(dir, "~/"); ok {
		dir = filepath.Join(os.Getenv("HOME"), inHome)
	}
	if filepath.IsAbs(dir) && dir != os.DevNull {
		return filepath.Clean(dir), true
	}
	return filepath.Join(r.CommonDir, "hooks"), false
}

func readSharedFile(path string) sharedFile {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&fs.ModeType&^fs.ModeSymlink != 0 {
		return sharedFile{}
	}
	if target, err := os.Readlink(path); err == nil {
		return sharedFile{fs.ModeSymlink, []byte(target)}
	}
	content, _ := os.ReadFile(path) // what cannot be read is judged by its mode
	return sharedFile{info.Mode(), content}
}

func (f sharedFile) equal(other sharedFile) bool {
	return f.Mode == other.Mode && bytes.Equal(f.Content, other.Content)
}

func (f sharedFile) writeTo(path string) error {
	if f.Mode == 0 || f.Mode == fs.ModeSymlink {
		if err := os.RemoveAll(path); err != nil || f.Mode == 0 {
			return err
		}
		return os.Symlink(string(f.Content), path)
	}
	return sys.ReplaceFile(path, func(draft *os.File) error {
		_, err := draft.Write(f.Content)
		return errors.Join(err, draft.Chmod(f.Mode))
	})
}

// upkeep begins the keys that git and its tools write in the course of anyone's work.
var upkeep = []string{"branch.", "lfs.", "gui.", "gitg."}

func readConfig(ctx context.Context, path string, known sharedConfig) (sharedConfig, error) {
	content, _ := os.ReadFile(path) // one that is missing has no values
	config := sharedConfig{Digest: fmt.Sprintf("%x", sha256.Sum256(content)), Values: map[string][]string{}}
	if config.Digest == known.Digest {
		return known, nil
	} else if len(content) == 0 {
		return config, nil
	}
	entries, err := git.Plumbing("/").Input("\n", string(content)).Records(ctx, "config", "--file=-", "--no-includes", "--list", "-z")
	for _, entry := range entries {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		if !slices.ContainsFunc(upkeep, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			config.Values[key] = append(config.Values[key], value)
		}
	}
	return config, err
}

// writeSetting makes values all that a file of settings has for a key.
func writeSetting(ctx context.Context, path, key string, values []string) error {
	g, file := git.Plumbing("/"), "--file="+path
	if len(values) == 0 {
		return g.Run(ctx, "config", file, "--unset-all", "--", key)
	}
	for i, value := range values {
		how := "--add"
		if i == 0 {
			how = "--replace-all"
		}
		if err := g.Run(ctx, "config", file, how, "--", key, value); err != nil {
			return err
		}
	}
	return nil
}
