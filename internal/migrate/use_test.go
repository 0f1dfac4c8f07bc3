package migrate_test

import (
	"strings"
	"testing"

	"rouse/model"
)

const ownFiles = "git ls-tree --name-only main | grep -v -e '^api$' -e '^callers$' -e '\\.sh$' -e '^rouse.yaml$' -e '^\\.' | xargs"

func TestAnOpenGraphIsRetriedFinishedAndLanded(t *testing.T) {
	f := unpack(t, "open")
	f.sh(`rouse retry g dependent`)
	s := f.until("g", func(s model.Snapshot) bool {
		return item(s, "step").Merged && item(s, "dependent").Status == model.Failed && item(s, "dependent").Attempts == 2
	})
	if loser := item(s, "loser"); loser.Status != model.Failed || loser.Attempts != 3 {
		t.Errorf("an item that had failed is now %+v", loser)
	}
	// Its agent leaves conflict markers alone, so they are still its to resolve.
	f.sh("rouse retry g loser")
	s = f.until("g", func(s model.Snapshot) bool { return item(s, "loser").Status == model.Failed })
	if loser := item(s, "loser"); loser.Attempts != 6 || !strings.Contains(loser.Reason, "conflict markers in shared") {
		t.Errorf("after a retry it is %+v", loser)
	}
	f.sh("rouse finish g; rouse land g")
	f.prints(ownFiles, "notes pair shared step")
	f.prints("cat notes pair shared", "a note", "a note", "left and right", "merged")
	f.passes()
}

func TestAFinishedGraphLandsWithItsDropsAndHandCommits(t *testing.T) {
	f := unpack(t, "finished")
	f.sh("git switch -q rouse/g/result; echo more >more; git add more; git commit -qm 'Add more'; git switch -q main")
	f.refuses("rouse drop g unwanted", "not on the result branch")
	f.says("rouse drop g late", "dropped late")
	f.sh("rouse land g")
	f.prints(landed, "Rename Old to New", "Add a file by hand", "Add more")
	f.prints(ownFiles, "hand more pair shared")
	f.passes()
}

func TestHandCommitsOnTopOfTheRecordedResultLand(t *testing.T) {
	f := unpack(t, "finished")
	f.sh("git switch -q rouse/g/result; echo more >more; git add more; git commit -qm 'Add more'; git switch -q main")
	want := f.tree("rouse/g/result")
	f.sh("! rouse land g; rouse land g")
	f.prints("git rev-parse main^{tree}", want)
	f.passes()
}

func TestAGroupIsNotSplitIntoARedResult(t *testing.T) {
	f := unpack(t, "finished")
	f.refuses("rouse drop g callers-a", "callers/a: undefined")
	f.says("rouse drop g rename", "dropped rename, callers-a")
	f.sh("rouse land g")
	f.prints("cat api callers/a callers/b late", "Old", "Old", "Old", "late")
}

func TestALandedGraphLandsOnlyWhatIsNew(t *testing.T) {
	f := unpack(t, "landed")
	f.says("rouse land g", "already has all of the result")
	f.refuses("rouse drop g notes", "has already landed")
	f.sh("rouse tell g notes 'Write another.'; rouse wait g; rouse land g")
	f.prints(landed, "Write another")
	f.prints("cat notes", "a note", "a note")
}

func TestALandingThatWasUndoneIsMadeAgain(t *testing.T) {
	f := unpack(t, "landed")
	want := f.tree("main")
	f.sh("git reset -q --hard " + f.recorded("g").Base + "; rouse land g")
	f.prints("git rev-parse main^{tree}", want)
}

func TestTheLastOfALineLandsAllOfIt(t *testing.T) {
	f := unpack(t, "line")
	want := f.tree("rouse/g-3/result")
	f.sh("rouse land g-3")
	f.prints("git rev-parse main^{tree}", want)
	f.prints(landed+" | sort", "Add a file", "Add a file", "Write a note", "Write another")
	f.passes()
}

func TestTheLastOfALineLeavesOutWhatHasLanded(t *testing.T) {
	f := unpack(t, "line-landed")
	f.sh("git rm -q dependent; git commit -qm 'Remove a file'; rouse land g-2")
	f.prints(landed, "Write another")
	f.prints(ownFiles, "notes pair shared step")
}

func TestNewWorkInASuccessorStartsFromTheWholeLine(t *testing.T) {
	f := unpack(t, "line")
	f.sh("rouse add g-3 --id copy --run 'cat notes step >copy'; rouse wait g-3; rouse land g-3")
	f.prints("cat copy", "a note", "a note", "step")
}

