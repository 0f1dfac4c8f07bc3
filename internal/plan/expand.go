package plan

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"rouse/model"
)

// A graph is a plan's items on their way to becoming work.
type graph struct {
	items []itemFile
	work  []model.Work
	// names holds every id and every ID-VALUE, keyed by its folded form.
	names map[string]name
	// Totals that are held to the limits.
	textBytes, needs int
}

// A name is what needs may refer to: an item, or one value of its each.
type name struct {
	id   string
	line line
	item int
	// The name stands for work[from:to].
	from, to int
	// attempt marks a name that is only taken, and that no item may need.
	attempt bool
}

// fold maps ids to one key if a file system might take them for the same, as
// they become branches and folders.
func fold(id string) string { return norm.NFC.String(strings.ToLower(id)) }

// expand checks items, alone and together, and returns their work in order.
func expand(items []itemFile, settings model.Settings) ([]model.Work, error) {
	g := graph{items: items, work: make([]model.Work, 0, len(items)), names: make(map[string]name, len(items))}
	for i := range items {
		if err := g.add(i, settings); err != nil {
			return nil, err
		}
	}
	needed := make([][]int, len(items))
	for i := range items {
		var err error
		if needed[i], err = g.link(i); err != nil {
			return nil, err
		}
	}
	if cycle := findCycle(needed); cycle != nil {
		return nil, items[cycle[0]].at("needs").errorf("needs form a cycle: %s; remove one of them", g.path(cycle))
	}
	return g.work, nil
}

func (g *graph) add(i int, settings model.Settings) error {
	item := &g.items[i]
	template, err := item.template(settings)
	if err != nil {
		return err
	}
	var values []string
	if item.Each != nil && item.Each.Run != "" {
		template = listing(template, item.Each.Run)
	} else if item.Each != nil {
		values = item.Each.values
	}
	whole := name{id: item.ID, line: item.at("id"), item: i, from: len(g.work), to: len(g.work) + max(1, len(values))}
	if whole.to > model.MaxWorkPerGraph {
		return tooManyItems(whole.line)
	}
	if err := g.declare(whole); err != nil {
		return err
	}
	if values == nil {
		return g.append(template, i, whole.line)
	}
	for n, value := range values {
		if err := g.addValue(template, value, i, item.atEntry("each", n)); err != nil {
			return err
		}
	}
	return nil
}

func tooManyItems(at line) error {
	return at.errorf("the plan passes the limit of %d items; split it", model.MaxWorkPerGraph)
}

func (g *graph) addValue(work model.Work, value string, item int, at line) error {
	if err := model.CheckID("a value of each", value); err != nil {
		return at.blame(err)
	}
	if work = work.For(value); work.Prompt != "" {
		if err := model.CheckText("with this value, the prompt", work.Prompt, model.MaxInstructionChars); err != nil {
			return at.blame(err)
		}
	}
	if err := g.declare(name{id: work.ID, line: at, item: item, from: len(g.work), to: len(g.work) + 1}); err != nil {
		return err
	}
	return g.append(work, item, at)
}

func (g *graph) append(work model.Work, item int, at line) error {
	for _, id := range work.AttemptIDs() {
		if err := g.declare(name{id: id, line: at, item: item, attempt: true}); err != nil {
			return err
		}
	}
	if g.textBytes += work.TextBytes(); g.textBytes > maxTextBytes {
		return at.errorf("with each written out, prompts and commands pass the limit of %d MiB; move shared text to a file in the repository", maxTextBytes>>20)
	}
	g.work = append(g.work, work)
	return nil
}

func (g *graph) declare(n name) error {
	if err := model.CheckID("id", n.id); err != nil {
		return n.line.blame(err)
	}
	key := fold(n.id)
	first, taken := g.names[key]
	switch {
	case !taken:
		g.names[key] = n
		return nil
	case first.id == n.id:
		return n.line.errorf("duplicate id %s, first used on line %d%s; rename one", g.describe(n), first.line, g.maker(first))
	}
	return n.line.errorf("id %s differs only by case or Unicode form from %s on line %d, and their branches could collide; rename one",
		g.describe(n), g.describe(first), first.line)
}

func (g *graph) describe(n name) string { return quote(n.id) + g.maker(n) }

// maker explains an id that is not written anywhere in the file.
func (g *graph) maker(n name) string {
	if item := g.items[n.item]; item.ID != n.id {
		key := "each"
		if n.attempt {
			key = "best_of"
		}
		return fmt.Sprintf(" (from the %s of %s)", key, quote(item.ID))
	}
	return ""
}

// link sets the needs of an item's work, and returns the items that they name.
func (g *graph) link(i int) (needed []int, err error) {
	item := &g.items[i]
	self := g.names[fold(item.ID)]
	var ids []string
	seen := map[int]bool{}
	for n, id := range item.Needs {
		need, known := g.names[fold(id)]
		if !known || norm.NFC.String(need.id) != norm.NFC.String(id) {
			return nil, item.atEntry("needs", n).errorf("%s needs %s, which is not in the plan; %s", quote(item.ID), quote(id), g.suggest(id))
		}
		if need.attempt {
			return nil, item.atEntry("needs", n).errorf("%s needs %s, which may lose; name %s, which stands for the winner", quote(item.ID), g.describe(need), quote(g.items[need.item].ID))
		}
		if g.needs += (self.to - self.from) * (need.to - need.from); g.needs > model.MaxNeedsPerUpdate {
			return nil, item.at("needs").errorf("with each written out, the plan passes the limit of %d needs; put one item between the two groups", model.MaxNeedsPerUpdate)
		}
		needed = append(needed, need.item)
		for w := need.from; w < need.to; w++ {
			if !seen[w] {
				seen[w] = true
				ids = append(ids, g.work[w].ID)
			}
		}
	}
	for w := self.from; w < self.to; w++ {
		g.work[w].Needs = slices.Clone(ids)
	}
	return needed, nil
}

func (g *graph) suggest(wrong string) string {
	var written, expanded []string
	for _, item := range g.items {
		written = append(written, item.ID)
	}
	for _, work := range g.work {
		if work.Item != "" {
			expanded = append(expanded, work.ID)
		}
	}
	return suggest(wrong, append(expanded, written...), "its items are "+model.List(written))
}

// path draws a cycle of items, leaving out the middle of a long one.
func (g *graph) path(cycle []int) string {
	const shown = 10
	var ids []string
	for _, i := range cycle {
		ids = append(ids, g.items[i].ID)
	}
	if len(ids) > 2*shown+1 {
		ids = slices.Replace(ids, shown, len(ids)-shown, fmt.Sprintf("(%d more)", len(ids)-2*shown))
	}
	return strings.Join(append(ids, ids[0]), " -> ")
}

// findCycle returns the nodes of one cycle in order, or nil.
func findCycle(edges [][]int) (cycle []int) {
	entered, cleared := make([]bool, len(edges)), make([]bool, len(edges))
	var path []int
	var reachesCycle func(node int) bool
	reachesCycle = func(node int) bool {
		if cleared[node] {
			return false
		}
		if entered[node] {
			cycle = path[slices.Index(path, node):]
			return true
		}
		entered[node], path = true, append(path, node)
		if slices.ContainsFunc(edges[node], reachesCycle) {
			return true
		}
		cleared[node], path = true, path[:len(path)-1]
		return false
	}
	for node := range edges {
		if reachesCycle(node) {
			break
		}
	}
	return cycle
}
