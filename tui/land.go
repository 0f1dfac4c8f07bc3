package tui

import (
	"cmp"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"rouse/model"
	"rouse/model/words"
)

func (c *console) landDialog() dialog {
	b, o := &c.board, c.graphOrder(model.DoLand, "Landing")
	body := prose(plain, fmt.Sprintf("This merges %s (%s) into %s. If that has moved, the merge is checked again first.",
		b.Result.Branch, words.Verdict(b.Result), cmp.Or(b.BaseBranch, "the branch it began on"))+
		onlyIf(b.Landed != "", " It has landed before, as "+model.ShortCommit(b.Landed)+", so only what that branch lacks is added."))
	if b.Behind > 0 {
		body = append(body, prose(warn, "\n"+words.Behind(b.Overview)+". A new branch would lack that, unless you sync first with U.")...)
	}
	if n := len(c.comments.in(b.GraphID)); n > 0 {
		body = append(body, prose(warn, "\nYou have not sent "+model.Count(n, "comment")+"; V does that.")...)
	}
	squash := c.newForm("Land "+b.GraphID+" as one commit", "land", func(values []string) (order, error) {
		squashed := o
		squashed.Squash, squashed.Text = true, values[0]
		return squashed, nil
	}, textField("Message", "leave empty for the default"))
	opening := func(key, label string, d dialog) choice {
		return choice{keys(key), label, func() tea.Cmd { c.dialog = d; return nil }}
	}
	return ask("Land "+b.GraphID+"?", body,
		c.sending("y", "a commit per item", o),
		opening("s", "squash", squash),
		opening("b", "on a new branch", c.landForm("a new branch", "a name for it; your checkout stays as it is", o, func(o *order, name string) { o.Branch = name })),
		opening("o", "on another branch", c.landForm("another branch", "one that you have", o, func(o *order, name string) { o.Onto = name })),
		choice{keys: keys("esc n q"), label: "cancel"})
}

func (c *console) landForm(where, placeholder string, o order, name func(*order, string)) dialog {
	const squashed, skipped = "one for all", "skip them"
	return c.newForm("Land "+o.GraphID+" on "+where, "land", func(values []string) (order, error) {
		name(&o, values[0])
		o.Squash, o.NoVerify = values[1] == squashed, values[2] == skipped
		return o, model.CheckText("the branch's name", values[0], model.MaxIDChars)
	}, textField("Branch", placeholder),
		&field{label: "Commits", options: []string{"one per item", squashed}},
		&field{label: "Hooks", options: []string{"run them", skipped}})
}
