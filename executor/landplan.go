package executor

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// planSteps splits the way from onto to the tree final into one step for each
// piece. A piece that does not merge by itself joins the step that brings it.
func (m merger) planSteps(ctx context.Context, l Landing, onto commit, final string) (steps []step, err error) {
	h, err := readHistory(ctx, m.git, l.From, l.Result)
	if err != nil {
		return nil, err
	}
	order, messages := landingOrder(h, l)
	merged := set{}
	for _, id := range order {
		next, err := m.merge(ctx, onto.id, id)
		if err != nil {
			return nil, err
		}
		if len(next.conflicts) > 0 {
			continue
		}
		var brought []string
		for _, c := range h.since(merged, id) {
			merged[c.id], brought = true, append(brought, messages[c.id]...)
		}
		if next.tree != onto.tree {
			steps = append(steps, step{next.tree, fold(brought)})
		}
		if onto, err = next.write(ctx, m.git, "Plan a landing"); err != nil {
			return nil, err
		}
	}
	if onto.tree == final {
		return steps, nil
	}
	var rest []string
	for _, id := range slices.DeleteFunc(order, merged.has) {
		rest = append(rest, messages[id]...)
	}
	return append(steps, step{final, cmp.Or(fold(rest), l.Message)}), nil
}

// landingOrder finds the commits of the result that bring the pieces, with
// their messages. They keep the order given, except that none comes before one
// that it contains.
func landingOrder(h history, l Landing) (order []string, messages map[string][]string) {
	bringer := map[string]string{}
	for _, c := range h.since(nil, l.Result) {
		for _, id := range c.standsFor() {
			bringer[id] = cmp.Or(bringer[id], c.id)
		}
	}
	var given []string
	messages = map[string][]string{}
	for _, piece := range l.Pieces {
		if id := bringer[piece.Commit]; id != "" && piece.Commit != piece.Base {
			given, messages[id] = append(given, id), append(messages[id], cmp.Or(piece.Message, piece.Name))
		}
	}
	for _, c := range h.since(nil, given...) {
		if len(messages[c.id]) > 0 {
			order = append(order, c.id)
		}
	}
	return order, messages
}

// fold joins the messages of pieces that share a commit. The last one leads,
// since it is the piece that made the others fit.
func fold(messages []string) string {
	if len(messages) == 0 {
		return ""
	}
	last := len(messages) - 1
	return strings.Join(append([]string{messages[last]}, messages[:last]...), "\n\n")
}
