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
	if t.job.Work.Prompt != "" {
		// The person may have said more to it meanwhile.
		if err := t.reread(); err != nil {
			return err
		}
	}
	job, repo := t.job, &files{ctx: ctx, repo: t.runner.Repo}
	c := doubt.Case{Patch: model.Patch{Base: cmp.Or(job.Base, t.header.Base), Commit: ending.Commit}, Checks: job.Checks}
	c.Task = strings.Join(append([]string{job.Work.Prompt}, job.Brief.Told...), "\n")
	changed := len(ending.Files) > 0
	if job.Repair != 0 {
		// What a repair started from has been through this already.
		c.Base, changed = job.Commit, ending.Changed
	}
	if c.Secrets, err = t.secrets(ctx); err != nil {
		return err
	}
	ending.Summary, ending.Message = c.Hide(ending.Summary, repo), c.Hide(ending.Message, repo)
	if ending.Outcome != model.RunSucceeded || ending.Stage != model.Accepted || !changed {
		return repo.err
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
	paths, err := t.runner.Repo.From(checkout).IncludesOf(ctx, t.job.Where, t.job.ClaimedAt.Std())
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
