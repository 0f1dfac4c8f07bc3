package model_test

import (
	"strings"
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

// editByHand has the person change the file "mine" in an item's tree.
func (b *bench) editByHand(id string, record Record) Reason {
	b.Helper()
	b.must(func() error { _, err := b.Attach(id); return err })
	job, files := b.begin(id), []string{"mine"}
	record.Outcome, record.Commit, record.Changed = RunSucceeded, job.Base+"+mine"+strings.Repeat("'", job.Attempt-2), true
	b.must(func() error { return b.End(job.ID, Ending{Record: record, Files: files, Edits: files, Edited: true}) })
	upshot, _ := b.Upshot(job.ID)
	return upshot
}

func inDoubt(file string) Record {
	return Record{Doubts: []Reason{{Code: AddsSecret, Names: []string{file}}}}
}

func TestEditsThatAreACommitOfTheirOwnWaitWhileInDoubt(t *testing.T) {
	for want, answer := range map[string]func(*bench){
		"base+c+mine":  func(b *bench) { b.do(func() { b.Decide("c", true) }) },
		"base+c+mine'": func(b *bench) { b.editByHand("c", Record{}) },
		"base+c":       func(b *bench) { b.do(func() { b.Decide("c", false) }) },
	} {
		b := newBench(t, checked)
		b.add(script("c"))
		b.succeed("c")
		says(t, b.editByHand("c", inDoubt("mine")), EditsNotAccepted)
		b.merge()
		b.result(GraphActive, "base+c")
		same(t, b.item("c").InDoubt(), true)

		answer(b)
		b.merge()
		b.result(GraphFinished, want)
		b.stands("c:succeeded")
	}
}

func TestAStopOrAFinishLeavesEditsInDoubtOutAndTheItemAsItWas(t *testing.T) {
	for _, end := range []func(*bench){func(b *bench) { b.stop("c") }, func(b *bench) { b.finish() }} {
		b := newBench(t, checked)
		b.add(script("c"))
		b.succeed("c")
		b.editByHand("c", inDoubt("mine"))
		end(b)
		b.merge()
		b.result(GraphFinished, "base+c")
		b.stands("c:succeeded")
	}
}

func TestEditsAreNotHeldForWhatTheirCommandDid(t *testing.T) {
	b, ran := newBench(t, checked), inDoubt("c")
	b.add(script("c"))
	ran.Outcome = RunSucceeded
	b.end("c", ran)
	b.merge()
	b.editByHand("c", inDoubt("c"))
	b.merge()
	b.result(GraphFinished, "base+c+mine")
}
