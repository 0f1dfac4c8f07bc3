package tui

import (
	"strings"

	"rouse/model"

	tea "charm.land/bubbletea/v2"
)

// binding is one row of the table that makes the keys, the footer, the help
// and the manual.
type binding struct {
	keys []string
	// label spells the keys for people, where the first alone would not do.
	label string
	group string
	help  string
	// hint is the word in the footer, which offers the keys that can act.
	hint func(*console) string
	// only limits a key that means different things in different panes.
	only func(*console) bool
	// unless says why the key cannot act, if it may be unable to.
	unless refusal
	act    action
}

type action func(c *console, key string) tea.Cmd

// refusal says why a key cannot act now, or returns "".
type refusal func(*console) string

func (b binding) appliesTo(c *console) bool { return b.only == nil || b.only(c) }

func (b binding) refusal(c *console) string {
	if b.unless == nil {
		return ""
	}
	return b.unless(c)
}

func (b binding) spelling() string {
	if b.label != "" {
		return b.label
	}
	return b.keys[0]
}

// bindings are in the footer's order of priority.
func bindings() (all []binding) {
	for _, group := range []struct {
		name     string
		bindings []binding
	}{
		{"Item", itemBindings()}, {"Review", reviewBindings()}, {"Graph", graphBindings()}, {"Wake", wakeBindings()}, {"Look", lookBindings()},
	} {
		for _, b := range group.bindings {
			b.group = group.name
			all = append(all, b)
		}
	}
	return all
}

func itemBindings() []binding {
	return []binding{
		{keys: keys("A"), hint: overruleHint, help: "Answer a request or a doubt, or overrule a review",
			unless: nobodyAsks, act: opens((*console).answerDialog)},
		{keys: keys("s"), hint: stopHint, help: "Stop the item and save its work",
			unless: itemGuard(model.Overview.CheckStop), act: opens((*console).stopItemDialog)},
		{keys: keys("r"), hint: says("retry"), help: "Retry the item", only: outsideWakes,
			unless: itemGuard(model.Overview.CheckRetry), act: sends((*console).retryItem)},
		{keys: keys("C"), hint: chooseHint, help: "Choose this attempt or alternative for the result",
			unless: notChoosable, act: sends((*console).choose)},
		{keys: keys("t"), hint: says("tell"), help: "Tell the item's agent something more",
			unless: itemGuard(model.Overview.CheckTell), act: opens((*console).tellItemForm)},
		{keys: keys("N"), hint: says("steer"), help: "Steer the running agent now, at its next tool call",
			unless: noLiveAgent, act: opens((*console).steerForm)},
		{keys: keys("i"), help: "Attach: take over in the agent's own program",
			unless: notAttachable, act: sends((*console).attach)},
		{keys: keys("x"), hint: says("drop"), help: "Drop the item and its dependents from the result", only: outsideWakes,
			unless: itemGuard(model.Overview.CheckDrop), act: opens((*console).dropDialog)},
		{keys: keys("!"), help: "Open a shell in the item's worktree",
			unless: noWorktree, act: sends((*console).openShell)},
		{keys: keys("a"), help: "Add an item",
			unless: graphGuard(model.Overview.CheckReopen), act: opens((*console).addItemForm)},
	}
}

func reviewBindings() []binding {
	return []binding{
		{keys: keys("v"), hint: whenClosed("review"), help: "Review the changes, item by item", unless: noChange, act: does((*console).beginReview)},
		{keys: keys("} {"), label: "} {", help: "Go to the next or previous item's change", unless: noItem, act: stepChange},
		{keys: keys("c"), help: "Comment on the diff's line, or edit the comment", unless: noLine, act: opens((*console).commentDialog)},
		{keys: keys("V"), help: "Read your comments, and send them to the agents", unless: noComment, act: opens((*console).commentsDialog)},
	}
}

func wakeBindings() []binding {
	return []binding{
		{keys: keys("w"), hint: whenInWakes("add wake"), help: "Add a wake for the supervisor",
			unless: graphGuard(model.Overview.CheckAddWake), act: opens((*console).addWakeForm)},
		{keys: keys("r"), hint: says("retry"), help: "Try the wake now, in Wakes", only: inWakes,
			unless: wakeGuard(model.Overview.CheckRetryWake), act: sends((*console).retryWake)},
		{keys: keys("x"), hint: says("cancel"), help: "Cancel the wake, in Wakes", only: inWakes,
			unless: wakeGuard(model.Overview.CheckCancelWake), act: opens((*console).cancelWakeDialog)},
	}
}

