package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rouse/model"
	"rouse/model/prompt"
)

func TestOnlyTheRootMayUseAGraphsTools(t *testing.T) {
	t.Parallel()
	r := newSupervisedRig(newRig(t), "")
	r.part("a", `rouse __tool view {} 2>"$T/refusal"; (unset ROUSE_RUN; rouse __tool view {} 2>>"$T/refusal"); echo a >a`)
	root, other := r.caller("s"), r.caller("other")
	empty := root.view(`{"graphId":"g"}`)
	if empty.Revision != 0 || len(empty.Work)+len(empty.Records) > 0 || empty.Omitted != (prompt.Omitted{}) || empty.NextCursor != "" {
		t.Errorf("a graph with no rows reads %+v", empty)
	}
	equal(t, "the default agent", empty.Agents[0], "operator")
	root.refused("yield", `{}`, "[nothing_to_yield] ")

	root.update(`{"graphId":"g","addWork":[{"workId":"a","instruction":"do"}]}`)
	other.refused("view", `{"graphId":"g"}`, "[not_root_session] ")
	other.refused("yield", `{"graphId":"g"}`, "[not_root_session] ")
	other.refused("update", `{"graphId":"g","finish":{}}`, "[not_root_session] ")
	r.untilItem("g", "a", model.Succeeded)
	equal(t, "refusals of the operator", strings.Count(r.scratch("refusal"), "[not_root_session] you are an operator"), 2)
	r.contains(root.yield(`{}`).Warning, "rouse session add s")

	root.update(`{"graphId":"h","addWork":[{"workId":"b","instruction":"do"}]}`)
	root.refused("update", `{"finish":{}}`, "[invalid_input] ", "h, g", "graphId")
}

func TestAnUpdateIsStoredOnceOrRefusedWhole(t *testing.T) {
	t.Parallel()
	r := newSupervisedRig(newRig(t), "")
	c := r.caller("s")
	const good = `{"workId":"ok","instruction":"do"}`
	c.refused("update", `{"addWork":[`+good+`,{"instruction":"do","agentId":"nobody"}]}`, `[invalid_input] there is no agent "nobody"`, "operator")
	equal(t, "graphs", strings.TrimSpace(r.rouse("status", "--json")), "[]")

	const keyed = `{"graphId":"g","idempotencyKey":%q,"addWork":[{"instruction":%q}]}`
	first := c.update(fmt.Sprintf(keyed, "one", "do")).Update
	again := c.update(fmt.Sprintf(keyed, "one", " do ")).Update
	equal(t, "created", fmt.Sprint(first.Created, again.Created, again.Revision, again.WorkIDs), fmt.Sprint(true, false, 1, first.WorkIDs))
	equal(t, "a made-up id", len(strings.TrimPrefix(first.WorkIDs[0], "graph_work_")), 32)
	c.refused("update", fmt.Sprintf(keyed, "one", "do otherwise"), "[schedule-update-conflict] ", "new key")
	equal(t, "revision under another key", c.update(fmt.Sprintf(keyed, "two", "do")).Update.Revision, 2)

	for _, bad := range []string{
		`"addWork":[` + good + `,{"instruction":"do","replaces":"unknown"}]`,
		`"addWork":[` + good + `,{"instruction":"do","needs":["unknown"]}]`,
		`"addWork":[` + good + `,{"instruction":"do","inputIds":["unknown"]}]`,
		`"addWork":[` + good + `,{"instruction":"do","operatorId":"unknown"}]`,
		`"addWork":[` + good + `],"stop":[{"targetId":"unknown","reason":"no"}]`,
		`"finish":{"resultIds":["unknown"]}`,
	} {
		c.refused("update", "{"+bad+"}", "[invalid_input] ", `"unknown"`)
	}
	c.refused("view", `{"cursor":"work:unknown"}`, "[invalid_input] ")
	equal(t, "revision", c.view(`{}`).Revision, 2)

	c.update(`{"stop":[{"targetId":"s","reason":"enough"}]}`)
	equal(t, "status", r.status("g").Status, model.GraphStopped)
	c.refused("yield", `{}`, "[graph_closed] ")
}

