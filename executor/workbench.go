package executor

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"rouse/executor/git"
)

// What conflict markers call the two sides.
const (
	oursLabel   = "already-merged"
	theirsLabel = "this-change"
)

// A workbench applies patches to trees, at the cost of one git process for each
// that needs a merge.
type workbench struct {
	repo *Repo
	// dir is scratch space, and the object store of the stand-ins.
	dir     string
	commits commitWriter
	// literal makes every merge an ordinary one, whatever the file's driver.
	literal bool
	merging *git.Runner // set up at the first merge
}

func (r *Repo) openWorkbench(ctx context.Context) (*workbench, error) {
	dir, err := os.MkdirTemp("", "rouse-stack-")
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	g := git.Plumbing(dir).Unflushed(r.CommonDir).Options("--git-dir=" + r.CommonDir)
	return &workbench{repo: r, dir: dir, commits: newCommitWriter(ctx, g, dir)}, nil
}

func (b *workbench) close() {
	b.commits.close()
	os.RemoveAll(b.dir)
}

// A treeMerge is a patch applied as far as it goes.
type treeMerge struct {
	tree  string
	clean bool
	// report is the rest of what `git merge-tree -z` printed.
	report []string
}

// apply adds the difference between the trees from and to to the tree onto.
func (b *workbench) apply(ctx context.Context, onto, from, to string) (treeMerge, error) {
	switch {
	case from == to, onto == to:
		return treeMerge{tree: onto, clean: true}, nil
	case from == onto:
		return treeMerge{tree: to, clean: true}, nil
	}
	if b.merging == nil {
		g, err := b.repo.merging(ctx, b.dir, b.literal)
		if err != nil {
			return treeMerge{}, err
		}
		g = g.Env(alternate(b.dir))
		b.merging = &g
	}
	// Before 2.40 git takes no merge base. Three stand-in commits give it one,
	// with no history to search.
	root, err := b.standIn(from, "", "base")
	if err != nil {
		return treeMerge{}, err
	}
	ours, err := b.side(onto, root, oursLabel)
	if err != nil {
		return treeMerge{}, err
	}
	theirs, err := b.side(to, root, theirsLabel)
	if err != nil {
		return treeMerge{}, err
	}
	var stdout strings.Builder
	warnings, err := b.merging.Stream(ctx, &stdout, "merge-tree", "--write-tree", "-z", ours, theirs)
	// Older gits say this of a tree that is gone, and go on as if it were empty.
	if said := fmt.Sprint(warnings, err); slices.ContainsFunc([]string{onto, from, to}, func(tree string) bool { return strings.Contains(said, "Could not read "+tree) }) {
		b.repo.stacks.forget()
		return treeMerge{}, errPruned
	}
	out := git.Split(stdout.String())
	if err != nil && (len(out) == 0 || !git.SaidNo(err)) {
		return treeMerge{}, err
	}
	return treeMerge{tree: out[0], clean: err == nil, report: out[1:]}, nil
}

// side names a stand-in as `git describe` might: git labels a marker with the
// name that it was given, and reads only the id in this one.
func (b *workbench) side(tree, root, label string) (string, error) {
	id, err := b.standIn(tree, root, label)
	return fmt.Sprintf("%s-0-g%.12s", label, id), err
}

// deflaters are kept, since each is a megabyte.
var deflaters = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

// standIn stores a commit in the scratch space, as a loose object. It is a root if parent is "".
func (b *workbench) standIn(tree, parent, message string) (id string, err error) {
	text := commitText(tree, parent, message, 0)
	var stored bytes.Buffer
	sum, deflater := hashLike(tree), deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(deflater)
	deflater.Reset(&stored)
	fmt.Fprintf(io.MultiWriter(sum, deflater), "commit %d\x00%s", len(text), text)
	id = hex.EncodeToString(sum.Sum(nil))
	file := filepath.Join(b.dir, id[:2], id[2:])
	if exists(file) {
		return id, nil
	}
	return id, cmp.Or(deflater.Close(), os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, stored.Bytes(), 0o600))
}

// alternate is the variable that lets git read the objects in dir too.
func alternate(dir string) string {
	return `GIT_ALTERNATE_OBJECT_DIRECTORIES="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(dir) + `"`
}
