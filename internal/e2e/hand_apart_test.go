package e2e

import "testing"

func TestEditsThatAreACommitOfTheirOwnLandNoSecretUnaskedAndNoMarkers(t *testing.T) {
	t.Parallel()
	r := handwork(t, "")
	r.rouse("run", r.plan("work: [{id: c, run: touch c}]"))
	r.byHand(`touch kept; printf '<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n' >c`)
	r.contains(r.rouse("attach", "g", "c"), "not accepted", "conflict markers in c")
	r.contains(r.exits(1, "land", "g"), "did not merge", "rouse attach g c")

	r.sh("cd " + r.status("g").item("c").Worktree + "; : >c; touch .env")
	r.exits(1, "land", "g")
	r.contains(r.exits(1, "land", "g"), "nothing has landed")
	r.contains(r.exits(1, "wait", "g"), "it adds .env", "rouse allow g c")
	equal(t, "result", r.filesOf("rouse/g/result"), "README c")

	r.sh("rouse allow g c; rouse wait g; rouse land g")
	equal(t, "commits", r.landed(), "c: .env kept;c: c")
}
