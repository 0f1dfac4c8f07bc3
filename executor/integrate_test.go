package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"rouse/model"
)

// newFiles makes n pieces that each add a file.
func (f *fixture) newFiles(n int) (pieces []Piece) {
	blob := f.user("echo x | git hash-object -w --stdin")
	listing := f.user("git ls-tree HEAD")
	for i := range n {
		name := fmt.Sprint("f", i)
		tree := must(f.git().Input("\n", listing, "100644 blob "+blob+"\t"+name).Line(f.ctx, "mktree"))
		made := must(commit{tree: tree, parents: []string{f.base}}.write(f.ctx, f.git(), name))
		pieces = append(pieces, Piece{Name: name, Base: f.base, Commit: made.id})
	}
	return pieces
}

func tally(verdicts []Verdict) (merged, rejected []string) {
	for _, v := range verdicts {
		merged = append(merged, v.Merged...)
		if v.Rejected != "" {
			rejected = append(rejected, v.Rejected)
		}
	}
	return merged, rejected
}

func TestPiecesAreCheckedTogether(t *testing.T) {
	for name, c := range map[string]struct {
		bad, rejected []string
		maxChecks     int
	}{
		"all good":      {nil, nil, 1},
		"one bad":       {[]string{"f13:x"}, []string{"f13"}, 7},
		"bad as a pair": {[]string{"f2:x", "f17:x"}, []string{"f17"}, 7},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			pieces, tests := f.newFiles(20), checker{f: f, bad: c.bad}
			verdicts := f.integrate("", tests.check, pieces...)
			merged, rejected := tally(verdicts)
			f.equal(rejected, c.rejected)
			f.equal(len(merged)+len(rejected), 20)
			if tests.calls > c.maxChecks {
				t.Errorf("%d checks, want at most %d", tests.calls, c.maxChecks)
			}
			for _, v := range verdicts {
				f.equal(must(tests.check(f.ctx, v.Tip)).Passed, true)
				f.equal(v.Failed && v.Output == "red", v.Rejected != "")
			}
			on := setOf(must(commitsSince(f.ctx, f.git(), f.base, resultBranch)))
			for _, piece := range pieces {
				f.equal(on[piece.Commit], slices.Contains(merged, piece.Name))
			}
		})
	}
}

func TestARedBaseCostsAboutOneCheckAPiece(t *testing.T) {
	f := newFixture(t)
	tests := checker{f: f, bad: []string{"a:a"}}
	_, rejected := tally(f.integrate("", tests.check, f.newFiles(12)...))
	f.equal(len(rejected), 12)
	f.equal(f.result(), f.base)
	if tests.calls > 18 {
		t.Errorf("%d checks", tests.calls)
	}
}

func TestNoSettingPicksASide(t *testing.T) {
	f := newFixture(t, `git config merge.default union; git config merge.ours.driver true; git config pull.twohead ours
		echo 'b merge=ours' >.gitattributes`)
	first, second := f.piece("first", "echo 1 | tee a >b"), f.piece("second", "echo 2 | tee a >b")
	verdicts := f.integrate("", nil, first, second)
	f.equal(verdicts[1], Verdict{Tip: verdicts[0].Tip, Rejected: "second", Conflicts: []string{"a", "b"}})

	second = f.repair(second, f.result(), "echo 12 >a")
	f.equal(f.integrate("", nil, second), []Verdict{{Tip: verdicts[0].Tip, Rejected: "second", Conflicts: []string{"b"}}})
	f.integrate("", nil, f.repair(second, f.result(), "echo 12 >b"))
	f.equal(f.files(resultBranch), "a:12 b:12 dir/c:c")
}

func TestAConflictWithARejectedPieceIsNoConflict(t *testing.T) {
	f := newFixture(t)
	tests := checker{f: f, bad: []string{"a:bad"}}
	merged, rejected := tally(f.integrate("", tests.check, f.piece("bad", "echo bad >a"), f.piece("good", "echo good >a")))
	f.equal([][]string{merged, rejected}, [][]string{{"good"}, {"bad"}})
}

func TestATipIsCheckedUnlessItIsKnownToPass(t *testing.T) {
	f := newFixture(t)
	idle, green, red := f.piece("idle", ":"), checker{f: f}, checker{f: f, bad: []string{"a:a"}}
	f.equal(f.integrate(f.base, red.check, idle), []Verdict{{Merged: []string{"idle"}, Tip: f.base}})
	f.equal(f.integrate("", red.check, idle), []Verdict{{Rejected: "idle", Tip: f.base, Failed: true, Output: "red"}})
	f.equal(f.integrate("", red.check), []Verdict{{Tip: f.base, Failed: true, Output: "red"}})
	f.equal(len(f.integrate(f.base, green.check))+green.calls, 0)
}

func TestACheckedOutResultIsNotMoved(t *testing.T) {
	f := newFixture(t)
	piece := f.piece("one", "echo A >a")
	f.integrate("", nil)
	look := func(context.Context, string) (Checked, error) {
		f.user("git worktree add -q ../look %s", resultBranch)
		return Checked{Passed: true}, nil
	}
	for _, err := range []error{
		f.Integrate(f.ctx, resultBranch, f.base, "", []Piece{piece}, look, nil),
		f.Move(f.ctx, resultBranch, f.base, piece.Commit),
	} {
		holder, ok := errors.AsType[*CheckedOutError](err)
		if !ok || holder.Dir != f.dir+"/look" || !exists(holder.HeadFile) {
			t.Fatalf("got %#v", err)
		}
	}
	f.equal(f.result(), f.base)
	f.user("git -C ../look switch -q --detach")
	f.equal(f.integrate("", nil, piece)[0].Merged, []string{"one"})
}

func TestABranchThatMovesDuringTheCheckIsCheckedAgain(t *testing.T) {
	f := newFixture(t)
	pieces, calls := f.newFiles(2), 0
	f.integrate("", func(context.Context, string) (Checked, error) {
		if calls++; calls == 1 {
			f.user("git branch -f %s %s", resultBranch, pieces[0].Commit)
		}
		return Checked{Passed: true}, nil
	}, pieces[1])
	f.equal(f.files(resultBranch), "a:a b:b dir/c:c f0:x f1:x")
	f.equal(calls, 2)
}

func TestMoveSwapsAndKeepsWhatItLeaves(t *testing.T) {
	f := newFixture(t)
	pieces := f.newFiles(2)
	old, next := pieces[0].Commit, pieces[1].Commit
	f.ok(f.Move(f.ctx, resultBranch, "", old))
	f.refused(f.Move(f.ctx, resultBranch, f.base, next), model.Refused, "moved")
	f.user("test -d .git/reftable || touch -t 200001010000 .git/refs/heads/%s.lock", resultBranch)
	f.ok(f.Move(f.ctx, resultBranch, old, next))
	f.ok(f.Move(f.ctx, resultBranch, old, next))
	f.equal(f.result(), next)
	f.equal(f.reachable(old), true)
}
