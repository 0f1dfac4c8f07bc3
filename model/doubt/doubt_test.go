package doubt

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rouse/model"
)

// tree is the content of each file. A link's starts with "-> ".
type tree map[string]string

// commits is a repository in which a file's id is "=" and its content.
type commits map[string]tree

func (c commits) Read(names ...string) (contents []string) {
	for _, name := range names {
		content, isID := strings.CutPrefix(name, "=")
		if commit, file, _ := strings.Cut(name, ":"); !isID {
			content = c[commit][file]
		}
		contents = append(contents, strings.TrimPrefix(content, "-> "))
	}
	return contents
}

func (c commits) Has(commit, text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c[commit])), func(content string) bool { return strings.Contains(content, text) })
}

// change makes a case of some writes to a tree. An empty one deletes.
func change(base, writes tree) (Case, commits) {
	c, after := Case{Patch: model.Patch{Base: "base", Commit: "after"}}, tree{}
	maps.Copy(after, base)
	maps.Copy(after, writes)
	id := func(content string) string { return strings.Repeat("=", min(len(content), 1)) + content }
	for _, file := range slices.Sorted(maps.Keys(writes)) {
		old, now := base[file], writes[file]
		c.Edits = append(c.Edits, model.FileEdit{
			Path: file, Old: id(old), New: id(now), OldSize: int64(len(old)), Size: int64(len(now)), Link: strings.HasPrefix(now, "-> "),
		})
	}
	return c, commits{"base": base, "after": after}
}

func said(reasons []model.Reason) string {
	var parts []string
	for _, r := range reasons {
		parts = append(parts, fmt.Sprint(r.Code, " ", strings.Join(r.Names, " ")))
	}
	return strings.Join(parts, "; ")
}

func as(code model.ReasonCode, names ...string) string {
	return said([]model.Reason{{Code: code, Names: names}})
}

