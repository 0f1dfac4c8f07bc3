package executor

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Each script works on the paths $f and $g, whatever they are by then.
var randomEdits = []string{
	`mkdir -p $(dirname $f); echo $n >$f`, `echo $n >>$f`, `cp -p $f ../was; tr 0-9a-c 1-9a-d <../was >$f; touch -r ../was $f`,
	`rm -rf $f`, `mv $f $g`, `chmod +x $f`, `touch $f`, `rm -rf $f; ln -s nowhere/$n $f`, `rm -rf $f; mkdir -p $f/empty`,
	`echo $n >$f.log`, `printf '%s\r\n' $n >$f.crlf`, `git status`, `sleep 0.02`,
	`cp -a $f ../copy$n; find ../copy$n -type f -exec sh -c 'cp -p $0 ../was; tr 0-9a-c 1-9a-d <../was >$0; touch -r ../was $0' {} \;; rm -r $f; mv ../copy$n $f`,
	`mv $f ../aside$n; mv $g $f; mv ../aside$n $g`, `tar cf ../tar $f; rm -r $f; tar xf ../tar`, `cp -p $g $f`, `ln -f $g $f`, `ln -s $g $f.log`,
	`echo '!*.log' >$(dirname $f)/.gitignore`, `echo "/$f" >>.gitignore`, `: >.gitignore`,
}

func TestSavesAndPlacementsAgreeWithGitAfterRandomEdits(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f := newFixture(t, "echo '*.crlf text eol=crlf' >.gitattributes; mkdir dir/deep; echo d >dir/deep/d; echo a >a.crlf")
			random := rand.New(rand.NewPCG(seed, 0))
			pick := func(from ...string) string { return from[random.IntN(len(from))] }
			path := func() string { return pick("a", "b", "dir", "dir/c", "dir/deep", "dir/deep/d", "dir-2", "a/inner") }
			// A new index knows no times, so git reads every file.
			const truth = "export GIT_INDEX_FILE=$PWD/../index; rm -f ../index; git read-tree HEAD; git add -A; git write-tree"
			tree, commits := f.tree("one"), []string{f.base}
			for round := range 8 {
				start := f.place(tree, pick(commits...))
				f.equal(f.sh(tree.Path, "git clean -ndx; find . -type d -empty; git diff-files; "+truth), f.user("git rev-parse %s^{tree}", start))
				var script []string
				for range 1 + random.IntN(4) {
					script = append(script, fmt.Sprintf("(n=%d f=%s g=%s; %s) || :", round, path(), path(), pick(randomEdits...)))
				}
				saved := f.run(tree, start, strings.Join(script, "\n"))
				if f.equal(f.user("git rev-parse %s^{tree}", saved.Commit), f.sh(tree.Path, truth)); t.Failed() {
					t.Fatalf("in round %d:\n%s", round, strings.Join(script, "\n"))
				}
				commits = append(commits, saved.Commit)
			}
		})
	}
}
