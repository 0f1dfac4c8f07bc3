package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/api"
	"rouse/internal/mcp"
	"rouse/model"
	"rouse/model/prompt"
)

// recorder is a host that keeps the updates that reach it.
type recorder struct {
	api.Host
	changes []api.Change
}

func (r *recorder) Schedule(_ context.Context, request api.ScheduleRequest) (api.Scheduled, error) {
	r.changes = append(r.changes, request.Change)
	return api.Scheduled{}, nil
}

func connect(t *testing.T, host api.Host, hostErr error) *sdk.ClientSession {
	t.Parallel()
	near, far := sdk.NewInMemoryTransports()
	server := mcp.NewServer(mcp.Options{Connect: func() (api.Host, string, error) { return host, "", hostErr }})
	_, serverErr := server.Connect(t.Context(), far, nil)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err = errors.Join(err, serverErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

// refusal is empty for a call that succeeds.
func refusal(t *testing.T, session *sdk.ClientSession, tool, input string) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(input)})
	if err != nil {
		t.Fatal(err)
	}
	if !result.IsError {
		return ""
	}
	return result.Content[0].(*sdk.TextContent).Text
}

func TestWithNoHostTheToolsAndGuidanceAreStillThere(t *testing.T) {
	session := connect(t, nil, errors.New("no repository here"))
	listed, err := session.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 3 {
		t.Fatalf("listed %+v: %v", listed, err)
	}
	for _, tool := range listed.Tools {
		if got := refusal(t, session, tool.Name, "{}"); got != "[agent-graph-unavailable] no repository here" {
			t.Errorf("%s: %q", tool.Name, got)
		}
		if schema, _ := json.Marshal(tool.InputSchema); strings.Contains(string(schema), `"null"`) {
			t.Errorf("some providers refuse the schema of %s: %s", tool.Name, schema)
		}
	}
	offered, err := session.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: "orchestration:graph"})
	if err != nil || offered.Messages[0].Content.(*sdk.TextContent).Text != prompt.Guidance || session.InitializeResult().Instructions != prompt.Guidance {
		t.Errorf("the guidance is missing: %v", err)
	}
}

// list joins n entries, each with its number in place of #.
func list(n int, entry string) string {
	entries := make([]string, n)
	for i := range entries {
		entries[i] = strings.ReplaceAll(entry, "#", fmt.Sprint(i))
	}
	return "[" + strings.Join(entries, ",") + "]"
}

func item(fields string) string { return `{"addWork":[{"instruction":"do",` + fields + `}]}` }

func TestEachLimitAdmitsItsValueAndRefusesOneMore(t *testing.T) {
	session := connect(t, &recorder{}, nil)
	for _, c := range []struct {
		limit int
		input func(n int) string
	}{
		{32, func(n int) string { return `{"addWork":` + list(n, `{"instruction":"do"}`) + `}` }},
		{64, func(n int) string { return item(`"needs":["n"],"inputIds":` + list(n-1, `"i#"`)) }},
		{64, func(n int) string {
			const cite = `{"instruction":"do","selectedResultInputs":%s}`
			result := `{"sourceGraphId":"g","resultId":"r#"}`
			return fmt.Sprintf(`{"addWork":[`+cite+`,`+cite+`]}`, list(40, result), list(n-40, result))
		}},
		{60000, func(n int) string { return `{"addWork":[{"instruction":" ` + strings.Repeat("é", n) + ` "}]}` }},
		{20, func(n int) string { return `{"stop":` + list(n, `{"targetId":"w#","reason":"no"}`) + `}` }},
		{64, func(n int) string { return `{"finish":{"resultIds":` + list(n, `"r#"`) + `}}` }},
		{4000, func(n int) string { return `{"finish":{"reason":"` + strings.Repeat("x", n) + `"}}` }},
		{8, func(n int) string { return item(fmt.Sprint(`"bestOf":`, n)) }},
		{256, func(n int) string { return item(`"review":"` + strings.Repeat("x", n) + `"`) }},
		{256, func(n int) string { return item(`"workId":"` + strings.Repeat("x", n) + `"`) }},
	} {
		at, past := refusal(t, session, "update_agent_graph", c.input(c.limit)), refusal(t, session, "update_agent_graph", c.input(c.limit+1))
		if at != "" || !strings.HasPrefix(past, "[invalid_input] ") || !strings.Contains(past, fmt.Sprint(c.limit)) {
			t.Errorf("%.60s: at the limit %q, past it %q", c.input(c.limit), at, past)
		}
	}
}

