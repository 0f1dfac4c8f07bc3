package tui

import (
	"fmt"
	"slices"
	"strings"

	"rouse/model"
)

// comment is what the person says of one spot in an item's change.
type comment struct {
	model.WorkRef
	spot
	text string
}

// comments are those that no agent has yet been told, of every graph.
// edition counts their changes.
type comments struct {
	all     []comment
	edition int
}

func (cs *comments) where(wanted func(comment) bool) []comment {
	return slices.DeleteFunc(slices.Clone(cs.all), func(c comment) bool { return !wanted(c) })
}

func (cs *comments) on(ref model.WorkRef) []comment {
	return cs.where(func(c comment) bool { return c.WorkRef == ref })
}

func (cs *comments) in(graphID string) []comment {
	return cs.where(func(c comment) bool { return c.GraphID == graphID })
}

// at is the comment on a spot, which has no text if there is none yet.
func (cs *comments) at(ref model.WorkRef, s spot) comment {
	if i := slices.IndexFunc(cs.all, func(c comment) bool { return c.WorkRef == ref && c.spot == s }); i >= 0 {
		return cs.all[i]
	}
	return comment{WorkRef: ref, spot: s}
}

// put adds or rewrites a comment, or deletes one that has no text.
func (cs *comments) put(c comment) {
	cs.edition++
	switch i := slices.Index(cs.all, cs.at(c.WorkRef, c.spot)); {
	case i >= 0 && c.text == "":
		cs.all = slices.Delete(cs.all, i, i+1)
	case i >= 0:
		cs.all[i] = c
	case c.text != "":
		cs.all = append(cs.all, c)
	}
}

// forget removes comments that were sent. One that was rewritten meanwhile stays.
func (cs *comments) forget(sent []comment) {
	cs.all, cs.edition = cs.where(func(c comment) bool { return !slices.Contains(sent, c) }), cs.edition+1
}

// byItem groups comments, in the order in which their items were first commented on.
func byItem(all []comment) (groups [][]comment) {
	for _, c := range all {
		i := slices.IndexFunc(groups, func(group []comment) bool { return group[0].WorkRef == c.WorkRef })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}

// letter is what an agent is told of the comments on its change.
func letter(group []comment) string {
	const longestQuote = 400
	var files []string
	var entries strings.Builder
	for i, c := range group {
		if file := model.OneLine(c.file, longestQuote); !slices.Contains(files, file) {
			files = append(files, file)
		}
		fmt.Fprintf(&entries, "\n%d. %s:\n", i+1, model.OneLine(c.place(), longestQuote))
		if c.quote != "" {
			fmt.Fprintf(&entries, "> %s\n", model.Head(model.Printable(c.quote), longestQuote))
		}
		fmt.Fprintln(&entries, c.text)
	}
	return "Address the review of " + model.List(files) + ".\n" + entries.String() +
		"\nA line after > is quoted from the diff of your change, and may have moved since.\n"
}

func (cs *comments) letters() (text string) {
	for _, group := range byItem(cs.all) {
		text += fmt.Sprintf("To %s in %s: %s\n", group[0].WorkID, group[0].GraphID, letter(group))
	}
	return text
}

// annotate sets each comment under its line. If the diff has changed, that is the
// nearest line that reads the same, else the file's name, else the top.
func annotate(patch []paragraph, all []comment) []paragraph {
	under := map[int][]paragraph{}
	for _, c := range all {
		best, gap := 0, farthest
		for i, p := range patch {
			if p.spot == nil || p.spot.file != c.file {
				continue
			}
			if apart := max(p.spot.number-c.number, c.number-p.spot.number); p.spot.quote == c.quote && apart < gap {
				best, gap = i, apart
			} else if best == 0 {
				best = i
			}
		}
		said := onlyIf(gap == farthest, "("+c.place()+", no longer in the diff) ") + c.text
		under[best] = append(under[best], paragraph{label: "    ┗", labelTone: accent, indent: gutter, tone: accent, text: said, spot: &c.spot})
	}
	annotated := make([]paragraph, 0, len(patch)+len(all))
	for i, p := range patch {
		annotated = append(append(annotated, p), under[i]...)
	}
	return annotated
}
