// Package packs moves commits from one repository to another, through a hub's object store.
package packs

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor/git"
)

// Repo is a git directory.
type Repo struct{ Dir string }

// Git runs plumbing in it.
func (r Repo) Git() git.Runner { return git.Plumbing(r.Dir).Options("--git-dir=.") }

// File reads one of git's files, which need not exist.
func (r Repo) File(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.Dir, name))
	return string(content)
}

// Ref is a full name and its commit.
type Ref struct{ Name, Commit string }

// IsID reports whether text is an object's id, and so safe in any place of a git command.
func IsID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Resolve gives the id for each name, or "" if there is no such object.
func (r Repo) Resolve(ctx context.Context, names ...string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := r.Git().Input("\n", names...).Line(ctx, "cat-file", "--batch-check=%(objectname)")
	ids := strings.Split(out, "\n")
	if err == nil && len(ids) != len(names) {
		err = fmt.Errorf("%q are not all names of commits", names)
	}
	for i, id := range ids {
		if !IsID(id) {
			ids[i] = ""
		}
	}
	return ids, err
}

// Sort tells the commits that the repository has from those that it lacks.
func (r Repo) Sort(ctx context.Context, commits []string) (has, lacks []string, err error) {
	ids, err := r.Resolve(ctx, commits...)
	if err != nil {
		return nil, nil, err
	}
	for i, id := range ids {
		if id == "" {
			lacks = append(lacks, commits[i])
		} else {
			has = append(has, id)
		}
	}
	return has, lacks, nil
}

// Refs lists the refs at or under some names, the newest commit first.
func (r Repo) Refs(ctx context.Context, names ...string) (refs []Ref, err error) {
	out, err := r.Git().Output(ctx, append([]string{"for-each-ref", "--sort=-committerdate", "--format=%(objectname) %(refname)", "--"}, names...)...)
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs = append(refs, Ref{name, commit})
	}
	return refs, err
}

// Selection is the objects that Wants reach and Has do not.
type Selection struct{ Wants, Has []string }

func (r Repo) pack(ctx context.Context, selection Selection, pack io.Writer) error {
	revisions := slices.Clone(selection.Wants)
	for _, id := range selection.Has {
		revisions = append(revisions, "^"+id)
	}
	// A ref under refs/replace/ would make it a pack of another history.
	_, err := r.Git().Options("--no-replace-objects").Input("\n", revisions...).
		Stream(ctx, pack, "pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout")
	return err
}

// Trust says whether a pack's objects are checked as `git fsck` would.
type Trust bool

// A host's own history may have old flaws. What a worker sends may not.
const (
	FromHost   Trust = true
	FromWorker Trust = false
)

// unpack leaves no commit without its contents, whenever it is killed.
func (r Repo) unpack(ctx context.Context, pack io.Reader, trust Trust) error {
	// Like git, it keeps only a large pack as it is, or a night would leave thousands.
	const headerBytes, fewObjects = 12, 100
	buffered := bufio.NewReader(pack)
	header, err := buffered.Peek(headerBytes)
	switch {
	case err != nil:
		return err
	case trust == FromHost:
		return r.Git().Feed(ctx, buffered, "index-pack", "--stdin", "--fix-thin")
	case binary.BigEndian.Uint32(header[8:]) < fewObjects:
		return r.Git().Feed(ctx, buffered, "unpack-objects", "-q", "--strict")
	}
	return r.Git().Feed(ctx, buffered, "index-pack", "--stdin", "--fix-thin", "--strict")
}
