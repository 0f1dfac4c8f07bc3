// Package sim runs whole nights against the real model and merge queue, with
// no git, no process and no clock. Agents, checks and the repository are played.
package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"rouse/model"
)

// Night is a plan, and all that will go wrong with it.
type Night struct {
	Items        []Item
	Jobs, Checks int
	// Setup is paid once for each tree.
	Setup, Check, Repair time.Duration

	// RedBase is a failure that is there from the start.
	RedBase bool
	Naming  Naming
	// FirstOnly has the check stop at its first failure.
	FirstOnly bool
	// Flakes is the share of checks that fail for no cause, and Crashes that of
	// runs and checks that are cut short, and of moments at which the host restarts.
	Flakes, Crashes float64
	Seed            uint64
}

// Naming is what a failure's output says of its cause.
type Naming int

// The ways in which output names files.
const (
	NamesNothing Naming = iota
	NamesTheFile
	NamesTheFolder
	// NamesABystander names the file of some other item.
	NamesABystander
)

// Item is one piece of work.
type Item struct {
	ID    string
	Needs []string
	Takes time.Duration
	// Command has no agent. Formats makes it fail on a typo, and rewrite what it needs.
	Command, Formats bool
	Aside            bool
	// Renames makes it red until all that directly needs it is done.
	Renames bool
	// Bad fails the check, and Stubborn stays so whoever is asked. A Typo trips formatters too.
	Bad, Stubborn, Typo bool
	// Clashes is an item with which it fails, though each passes alone.
	Clashes string
	// Shares is a file that it adds a line to.
	Shares string
}

func file(id string) string { return "src/" + id + "/file" }

// The words that matter in a file.
const (
	done, bad, typo, adapted, formatted = "done", "bad", "typo", "adapted", "formatted"
	healthFile                          = "health"
)

func (n *Night) item(id string) *Item {
	return &n.Items[slices.IndexFunc(n.Items, func(it Item) bool { return it.ID == id })]
}

func (n *Night) work() (work []model.Work) {
	for _, it := range n.Items {
		w := model.Work{ID: it.ID, Needs: it.Needs, Prompt: it.ID, Agent: "agent"}
		if it.Command {
			w.Run, w.Prompt, w.Agent = it.ID, "", ""
		}
		if it.Aside {
			w.Merge = model.MergeNever
		}
		work = append(work, w)
	}
	return work
}

// A fault is one cause of a failure.
type fault struct {
	text, file string
	// mend is nil for a fault that no agent will mend.
	mend func(tree files, by string)
}

// faults is the check: all that is wrong with a tree.
func (n *Night) faults(tree files) (found []fault) {
	removing := func(name, word string) func(files, string) {
		return func(tree files, _ string) { tree.remove(name, word) }
	}
	if tree.has(healthFile, bad) {
		found = append(found, fault{"the base is broken", healthFile, removing(healthFile, bad)})
	}
	for _, it := range n.Items {
		own := file(it.ID)
		if tree.has(own, bad) || tree.has(own, typo) {
			f := fault{it.ID + " is wrong", own, func(tree files, _ string) { tree.remove(own, bad); tree.remove(own, typo) }}
			if it.Stubborn {
				f.mend = nil
			}
			found = append(found, f)
		}
		other := file(it.Clashes)
		if tree.has(own, done) && tree.has(other, done) && !tree.has(own, adapted) && !tree.has(other, adapted) {
			found = append(found, fault{it.ID + " clashes with " + it.Clashes, own, func(tree files, by string) {
				if by == it.Clashes {
					tree.add(other, adapted)
				} else {
					tree.add(own, adapted)
				}
			}})
		}
		for _, need := range it.Needs {
			if n.item(need).Renames && !it.Aside && tree.has(file(need), done) && !tree.has(own, done) {
				found = append(found, fault{text: it.ID + " has yet to follow " + need, file: own})
			}
		}
	}
	return found
}

// failure is what the output of some faults would be read as.
func (n *Night) failure(faults []fault) *model.Failure {
	if n.FirstOnly {
		faults = faults[:1]
	}
	failure := &model.Failure{Headline: faults[0].text}
	for _, f := range faults {
		failure.Excerpt += f.text + "\n"
		switch n.Naming {
		case NamesTheFile:
			failure.Files = append(failure.Files, f.file)
		case NamesTheFolder:
			failure.Folders = append(failure.Folders, strings.TrimSuffix(f.file, "/file"))
		case NamesABystander:
			failure.Files = append(failure.Files, file(n.Items[int(model.NewID("", f.text)[0])%len(n.Items)].ID))
		}
	}
	slices.Sort(failure.Files)
	failure.Digest = failure.Excerpt
	return failure
}

func (n Night) String() string {
	var text strings.Builder
	for _, it := range n.Items {
		fmt.Fprintf(&text, "  %+v\n", it)
	}
	items := text.String()
	type settings Night
	n.Items = nil
	return fmt.Sprintf("%+v\n%s", settings(n), items)
}
