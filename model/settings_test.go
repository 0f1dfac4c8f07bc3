package model_test

import (
	"testing"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func (b *bench) configure(change func(*Settings)) {
	b.Helper()
	settings := b.Header().Settings
	change(&settings)
	b.do(func() { b.Configure(settings, false) })
}

func TestOnlyAnExplicitlyEmptyCheckTakesTheCheckAway(t *testing.T) {
	b := newBench(t, checked, func(s *Settings) { s.Setup = "install" })
	b.add(agent("a"), agent("b"))
	b.succeed("a")
	silent := b.Header().Settings
	silent.Check, silent.Setup, silent.Jobs = "", "", 9

	b.do(func() { same(t, b.Configure(silent, false), []string{"jobs"}) })
	h := b.Header()
	same(t, []any{h.Settings.Check, h.Settings.Setup, h.Result.Check}, []any{"test", "install", CheckPassed})

	b.do(func() { same(t, b.Configure(silent, true), []string{"setup", "check"}) })
	h = b.Header()
	same(t, []any{h.Settings.Check, h.Result.Check}, []any{"", CheckNone})
}

func TestANewCheckIsRunOnWhatHadPassedTheOldOne(t *testing.T) {
	b := newBench(t, checked)
	b.add(agent("a"), agent("b"))
	b.succeed("a")
	b.configure(func(s *Settings) { s.Check = "stricter" })
	b.failsWith("a")
	b.merge()
	same(t, []any{b.Header().Result.Check, b.Overview().Needs.Code}, []any{CheckFailed, RedTip})
}

func TestAChangeOfRepairsDecidesNothingAgain(t *testing.T) {
	for name, check := range map[string]struct{ graphs, own string }{"the graph's check": {graphs: "test"}, "its own check": {own: "lint"}} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, func(s *Settings) { s.Check, s.Repairs = check.graphs, 1 })
			b.fails = func(commit string) *Failure {
				if commit == "base" {
					return nil
				}
				return &Failure{Headline: "FAIL TestX"}
			}
			b.add(with(agent("a"), func(w *Work) { w.Check = check.own }))
			b.succeed("a")

			b.configure(func(s *Settings) { s.Repairs = 0 })
			b.restart()
			same(t, b.claim("a").Purpose, RepairRun)
			b.succeed("a")
			b.stands("a:failed")

			b.configure(func(s *Settings) { s.Repairs = 5 })
			b.restart()
			b.do(b.Admit)
			b.stands("a:failed")
		})
	}
}
