package plan

import (
	"path/filepath"
	"strings"
	"testing"

	"rouse/model"
)

// wantMistake checks an error's code and that it reads "path:LINE: ...". In
// want, which starts at the line, … stands for any text.
func wantMistake(t *testing.T, err error, code model.Code, path, want string) {
	t.Helper()
	if model.CodeOf(err) != code {
		t.Fatalf("got %v with code %q, want code %q", err, model.CodeOf(err), code)
	}
	parts := strings.Split(want, "…")
	rest, ok := strings.CutPrefix(err.Error(), path+":"+parts[0])
	for _, part := range parts[1:] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	if !ok || strings.ContainsAny(err.Error(), "\n\x1b") {
		t.Errorf("\n got %s\nwant %s:%s", err, path, want)
	}
}

// item starts a plan whose next line is line 3.
const item = "work:\n- id: a\n"

var planMistakes = map[string]struct{ text, want string }{
	"empty file":        {"# nothing\n", "1: the plan has no work"},
	"empty work":        {"jobs: 2\nwork: []", "2: the plan has no work"},
	"null work":         {"jobs: 2\nwork:", "2: the plan has no work"},
	"list at the top":   {"- id: a", `1: a plan must be "key: value" pairs…not a list`},
	"work with no dash": {"work:\n  id: a", `2: work must be a list`},
	"second document":   {item + "  run: x\n---\njobs: 2", "4: a second YAML document"},
	"misspelt key":      {item + "  promt: x", `3: unknown key "promt"…did you mean "prompt"?`},
	"foreign key":       {item + "  depends_on: x", `3: unknown key "depends_on"…the keys are id, prompt, run, each, needs`},
	"key in capitals":   {"WORK: []", `1: unknown key "WORK"…did you mean "work"?`},
	"escape in a key":   {`"\e[2J": 1`, `1: unknown key "\x1b[2J"`},
	"duplicate key":     {item + "  run: x\n  id: b", `4: key "id" is already set on line 2`},
	"comma in braces":   {"work:\n- {id: a, prompt: One, two}", `2: unknown key "two"…quotes around text that holds a comma`},

	"no id":             {"work:\n- run: x", "2: this item has no id"},
	"empty item":        {item + "  run: x\n-\n", "4: this item has no id"},
	"null id":           {"work:\n- id: null", "2: id is null…put quotes"},
	"padded id":         {"work:\n- {id: 'a ', run: x}", `2: id "a " begins or ends with a space`},
	"long id":           {"work:\n- {run: x, id: " + strings.Repeat("a", 257) + "}", "2: id is longer than 256"},
	"duplicate id":      {item + "  run: x\n- {id: a, run: x}", `4: duplicate id "a", first used on line 2`},
	"case of an id":     {item + "  run: x\n- {id: A, run: x}", `4: id "A" differs only by case…"a" on line 2`},
	"expanded id taken": {item + "  run: x\n  each: b\n- {id: a-b, run: x}", `5: duplicate id "a-b", first used on line 4 (from the each of "a")`},
	"repeated value":    {item + "  run: x\n  each:\n  - b\n  - b", `6: duplicate id "a-b" (from the each of "a"), first used on line 5`},

	"neither":          {item, `2: "a" has nothing to do`},
	"both":             {item + "  prompt: x\n  run: x", `4: "a" has both prompt and run`},
	"blank prompt":     {item + "  prompt: ' '", "3: prompt is empty"},
	"control in run":   {item + `  run: "a\0"`, "3: run holds a control character"},
	"nothing to merge": {item + "  run: x\n  worktree: false\n  merge: true", "5: …leaves no commit to merge"},
	"no agent":         {item + "  prompt: x", `3: "a" has no agent; add agent: NAME…reviewer, writer`},
	"unknown agent":    {item + "  prompt: x\n  agent: writter", `4: unknown agent "writter"; did you mean "writer"?`},
	"unknown default":  {"agent: zz\n" + item + "  run: x", `1: unknown agent "zz"; add it under agents:…reviewer, writer`},
	"agent for a run":  {item + "  run: x\n  agent: writer", "4: …takes no agent"},
	"option as a base": {"base: --all\n" + item + "  run: x", `1: base "--all" is not a git revision`},
	"padded graph":     {"graph: ' g'\n" + item + "  run: x", "1: the graph's name"},

	"unknown need": {"work:\n- {id: core, run: x}\n- id: b\n  run: x\n  needs:\n  - core\n  - cor", `7: "b" needs "cor"…did you mean "core"?`},
	"need by case": {"work:\n- {id: core, run: x}\n- {id: b, run: x, needs: Core}", `3: …did you mean "core"?`},
	"cycle":        {"work:\n- {id: a, run: x, needs: b}\n- {id: b, run: x, needs: c}\n- {id: c, run: x, needs: b}", "3: needs form a cycle: b -> c -> b;"},
	"own value":    {item + "  run: x\n  each: [b, c]\n  needs: a-b", "5: needs form a cycle: a -> a;"},

	"empty each":           {item + "  run: x\n  each: []", "4: each has no values"},
	"empty value":          {item + "  run: x\n  each: ['']", "4: a value of each is empty"},
	"list lacks brackets":  {item + "  run: x\n  each: api, web", "4: each is a list; write [a, b]"},
	"placeholder in run":   {item + "  each: b\n  run: ls {{item}}", `4: …in run write "$ROUSE_ITEM"`},
	"placeholder in check": {item + "  each: b\n  run: x\n  check: ls {{ item }}", `5: …in check write "$ROUSE_ITEM"`},
	"placeholder in id":    {"work:\n- id: a-{{item}}\n  each: b\n  run: x", "2: leave {{item}} out of the id"},
	"placeholder alone":    {item + "  prompt: Fix {{item}}", "3: …has no each"},

	"bare duration":     {item + "  timeout: 30", `3: timeout must be a duration with a unit…not "30"`},
	"negative duration": {item + "  timeout: -1s", "3: timeout must be"},
	"absurd duration":   {item + "  timeout: 9000h", "3: timeout must be…at most a year"},
	"negative retries":  {item + "  retries: -1", "3: retries must be a whole number from 0 to 100"},
	"no jobs":           {"jobs: 0", "1: jobs must be a whole number from 1 to 1024"},
	"absurd jobs":       {"jobs: 99999999999999999999", "1: jobs must be"},
	"dotted thousands":  {"budget: {tokens: 50.000}", "1: tokens must be a whole number"},
	"no dollars":        {"budget: {usd: 0}", "1: usd must be…above 0"},
	"not a number":      {"budget: {usd: NaN}", "1: usd must be"},
	"bad when":          {item + "  when: always", "3: when must be succeeded or settled"},
	"bad toggle":        {item + "  merge: never", "3: merge must be true or false"},

	"negated command":    {item + "  run: ! grep x y", "3: run starts with !…put quotes"},
	"tagged command":     {item + "  run: !grep x y", "3: run starts with !"},
	"test command":       {item + "  run: [ -f x ]", "3: run must be a single value, not a list; put quotes"},
	"number sign":        {item + "  prompt: Fix bug #12 first", `3: YAML drops "#12 first" from the prompt`},
	"colon in a prompt":  {item + "  prompt: Do this: that", `3: …put quotes around text that holds ": "`},
	"tab indent":         {item + "\trun: x", "3: …indent with spaces, not tabs"},
	"no-break space":     {item + "  run:\u00a0x\n  each: y", `3: …look-alike…\u00a0`},
	"look-alike above":   {"graph:\u00a0g\njobs: 2", `2: …look-alike…graph:\u00a0g`},
	"pasted command":     {item + "  run: make\u00a0test", "3: run holds a no-break space"},
	"Markdown fence":     {"```yaml\n" + item, "1: …remove the Markdown fence"},
	"slashed comment":    {"// note\n{\n\"jobs\": 2}", "3: …start a comment with #"},
	"unclosed quote":     {item + "  run: 'x\n  each: y\n", "5: …starts on line 3"},
	"Windows path":       {item + `  run: "C:\work"`, `3: …write a backslash as \\`},
	"unknown anchor":     {item + "  run: *b", "3: unknown anchor"},
	"Latin-1":            {item + "  run: caf\xe9 au lait", "3: …save the file as plain UTF-8"},
	"alias in an anchor": {"work:\n- &a {<<: *a}", "2: …alias inside its own anchor"},
}

func TestAMistakeInAPlanNamesItsLineAndFix(t *testing.T) {
	t.Parallel()
	for name, mistake := range planMistakes {
		t.Run(name, func(t *testing.T) {
			path := write(t, t.TempDir(), "plan.yaml", mistake.text)
			_, err := Load(path, twoAgents())
			wantMistake(t, err, model.InvalidInput, path, mistake.want)
		})
	}
}

func TestAnUnreadablePlanIsBadInput(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for path, want := range map[string]string{folder: "is a directory", filepath.Join(folder, "gone"): "no such file"} {
		_, err := Load(path, twoAgents())
		wantMistake(t, err, model.InvalidInput, path, " cannot be read: "+want)
	}
}
