package worker

import (
	"context"
	"slices"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/internal/environ"
)

// Whatever starts in a tree is kept to that tree's code, and away from the
// person's hooks and git settings.

func (m *Machine) move(tree string) environ.Move {
	return environ.Move{Checkouts: m.repo.Checkouts(), Tree: tree}
}

// startSetup starts the setup of the tree in launch.Dir.
func (m *Machine) startSetup(run Run, launch Launch) error {
	launch.Env = m.move(launch.Dir).ForSetup(launch.Env)
	return m.startScript(run, launch)
}

// startCheck refuses a check that would test other code than its tree's.
func (m *Machine) startCheck(ctx context.Context, run Run, launch Launch) error {
	if !launch.Tree.Scratch {
		if err := m.VetCheck(launch.Tree, launch.Env, launch.Script); err != nil {
			return err
		}
	}
	return m.startWork(ctx, run, launch)
}

// VetCheck fails if a check in a tree that is set up would import code from elsewhere.
func (m *Machine) VetCheck(tree Tree, env []string, script string) error {
	state, err := stateRoot()
	if err != nil {
		return err
	}
	move := m.move(m.Path(tree))
	return move.VetCheck(move.ForRun(env), script, state)
}

// startWork starts a command, a check or an agent in launch.Dir.
func (m *Machine) startWork(ctx context.Context, run Run, launch Launch) error {
	if launch.Tree.Scratch {
		launch.strict = true
		return run.start(launch)
	}
	move, persons := m.move(launch.Dir), launch.Env
	if launch.Env = move.ForRun(persons); launch.Turn == nil {
		return m.startScript(run, launch)
	}
	// The agent's program is the one on the person's PATH, never a tree's copy of it.
	turn := *launch.Turn
	command := harness.TurnCommand(turn.Agent, turn.Agent.Harness)
	if program, err := proc.Find(command[0], launch.Dir, persons); err == nil && harness.Getenv(persons, "PATH") != harness.Getenv(launch.Env, "PATH") {
		turn.Agent.Command = slices.Concat([]string{program}, command[1:])
	}
	traced, err := m.watch.Begin(ctx, run.Folder(), launch.Dir)
	if err != nil {
		return err
	}
	launch.Turn, launch.Env = &turn, append(launch.Env, traced...)
	return run.start(launch)
}

func (m *Machine) startScript(run Run, launch Launch) error {
	if err := m.repo.Seclude(launch.Dir); err != nil {
		return err
	}
	launch.strict = true
	return run.start(launch)
}
