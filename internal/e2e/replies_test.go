package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"rouse/internal/testkit/lab"
	"rouse/model"
	"rouse/model/prompt"
)

// longWork is an update of 20 items with long instructions.
func longWork(stem string) string {
	var items []string
	for i := range 20 {
		items = append(items, fmt.Sprintf(`{"workId":"%s-%d","instruction":%q}`, stem, i, strings.Repeat("Use the new logger. ", 75)))
	}
	return `{"addWork":[` + strings.Join(items, ",") + `]}`
}

func (c caller) fitting(tool, input string) string {
	c.Helper()
	text, err := callTool(c.session, tool, input)
	if c.must(err); len(text) > prompt.MaxReplyBytes {
		c.Fatalf("%s gave %d bytes", tool, len(text))
	}
	return text
}

func TestRepliesFitAndTheirPagesLeadThroughAllOfALargeGraph(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.addSession(model.SessionBusy)
	r.rouse("run", "--detach", "--session", "s", r.plan("work: [{id: long, run: 'yes \"<é>\" | head -3000'}]"))
	summary := r.untilItem("g", "long", model.Succeeded).item("long").Summary
	r.rouse("pause", "g")
	c := r.caller("s")
	for i := range 50 {
		c.fitting("update", longWork(fmt.Sprint("w", i)))
	}
	follow := func(input string, each func(prompt.Page)) {
		for input != `{"cursor":""}` {
			c.fitting("view", input)
			page := c.view(input)
			each(page)
			input = fmt.Sprintf(`{"cursor":%q}`, page.NextCursor)
		}
	}
	items, joined := 0, ""
	follow(`{}`, func(page prompt.Page) { items += len(page.Work) })
	follow(`{"workId":"long"}`, func(page prompt.Page) { joined += page.Detail.Summary })
	equal(t, "items", items, 1001)
	equal(t, "the summary is whole", joined == summary && len(joined) > 14_000, true)
}

func TestRealSupervisorsGetEachReplyWhole(t *testing.T) {
	eachAgent(t, func(r realRig, agent string) {
		r.write("rouse.yaml", "agent: op\n"+lab.Settings()+`  op: {harness: command, command: [sh, -c, "yes Updated the callers. | head -40"]}`+"\n")
		ended := lab.NewGate()
		r.On("Furnish the house", lab.Call("update_agent_graph", longWork("a")), lab.Call("update_agent_graph", longWork("b")),
			lab.Call("view_agent_graph", `{}`).After(ended), finishes[0], finishes[1])
		r.rouse("run", "--detach", "--goal", "Furnish the house", "--graph", "g", "--supervisor", agent)
		r.until("g", func(s status) bool { return s.Tally.Succeeded == 40 })
		ended.Open()
		r.rouse("wait", "g")
		requests := r.Requests()
		results := requests[len(requests)-1].Results
		equal(r, "replies", len(results), 4)
		for i, result := range results {
			var page prompt.Page
			err := json.NewDecoder(strings.NewReader(result[max(strings.Index(result, `{"graphId"`), 0):])).Decode(&page)
			if err != nil || len(page.Work) < 8 || len(page.Work)+page.Omitted.Work != page.Tally.Total || strings.Contains(result, " truncated") {
				r.Errorf("reply %d lists %d items (%v): %s", i, len(page.Work), err, model.Head(result, 600))
			}
		}
	})
}

func TestAnAgentsInputsAreInItsOwnFolderAndInNoCommit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	const reads = `case $ROUSE_INPUTS in "$PWD"/*) grep -o "the answer" "$ROUSE_INPUTS";; esac`
	r.part("b", reads+"; touch b; git add -f .; git commit -qm all")
	r.part("c", reads)
	r.rouse("run", r.plan("work: [{id: a, run: echo the answer}, {id: b, needs: a, prompt: do}, {id: c, needs: a, prompt: do, worktree: false}]"))
	s := r.status("g")
	equal(t, "what they read", s.item("b").Summary+", "+s.item("c").Summary, "the answer, the answer")
	equal(t, "result", r.filesOf("rouse/g/result"), "README b")
}

func TestRealOperatorsReadTheirInputsWithoutAsking(t *testing.T) {
	eachAgent(t, func(r realRig, agent string) {
		inputs := model.HandoutFolder + "/" + model.InputsFile
		read := map[string]lab.Reply{
			"claude":   lab.Own("Read", fmt.Sprintf(`{"file_path":%q}`, inputs)),
			"opencode": lab.Own("read", fmt.Sprintf(`{"filePath":%q}`, inputs)),
		}
		reply, hasTool := read[agent]
		if !hasTool {
			reply = lab.Run(`cat "$ROUSE_INPUTS"`)
		}
		r.On("read your inputs", reply, lab.Say("Read them.\n"+model.NoChangeLine))
		r.rouse("run", r.plan("work: [{id: a, run: echo the answer}, {id: b, needs: a, prompt: Please read your inputs., agent: "+agent+"}]"))
		r.contains(r.Requests()[1].Results[0], "the answer")
	})
}