func TestASupervisorFollowsUpReplacesStopsAndFinishes(t *testing.T) {
	t.Parallel()
	r := newSupervisedRig(newRig(t), "check: echo all is well")
	r.part("broken", "exit 1")
	r.part("a", "echo a >a; echo first answer")
	r.part("slow", "read _ <$T/slow")
	slow := r.gate("slow")
	c := r.caller("s")
	c.update(`{"graphId":"g","addWork":[{"workId":"a","instruction":"do","merge":true},{"workId":"slow","instruction":"do","needs":["a"]},
		{"workId":"broken","instruction":"do"},{"workId":"after","instruction":"do","needs":["broken"]}]}`)
	slow.reached()
	r.untilItem("g", "after", model.Blocked)
	r.untilItem("g", "a", model.Succeeded)
	c.refused("update", `{"finish":{"resultIds":["slow"]}}`, "[invalid_input] slow is running")

	page := c.view(`{"workId":"a"}`)
	equal(t, "detail", fmt.Sprint(strings.TrimSpace(page.Detail.Summary), page.Detail.ChangedFiles), "first answer[a]")
	c.update(`{"stop":[{"targetId":"a","reason":"enough","cascadeDownstream":true}]}`)
	c.update(fmt.Sprintf(`{"addWork":[
		{"workId":"mended","instruction":"do","replaces":"broken"},
		{"workId":"more","instruction":"and more","operatorId":%q},{"workId":"yet","instruction":"yet more","operatorId":"a"},
		{"workId":"reader","instruction":"do","inputIds":[%q],"merge":false}]}`, page.Work[0].OperatorID, page.Work[0].RecordID))
	s := r.until("g", func(s status) bool { return s.Tally.Succeeded == 6 })
	r.expect(s, "a:succeeded slow:stopped broken:superseded after:succeeded")
	equal(t, "the follow-up's tree", s.item("yet").Worktree, s.item("a").Worktree)
	r.contains(r.scratch("prompt.reader.1"), "first answer")

	const finish = `{"idempotencyKey":"end","finish":{"resultIds":["yet","after"],"reason":"done"}}`
	equal(t, "closed", c.update(finish).Graph.Closed, true)
	equal(t, "a repeated finish is new", c.update(finish).Update.Created, false)
	equal(t, "result", r.filesOf("rouse/g/result"), "README a after mended more yet")
	equal(t, "an item of the finished graph", c.view(`{"workId":"yet"}`).Work[0].Merged, true)
}

func TestWorkMayCiteOnlyWhatAnEarlierFinishSelected(t *testing.T) {
	t.Parallel()
	r := newSupervisedRig(newRig(t), "")
	r.part("kept", "echo the kept answer")
	c := r.caller("s")
	c.update(`{"graphId":"g","addWork":[{"workId":"kept","instruction":"do"},{"workId":"left","instruction":"do"}]}`)
	s := r.until("g", func(s status) bool { return s.Tally.Succeeded == 2 })
	const cite = `{"addWork":[{"workId":"next","instruction":"do","selectedResultInputs":[{"sourceGraphId":"g","resultId":%q}]}]}`
	c.refused("update", fmt.Sprintf(cite, "kept"), "[invalid_input] ")
	c.update(`{"finish":{"resultIds":["kept"]}}`)

	c.refused("update", fmt.Sprintf(cite, s.item("left").RecordID), "[invalid_input] ")
	r.caller("other").refused("update", fmt.Sprintf(cite, "kept"), "[invalid_input] ", "not an earlier graph of yours")
	next := c.update(fmt.Sprintf(cite, s.item("kept").RecordID)).Graph.GraphID
	r.untilItem(next, "next", model.Succeeded)
	r.contains(r.scratch("prompt.next.1"), "the kept answer")
}

func TestOutsideARepositoryTheToolsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.callerOf("-C", r.T+"/home", "mcp").refused("view", `{}`, "[agent-graph-unavailable] ", "repository")
}