func TestABadCallIsToldHowToMendIt(t *testing.T) {
	session := connect(t, nil, nil)
	for _, c := range []struct{ tool, input, want string }{
		{"update", `{}`, "the update is empty"},
		{"update", `{"operation":"stop","finish":{}}`, "the update is empty"},
		{"update", `{"add_work":[]}`, `unknown field "add_work"`},
		{"update", `{"addWork":"[]"}`, "addWork cannot be a JSON string"},
		{"update", `{"addWork":[{"instruction":"do"}],"finish":{}}`, "cannot both add work and finish"},
		{"update", `{"addWork":[{"instruction":"do"},{"instruction":" "}]}`, "addWork[1]: instruction is empty"},
		{"update", `{"addWork":[{"instruction":"a\u0000b"}]}`, "control character"},
		{"update", `{"stop":[{"targetId":"a"}]}`, "reason of a stop is empty"},
		{"update", item(`"needs":"a"`), "needs cannot be a JSON string"},
		{"update", item(`"needs":["a","a"]`), `needs names "a" twice`},
		{"update", item(`"when":"later"`), "one of succeeded, settled"},
		{"update", item(`"agentId":"a","operatorId":"b"`), "only one of"},
		{"update", item(`"targetKind":"existing_operator","agentId":"a"`), "operatorId is empty"},
		{"update", item(`"workId":"a","replaces":"a"`), "cannot replace itself"},
		{"update", item(`"replacementMode":"replace"`), "replaces must name"},
		{"update", item(`"inputIds":["r"],"selectedResultInputs":[{"sourceGraphId":"g","resultId":"r"}]`), "cannot be both"},
		{"update", item(`"bestOf":-1`), "bestOf must be from 1 to 8"},
		{"update", item(`"bestOf":["claude","codex"]`), "bestOf cannot be a JSON array"},
		{"update", item(`"review":true`), "review cannot be a JSON bool"},
		{"yield", `{"wakeOn":"never"}`, "one of quiet, any"},
		{"yield", `{"dueInMs":-1}`, "must be positive"},
		{"view", `[]`, "the input cannot be a JSON array"},
	} {
		if got := refusal(t, session, c.tool+"_agent_graph", c.input); !strings.HasPrefix(got, "[invalid_input] ") || !strings.Contains(got, c.want) {
			t.Errorf("%s %s: got %q, want %q", c.tool, c.input, got, c.want)
		}
	}
}

func TestOnlyWhatTheChoicesSelectIsKept(t *testing.T) {
	host := &recorder{}
	refused := refusal(t, connect(t, host, nil), "update_agent_graph", `{"operation":"add_work","finish":{},"addWork":[{
		"targetKind":"new_preset","subagentId":"preset","agentId":"stray","operatorId":"stray","instruction":"  do  ",
		"run":"rm -rf .","check":"true","replaces":"old","replacementMode":"none","needs":["b","a"],"merge":false}]}`)
	want := []api.Change{{Add: []api.NewWork{{Work: model.Work{Agent: "preset", Prompt: "do", Needs: []string{"a", "b"}, Merge: model.MergeNever}}}}}
	if !reflect.DeepEqual(host.changes, want) {
		t.Errorf("got %+v %s, want %+v", host.changes, refused, want)
	}
}

func TestOneAttemptIsNoContest(t *testing.T) {
	host := &recorder{}
	refused := refusal(t, connect(t, host, nil), "update_agent_graph", `{"addWork":[{"instruction":"do","bestOf":1,"review":"codex"},{"instruction":"do","bestOf":2}]}`)
	want := []api.Change{{Add: []api.NewWork{{Work: model.Work{Prompt: "do", Review: "codex"}}, {Work: model.Work{Prompt: "do", BestOf: []string{"", ""}}}}}}
	if !reflect.DeepEqual(host.changes, want) {
		t.Errorf("got %+v %s, want %+v", host.changes, refused, want)
	}
}
