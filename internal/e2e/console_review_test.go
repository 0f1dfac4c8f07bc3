package e2e

import (
	"rouse/internal/testkit/lab"
	"testing"
)

func TestTheConsoleReviewsCommentsAndSeesTheAnswerMerge(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.part("greet", `printf 'helo\nworld\nbye\n' >greet; echo Wrote it.`)
	r.part("greet-2", `printf 'hello\nworld\n' >greet; echo Did both.`)
	s := r.onScreen("run", r.plan(`work: [{id: notes, prompt: Take notes.}, {id: greet, prompt: Greet., needs: [notes]}]`))
	s.see("rouse/g/result is ready")
	s.press("v")
	s.see("Change 1 of 2", "1 +notes")
	s.press("}")
	s.see("Answer Wrote it.", "3 +bye")
	s.press("j", "c", "Spell it right.", "enter", "G", "c", "Too early.", "enter")
	s.see("┗ Spell it right.", "┗ Too early.", "2 comments not yet sent")
	s.press("V", "y")
	s.see("added greet-2", "3/3 done", "✓ finished")
	r.contains(r.scratch("prompt.greet-2.1"), "1. greet, line 1:\n> +helo\nSpell it right.", "2. greet, line 3:\n> +bye\nToo early.")
	s.press("}")
	s.see("Answer Did both.", "1 +hello", "3 -bye")

	s.press("L", "b", "topic", "enter")
	s.see("on the new branch topic")
	equal(t, "greet", r.sh("git show topic:greet"), "hello\nworld")

	s.press("c", "One more thing.", "enter", "q", "y")
	s.exits(0)
	s.see("Comments that were not sent", "One more thing.")
}

func TestTheConsoleChoosesOneAlternativeAndThenAnother(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := r.onScreen("run", r.plan(`work:
  - {id: core, run: touch core}
  - {id: fast, run: echo fast >parser, merge: false, needs: [core]}
  - {id: small, run: echo small >parser, merge: false, needs: [core]}`))
	s.see("3/3 done", "finished")
	for _, id := range []string{"fast", "small"} {
		s.press("/", id, "enter", "C")
		s.see("[x] "+id, "keeps 2 of 3")
		s.press("y", "esc")
		r.until("g", func(g status) bool { return g.item(id).Merged })
		s.see("finished graph g")
		s.press("/", "ctrl+u", "esc")
		equal(t, "the parser", r.sh("git show rouse/g/result:parser"), id)
	}
}

func TestTheConsoleLendsItsTerminalToAttach(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.write("../shell", "#!/bin/sh\ntrap 'echo mine >mine; exit' INT; echo in the tree; read _\n")
	r.Env = append(r.Env, "SHELL="+r.T+"/shell")
	s := r.onScreen("run", r.plan(`work: [{id: a, prompt: Do it.}]`))
	s.see("rouse/g/result is ready")
	s.press("i")
	s.see("in the tree")
	s.press("ctrl+c")
	s.see("Back from a")
	r.rouse("wait", "g")
	equal(t, "the result", r.filesOf("rouse/g/result"), "README a mine")
}

func TestARefusedAttachCanBeReadBeforeTheConsoleComesBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := r.onScreen("run", r.plan(`work: [{id: a, run: "true", worktree: false}]`))
	s.see("1/1 done")
	s.press("i")
	s.see("a has no worktree", "Press Enter")
	s.press("enter")
	s.see("Attaching to a failed", "1/1 done")
}

func TestRealAgentsAreSteeredAnswerCommentsAndAreAttachedToFromTheConsole(t *testing.T) {
	for _, agent := range []string{"claude", "codex"} {
		t.Run(agent, func(t *testing.T) {
			r, gate := newRealRig(t), lab.NewGate()
			r.On("Write a greeting", lab.Write("greet", "helo\nbye\n").After(gate), lab.Say("Wrote it, and briefly."))
			r.On("Use few words", lab.Say("Wrote it, and briefly."))
			r.On("Spell it right", lab.Run("echo hello >greet"), lab.Say("Did both."))
			s := r.onScreen("run", r.plan("{agent: "+agent+", work: [{id: greet, prompt: Write a greeting.}]}"))
			r.waitsAt(gate)
			r.until("g", func(g status) bool { return g.item("greet").Conversation != "" })
			s.see("N steer")
			s.press("N", "Use few words.", "enter")
			s.see("at its next tool call")
			gate.Open()
			s.see("rouse/g/result is ready")

			s.press("v")
			s.see("Wrote it, and briefly.", "2 +bye")
			s.press("j", "c", "Spell it right.", "enter", "j", "j", "c", "Too early.", "enter", "V", "y")
			s.see("2/2 done", "✓ finished")
			equal(t, "greet", r.sh("git show rouse/g/result:greet"), "hello")
			requests, g := r.Requests(), r.status("g")
			r.contains(requests[len(requests)-1].Body, "Use few words.", "Wrote it, and briefly.", "greet, line 2:", "Too early.")
			equal(t, "the answer's conversation", g.item("greet-2").Conversation, g.item("greet").Conversation)

			r.lab.Trust(r.Repo, g.item("greet-2").Worktree)
			s.press("i")
			s.seeNo("Change 1 of 2")
			s.see("Did both.")
			s.press("/exit")
			s.see("/exit")
			s.press("enter")
			s.see("Back from greet", "Change 1 of 2")
		})
	}
}

func TestTheConsoleSaysThatTheBranchHasMovedUntilASync(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan(`work: [{id: a, run: touch a}]`))
	r.commit("touch theirs")
	s := r.onScreen()
	s.see("main has gained 1 commit that the result lacks U sync")
	s.press("U", "y")
	s.see("moving graph g")
	s.seeNo("has gained")
}
