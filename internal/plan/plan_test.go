package plan

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"rouse/model"
)

// twoAgents are settings with no default agent.
func twoAgents() model.Settings {
	settings := model.DefaultSettings()
	settings.Agents = map[string]model.Agent{"writer": {}, "reviewer": {}}
	return settings
}

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t testing.TB, text string, settings model.Settings) model.Plan {
	t.Helper()
	plan, err := Load(write(t, t.TempDir(), "night.yaml", text), settings)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestEveryKeyReachesThePlan(t *testing.T) {
	t.Parallel()
	settings := twoAgents()
	settings.Setup, settings.Check, settings.Notify = "old setup", "old check", "bell"
	settings.Budget.USD, settings.Budget.Tokens = 5, 1000
	got := mustLoad(t, `
graph: rename
base: origin/main
agent: writer
jobs: 9
setup: make deps
setup_inputs: deps.lock
check: ""
checks: 3
repairs: 0
budget: {usd: 2.5, time: 8h}
work:
  - {id: last, run: make, needs: [callers-web, callers, core], when: settled, worktree: false, merge: false}
  - {id: core, prompt: Rename it., agent: reviewer, timeout: 90s, retries: 2.0, check: make core, merge: true}
  - {id: callers, each: [api, web], needs: [core], prompt: "Fix {{item}}, and only {{ item }}.", message: "fix({{item}}): it"}
  - {id: tidy, each: ["$(id)"], run: echo "$ROUSE_ITEM", when: succeeded, worktree: true}
`, settings)

	settings.Agent, settings.Jobs, settings.Setup, settings.Check = "writer", 9, "make deps", ""
	settings.Checks, settings.Repairs, settings.SetupInputs = 3, 0, []string{"deps.lock"}
	settings.Budget = model.Budget{USD: 2.5, Tokens: 1000, Time: 8 * time.Hour, Turns: settings.Budget.Turns}
	equal(t, got, model.Plan{GraphID: "rename", Base: "origin/main", Settings: settings, NoCheck: true, Work: []model.Work{
		{ID: "last", Run: "make", Needs: []string{"callers-web", "callers-api", "core"}, When: model.WhenSettled, Scratch: true, Merge: model.MergeNever},
		{ID: "core", Prompt: "Rename it.", Agent: "reviewer", Timeout: 90 * time.Second, Retries: 2, Check: "make core", Merge: model.MergeAlways},
		{ID: "callers-api", Item: "api", Prompt: "Fix api, and only api.", Message: "fix(api): it", Agent: "writer", Needs: []string{"core"}},
		{ID: "callers-web", Item: "web", Prompt: "Fix web, and only web.", Message: "fix(web): it", Agent: "writer", Needs: []string{"core"}},
		{ID: "tidy-$(id)", Item: "$(id)", Run: `echo "$ROUSE_ITEM"`},
	}})
}

func TestAPlanFallsBackOnItsFileNameAndTheSettings(t *testing.T) {
	t.Parallel()
	settings := twoAgents()
	settings.Agent, settings.Check = "reviewer", "make test"
	equal(t, mustLoad(t, "check:\nwork: [{id: a, prompt: 'Keep {{ item }} in the view.'}]", settings), model.Plan{
		GraphID: "night", Settings: settings, Work: []model.Work{{ID: "a", Prompt: "Keep {{ item }} in the view.", Agent: "reviewer"}},
	})
}

func TestOnlyAnEmptyCheckThatIsWrittenOutMeansNone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		settings, plan, check string
		noCheck               bool
	}{
		{},
		{settings: "check:", plan: "check: null"},
		{settings: "check: make", check: "make"},
		{settings: "check: make", plan: `check: ""`, noCheck: true},
		{settings: `check: ""`, noCheck: true},
		{settings: `check: ""`, plan: "check: make", check: "make"},
	} {
		got := mustLoad(t, c.plan+"\n"+item+"  run: x", mustSettings(t, t.TempDir(), c.settings))
		if got.Settings.Check != c.check || got.NoCheck != c.noCheck {
			t.Errorf("%+v gives the check %q, and NoCheck %v", c, got.Settings.Check, got.NoCheck)
		}
	}
}

