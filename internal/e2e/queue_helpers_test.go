package e2e

import (
	"slices"
	"strings"
	"testing"

	"rouse/model"
)

// commit commits all that a script does to the checkout.
func (r *rig) commit(script string) {
	r.Helper()
	r.sh(script + "\ngit add -A; git commit -qm mine")
}

// lines counts the lines of a file in $T.
func (r *rig) lines(name string) int { return strings.Count(r.scratch(name), "\n") }

// checkWith makes a script the check, with the scripted operator and other settings.
func (r *rig) checkWith(script, settings string) {
	r.write("../check", script+"\n")
	r.configure("check: echo >>$T/checks; test ! -p $T/base || { mv $T/base $T/held; read _ <$T/held; }; sh $T/check\n" + settings)
}

// runAsOneBatch holds the check of the base until all the items of a plan wait
// for theirs, so that the queue meets them together. It needs checkWith.
func (r *rig) runAsOneBatch(plan string) {
	r.Helper()
	r.gate("base")
	r.rouse("run", "-d", r.plan(plan))
	r.until("g", func(s status) bool {
		return !slices.ContainsFunc(s.Work, func(w model.WorkView) bool { return !w.Queued })
	})
	r.poll("the check of the base", func() bool { return r.sh("test -p $T/base || echo taken") != "" })
	gate{r, r.T + "/held"}.open()
}

func (s status) failedChecks() []model.CheckView {
	return slices.DeleteFunc(slices.Clone(s.Checks), func(c model.CheckView) bool { return c.Outcome != model.Fail })
}

// sentBack names the item of each repair, in order.
func (s status) sentBack() string {
	var ids []string
	for _, claim := range s.Claims {
		if claim.Purpose == model.RepairRun && claim.Outcome != "" {
			ids = append(ids, claim.WorkID)
		}
	}
	return strings.Join(ids, " ")
}

// commitsOf lists the files of each commit that a revision has on top of the
// base of g, sorted, as "a, b c".
func (r *rig) commitsOf(revision string) string {
	r.Helper()
	var commits []string
	for commit := range strings.FieldsSeq(r.sh("git rev-list " + r.status("g").Base + ".." + revision)) {
		commits = append(commits, r.sh("git diff-tree -r --name-only --no-commit-id "+commit+" | xargs"))
	}
	slices.Sort(commits)
	return strings.Join(commits, ", ")
}

// landsGreen lands g, and holds main to the result's trees and messages, with
// no merge, and with no commit on which the script of checkWith fails.
func (r *rig) landsGreen() {
	r.Helper()
	s := r.status("g")
	equal(r, "check of the result", s.Result.Check, model.CheckPassed)
	r.rouse("land", "g")
	log := "git log --format='%T %B' " + s.Base + ".."
	equal(r, "what landed", r.sh(log+"main"), r.sh(log+s.Result.Branch))
	equal(r, "merges", r.sh("git rev-list --merges main "+s.Result.Branch), "")
	r.passesAtEachCommit(s.Base + "..main")
}

func (r *rig) passesAtEachCommit(revisions string) {
	r.Helper()
	r.sh(`for commit in $(git rev-list ` + revisions + `); do
		mkdir -p $T/at/$commit; git archive $commit | (cd $T/at/$commit; tar -xf -; sh $T/check)
	done`)
}

func atMost(t testing.TB, what string, got, most int) {
	t.Helper()
	if got > most {
		t.Errorf("%s: got %d, want at most %d", what, got, most)
	}
}
