package worker

import (
	"context"
	"path/filepath"

	"rouse/executor"
	"rouse/model"
)

// handInputs writes a run's inputs, and returns their path. An agent gets them
// inside its own folder, since it may have to ask before it reads any other.
func (m *Machine) handInputs(ctx context.Context, run Run, launch Launch) (string, error) {
	kept, handed := run.file(model.InputsFile), filepath.Join(launch.Dir, model.HandoutFolder, model.InputsFile)
	switch {
	case launch.Turn == nil:
		return kept, writeJSON(kept, launch.Inputs)
	case launch.Tree.Scratch:
		return handed, writeJSON(handed, launch.Inputs)
	}
	if err := writeJSON(kept, launch.Inputs); err != nil {
		return "", err
	}
	return handed, m.repo.Hand(ctx, m.tree(launch.Tree, model.Settings{}), []executor.Handout{{Name: model.InputsFile, Source: kept}})
}