func TestASuccessorsItemThatHasNotBegunIsToldOfItsEarlierWork(t *testing.T) {
	f := unpack(t, "line-open")
	f.says("rouse status g-2 aside", item(f.recorded("g"), "aside").Commit)
	f.says("rouse status g-2 aside", "Add a file.")
	f.sh("rouse wait g-2; rouse land g-2")
	f.prints(ownFiles, "aside notes pair shared")
}

func TestAKilledNightEndsWithNothingRunTwice(t *testing.T) {
	f := unpack(t, "killed")
	const outputs = "cat ../state/rouse/*/runs/graph_run_*/shim.json | cksum"
	before := f.sh("rm -r ../state/rouse/*/runs/*-check; " + outputs)
	f.sh("rouse wait g; rouse land g")
	f.prints(outputs, before)
	s := f.status("g")
	if len(s.Claims) != 3 || item(s, "live").Summary != "Did live." || item(s, "checked").Summary != "Did checked." {
		t.Errorf("it ended as %+v", s)
	}
	if own := s.Checks[0]; own.Purpose != model.ForItem || own.Outcome != model.Pass {
		t.Errorf("the item's own check is %+v", own)
	}
	f.prints(ownFiles, "checked live pair shared waiting")
}

func TestAMergeThatWasNotRecordedIsNotTakenForThePersons(t *testing.T) {
	f := unpack(t, "half-merged")
	f.sh("rouse wait g; rouse drop g notes")
	f.prints("git diff main rouse/g/result")
}

func TestAClashThatWasOwedARepairGetsIt(t *testing.T) {
	f := unpack(t, "clashed")
	f.sh("rouse resume g")
	s := f.until("g", func(s model.Snapshot) bool { return s.Stuck })
	if loser := item(s, "loser"); loser.Repairs == 0 || !strings.Contains(loser.Reason, "conflict markers in shared") {
		t.Errorf("it is %+v", loser)
	}
	if live := item(s, "live"); live.Status != model.Stopped || live.Attempts != 1 {
		t.Errorf("an item that was stopped is %+v", live)
	}
}

func TestATangledResultLandsAndSyncs(t *testing.T) {
	f := unpack(t, "tangled")
	want := f.tree("rouse/g/result")
	f.sh("git branch other; rouse land g --onto other")
	f.prints("git rev-parse other^{tree}", want)
	f.prints("git log --format=%s main..other | sed s/right/left/ | sort | xargs", "Add a file choice-b left list-a list-b")
	f.sh("echo new >new; git add new; git commit -qm 'Move on'; rouse sync g; rouse land g")
	f.prints("git diff --name-only other main", "new")
	if claims := f.status("g").Claims; len(claims) != len(f.recorded("g").Claims) {
		t.Errorf("the sync had something run again: %+v", claims)
	}
}

func TestADropFromATangleTakesOutThatWork(t *testing.T) {
	t.Parallel()
	for dropped, want := range map[string]struct{ files, pair, news string }{
		"left":     {"choice early late log news pair right shared step", "right", "a b base"},
		"right":    {"choice early late left log news pair shared step", "left", "a b base"},
		"list-a":   {"after choice early late left log news pair right shared step", "left and right", "b base"},
		"after":    {"choice early late left log news pair right shared step", "left and right", "a b base"},
		"early":    {"after choice late left log news pair right shared step", "left and right", "a b base"},
		"choice-b": {"after early late left log news pair right shared step", "left and right", "a b base"},
	} {
		t.Run(dropped, func(t *testing.T) {
			f := unpack(t, "tangled")
			f.sh("rouse drop g " + dropped + "; rouse land g")
			f.prints(ownFiles+"; cat pair; sort news | xargs", want.files, want.pair, want.news)
		})
	}
}

func TestDroppingAJoinBringsBackItsConflict(t *testing.T) {
	f := unpack(t, "open")
	f.sh("rouse finish g")
	if said, _ := f.try("rouse drop g join"); !strings.Contains(said, "conflicts") || !strings.Contains(said, "pair") {
		t.Errorf("drop said: %s", said)
	}
	f.says("rouse events g", "without join")
}

func TestWorkThatRestsOnHalfAGroupJoinsItsCommit(t *testing.T) {
	f := unpack(t, "interleaved")
	f.sh("git branch other; rouse land g --onto other")
	f.prints("git log --format=%s main..other; git show other:shared", "Add a file", "early", "between")
	f.sh("rouse drop g between")
	f.prints("git show rouse/g/result:shared rouse/g/result:late", "early", "late")
}
