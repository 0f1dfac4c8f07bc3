package model_test

import (
	"fmt"
	"strings"
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func listingC(needs ...string) Work {
	return Work{ID: "c", Run: "ls", Needs: needs, Each: &Work{ID: "c", Prompt: "do {{item}}", Agent: "coder"}}
}

func printed(output string) Ending {
	return Ending{Record: Record{Outcome: RunSucceeded}, Listing: output}
}

func TestAListingMakesOneItemOfEachLine(t *testing.T) {
	b := newBench(t)
	b.add(agent("core"), listingC("core"), agent("last", "c"))
	b.succeed("core")
	same(t, b.advise("c", ListRun, printed("\ufeffapi\r\n\n  my web \napi\n日本語")).Base, "base+core")
	b.stands("core:succeeded c:succeeded last:waiting c-api:waiting c-my web:waiting c-日本語:waiting")
	job := b.claim("c-my web")
	same(t, []string{job.Work.Prompt, job.Work.Item}, []string{"do my web", "my web"})

	b.succeed("c-api", "c-my web")
	b.fail("c-日本語")
	same(t, b.item("last").Status, Blocked)
	b.retry("c-日本語")
	b.succeed("c-日本語")
	same(t, has(b.begin("last").Base, "core", "c-api", "c-my web", "c-日本語'"), true)
}

func TestAnEmptyListingPassesOnItsNeedsAndIsFlagged(t *testing.T) {
	b := newBench(t)
	b.add(agent("core"), listingC("core"), agent("last", "c"))
	b.succeed("core")
	b.advise("c", ListRun, printed("\n"))
	same(t, b.item("c").Flag.Code, ListedNothing)
	same(t, b.begin("last").Base, "base+core")
}

func TestABadListingFailsWithItsCauseAndAddsNothing(t *testing.T) {
	var tooMany strings.Builder
	for n := range MaxWorkPerGraph {
		fmt.Fprintln(&tooMany, n)
	}
	for output, cause := range map[string]string{
		"a\nA\n": "differ only by case", "a\nb\x1bc": "control character", "\ufffd": "not UTF-8", strings.Repeat("x", 300): "over 256 characters",
		"taken": `"c-taken" is already in use`, tooMany.String(): "at most 100000 items",
	} {
		b := newBench(t)
		b.add(listingC(), script("c-taken"))
		b.advise("c", ListRun, printed(output))
		b.stands("c:failed c-taken:running")
		holds(t, b.item("c").Why.Text, cause)
	}
}

func TestARedStepWaitsForTheItemsThatAListingHasYetToMake(t *testing.T) {
	b := newBench(t, checked)
	b.fails = func(commit string) *Failure {
		if has(commit, "core") && !has(commit, "c-a", "c-b") {
			return &Failure{Headline: "undefined", Digest: "x"}
		}
		return nil
	}
	b.add(agent("core"), listingC("core"))
	b.succeed("core")
	b.advise("c", ListRun, printed("a\nb\n"))
	b.succeed("c-a", "c-b")
	b.result(GraphFinished, "base+core+c-a+c-b")
	same(t, []int{b.item("core").Attempts, len(b.Outline().Commits)}, []int{1, 1})
}

func TestAPlanThatIsRunAgainKeepsItsList(t *testing.T) {
	b := newBench(t)
	plan := []Work{listingC()}
	b.add(plan...)
	b.advise("c", ListRun, printed("a"))
	b.fail("c-a")
	same(t, len(b.Revise(plan)), 0)

	plan = []Work{listingC(), agent("last", "c")}
	plan[0].Each.Prompt = "mend {{item}}"
	b.add(b.Revise(plan)...)
	same(t, b.end("c-a", Record{Outcome: RunSucceeded}).Work.Prompt, "mend a")
	same(t, b.begin("last").Base, "base+c-a'")
}

func TestEachListedItemCanBeAContest(t *testing.T) {
	b := newBench(t)
	work := listingC()
	*work.Each = bestOf(2, *work.Each)
	b.add(work, agent("last", "c"))
	b.advise("c", ListRun, printed("a"))
	b.succeed("c-a-1", "c-a-2")
	b.advise("c-a", JudgeRun, verdict("c-a-2"))
	b.succeed("last")
	b.result(GraphFinished, "base+c-a-2+last")
	same(t, b.drop("c"), []string{"c-a-2", "last"})
}

func TestAListingTakesPathsAsGitQuotesThem(t *testing.T) {
	b := newBench(t)
	b.add(listingC())
	b.advise("c", ListRun, printed(`"caf\303\251/a b.go"`+"\n"+`"\346\227\245\346\234\254`+"\n"+`src\2024\301`))
	b.stands(`c:succeeded c-café/a b.go:waiting c-日本:waiting c-src\2024\301:waiting`)
}

func TestAChoiceHasAListMadeAgainFromTheNewWinnersCode(t *testing.T) {
	b := newBench(t, checked)
	b.add(bestOf(2, agent("p")), listingC("p"), agent("last", "c"))
	b.succeed("p-1", "p-2")
	b.advise("p", JudgeRun, verdict("p-1"))
	b.advise("c", ListRun, printed("both\none"))
	b.succeed("c-both", "c-one", "last")

	same(t, b.choose("p-2"), []string{"c", "c-both", "c-one", "last"})
	same(t, b.advise("c", ListRun, printed("both\ntwo")).Base, "base+p-2")
	says(t, b.item("c-one").Why, NoLongerListed)
	b.succeed("c-both", "c-two")
	same(t, len(b.end("last", Record{Outcome: RunSucceeded}).Inputs), 2)
	b.merge()
	b.result(GraphFinished, "base+p-2+c-both'+c-two+last'")

	b.choose("p-1")
	b.advise("c", ListRun, printed("one"))
	same(t, b.item("last").Why.Names, []string{"c-one"})
	b.succeed("c-one", "last")
	b.result(GraphFinished, "base+p-1+c-one'+last''")
}

func TestAContestThatIsListedAgainKeepsItsWinner(t *testing.T) {
	b := newBench(t)
	work := listingC("p")
	*work.Each = bestOf(2, *work.Each)
	b.add(bestOf(2, agent("p")), work, agent("last", "c"))
	b.succeed("p-1", "p-2")
	b.advise("p", JudgeRun, verdict("p-1"))
	b.advise("c", ListRun, printed("a"))
	b.succeed("c-a-1", "c-a-2")
	b.advise("c-a", JudgeRun, verdict("c-a-2"))

	b.choose("p-2")
	b.advise("c", ListRun, printed(""))
	says(t, b.item("c-a-1").Why, NoLongerListed)
	b.succeed("last")
	b.result(GraphFinished, "base+p-2+last")

	b.choose("p-1")
	b.advise("c", ListRun, printed("a"))
	b.succeed("c-a-2", "last")
	b.result(GraphFinished, "base+p-1+c-a-2'+last'")
}
