package acp

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/harness"
	"rouse/harness/jsonrpc"
	"rouse/model"
)

func TestOnlyWorkInTheTreeAndOwnToolsGoUnasked(t *testing.T) {
	tree, elsewhere := t.TempDir(), t.TempDir()
	if err := errors.Join(os.Symlink(elsewhere, filepath.Join(tree, "out")), os.Symlink("../new", filepath.Join(tree, "dangling"))); err != nil {
		t.Fatal(err)
	}
	const allowed, asked, denied = "allowed", "asked", "denied"
	for call, want := range map[string]struct{ operator, supervisor string }{
		`{"kind":"edit","locations":[{"path":"TREE/new/a"}]}`: {allowed, denied},
		`{"kind":"read","locations":[{"path":"a"}]}`:          {allowed, allowed},
		`{"kind":"search","locations":[{"path":"TREE"}]}`:     {allowed, allowed},
		`{"kind":"edit"}`: {asked, denied},
		`{"kind":"edit","locations":[{"path":"a"}],"content":[{"path":"/b"}]}`:    {asked, denied},
		`{"kind":"edit","locations":[{"path":"TREE/.git"}]}`:                      {asked, denied},
		`{"kind":"edit","locations":[{"path":"dangling"}]}`:                       {asked, denied},
		`{"kind":"read","locations":[{"path":"TREE/out/a"}]}`:                     {asked, asked},
		`{"kind":"read","locations":[{"path":"TREE-2/a"}]}`:                       {asked, asked},
		`{"kind":"read","locations":[{"path":"new/../../a"}]}`:                    {asked, asked},
		`{"kind":"read","locations":[{"path":"~/a"}]}`:                            {asked, asked},
		`{"kind":"execute","locations":[{"path":"TREE"}]}`:                        {asked, asked},
		`{"kind":"other","title":"yield_agent_graph (rouse MCP Server)"}`:         {asked, allowed},
		`{"name":"mcp__rouse__view_agent_graph","title":"Look"}`:                  {asked, allowed},
		`{"name":"publish","title":"rouse_view_agent_graph"}`:                     {asked, asked},
		`{"kind":"execute","rawInput":{"command":"make *"}}`:                      {allowed, asked},
		`{"kind":"execute","rawInput":{"command":"make all"}}`:                    {asked, asked},
		`{"kind":"execute","title":"make *"}`:                                     {asked, asked},
		`{"title":"mcp__rouse__update_agent_graph"}`:                              {asked, allowed},
		`{"kind":"execute","title":"rouse_view_agent_graph"}`:                     {asked, asked},
		`{"kind":"other","title":"yield_agent_graph (another rouse MCP Server)"}`: {asked, asked},
	} {
		for supervisor, want := range map[bool]string{false: want.operator, true: want.supervisor} {
			var transcript strings.Builder
			s := stream{running: t.Context(), saved: memory{Dir: tree}, calls: map[string]*toolCall{}}
			s.record = &harness.TurnRecord{Dir: t.TempDir(), Transcript: &transcript, Stderr: io.Discard}
			s.turn.Checks = []string{"make *"}
			if s.turn.Agent.AskWait = time.Nanosecond; supervisor {
				s.turn.Tools = []string{"rouse"}
			}
			got := denied
			if s.allows(s.call([]byte(strings.ReplaceAll(call, "TREE", tree)))) {
				got = allowed
			} else if transcript.Len() > 0 {
				got = asked
			}
			if got != want {
				t.Errorf("%s (supervisor: %v) is %s, want %s", call, supervisor, got, want)
			}
		}
	}
}

func TestOnlyAProvidersErrorIsJudgedByItsWords(t *testing.T) {
	for refusal, want := range map[string]model.TurnEnd{
		`{"code":-32603,"message":"Internal error: Too Many Requests","data":{"errorName":"APIError"}}`: model.TurnLimited,
		`{"code":-32603,"message":"cannot read quota.go: unauthorized"}`:                                model.TurnFailed,
		`{"code":-32603,"data":{"errorName":"ContextOverflowError"}}`:                                   model.TurnOverflowed,
		`{"code":-32000,"message":"Authentication required"}`:                                           model.TurnLoggedOut,
	} {
		var err jsonrpc.Error
		if err := json.Unmarshal([]byte(refusal), &err); err != nil {
			t.Fatal(err)
		}
		if got, _ := errors.AsType[*harness.TurnError](classify(&err, 0)); got.End != want {
			t.Errorf("%s ends as %s, want %s", refusal, got.End, want)
		}
	}
}

func TestCostLeavesOutEarlierTurns(t *testing.T) {
	s := stream{turn: model.Turn{Home: t.TempDir()}, saved: memory{Session: "s", USD: 2}, costBefore: 2}
	s.saved.Dir, _ = os.Getwd()
	s.record = &harness.TurnRecord{Dir: t.TempDir()}
	s.read([]byte(`{"sessionUpdate":"usage_update","cost":{"amount":2.5,"currency":"USD"}}`))
	s.read([]byte(`{"sessionUpdate":"usage_update","cost":{"amount":9,"currency":"EUR"}}`))
	if report, err := harness.ReadReport(s.record.Dir); report.Usage.USD != 0.5 {
		t.Errorf("the turn cost %v (%v), want 0.5", report.Usage.USD, err)
	}
	if next, err := recall(model.Turn{Home: s.turn.Home, Conversation: "s"}); next.USD != 2.5 {
		t.Errorf("the next turn starts from %v (%v), want 2.5", next.USD, err)
	}
}

func TestCachedTokensArePricedOnceHoweverTheyAreCounted(t *testing.T) {
	for _, usage := range []string{
		`{"inputTokens":3000000,"cachedReadTokens":2000000,"outputTokens":1000000,"totalTokens":4000000}`,
		`{"inputTokens":1000000,"cachedReadTokens":2000000,"outputTokens":1000000,"totalTokens":4000000}`,
	} {
		if got := priceOf(harness.Parse[sdk.Usage]([]byte(usage)), model.Price{Input: 10, Cached: 1, Output: 100}); got != 112 {
			t.Errorf("%s costs %v, want 112", usage, got)
		}
	}
}
