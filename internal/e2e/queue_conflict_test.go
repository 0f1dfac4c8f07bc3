package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rouse/model"
)

// keepsBothSides resolves the conflicts in NEWS.
const keepsBothSides = `grep -Ev '^(<{7}|={7}|>{7}|\|{7})' NEWS >$T/news.$ROUSE_WORK; cp $T/news.$ROUSE_WORK NEWS`

const noMarkers = "! grep -q '^<<<<<<<' NEWS"

func TestItemsThatAllAddToOneFileTakeTurnsAndAllMerge(t *testing.T) {
	t.Parallel()
	const items = 8
	for _, settings := range []string{"repairs: 1", "checks: 3"} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.commit("echo news >NEWS")
			r.checkWith(noMarkers, settings)
			for n := 1; n <= items; n++ {
				r.turns(fmt.Sprint("i-", n), "echo $ROUSE_WORK >>NEWS", "mkdir $T/alone || exit 1; "+keepsBothSides+"; rmdir $T/alone")
			}
			r.contains(r.rouse("run", r.plan("work: [{id: i, each: ["+numbersTo(items)+"], prompt: Go.}]")), "merge=union")
			atMost(t, "turns", r.lines("started"), 2*items-1)
			equal(t, "lines that an item's diff adds", strings.Count(r.rouse("diff", "g", "i-5"), "\n+i-"), 1)
			r.landsGreen()
			equal(t, "news", r.sh("sort NEWS | xargs"), "i-1 i-2 i-3 i-4 i-5 i-6 i-7 i-8 news")
		})
	}
}

func TestAConflictOfCommandsGoesOnceToAnAgentThatNeedsThem(t *testing.T) {
	t.Parallel()
	const sides = `work:
- {id: side, each: [l, r], run: 'echo $ROUSE_ITEM >README'}
- {id: command, needs: side, run: 'cp README seen'}
`
	r := newRig(t)
	r.configure("")
	r.part("agent", `case $N in 2) printf 'l\nr\n' >README ;; 3) touch agent ;; esac`)
	r.rouse("run", r.plan(sides+"- {id: agent, needs: side, prompt: Join them.}"))
	r.contains(r.scratch("prompt.agent.1"), "README")
	r.contains(r.scratch("prompt.agent.2"), "conflict markers")
	equal(t, "flags that ask for review", strings.Count(r.flagsOf("agent"), "review"), 1)
	equal(t, "result", r.sh("git show rouse/g/result:README rouse/g/result:seen | xargs"), "l r l r")

	r.exits(1, "run", "--graph", "alone", r.plan(sides))
	s := r.status("alone")
	equal(t, "with no agent", s.Tally, model.Tally{Total: 3, Succeeded: 1, Failed: 1, Blocked: 1})
	r.contains(s.item("side-l").Reason+s.item("side-r").Reason, "conflicts", "README")
}

func TestAConflictWithNoMarkersIsNotResolvedByDoingNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ base, left, right, look, mine, other string }{
		"binary":       {`printf '\0base' >f`, `printf '\0left' >f`, `printf '\0right' >f`, `tr -d '\0' <f`, "right", "left"},
		"never merged": {"seq 9 >f; echo 'f -merge' >.gitattributes", "(echo left; seq 9) >f", "echo right >>f", "grep t f", "right", "left"},
		"deleted":      {"seq 9 >f", "rm f", "echo right >>f", "test -e f && tail -n 1 f || echo gone", "right", "gone"},
		"link":         {"ln -s base f", "ln -sfn left f", "ln -sfn right f", "readlink f", "right", "left"},
		"renamed":      {base: "seq 50 >f", left: "mv f left", right: "mv f right"},
		"folder":       {base: "touch other", left: "echo left >f", right: "mkdir f; echo right >f/in"},
	} {
		for answer, want := range map[string]string{"I see no markers.": "", "KEEP mine: f": c.mine, "KEEP other: f": c.other} {
			if strings.HasPrefix(answer, "KEEP") && want == "" {
				continue
			}
			t.Run(name+", "+answer, func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				r.commit(c.base)
				r.configure("jobs: 1\nrepairs: 1")
				r.part("left", c.left)
				r.turns("right", c.right+"; touch more", "echo "+answer)
				ended := r.try("run", r.plan("work: [{id: left, prompt: Go.}, {id: right, prompt: Go.}]"))
				r.contains(r.scratch("prompt.right.2"), `"kind"`, ".rouse-repair/mine/", ".rouse-repair/other/")
				if s := r.status("g"); want == "" {
					r.expect(s, "left:succeeded right:failed")
					r.contains(s.item("right").Reason, "chose no side")
					equal(t, "commits", r.sh("git rev-list --count main..rouse/g/result"), "1")
					return
				}
				equal(t, "exit", ended.Code, 0)
				r.contains(r.flagsOf("right"), "side")
				r.rouse("land", "g")
				equal(t, "landed", r.sh("test -e more -a ! -e .rouse-repair; "+c.look), want)
			})
		}
	}
}

func TestTakingOutWorkThatOthersBuiltOnGoesToTheirAgents(t *testing.T) {
	t.Parallel()
	for _, command := range [][]string{{"drop", "g", "harmful"}, {"finish", "g", "good", "other"}} {
		t.Run(command[0], func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.commit("echo news >NEWS")
			r.checkWith(noMarkers, "jobs: 1")
			r.part("harmful", "echo harmful | tee harmful >>NEWS")
			r.part("good", `case $N in 1) echo good >>NEWS ;; 2) `+keepsBothSides+` ;; 3) grep -q '^<<<<<<<' NEWS && printf 'news\ngood\n' >NEWS ;; esac`)
			r.rouse("run", r.plan("work: [{id: harmful, prompt: Go.}, {id: good, prompt: Go.}, {id: other, prompt: Go.}]"))

			r.contains(r.rouse(command...), "NEWS", "rouse wait g")
			r.rouse("wait", "g")
			r.contains(r.scratch("prompt.good.3"), "agent_graph_taken_out", `"harmful"`)
			equal(t, "turns", r.lines("started"), 5)
			r.landsGreen()
			equal(t, "landed", r.sh("git ls-files | xargs; xargs <NEWS"), "NEWS README other\nnews good")
		})
	}
}
