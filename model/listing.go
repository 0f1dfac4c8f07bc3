package model

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An item with Each is a listing: a command whose lines each make an item. The
// update that adds those stores the list. It runs again only if a choice exchanges
// the code that it read.

// Placeholder stands in a prompt or a message for a value of each.
const Placeholder = "{{item}}"

// For is the item that a template makes of one value.
func (w Work) For(value string) Work {
	w.ID, w.Item = w.ID+"-"+value, value
	w.Prompt, w.Message = strings.ReplaceAll(w.Prompt, Placeholder, value), strings.ReplaceAll(w.Message, Placeholder, value)
	return w
}

// TextBytes is what the item adds to a plan's [MaxTextBytes].
func (w Work) TextBytes() int {
	return (len(w.Prompt) + len(w.Run) + len(w.Check) + len(w.Message)) * (1 + len(w.BestOf))
}

// listed is the item that a listing makes of one value.
func (w Work) listed(value string) Work {
	work := w.Each.For(value)
	work.Needs = w.Needs
	return work
}

// endListing adds the items, or fails the listing with what is wrong with its output.
func (g *Graph) endListing(r *run, output string) {
	list, err := r.item.itemsIn(output)
	if err == nil {
		_, _, err = g.Commit(r.item.updateTo(list), "")
	}
	if err != nil {
		r.record.Outcome, r.record.Reason = RunFailed, because(BadListing).saying(err.Error())
	} else if len(list) == 0 {
		r.record.Notes = append(r.record.Notes, because(ListedNothing))
		g.emit(EventFlagged, r.WorkID, because(ListedNothing))
	}
}

// updateTo adds the items of a list that are new, and leaves out those that it lacks.
func (it *item) updateTo(list []Work) Request {
	request, listed, known := Request{Listed: it.ID}, setOf(WorkIDs(list)), map[string]bool{}
	for _, made := range it.made {
		if known[made.ID] = true; !listed[made.ID] && (made.unlisted || it.mayUnlist(made)) {
			request.Unlisted = append(request.Unlisted, made.ID)
		}
	}
	request.Add = slices.DeleteFunc(slices.Clone(list), func(work Work) bool { return known[work.ID] })
	return request
}

// mayUnlist is false for a member that has a result, or that the person has since made their own.
func (it *item) mayUnlist(member *item) bool {
	hasResult := func(other *item) bool { return other.change != nil || other.status == Succeeded && !other.judges() }
	return member.replacedBy == nil && slices.Equal(member.Needs, it.Needs) && !slices.ContainsFunc(member.withAttempts(), hasResult)
}

func (it *item) withAttempts() []*item { return append([]*item{it}, it.attempts...) }

// relist has a listing's members wait for it to run again, and returns them.
// They have its needs, so that makes no cycle.
func (it *item) relist() (held []*item) {
	it.resolved = false
	for _, member := range it.members {
		for _, other := range member.withAttempts() {
			if !other.judges() && slices.Equal(other.Needs, it.Needs) {
				link(it, other, needsList)
				held = append(held, other)
			}
		}
	}
	return held
}

// foldList returns the items whose state may differ.
func (it *item) foldList(added []*item, unlisted []string) (touched []*item) {
	touched = it.disconnect(func(e *edge) bool { return e.kind == needsList })
	it.made = append(it.made, slices.DeleteFunc(added, func(other *item) bool { return other.AttemptAt != "" })...)
	waits, was, gone := map[*item]bool{}, setOf(it.members), setOf(unlisted)
	for _, e := range it.dependents {
		waits[e.to] = true
	}
	var members, joining []*item
	for _, made := range it.made {
		if !gone[made.ID] {
			members = append(members, made)
		}
		if !gone[made.ID] && !was[made] {
			joining = append(joining, made)
		}
		if made.unlisted == gone[made.ID] {
			continue
		}
		for _, other := range made.withAttempts() {
			if other.unlisted {
				other.unlisted, other.replacedBy = false, nil
			} else if other.replacedBy == nil {
				other.unlisted, other.replacedBy = true, it
				other.disconnect(func(e *edge) bool { return waits[e.to] })
			}
			touched = append(touched, other)
		}
	}
	touched = append(append(touched, it.standFor(joining...)...), it)
	it.members = members
	return touched
}

// itemsIn passes over blank lines, and those that have come before.
func (it *item) itemsIn(output string) (add []Work, err error) {
	if len(output) > MaxListingBytes {
		return nil, Errorf(InvalidInput, "it is over the limit of %d MiB", MaxListingBytes>>20)
	}
	seen, textBytes, edges := map[string]bool{"": true}, 0, len(it.needs)+len(it.dependents)
	for line := range strings.Lines(strings.TrimPrefix(output, "\ufeff")) {
		value := unquoted(strings.TrimSpace(line))
		if seen[value] {
			continue
		}
		work := it.listed(value)
		seen[value], add, textBytes = true, append(add, work), textBytes+work.TextBytes()
		switch {
		case strings.ContainsRune(value, utf8.RuneError):
			return nil, Errorf(InvalidInput, "the line %q is not UTF-8 text", Head(value, 100))
		case Chars(work.ID) > MaxIDChars:
			return nil, Errorf(InvalidInput, "the line %q makes an id of over %d characters", Head(value, 100), MaxIDChars)
		case len(add) > MaxWorkPerGraph:
			return nil, Errorf(InvalidInput, "a graph holds at most %d items", MaxWorkPerGraph)
		case textBytes > MaxTextBytes:
			return nil, Errorf(InvalidInput, "its items' prompts and commands pass the limit of %d MiB", MaxTextBytes>>20)
		case len(add)*edges > MaxNeedsPerUpdate:
			return nil, Errorf(InvalidInput, "its items pass the limit of %d needs", MaxNeedsPerUpdate)
		}
		if err := CheckID("the line", value); err != nil {
			return nil, err
		}
	}
	return add, nil
}

var escapedLetter = regexp.MustCompile(`\\3[0-7]{2}\\2[0-7]{2}`)

// unquoted undoes what git does to a path in another script, even if cut has taken off a quote.
func unquoted(line string) string {
	if escapedLetter.MatchString(line) {
		if path, err := strconv.Unquote(`"` + strings.Trim(line, `"`) + `"`); err == nil {
			return path
		}
	}
	return line
}

// standFor has whatever waits for a listing or a contest wait for the items that
// came of it too, and returns those that do.
func (it *item) standFor(members ...*item) (waiting []*item) {
	it.members, it.resolved = members, true
	for _, e := range it.dependents {
		for _, member := range members {
			connect(member, e.to, e.kind)
		}
		waiting = append(waiting, e.to)
	}
	return waiting
}

// meant returns the items that hold the work which the person means by this one.
func (it *item) meant() (items []*item) {
	if len(it.members) == 0 || it.unlisted {
		return []*item{it}
	}
	for _, member := range it.members {
		items = append(items, member.current().meant()...)
	}
	return items
}

// writtenOut puts in place of each listing that has run the items that it would
// now make of its list.
func (g *Graph) writtenOut(plan []Work) (all []Work) {
	for _, work := range plan {
		it := g.itemByID[work.ID]
		if it == nil || !it.resolved || it.Each == nil || work.Each == nil || it.Run != work.Run {
			all = append(all, work)
			continue
		}
		all = slices.Grow(all, len(it.members))
		for _, member := range it.members {
			all = append(all, work.listed(member.Item))
		}
	}
	return all
}
