package merge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"rouse/executor"
	"rouse/internal/site"
	"rouse/internal/sys/crashpoint"
	"rouse/model"
)

// Landed is where a graph's result went.
type Landed struct {
	executor.Landed
	Branch string
}

// Land puts the result on the branch that the graph began on, together with
// that of any graph before it that has not landed.
func (m *Merger) Land(ctx context.Context, command model.Command) (landed Landed, err error) {
	if strings.HasPrefix(command.Onto, "rouse/") || strings.ContainsAny(command.Onto, "~^: \n") || strings.Contains(command.Onto, "@{") {
		return landed, model.Errorf(model.InvalidInput, "--onto takes the name of one of your own branches, not %q", command.Onto)
	}
	err = m.WithBranch(ctx, func(header model.Header) error {
		header.BaseBranch = cmp.Or(command.Onto, header.BaseBranch)
		landing, graphIDs, err := m.planLanding(ctx, header)
		if err != nil {
			return err
		}
		landing.Squash, landing.Env = command.Squash, m.Env(header)
		if landing.Message = header.ID + ": edits made by hand on the result branch"; landing.Squash {
			landing.Message = cmp.Or(command.Text, squashMessage(header, landing.Pieces))
		}
		if len(command.Env) > 0 {
			landing.Env = site.Unbind(command.Env)
		}
		// Hooks often need what setup installs. If it fails, they will say so.
		landing.Setup = func(ctx context.Context) error {
			_, err := m.Do(ctx, header, site.Chore{Name: "land", Script: header.Settings.Setup, Dir: landing.Tree.Path, Env: landing.Env})
			return err
		}
		landed.Branch = landing.Branch
		if landed.Landed, err = m.Repo.Land(ctx, landing, m.Checker(header, landing.Env)); err != nil {
			return err
		}
		crashpoint.At("landed")
		for _, id := range slices.Backward(graphIDs) {
			if err := m.Change(id, func(g *model.Graph) { g.Land(landing.Branch, landed.Commit) }); err != nil {
				return err
			}
		}
		return nil
	})
	return landed, err
}

func (m *Merger) planLanding(ctx context.Context, header model.Header) (landing executor.Landing, graphIDs []string, err error) {
	landing = executor.Landing{Branch: header.BaseBranch, Tree: site.SpareTree(header, "land")}
	for id := header.ID; id != "" && err == nil; {
		err = m.Store.View(id, func(g *model.Graph) error {
			earlier := g.Header()
			if id = ""; earlier.Landed != "" && earlier.ID != header.ID {
				return nil
			}
			pieces, err := g.ToLand()
			landing.From, landing.Pieces = earlier.Base, append(gitPieces(pieces), landing.Pieces...)
			id, graphIDs = earlier.Predecessor, append(graphIDs, earlier.ID)
			return err
		})
	}
	if err != nil {
		return landing, nil, err
	}
	if landing.Branch == "" {
		return landing, nil, model.Errorf(model.Refused, "graph %s did not begin on a branch; name one with --onto", header.ID)
	}
	// The person may have added commits of their own while reviewing.
	tip, err := m.Repo.Tip(ctx, header.Result.Branch)
	if landing.Result = cmp.Or(tip, header.Result.Commit); err == nil && landing.Result != header.Result.Commit {
		_, err = m.verify(ctx, header, landing.Result)
	}
	return landing, graphIDs, err
}

func squashMessage(header model.Header, pieces []executor.Piece) string {
	if len(pieces) == 1 && header.Supervisor.Goal == "" {
		return pieces[0].Message
	}
	var names, subjects []string
	for _, piece := range pieces {
		subject, _, _ := strings.Cut(piece.Message, "\n")
		names, subjects = append(names, piece.Name), append(subjects, "- "+subject)
	}
	subject := cmp.Or(header.Supervisor.Goal, header.ID+": "+model.List(names))
	return model.OneLine(subject, 72) + "\n\n" + strings.Join(subjects, "\n")
}