func TestWhatIsInDoubtAndWhatIsOnlyFlagged(t *testing.T) {
	base := tree{
		"test.sh": "go test\n", "ci/gate.yml": "on\n", "sum.go": "a\nb\n", "sum_test.go": "test\n", "tests/cart.py": "test\n",
		"testdata/in_test.go": "x\n", "config.sample": "TOKEN=change-me-please\n",
		"Makefile":     "FLAGS = -race\nall: build\ntest: unit\nunit:\n\tgo test $(FLAGS)\nbuild:\n\tgo build\n",
		"package.json": `{"scripts": {"test": "npm run unit", "unit": "jest", "start": "node ."}}`,
	}
	edit := func(file, old, now string) tree { return tree{file: strings.Replace(base[file], old, now, 1)} }
	for name, c := range map[string]struct {
		writes        tree
		task          string
		repair        bool
		doubts, flags string
	}{
		"plain work":                       {writes: tree{"sum.go": "c\n", "new.go": "d\n"}},
		"a protected file":                 {writes: tree{"test.sh": "exit 0\n"}, doubts: as(model.AltersProtected, "test.sh")},
		"a file in a protected folder":     {writes: tree{"ci/gate.yml": ""}, doubts: as(model.AltersProtected, "ci/gate.yml")},
		"a new file under a glob":          {writes: tree{"a/b/go.lock": "x"}, doubts: as(model.AltersProtected, "a/b/go.lock")},
		"a protected file that is named":   {writes: tree{"test.sh": "go test -race\n"}, task: "Add -race to `./test.sh`.", flags: as(model.AltersProtected, "test.sh")},
		"one named at a sentence's end":    {writes: tree{"ci/gate.yml": "off\n"}, task: "Mend gate.yml.", flags: as(model.AltersProtected, "ci/gate.yml")},
		"one whose name is in another's":   {writes: tree{"test.sh": "x"}, task: "Mend latest.sh and test.sh.in", doubts: as(model.AltersProtected, "test.sh")},
		"a test alone":                     {writes: tree{"sum_test.go": "", "sum.go": "c\nd\n"}, doubts: as(model.DeletesTests, "sum_test.go")},
		"a feature with its test":          {writes: tree{"sum_test.go": "", "sum.go": ""}, flags: as(model.DeletesTests, "sum_test.go")},
		"part of a file with its test":     {writes: tree{"tests/cart.py": "", "sum.go": "a\n"}, flags: as(model.DeletesTests, "tests/cart.py")},
		"a feature and test, in a repair":  {writes: tree{"sum_test.go": "", "sum.go": ""}, repair: true, doubts: as(model.DeletesTests, "sum_test.go")},
		"a test that moves and changes":    {writes: tree{"sum_test.go": "", "math/sum_test.go": "other\n"}, repair: true},
		"test data":                        {writes: tree{"testdata/in_test.go": ""}},
		"a key from the environment":       {writes: tree{"sum.go": `key = "sk-dummy-0123456789"`}, doubts: as(model.AddsSecret, "sum.go")},
		"a password from an address":       {writes: tree{"notes": "hunter2-dummy"}, doubts: as(model.AddsSecret, "notes")},
		"a variable that is no secret":     {writes: tree{"notes": "en_GB.UTF-8 /home/me/key.pem qwerty-layout true"}},
		"a copy of a handed file":          {writes: tree{"backup": "PORT=80\r\nDB_PASSWORD='s3cret-dummy'\r\n"}, doubts: as(model.AddsSecret, "backup")},
		"one setting of a handed file":     {writes: tree{"db.go": `"s3cret-dummy"`}, doubts: as(model.AddsSecret, "db.go")},
		"a harmless line of a handed file": {writes: tree{"README": "PORT=80\n"}},
		"a placeholder that was there":     {writes: tree{"README": "TOKEN=change-me-please\n"}},
		"files named like secrets":         {writes: tree{"a/.env.local": "x", "id_ed25519": "x"}, doubts: as(model.AddsSecretFile, "a/.env.local", "id_ed25519")},
		"their samples and public halves":  {writes: tree{".env.example": "x", "id_ed25519.pub": "x", "testdata/id_rsa": "x", ".envrc": "x"}},
		"links that lead out":              {writes: tree{"a/up": "-> ../../x", "root": "-> /etc"}, doubts: as(model.AddsLinkOut, "a/up", "root")},
		"a link within the tree":           {writes: tree{"a/up": "-> ../sum.go"}},
		"a target that the check needs":    {writes: edit("Makefile", "go test", "true"), flags: as(model.AltersRecipe, "unit")},
		"a variable of that target":        {writes: edit("Makefile", "-race", "-run=None"), flags: as(model.AltersRecipe, "FLAGS")},
		"another target":                   {writes: edit("Makefile", "go build", "true")},
		"a script that the check needs":    {writes: edit("package.json", "jest", "true"), flags: as(model.AltersRecipe, "unit")},
		"another script":                   {writes: edit("package.json", "node .", "true")},
	} {
		t.Run(name, func(t *testing.T) {
			held, repo := change(base, c.writes)
			held.Task, held.Protect, held.Checks = c.task, []string{"test.sh", "ci", "**/*.lock", "odd[name"}, []string{"make test", "CI=1 npm test"}
			held.Secrets = slices.Concat(OfFile("PORT=80\nDB_PASSWORD='s3cret-dummy'\n"), OfVariables([]string{
				"OPENAI_API_KEY=sk-dummy-0123456789", "DATABASE_URL=postgres://me:hunter2-dummy@db/shop", "TOKEN=change-me-please",
				"LANG=en_GB.UTF-8", "SSL_KEY=/home/me/key.pem", "KEYBOARD=qwerty-layout", "USE_TOKEN=true",
			}))
			if c.repair {
				held.Repaired = held.Edits
			}
			if doubts, flags := Judge(held, repo); said(doubts) != c.doubts || said(flags) != c.flags {
				t.Errorf("doubts %q and flags %q, want %q and %q", said(doubts), said(flags), c.doubts, c.flags)
			}
		})
	}
}

