package executor

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/model"
)

var powerCuts = flag.String("power-cuts", "", "the file systems to cut the power of, such as ext4,xfs,btrfs; needs root on Linux, and their mkfs")

// The repository is on a disk in a file. A copy of that file is what a power cut would leave.
func TestWhatHasBeenSavedOrMergedOutlastsAPowerCut(t *testing.T) {
	if *powerCuts == "" {
		t.Skip("needs -power-cuts")
	}
	save := func(script string) func(*fixture) (ref, commit string) {
		return func(f *fixture) (string, string) {
			return heads + f.tree("one").Branch, f.work("one", script)
		}
	}
	for system := range strings.SplitSeq(*powerCuts, ",") {
		for name, act := range map[string]func(*fixture) (ref, commit string){
			"edited":    save("echo A >a; echo n >dir/new"),
			"staged":    save("echo A >a; git add a; echo B >b"),
			"committed": save("echo A >a; git commit -qam one; echo C >dir/c; git commit -qam two"),
			"secluded": func(f *fixture) (string, string) {
				f.fresh(f.tree("one"))
				f.user("sync -f .")
				f.ok(f.Seclude(f.tree("one").Path))
				f.ok(f.Move(f.ctx, resultBranch, "", f.base))
				return heads + resultBranch, f.base
			},
			"merged": func(f *fixture) (string, string) {
				layers := f.layers("echo A >a", "echo C >dir/c")
				f.ok(f.Move(f.ctx, resultBranch, "", f.base))
				f.user("sync -f .")
				top := f.stack(f.base, layers...).Commits[1]
				f.ok(f.Move(f.ctx, resultBranch, f.base, top))
				return heads + resultBranch, top
			},
			"pinned": func(f *fixture) (string, string) {
				built := f.stack(f.base, model.Layer{Patches: []model.Patch{{Base: f.base, Commit: f.work("one", "echo A >a")}}, Message: "Pin"})
				f.ok(f.Pin(f.ctx, "refs/rouse/g/pin", built.Commits[0]))
				return "refs/rouse/g/pin", built.Commits[0]
			},
		} {
			t.Run(system+"/"+name, func(t *testing.T) {
				f := makeFixture(t)
				mount := func(image string) string {
					f.sh(f.dir, fmt.Sprintf("mkdir %s.d; mount -o loop %[1]s %[1]s.d", image))
					return filepath.Join(f.dir, image+".d", "repo")
				}
				defer f.sh(f.dir, "for d in *.d; do umount -l $d || :; done")
				f.sh(f.dir, "truncate -s 320M disk; mkfs."+system+" -q disk")
				f.sh(f.dir, fmt.Sprintf("cp -a repo %s; sync -f disk.d", mount("disk")))
				f.Repo = must(Locate(filepath.Join(f.dir, "disk.d", "repo")))
				ref, commit := act(f)
				const look = "git for-each-ref 2>&1; git worktree list | grep -c ."
				before := f.user(look)
				// Two disks of one id cannot be mounted together, and git lingers in the first.
				f.sh(f.dir, "cp --sparse=always disk cut; until umount disk.d; do sleep 0.1; done")
				f.equal(f.sh(mount("cut"), fmt.Sprintf("git rev-parse %s; git fsck --no-dangling %[1]s 2>&1", ref)), commit)
				f.equal(f.sh(filepath.Join(f.dir, "cut.d", "repo"), look), before)
			})
		}
	}
}

func TestAFileThatAPowerCutEmptiedIsNobodysWork(t *testing.T) {
	f := newFixture(t, "echo 'a eol=crlf' >.gitattributes; : >empty")
	tree := f.tree("one")
	// cut empties files as if that had come before the tree's last use, and then has a run empty another.
	cut := func(files, byTheRun string) {
		f.sh(tree.Path, "tee </dev/null "+files)
		f.ok(f.worktree(tree).noteMatch(true))
		matched := must(os.Stat(f.worktree(tree).file(matchedFile))).ModTime()
		for f.sh(tree.Path, ": >"+byTheRun); must(changedAt(filepath.Join(tree.Path, byTheRun))) <= matched.UnixNano(); {
			f.sh(tree.Path, ": >"+byTheRun)
		}
	}
	f.fresh(tree)
	cut(`.gitattributes a dir/c "$(git rev-parse --git-dir)"/*index "$(git rev-parse --git-dir)"/rouse-notes .git`, "b")
	f.bootedAt = time.Now()
	saved := f.run(tree, f.base, ":")
	f.equal(saved.Files, []string{"b"})
	f.mentions(fmt.Sprint(saved.Flags), "a power cut emptied .gitattributes, a")
	f.equal(f.sh(tree.Path, "cat a dir/c"), "a\r\nc")

	cut("a", "dir/c") // the machine has stayed up
	saved = f.run(tree, saved.Commit, ":")
	f.equal(saved.Files, []string{"a", "dir/c"})

	f.sh(tree.Path, ": >.gitignore") // by hand
	f.carryOn(tree, saved.Commit)
	f.bootedAt = time.Now()
	f.equal(f.run(tree, saved.Commit, ":").Files, []string{".gitignore"})
}
