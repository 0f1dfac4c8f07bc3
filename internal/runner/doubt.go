package runner

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/executor"
	"rouse/internal/plan"
	"rouse/model"
	"rouse/model/doubt"
)

// question finds what in a run's work may not merge on its word.
func (t *task) question(ctx context.Context, ending *model.Ending) (err error) {
	job, repo := t.job, &files{ctx: ctx, repo: t.runner.Repo}
	c := doubt.Case{Task: strings.Join(append([]string{job.Work.Prompt, job.Brief.Note}, job.Words...), "\n"), Checks: job.Checks}
	if c.Secrets, err = t.secrets(ctx); err != nil {
		return err
	}
	ending.Summary, ending.Message = doubt.Hide(ending.Summary, c.Secrets), doubt.Hide(ending.Message, c.Secrets)
	if ending.Outcome != model.RunSucceeded || ending.Review != model.Accepted || !ending.Changed {
		return nil
	}
	// What a repair started from has been through this already.
	if c.Patch = (model.Patch{Base: job.Base, Commit: ending.Commit}); job.Repair != 0 || job.Purpose == model.ByHand {
		c.Base = job.Commit
	}
	if c.Edits, err = repo.repo.Survey(ctx, c.Patch); err != nil {
		return err
	}
	if before := job.Brief.Unrepaired; job.Repair != 0 {
		c.Repaired = c.Edits
	} else if before != "" {
		c.Repaired, err = repo.repo.Survey(ctx, model.Patch{Base: before, Commit: ending.Commit})
	}
	if c.Protect = t.header.Settings.Protect; c.Protect == nil {
		c.Protect = append([]string{plan.SettingsFile}, t.header.PlanFiles...)
		for _, check := range c.Checks {
			// repo keeps the error.
			scripts, _ := t.runner.scripts.of([2]string{check, t.header.Base}, func() ([]string, error) { return doubt.Scripts(check, t.header.Base, repo), repo.err })
			c.Protect = append(c.Protect, scripts...)
		}
	}
	ending.Doubts, ending.Notes = doubt.Judge(c, repo)
	return cmp.Or(err, repo.err)
}

// A file that .worktreeinclude lists is taken for a secret only if it is one of
// a few small ones: people list whole folders of dependencies too.
const maxSecretFiles, maxSecretFileBytes = 200, 64 << 10

func (t *task) secrets(ctx context.Context) ([]doubt.Secret, error) {
	secrets := doubt.OfVariables(t.runner.Envs.Of(t.header))
	checkout := t.runner.Repo.Checkout(t.header.Checkout)
	paths, err := executor.Includes(ctx, checkout)
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(len(filepath.Dir(a)), len(filepath.Dir(b))) })
	for _, path := range paths[:min(len(paths), maxSecretFiles)] {
		path = filepath.Join(checkout, path)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxSecretFileBytes {
			content, _ := os.ReadFile(path) // one that cannot be read was not handed over
			secrets = append(secrets, doubt.OfFile(string(content))...)
		}
	}
	return secrets, err
}

// files is a [doubt.Repository] that keeps its first error.
type files struct {
	ctx  context.Context
	repo *executor.Repo
	err  error
}

func (f *files) Read(names ...string) []string {
	contents, err := f.repo.Contents(f.ctx, names...)
	f.err = cmp.Or(f.err, err)
	return contents
}

func (f *files) Has(commit, text string) bool {
	has, err := f.repo.HasText(f.ctx, commit, text)
	f.err = cmp.Or(f.err, err)
	return has
}
