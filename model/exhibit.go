package model

import "slices"

// Exhibit is a change that a reviewer or a judge is to read.
type Exhibit struct {
	WorkID string
	Patch
	// Summary is its author's own account, and Failure is why the check fails on it, if it does.
	Summary, Failure string
	// Diff is for git to fill in.
	Diff string
}

// Advises reports whether only the run's answer counts, and nothing in its tree.
func (p Purpose) Advises() bool { return p == ReviewRun || p == JudgeRun || p == ListRun }

// Advises is that of the claim's purpose.
func (c Claim) Advises() bool { return c.Purpose.Advises() }

// briefReviewer gives the change, in a tree that holds it.
func (g *Graph) briefReviewer(r *run, job *Job) {
	it, subject := r.item, g.runs[r.Reviews-1]
	job.Exhibits = []Exhibit{{WorkID: it.ID, Patch: Patch{subject.Base, subject.record.Commit}, Summary: subject.record.Summary}}
	job.Recipes, job.Brief = []Recipe{{Onto: subject.record.Commit}}, Brief{Told: it.told()}
	if first := subject.operator.first; first.ID != it.ID {
		job.Brief.FollowsUp = first.Prompt
	}
	if subject.repair != nil {
		if job.Brief.Repair = subject.repair.Kind; g.subjectOf(subject) != it && g.subjectOf(subject) != nil {
			job.Brief.Owner = g.subjectOf(subject).ID
		}
	}
	for _, earlier := range it.reviews {
		if earlier.verdict() != "" && earlier.Revision >= it.revision {
			job.Brief.Reviewed = &ReviewView{Agent: earlier.Reviewer, Verdict: earlier.verdict(), Answer: earlier.record.Summary}
		}
	}
	if tries := it.fruitless(); len(tries) > 0 {
		job.Brief.Last = new(*tries[len(tries)-1].record)
	}
}

// briefJudge gives the candidates, in a tree that holds none of them.
func (g *Graph) briefJudge(it *item, job *Job) {
	job.Recipes = []Recipe{{Onto: g.header.Base}}
	for _, attempt := range it.candidates() {
		exhibit := Exhibit{WorkID: attempt.ID, Patch: attempt.patch(), Summary: attempt.summary()}
		if failed := attempt.task.record.Check; failed != 0 {
			exhibit.Failure = g.checks[failed-1].Failure.Excerpt
		}
		job.Exhibits, job.Recipes[0].Onto = append(job.Exhibits, exhibit), exhibit.Base
	}
}

// told is all that the person has added to the item's task.
func (it *item) told() []string {
	told := []string{it.note}
	for _, r := range it.runs {
		told = append(told, r.Words...)
	}
	return slices.DeleteFunc(told, func(words string) bool { return words == "" })
}
