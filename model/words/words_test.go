package words

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rouse/model"
)

// reasonCodes reads the constants from the model's source, so that none can be forgotten.
func reasonCodes(t *testing.T) map[string]model.ReasonCode {
	codes := map[string]model.ReasonCode{}
	paths, _ := filepath.Glob("../*.go")
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, isSpec := node.(*ast.ValueSpec)
			if !isSpec {
				continue
			}
			if kind, isNamed := spec.Type.(*ast.Ident); isNamed && kind.Name == "ReasonCode" && len(spec.Values) > 0 {
				code, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
				codes[spec.Names[0].Name] = model.ReasonCode(code)
			}
		}
	}
	if codes["Verbatim"] != model.Verbatim {
		t.Fatalf("the constants were not found: %v", codes)
	}
	return codes
}

func TestEveryReasonCodeIsDistinctAndHasWords(t *testing.T) {
	named := map[model.ReasonCode]string{}
	for name, code := range reasonCodes(t) {
		if other := named[code]; other != "" {
			t.Errorf("%s and %s are both %q", name, other, code)
		}
		named[code] = name
		inner := model.Said("inner")
		reason := model.Reason{Code: code, Names: []string{"a", "b", "c"}, Text: "text", Tally: &model.Tally{}, Cause: &inner, Then: &inner}
		// A code that nobody words falls back on its Text.
		if got := (Voice{GraphID: "g"}).Say(reason); (got == "text") != (code == model.Verbatim) || got == "" || strings.Contains(got, "%!") {
			t.Errorf("%s reads %q", name, got)
		}
	}
}

func helped(r model.Reason, verb model.Verb, target string) model.Reason {
	r.Help = append(r.Help, model.Action{Verb: verb, Target: target})
	return r
}

func TestAReasonSaysWhyAndWhatWouldHelp(t *testing.T) {
	unheard := helped(model.Said("no answer"), model.DoRetryWake, "w")
	for want, reason := range map[string]model.Reason{
		"no disk; `rouse retry g a` runs it again":            helped(model.Said("no disk"), model.DoRetry, "a"),
		"`rouse retry -- g '-a b'`":                           helped(model.Said("no"), model.DoRetry, "-a b"),
		"waits for stuck, b":                                  model.Naming(model.AwaitsNeeds, []string{"stuck", "b"}),
		"waits for a, b, c, d, e and 5 more":                  model.Naming(model.AwaitsNeeds, strings.Split("abcdefghij", "")),
		"needs bad (failed); `rouse retry g bad` may free it": helped(model.Reason{Code: model.NeedsBroken, Names: []string{"bad"}, Text: "failed"}, model.DoRetry, "bad"),
		"wrong (cascade)":                                     {Code: model.StoppedWith, Number: 1, Cause: new(model.Said("wrong"))},
		"coder met a rate or usage limit":                     {Code: model.ProviderLimit, Names: []string{"coder"}},
		"login of coder has expired; log in again, then":      helped(model.Naming(model.LoginExpired, []string{"coder"}), model.DoResume, ""),
		"$1.50 of a budget of $1.00; raise `budget`, then":    helped(model.Reason{Code: model.OverMoney, Number: 1.5, Limit: 1}, model.DoResume, ""),
		"budget of 1 turn":                                    {Code: model.OverTurns, Limit: 1},
		"not be woken: no answer; `rouse wake retry g w`":     {Code: model.SupervisorUnheard, Cause: &unheard},
		"nothing to wait for; `rouse tell g TEXT`":            helped(model.Reason{Code: model.SupervisorIdles}, model.DoTell, ""),
		"context is full; waits until it is due":              {Code: model.FailedAndWaits, Cause: &model.Reason{Code: model.ContextFull}, Then: &model.Reason{Code: model.AwaitsDue}},
	} {
		if got := (Voice{GraphID: "g"}).Say(reason); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestAVoiceMaySpellAnActionItsOwnWay(t *testing.T) {
	keys := Voice{GraphID: "g", Spell: func(a model.Action) string { return map[model.Verb]string{model.DoRetry: "r"}[a.Verb] }}
	reason := helped(helped(model.Said("red"), model.DoRetry, "a"), model.DoSync, "")
	if got, want := keys.Say(reason), "red; r runs it again, `rouse sync g` moves to the tip of your branch"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
