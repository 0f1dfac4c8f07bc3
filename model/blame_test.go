package model_test

import (
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func TestAFailureThatNamesAFileSparesThoseWhoOnlyShareItsFolder(t *testing.T) {
	b := newBench(t, checked)
	b.fails = func(commit string) *Failure {
		if has(commit, "core") {
			return &Failure{Headline: "undefined", Digest: "x", Files: []string{"cmp/sort.go"}}
		}
		return nil
	}
	b.add(agent("core"), agent("sort", "core"), agent("beside", "core"))
	b.succeed("core")
	b.endWith("sort", Record{Outcome: RunSucceeded}, "cmp/sort.go")
	b.endWith("beside", Record{Outcome: RunSucceeded}, "cmp/options.go")
	var asked []string
	for b.merge(); b.HasReady(); b.merge() {
		b.do(b.Admit)
		asked = append(asked, b.endWith(b.LiveClaims()[0].WorkID, Record{Outcome: RunSucceeded}).WorkID)
	}
	same(t, asked, []string{"sort", "core"})
}
