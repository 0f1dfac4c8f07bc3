package executor

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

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
				refs := f.user("git for-each-ref")
				// Two disks of one id cannot be mounted together, and git lingers in the first.
				f.sh(f.dir, "cp --sparse=always disk cut; until umount disk.d; do sleep 0.1; done")
				f.equal(f.sh(mount("cut"), fmt.Sprintf("git rev-parse %s; git fsck --no-dangling %[1]s 2>&1", ref)), commit)
				f.equal(f.sh(filepath.Join(f.dir, "cut.d", "repo"), "git for-each-ref 2>&1"), refs)
			})
		}
	}
}
