// Package doubt finds what in a change may not merge on an agent's word, and
// what else the person should have pointed out.
package doubt

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"rouse/model"
)

// The bounds past which an addition is taken for a mistake.
const (
	MaxFileBytes = 50_000_000
	MaxNewFiles  = 5_000
)

// Repository is where the files of a change are read.
type Repository interface {
	// Read returns the content of each object, named by its id or as COMMIT:PATH.
	// One that is missing is empty.
	Read(names ...string) []string
	// Has reports whether some file of a commit holds a text.
	Has(commit, text string) bool
}

// Case is a change, and what it is held to.
type Case struct {
	model.Patch
	Edits []model.FileEdit
	// Repaired are the edits that were made during a repair.
	Repaired []model.FileEdit
	// Task is all that the agent was asked to do.
	Task string
	// Protect are globs, and Checks the scripts whose make targets and package scripts matter.
	Protect, Checks []string
	Secrets         []Secret
}

// Judge returns what puts a change in doubt, and what is only to be flagged.
func Judge(c Case, repo Repository) (doubts, flags []model.Reason) {
	add := func(to *[]model.Reason, code model.ReasonCode, paths []string) {
		if len(paths) > 0 {
			*to = append(*to, model.Reason{Code: code, Names: paths[:min(len(paths), maxNamed)], Limit: float64(len(paths))})
		}
	}
	added := c.paths(func(e model.FileEdit) bool { return e.Old == "" })
	unasked, named := c.protected()
	add(&doubts, model.AltersProtected, unasked)
	add(&flags, model.AltersProtected, named)
	doubtful, other := c.deletedTests(repo)
	add(&doubts, model.DeletesTests, doubtful)
	add(&flags, model.DeletesTests, other)
	add(&doubts, model.AddsSecret, c.leaks(repo))
	add(&doubts, model.AddsSecretFile, slices.DeleteFunc(slices.Clone(added), func(file string) bool { return !isNamedLikeASecret(file) }))
	add(&doubts, model.AddsLargeFile, c.paths(func(e model.FileEdit) bool { return e.Size > MaxFileBytes && e.OldSize <= MaxFileBytes }))
	add(&doubts, model.AddsLinkOut, c.linksOut(repo))
	if len(added) > MaxNewFiles {
		doubts = append(doubts, model.Reason{Code: model.AddsManyFiles, Number: float64(len(added)), Names: []string{fullestFolder(added)}})
	}
	return doubts, append(flags, c.alteredRecipes(repo)...)
}

// maxNamed bounds the paths in one reason.
const maxNamed = 50

func (c Case) paths(match func(model.FileEdit) bool) (paths []string) {
	for _, edit := range c.Edits {
		if match(edit) {
			paths = append(paths, edit.Path)
		}
	}
	return paths
}

// protected tells the files that the task names from those that it does not. To
// name one is not always to ask for its change, as in "until test.sh passes".
func (c Case) protected() (unasked, named []string) {
	if len(c.Protect) == 0 {
		return nil, nil
	}
	protects := globs(c.Protect)
	for _, edit := range c.Edits {
		for _, file := range slices.Compact([]string{edit.From, edit.Path}) {
			switch {
			case file == "" || !protects.MatchString(file):
			case c.taskNames(file):
				named = append(named, file)
			default:
				unasked = append(unasked, file)
			}
		}
	}
	return unasked, named
}

// taskNames accepts a file's base name too, but not as a part of another's.
func (c Case) taskNames(file string) bool {
	names := regexp.QuoteMeta(file) + "|" + regexp.QuoteMeta(path.Base(file))
	named, _ := regexp.MatchString(`(^|[^\pL\pN_./-]|\./)(`+names+`)($|[^\pL\pN_./-]|\.($|\s))`, c.Task) // a name that is not UTF-8 is not named
	return named
}

var globParts = strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*`, `.*`, `\?`, `.`, `\[`, `[`, `\]`, `]`)

// globs match as git's paths do: from the root, with * across folders, and a
// folder standing for all that is in it.
func globs(patterns []string) *regexp.Regexp {
	var parts []string
	for _, pattern := range patterns {
		literal := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?"))
		if parts = append(parts, literal); isRegexp(globParts.Replace(literal)) {
			parts = append(parts, globParts.Replace(literal))
		}
	}
	return regexp.MustCompile(`(?s)^(` + strings.Join(parts, "|") + `)(/|$)`)
}

func isRegexp(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil
}

func (c Case) linksOut(repo Repository) (paths []string) {
	var ids, links []string
	for _, edit := range c.Edits {
		if edit.Link && edit.New != edit.Old {
			ids, links = append(ids, edit.New), append(links, edit.Path)
		}
	}
	for i, target := range repo.Read(ids...) {
		if to := path.Join(path.Dir(links[i]), target); path.IsAbs(target) || to == ".." || strings.HasPrefix(to, "../") {
			paths = append(paths, links[i])
		}
	}
	return paths
}

// fullestFolder is the top folder that holds the most of some files.
func fullestFolder(files []string) (fullest string) {
	counts := map[string]int{}
	for _, file := range files {
		folder, _, nested := strings.Cut(file, "/")
		if !nested {
			folder = "."
		}
		if counts[folder]++; counts[folder] > counts[fullest] {
			fullest = folder
		}
	}
	return fullest
}