func graphBindings() []binding {
	open := graphGuard(model.Overview.CheckOpen)
	reopens := graphGuard(model.Overview.CheckReopen)
	return []binding{
		{keys: keys("p"), hint: pauseHint, help: "Pause or resume the graph", unless: open, act: sends((*console).togglePause)},
		{keys: keys("F"), hint: whenOpen("finish"), help: "Finish the graph, choosing its results", unless: reopens, act: opens((*console).finishPicker)},
		{keys: keys("S"), help: "Stop the graph for good", unless: open, act: opens((*console).stopGraphDialog)},
		{keys: keys("R"), help: "Retry all that failed, and check again",
			unless: graphGuard(model.Overview.CheckRetryAll), act: opens((*console).retryAllDialog)},
		{keys: keys("T"), help: "Tell the supervisor something",
			unless: graphGuard(model.Overview.CheckTellSupervisor), act: opens((*console).tellSupervisorForm)},
		{keys: keys("U"), help: "Sync: move the work to the tip of your branch", unless: reopens, act: opens((*console).syncDialog)},
		{keys: keys("D"), help: "Read the diff of the whole result",
			unless: noGraph, act: does(review)},
		{keys: keys("L"), hint: landHint, help: "Land the result, here or on another or a new branch",
			unless: graphGuard(model.Overview.CheckFinished), act: opens((*console).landDialog)},
	}
}

func lookBindings() []binding {
	return []binding{
		{keys: keys("up down k j"), label: "↑ ↓ k j", help: "Move, or scroll when zoomed", act: (*console).move},
		{keys: keys("pgup pgdown ctrl+u ctrl+d"), label: "pgup pgdn", help: "Move by a page", act: (*console).move},
		{keys: keys("home end g G"), label: "g G", help: "Go to the first or last row", act: (*console).move},
		{keys: keys("esc"), help: "Go back, or clear the filter or an error", act: does((*console).back)},
		{keys: keys("tab shift+tab"), hint: says("pane"), help: "Change pane; shift+tab goes back", unless: noGraph, act: stepPane},
		{keys: keys("1 2 3 4 5 6 7"), label: "1-7", help: "Go straight to a pane", unless: noGraph, act: jumpToPane},
		{keys: keys("/"), hint: says("filter"), help: "Filter by name, status, agent, worker or prompt", unless: noGraph, act: does(beginSearch)},
		{keys: keys("enter"), hint: enterHint, help: "Zoom the detail pane, or open the graph", unless: noGraph, act: does(enter)},
		{keys: keys("left right h l"), label: "← →", hint: tabHint, help: "Change between Info, Output, Diff and Check", act: stepTab},
		{keys: keys("K J"), label: "K J", help: "Scroll the detail pane",
			act: func(c *console, key string) tea.Cmd { return c.scrollDetail(distance(key, 0)) }},
		{keys: keys("o"), help: "Follow the item's or check's output, zoomed", unless: noOutput, act: does(func(c *console) { c.zoom(outputTab) })},
		{keys: keys("d"), hint: diffHint, help: "Read the item's diff, zoomed", unless: noItem, act: does(func(c *console) { c.zoom(diffTab) })},
		{keys: keys("] ["), label: "] [", help: "Go to the diff's next or previous file", unless: noDiff, act: stepFile},
		{keys: keys("n"), help: "Go to the next item that needs you", unless: nobodyNeedy, act: does((*console).selectNextNeedy)},
		{keys: keys("m"), help: "Read the host's answers again", act: opens((*console).messagesDialog)},
		{keys: keys("?"), help: "Show the keys", act: opens((*console).helpDialog)},
		{keys: keys("q"), help: "Quit; asks what to do with live work", act: sends((*console).quit)},
		{keys: keys("ctrl+c"), help: "Interrupt at once", act: sends((*console).interrupt)},
	}
}

func keys(spaced string) []string { return strings.Fields(spaced) }

func sends(f func(*console) tea.Cmd) action {
	return func(c *console, _ string) tea.Cmd { return f(c) }
}

func does(f func(*console)) action {
	return func(c *console, _ string) tea.Cmd { f(c); return nil }
}

func opens(f func(*console) dialog) action { return does(func(c *console) { c.dialog = f(c) }) }

func inWakes(c *console) bool { return c.panes.focused == wakesPane }

func outsideWakes(c *console) bool { return !inWakes(c) }
