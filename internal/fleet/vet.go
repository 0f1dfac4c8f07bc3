package fleet

import (
	"context"
	"path"
	"slices"
	"strings"

	"rouse/executor/git"
	"rouse/internal/worker"
	"rouse/model"
)

// Vet implements [worker.Fleet]. Only git's own objects travel, so it refuses what keeps files elsewhere.
func (f *Fleet) Vet(ctx context.Context, commit string) error {
	refuse := func(why string) error {
		return model.Errorf(model.InvalidInput, "this repository cannot run on other machines, since %s", why)
	}
	g := f.objects().Git()
	settings, err := g.Matches(ctx, "config", "-z", "--name-only", "--get-regexp", `^(extensions\.partialclone|remote\..*\.promisor|filter\..*\.(clean|smudge|process))$`)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(settings, func(name string) bool { return !strings.HasPrefix(name, "filter.") }) {
		return refuse("it is a partial clone; clone it without --filter, or use `runs_on: local`")
	}
	entries, err := g.Records(ctx, "ls-tree", "-r", "-z", "--end-of-options", commit)
	if err != nil {
		return err
	}
	var attributes []string
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); fields[1] == "commit" {
			return refuse("it has the submodule " + name + "; use `runs_on: local`")
		} else if path.Base(name) == ".gitattributes" {
			attributes = append(attributes, fields[2])
		}
	}
	filters, err := filtersIn(ctx, g, attributes)
	for _, filter := range filters {
		if filter == "lfs" {
			return refuse("it keeps files in Git LFS; use `runs_on: local`")
		} else if slices.ContainsFunc(settings, func(name string) bool { return strings.HasPrefix(name, "filter."+filter+".") }) {
			return refuse("its files go through the git filter " + filter + "; use `runs_on: local`")
		}
	}
	if err == nil {
		_, err = f.included(ctx, worker.Tree{})
	}
	return err
}

// filtersIn names the filters that some files of attributes set.
func filtersIn(ctx context.Context, g git.Runner, blobs []string) (filters []string, err error) {
	text, err := g.Input("\n", blobs...).Output(ctx, "cat-file", "--batch=")
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		for _, word := range words {
			if filter, set := strings.CutPrefix(word, "filter="); set && !strings.HasPrefix(words[0], "#") {
				filters = append(filters, filter)
			}
		}
	}
	return filters, err
}