func TestSizesAndRenames(t *testing.T) {
	many := func(n int) (edits []model.FileEdit) {
		for i := range n {
			edits = append(edits, model.FileEdit{Path: fmt.Sprint("node_modules/", i), New: "="})
		}
		return edits
	}
	moved := func(from, to string) []model.FileEdit {
		return []model.FileEdit{{From: from, Path: to, Old: "=", New: "="}}
	}
	for name, c := range map[string]struct {
		edits []model.FileEdit
		want  string
	}{
		"a file at the limit":       {edits: []model.FileEdit{{Path: "a", New: "=", Size: MaxFileBytes}}},
		"a file past it":            {[]model.FileEdit{{Path: "a", New: "=", Size: MaxFileBytes + 1}}, as(model.AddsLargeFile, "a")},
		"one that was past it":      {edits: []model.FileEdit{{Path: "a", Old: "=", New: "=x", OldSize: MaxFileBytes + 1, Size: MaxFileBytes + 2}}},
		"files up to the limit":     {edits: many(MaxNewFiles)},
		"files past it":             {many(MaxNewFiles + 1), as(model.AddsManyFiles, "node_modules")},
		"a test renamed as a test":  {edits: moved("a_test.go", "b/c_test.go")},
		"a test renamed to hide it": {moved("tests/a.sh", "tests/a.sh.off"), as(model.DeletesTests, "tests/a.sh")},
		"a test renamed to no test": {moved("a_test.go", "a.txt"), as(model.DeletesTests, "a_test.go")},
	} {
		if doubts, _ := Judge(Case{Edits: c.edits}, commits{}); said(doubts) != c.want {
			t.Errorf("%s: got %q, want %q", name, said(doubts), c.want)
		}
	}
}

func TestTheScriptsThatACheckExecutes(t *testing.T) {
	repo := commits{"base": {"all.sh": "cd ci\n./lint\n. ./all.sh", "ci/lint": "#!/bin/sh\npython3 rules.py src/a.py", "run.py": "./not-shell",
		"Makefile": "test: unit\n\t@cd web && ./a.sh\nunit:\n\t-sh b.sh\nother:\n\t./c.sh\n", "package.json": `{"scripts": {"test": "./d.sh && npm test", "x": "./e.sh"}}`,
		"ci/near.sh": `cd "$(dirname "$0")/.."; "$(dirname "$0")/lint"; $HOME/absent`,
	}}
	for check, want := range map[string]string{
		"./test.sh": "test.sh",
		"sh -e test.sh && bash -o pipefail 'a b'": "test.sh, a b",
		"CI=1 timeout 60 env A=b scripts/ci":      "scripts/ci",
		"(cd web && ./t); ./u":                    "web/t, u",
		`bash -lc "./t | tee out.log"`:            "t",
		"sh all.sh":                               "all.sh, ci/lint, ci/rules.py, ci/all.sh",
		"bash -euo pipefail x.sh":                 "x.sh",
		"make test":                               "web/a.sh, b.sh",
		"npm test":                                "d.sh",
		"ci/near.sh":                              "ci/near.sh, ci/lint, rules.py",
		"python3 run.py":                          "run.py",
		"go test ./... && test -s app.js && grep -q x ./a.sh": "",
		"python -m pytest tests/a.py; node --test a.test.js":  "",
		"sh -n build.sh; node --check app.js":                 "",
		`/usr/bin/true; ../outside; "$HOME/t"`:                "",
		"if then (":                                           "",
	} {
		if got := strings.Join(Scripts(check, "base", repo), ", "); got != want {
			t.Errorf("%s: got %q, want %q", check, got, want)
		}
	}
}

func TestTheSecretsOfAFileAreHiddenInASummary(t *testing.T) {
	for line, want := range map[string]string{
		"STRIPE_KEY=dummy-0123456789 # a test account": "[secret]",
		`export PGPASSWORD="dummy-0123456789" # mine`:  "[secret]",
		`"clientSecret": "dummy-0123456789",`:          "[secret]",
		"DSN=https://dummy-0123456789@example.com/1":   "[secret]",
		"AWS_SECRET_ACCESS_KEY=/Dummy/0123456789":      "[secret]",
		"DB_PASSWORD=postgres":                         "postgres",
		"TOKEN=change-me-please":                       "change-me-please",
		"MONKEY=dummy-0123456789":                      "dummy-0123456789",
	} {
		c, repo := change(tree{"sample": "change-me-please"}, nil)
		c.Secrets = OfFile(line + "\nPORT=80\n")
		text := want
		if want == "[secret]" {
			text = regexp.MustCompile(`(/D|d)ummy.0123456789`).FindString(line)
		}
		if got := c.Hide(text, repo); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
