package executor

import (
	"errors"
	"testing"
)

func (f *fixture) build(tip string, keep []Piece, leave ...Piece) string {
	f.Helper()
	built, err := f.Build(f.ctx, f.base, tip, keep, leave)
	f.ok(err)
	return built
}

func TestBuildHoldsExactlyWhatIsKept(t *testing.T) {
	f := newFixture(t)
	a, b, c := f.piece("a", "echo A >a"), f.piece("b", "echo B >b"), f.piece("c", "echo C >dir/c")
	idle := f.piece("idle", ":", a)
	f.integrate("", nil, a, b)
	tip := f.result()
	f.equal(f.build(tip, []Piece{a, b}, c, idle), tip)
	f.equal(f.descends(f.build(tip, []Piece{a, b, c}), tip), true)
	f.equal(f.files(f.build(tip, []Piece{b, c}, a, idle)), "a:a b:B dir/c:C")
	f.equal(f.build(tip, nil, a, b), f.base)
	f.equal(f.result(), tip)
}

func TestAPieceRepairedOnADroppedOneKeepsItsOwnChange(t *testing.T) {
	f := newFixture(t)
	dropped, step := f.piece("dropped", "echo D >a"), f.piece("step", "echo S >b")
	f.integrate("", nil, dropped)
	repaired := f.repair(f.piece("repaired", "echo SR >b", step), f.result(), "echo R >fix")
	after := f.piece("after", "echo RA >fix", repaired)
	f.integrate("", nil, after)

	keep := []Piece{step, repaired, after}
	tip := f.build(f.result(), keep, dropped)
	f.equal(f.files(tip), "a:a b:SR dir/c:c fix:RA")
	f.equal(f.descends(tip, dropped.Commit), false)
	f.equal(f.build(tip, keep, dropped), tip)
	f.equal(f.files(f.build(tip, keep[:1], dropped, repaired, after)), "a:a b:S dir/c:c")
	f.equal(f.files(f.build(tip, append(keep, dropped))), "a:D b:SR dir/c:c fix:RA")

	f.land(f.landing(tip, keep...), nil)
	f.equal(f.user("git log --format=%%s --name-only %s..main | xargs", f.base), "Do after fix Do repaired b fix Do step b")
}

func TestAStepMayConflictIfItsDependentResolvedThat(t *testing.T) {
	f := newFixture(t)
	extra, first, step := f.piece("extra", "echo X >b"), f.piece("first", "echo F >a"), f.piece("step", "echo S >a")
	f.integrate("", nil, extra, first)
	last := f.repair(f.piece("last", "echo L >new", step), f.result(), "echo FS >a")
	f.equal(f.files(f.build("", []Piece{extra, first, step, last})), "a:FS b:X dir/c:c new:L")
	f.equal(f.files(f.build(f.result(), []Piece{first, step, last}, extra)), "a:FS b:b dir/c:c new:L")

	_, err := f.Build(f.ctx, f.base, f.result(), []Piece{extra, first, step}, []Piece{last})
	conflict, _ := errors.AsType[*ConflictError](err)
	f.equal(conflict, &ConflictError{Name: "step", Files: []string{"a"}})
}
