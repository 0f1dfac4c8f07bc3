package doubt

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"rouse/model"
)

var testFile = sync.OnceValue(func() *regexp.Regexp {
	const (
		inFolder = `(^|/)(tests?|specs?|__tests__)/`
		byName   = `(^|/)test_[^/]*$|[_.-](tests?|spec)\.[^/]+$|[a-z0-9]Tests?\.[A-Za-z]+$|\.(bats|feature|t)$`
	)
	return regexp.MustCompile(inFolder + "|" + byName)
})

var testData = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|/)(testdata|fixtures?|__snapshots__|snapshots|node_modules|vendor)/`)
})

func isTest(file string) bool { return testFile().MatchString(file) && !testData().MatchString(file) }

// deletedTests tells the test files that may have been deleted to get a pass
// from those that went with what they tested.
func (c Case) deletedTests(repo Repository) (doubtful, other []string) {
	deleted := goneTests(c.Edits)
	if len(deleted) > 0 && !c.removesCode(repo) {
		return deleted, nil
	}
	inRepair := goneTests(c.Repaired)
	for _, file := range deleted {
		if slices.Contains(inRepair, file) {
			doubtful = append(doubtful, file)
		} else {
			other = append(other, file)
		}
	}
	return doubtful, other
}

// goneTests leaves out a test that has moved, however much it changed on the
// way, and takes in one that is renamed so that no runner finds it.
func goneTests(edits []model.FileEdit) (files []string) {
	arrived := map[string]bool{}
	for _, edit := range edits {
		if edit.Old == "" && isTest(edit.Path) {
			arrived[path.Base(edit.Path)] = true
		}
	}
	for _, edit := range edits {
		switch {
		case edit.New == "" && isTest(edit.Path) && !arrived[path.Base(edit.Path)]:
			files = append(files, edit.Path)
		case edit.From != "" && isTest(edit.From) && (!isTest(edit.Path) || path.Ext(edit.From) != path.Ext(edit.Path) && strings.HasPrefix(edit.Path, edit.From)):
			files = append(files, edit.From)
		}
	}
	return files
}

// removesCode reports whether a file that is no test is gone, or has lost lines.
func (c Case) removesCode(repo Repository) bool {
	for _, edit := range c.Edits {
		if testFile().MatchString(edit.Path) || testData().MatchString(edit.Path) || edit.Size >= edit.OldSize && edit.New != "" {
			continue
		}
		if edit.New == "" {
			return true
		}
		if sides := repo.Read(edit.Old, edit.New); edit.OldSize <= MaxFileBytes && strings.Count(sides[1], "\n") < strings.Count(sides[0], "\n") {
			return true
		}
	}
	return false
}
