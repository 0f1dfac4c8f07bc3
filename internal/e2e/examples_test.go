package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// example readies a rig for a plan of examples/. The scripted operator stands in
// for its agents, and a script for the tool that it builds with.
func example(t *testing.T, name, tool, script string) (r *rig, plan string) {
	r = newRig(t)
	r.write("../operator", operatorScript)
	r.write("../bin/"+tool, "#!/bin/sh\n"+script)
	r.Env = append(r.Env, "PATH="+r.T+"/bin:"+r.sh("echo $PATH"))
	r.write("rouse.yaml", fmt.Sprintf("agents: {claude: &a {harness: command, command: [%q]}, codex: *a}", r.T+"/operator"))
	plan, err := filepath.Abs("../../examples/" + name + ".yaml")
	r.must(err)
	return r, plan
}

func TestTheRenameExampleLandsAsOneCommit(t *testing.T) {
	t.Parallel()
	r, plan := example(t, "rename-api", "go", `test "$(cat $(dirname $2)/code $(dirname $2)/*/code client/code 2>/dev/null | sort -u)" = Send`)
	r.sh("for p in client api web worker; do mkdir $p; echo Do >$p/code; done; git add .; git commit -qm code")
	r.part("core", "echo Send >client/code")
	for _, caller := range []string{"api", "web", "worker"} {
		r.part("callers-"+caller, "echo Send >$ROUSE_ITEM/code")
	}
	r.part("sweep", "echo NO_CHANGE_NEEDED")

	r.contains(r.rouse("run", plan), "check passed")
	equal(t, "claims", len(r.status("rename-api").Claims), 5)
	r.contains(r.rouse("land", "rename-api"), "1 commit")
	equal(t, "code", r.sh("cat */code | uniq"), "Send")
}

func TestTheTestsExampleMergesWhatPassesAndReviewsIt(t *testing.T) {
	t.Parallel()
	r, plan := example(t, "add-tests", "go", "test ! -e red")
	r.part("tests-search", "touch red")
	r.part("review", "ls tests-* | xargs; touch notes")

	r.exits(1, "run", plan)
	s := r.status("add-tests")
	r.expect(s, "tests-auth:succeeded tests-billing:succeeded tests-search:failed review:succeeded")
	equal(t, "what the reviewer saw", s.item("review").Summary, "tests-auth tests-billing")
	r.rouse("finish", "add-tests")
	equal(t, "result", r.filesOf("rouse/add-tests/result"), "README tests-auth tests-billing")
}

func TestTheUpgradeExampleCanLoseItsLastUpgrade(t *testing.T) {
	t.Parallel()
	r, plan := example(t, "upgrade-dependencies", "npm", `case $1 in
install) echo "$*" >>lock ;;
test) test ! -e lock -o -e react-fixes ;;
run) test -e eslint-fixes ;;
esac`)
	if output := r.rouse("run", plan); strings.Contains(output, "left out") {
		t.Errorf("rouse.yaml counts though it is not committed, yet:\n%s", output)
	}
	r.rouse("drop", "upgrade-dependencies", "eslint")
	r.rouse("land", "upgrade-dependencies")
	equal(t, "files", r.filesOf("main"), "README lock react-fixes")
	equal(t, "lock", r.sh("cat lock"), "install react@latest react-dom@latest")
}

func TestTheReviewExampleMendsWhatIsRejected(t *testing.T) {
	t.Parallel()
	r, plan := example(t, "reviewed-fixes", "go", "true")
	r.parts("login-limit", "echo $N >limit", "grep -q 1 limit && echo REJECTED || echo APPROVED")
	r.parts("token-expiry", "touch expiry", "echo APPROVED")
	r.rouse("run", plan)
	equal(t, "reviews", strings.Count(r.status("reviewed-fixes").purposes(), "review"), 3)
	equal(t, "the limit", r.sh("git show rouse/reviewed-fixes/result:limit"), "3")
}

func TestTheBestOfExampleMergesOnlyTheWinner(t *testing.T) {
	t.Parallel()
	r, plan := example(t, "fast-parser", "go", "true")
	r.part("parser", "echo WINNER: parser-3")
	r.rouse("run", plan)
	equal(t, "result", r.filesOf("rouse/fast-parser/result"), "README docs parser-3")
}

func TestTheListExampleMakesACommitForEachFolderThatItFinds(t *testing.T) {
	t.Parallel()
	r, plan := example(t, "structured-logs", "go", "true")
	r.sh("mkdir api web done; echo log.Printf | tee api/a.go api/b.go main.go >web/a.go; touch done/a.go; git add */ main.go; git commit -qm code")
	r.rouse("run", plan)
	equal(t, "commits", r.sh("git log --format=%s main..rouse/structured-logs/result | grep 'log with' | sort | paste -sd, -"), "api: log with slog,web: log with slog")
}