func TestSetupInputsStayWithTheirSetup(t *testing.T) {
	t.Parallel()
	settings := mustSettings(t, t.TempDir(), "{setup: npm ci, setup_inputs: [lock]}")
	for keys, want := range map[string][]string{
		"":                      {"lock"},
		"setup: npm ci":         {"lock"},
		"setup: make":           nil,
		"setup_inputs: []":      nil,
		"setup_inputs: [other]": {"other"},
	} {
		equal(t, mustLoad(t, keys+"\n"+item+"  run: x", settings).Settings.SetupInputs, want)
	}
}

func TestDashReadsStandardInput(t *testing.T) {
	input, err := os.Open(write(t, t.TempDir(), "input", "work: [{id: a, run: b}]"))
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = input

	plan, err := Load("-", twoAgents())
	equal(t, err, nil)
	equal(t, plan, model.Plan{GraphID: "stdin", Settings: twoAgents(), Work: []model.Work{{ID: "a", Run: "b"}}})
}

func TestWordsAndNumbersStayAsWritten(t *testing.T) {
	t.Parallel()
	equal(t, mustLoad(t, `
work:
  - {id: no, run: true}
  - {id: 007, run: 1.50, needs: no, retries: 010}
  - {id: 1.10, run: false, each: [0x1F, 2024-01-02], needs: 007}
`, twoAgents()).Work, []model.Work{
		{ID: "no", Run: "true"},
		{ID: "007", Run: "1.50", Needs: []string{"no"}, Retries: 10},
		{ID: "1.10-0x1F", Item: "0x1F", Run: "false", Needs: []string{"007"}},
		{ID: "1.10-2024-01-02", Item: "2024-01-02", Run: "false", Needs: []string{"007"}},
	})
}

func TestWaysOfSavingAndTypingGiveTheSameWork(t *testing.T) {
	t.Parallel()
	const clean = `work:
  - id: café
    prompt: |
      修正 🙂
      \ud83d\ude42
    agent: writer
    timeout: 1h30m
  - id: b
    needs: [café]
    each: [x]
    run: a/b
    timeout: 1h30m
    merge: false
`
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		equal(t, err, nil)
		return text
	}
	edit := func(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(clean) }
	want := []model.Work{
		{ID: "café", Prompt: "修正 🙂\n" + `\ud83d\ude42`, Agent: "writer", Timeout: 90 * time.Minute},
		{ID: "b-x", Item: "x", Run: "a/b", Needs: []string{"café"}, Timeout: 90 * time.Minute, Merge: model.MergeNever},
	}
	for name, text := range map[string]string{
		"clean":             clean,
		"byte-order mark":   "\ufeff" + clean,
		"UTF-16LE":          utf16(unicode.LittleEndian),
		"UTF-16BE":          utf16(unicode.BigEndian),
		"CRLF":              edit("\n", "\r\n"),
		"document markers":  "---\n" + clean + "---\n",
		"no brackets":       edit("[", "", "]", ""),
		"odd spacing":       edit(": ", " :   ", "1h30m", "1h 30m  "),
		"stripped block":    edit("|", "|-"),
		"block command":     edit("run: a/b", "run: |\n      a/b"),
		"no for false":      edit("false", "No"),
		"decomposed accent": edit("[café]", "[cafe\u0301]"),
		"alias":             edit("id: café", "id: &first café", "[café]", "[*first]"),
		"merge keys":        edit("    run: a/b\n", "    <<: [{run: a/b, id: other}, {run: second, <<: {merge: false}}]\n", "    merge: false\n", ""),
		"JSON with tabs, nulls and escapes": "{\n\t" + `"$schema": "plan.json", "work": [` + "\n\t\t" +
			`{"id":"caf\u00e9","prompt":"修正 \ud83d\ude42\n\\ud83d\\ude42","agent":"writer","timeout":"90m","needs":null},` + "\n\t\t" +
			`{"id":"b","needs":["café"],"each":["x"],"run":"a\/b","timeout":"1.5h","merge":false}` + "\n\t]\n}",
	} {
		t.Run(name, func(t *testing.T) { equal(t, mustLoad(t, text, twoAgents()).Work, want) })
	}
}
