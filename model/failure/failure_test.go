package failure

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"rouse/model"
)

func read(output string, tracked ...string) model.Failure {
	return Read(strings.Lines(output), tracked)
}

func passing(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "ok  \texample.com/shop/p%d\t0.012s\n", i)
	}
	return lines.String()
}

const failedCarry = "--- FAIL: TestCarry (0.00s)\n    sum_test.go:9: got 3, want 2\nFAIL\texample.com/shop/sum\t0.012s\n"

func TestAFailureAmongPassingLinesIsFound(t *testing.T) {
	got := read(passing(500)+failedCarry+passing(500)+"FAIL\n", "sum/sum_test.go", "p1/sum_test.go")
	if got.Headline != "--- FAIL: TestCarry (0.00s)" || !slices.Equal(got.Files, []string{"sum/sum_test.go"}) || !slices.Equal(got.Folders, []string{"sum"}) {
		t.Errorf("got %q, naming %q and %q", got.Headline, got.Files, got.Folders)
	}
	if !strings.HasPrefix(got.Excerpt, "[… 500 lines …]\n"+failedCarry+"[… ") || !strings.HasSuffix(got.Excerpt, "p499\t0.012s\nFAIL") {
		t.Errorf("the excerpt is\n%s", got.Excerpt)
	}
}

// shop is the repository in which the outputs in testdata were recorded.
var shop = strings.Fields(`Makefile go.mod package.json testing.go c/Makefile c/bad.c c/good.c
	cart/calc.go cart/calc_test.go cart/carry_test.go sum/calc.go sum/calc_test.go sum/carry_test.go tax/calc.go tax/calc_test.go
	crate/Cargo.toml crate/src/idle.rs crate/src/lib.rs crate/src/price.rs
	till/__init__.py till/money.py till/test_fine.py till/test_money.py web/cart.test.js web/cart.ts web/fine.test.js`)

// named lists the files, then the folders with a slash.
func named(f model.Failure) string {
	names := slices.Clone(f.Files)
	for _, folder := range f.Folders {
		names = append(names, folder+"/")
	}
	return strings.Join(names, " ")
}

func TestTheOutputOfRealToolsIsRead(t *testing.T) {
	for tool, want := range map[string]struct{ headline, names string }{
		"cargo-build":     {"error[E0425]: cannot find function `old`", "crate/src/price.rs"},
		"cargo-test":      {"test price::rounds ... FAILED", "crate/src/price.rs"},
		"gcc":             {"c/bad.c:1:24: error: ‘old’ undeclared", "c/bad.c"},
		"go-build":        {"tax/calc.go:3:35: undefined: Old", "tax/calc.go tax/"},
		"go-panic":        {"--- FAIL: TestCarry", "sum/carry_test.go sum/"},
		"go-test":         {"--- FAIL: TestCarry", "sum/carry_test.go sum/"},
		"go-test-build":   {"tax/calc.go:3:35: undefined: Old", "tax/calc.go tax/"},
		"go-test-verbose": {"--- FAIL: TestCarry", "sum/carry_test.go sum/"},
		"go-vet":          {"tax/calc.go:5:38: fmt.Printf format", "tax/calc.go"},
		"go-vet-inside":   {"calc.go:5:38: fmt.Printf format", ""},
		"gofmt":           {"tax/calc.go", "tax/calc.go"},
		"gofmt-diff":      {"+func Add", "tax/calc.go"},
		"jest":            {"✕ adds up", "web/cart.test.js"},
		"make":            {"bad.c:1:24: error: ‘old’ undeclared", "c/bad.c"},
		"node-spec":       {"✖ adds up", "web/cart.test.js"},
		"node-tap":        {"not ok 1 - adds up", "web/cart.test.js"},
		"pytest":          {"FAILED till/test_money.py::Money::test_one", "till/money.py till/test_money.py"},
		"pytest-verbose":  {"till/test_money.py::Money::test_one FAILED", "till/money.py till/test_money.py"},
		"tsc":             {"web/cart.ts(1,7): error TS2322", "web/cart.ts"},
		"tsc-pretty":      {"cart.ts:1:7 - error TS2322", "web/cart.ts"},
		"unittest":        {"test_one (till.test_money.Money.test_one) ... FAIL", "till/money.py till/test_money.py"},
	} {
		t.Run(tool, func(t *testing.T) {
			output := recorded(t, "testdata/"+tool+".txt")
			got := read(output, shop...)
			if !strings.HasPrefix(got.Headline, want.headline) || named(got) != want.names {
				t.Errorf("got %q, naming %q", got.Headline, named(got))
			}
			if got.Excerpt+"\n" != model.Printable(output) {
				t.Errorf("short output became\n%s", got.Excerpt)
			}
			buried := read(strings.ReplaceAll(passing(300)+output+passing(300), "\n", "\r\n"), shop...)
			if named(buried) != want.names || buried.Digest != got.Digest {
				t.Errorf("among passing lines it names %q, with the digest %s and not %s", named(buried), buried.Digest, got.Digest)
			}
			if !strings.Contains(buried.Excerpt, want.headline) {
				t.Errorf("among passing lines the excerpt is\n%s", buried.Excerpt)
			}
		})
	}
}

func recorded(t testing.TB, path string) string {
	t.Helper()
	output, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func recordings(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/" + pattern)
	if err != nil || paths == nil {
		t.Fatalf("no %s: %v", pattern, err)
	}
	return paths
}

func TestOnlyTheFailingPartNamesPaths(t *testing.T) {
	tracked := []string{
		"src/w3", "src/w4", "src/w5", "c09", "test", "docs/index.js", "main.py", "x.go", "sum/x.go", "tax/x.go", "a/b/only.txt", "notes.txt",
		"my docs/old notes.txt", "app/(shop)/[id]/page.tsx", "資料/計算.py", "copy (1)",
	}
	for output, want := range map[string]string{
		"checking src/w3\nbroken: src/w4\nok src/w5":                      "src/w4",
		"src/w3: OK\nsrc/w4: FAILED\nsrc/w5: OK":                          "src/w4",
		"looked at src/w3\nbroken: src/w4.\nlooked at src/w5":             "src/w4",
		"src/w3: 0 errors\nsrc/w4: 2 errors":                              "src/w4",
		"src/w4 is not good":                                              "src/w4",
		"c09: undefined: Old":                                             "c09",
		"error: a test in the docs failed":                                "",
		"FAIL docs":                                                       "docs/",
		"error: not formatted:\n  ./sum/x.go\n  tax/":                     "sum/x.go tax/",
		"sum/x.go\nok  \tshop/tax\nmake: *** [test:1: all] Error 1":       "sum/x.go",
		"# example.com/shop/sum\n./x.go:1:2: no\n# shop/tax\nx.go:1: no":  "sum/x.go tax/x.go sum/ tax/",
		"--- FAIL: TestA\n    x.go:1: no\nFAIL\texample.com/shop/tax\t1s": "tax/x.go tax/",
		"--- FAIL: TestA\n    x.go:1: no\nFAIL\texample.com/shop\t1s":     "x.go",
		"error in only.txt":                                               "a/b/only.txt",
		"error in src/gone/x.go":                                          "",
		"error in ../sum/x.go":                                            "sum/x.go",
		"error at file:///my trees/t1/sum/x.go:3":                         "sum/x.go",
		"error: see https://example.com/docs/index.js":                    "",
		"error at /t/node_modules/p/docs/index.js:1":                      "",
		"Traceback:\n  File \"/usr/lib/python3/main.py\", line 1":         "",
		"error in /trees/t1/my docs/old notes.txt:3":                      "my docs/old notes.txt",
		"error in 'old notes.txt'":                                        "my docs/old notes.txt",
		"error in my docs":                                                "my docs/",
		"error in copy (1)":                                               "copy (1)",
		"./app/(shop)/[id]/page.tsx:3:1: no":                              "app/(shop)/[id]/page.tsx",
		"失敗：「資料/計算.py」":                                                   "資料/計算.py",
		"\x1b[31mbroken:\x1b[0m \xff\xfe src/\x1b[1mw4\rdone":             "src/w4",
	} {
		if got := named(read(output, tracked...)); got != want {
			t.Errorf("%q names %q, want %q", output, got, want)
		}
	}
}

func TestUnrecognisedOutputIsHeadedByItsLastLine(t *testing.T) {
	for output, want := range map[string]string{"": "", "one\n10%\r two  words \n\n \n": "two words"} {
		if got := read(output).Headline; got != want {
			t.Errorf("%q has the headline %q", output, got)
		}
	}
}

func TestASecondRunOfARealToolHasTheSameDigest(t *testing.T) {
	for _, again := range recordings(t, "*.again.txt") {
		first := strings.Replace(again, ".again", "", 1)
		if read(recorded(t, first), shop...).Digest != read(recorded(t, again), shop...).Digest {
			t.Errorf("%s differs from %s", again, first)
		}
	}
}

func TestTheDigestTellsFailuresApart(t *testing.T) {
	const failedTax = "--- FAIL: TestTax (0.00s)\nFAIL\texample.com/shop/tax\t0.3s\n"
	// The outputs in one row fail in the same way.
	rows := [][]string{
		{failedCarry, passing(3) + strings.NewReplacer(":9:", ":120:", "0.012s", "1m2s").Replace(failedCarry) + "FAIL\n"},
		{failedTax},
		{failedCarry + failedTax, failedTax + passing(1) + failedCarry},
		{strings.Replace(failedCarry, "Carry", "Carry/1", 1)},
		{strings.Replace(failedCarry, "Carry", "Carry/2", 1)},
		{"tax/calc.go:3:1: undefined: Old\n", "tax/calc.go:30:11: undefined: Old\n"},
		{"tax/calc.go:3:1: undefined: Old\ntax/calc.go:4:1: undefined: Old\n"},
		{"/t1/sum/calc.go:3:1: undefined: Old\n", "/trees/t2/sum/calc.go:3:1: undefined: Old\n"},
		{"/t1/cart/calc.go:3:1: undefined: Old\n"},
		{
			"2031-01-02T03:04:05Z [pid 71] failed after 12 ms in /tmp/tmp.aBc at 0xc0001, run 9f3a77e1",
			"2031-11-12T13:14:15Z [pid 902] failed after 7 ms in /tmp/tmp.Zz9 at 0xc0ff2, run e01b22c4",
		},
		{"FAIL: case 3: wrong"},
		{"FAIL: case 4: wrong"},
		{"alpha is odd\nbeta is odd\nthe check failed", "beta is odd\nalpha is odd\nthe check failed"},
		{"alpha is odd\nthe check failed"},
		{"alpha is odd"},
		{"beta is odd"},
	}
	seen := map[string]string{}
	for _, row := range rows {
		digest := read(row[0], shop...).Digest
		if other, ok := seen[digest]; ok {
			t.Errorf("%q has the digest of %q", row[0], other)
		}
		seen[digest] = row[0]
		for _, output := range row[1:] {
			if read(output, shop...).Digest != digest {
				t.Errorf("%q differs from %q", output, row[0])
			}
		}
	}
}

func TestTheExcerptHasRoomForEachPart(t *testing.T) {
	noise := strings.Repeat("retrying after an error, which is fine\n", 2000)
	long := "--- FAIL: TestLong\n" + strings.Repeat("x", 1<<20) + "\n" + strings.Repeat("    detail\n", 5000)
	verbose := "=== RUN   TestA\n    a_test.go:3: got 3\n=== RUN   TestB\n" + strings.Repeat("    b_test.go:3: fine\n", 2000) + "--- PASS: TestB\n--- FAIL: TestA\n"
	for name, c := range map[string]struct {
		output string
		want   []string
	}{
		"after noise":          {noise + failedCarry + noise, []string{failedCarry}},
		"after a long failure": {long + failedCarry + passing(500), []string{"TestLong\nxxx", "detail", "--- FAIL: TestCarry"}},
		"many failures":        {strings.Repeat(failedCarry+passing(1), 5000), []string{failedCarry}},
		"logged earlier":       {verbose, []string{"a_test.go:3: got 3"}},
		"nothing recognised":   {strings.Repeat("la la\n", 9000), []string{" lines …]\nla la\n"}},
	} {
		got := read(c.output + "the end\n").Excerpt
		for _, want := range append(c.want, "\nthe end") {
			if !strings.Contains(got, want) || len(got) > model.MaxEvidenceBytes {
				t.Errorf("%s: %q is not within the limit in these %d bytes:\n%s", name, want, len(got), got)
			}
		}
	}
}

// hugeLog yields about size bytes of failures, each in another file.
func hugeLog(size int, tracked []string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for i := 0; size > 0; i++ {
			lines := fmt.Sprintf("=== RUN   Test%d\n    x%[1]d_test.go:1: got 3\nsome other words, in a line of no known form\n/t/%s:1:2: undefined: Old\nok  \tshop/p%[1]d\t0.1s\n",
				i, tracked[i%len(tracked)])
			if size -= len(lines); !yield(lines) {
				return
			}
		}
	}
}

func manyFiles(n int) []string {
	files := make([]string, n)
	for i := range files {
		files[i] = fmt.Sprintf("lib/p%d/f%d.go", i/10, i%10)
	}
	return files
}

func TestWhatIsKeptDoesNotGrowWithTheOutput(t *testing.T) {
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	tracked := manyFiles(1000)
	before, grown := live(), 0
	got := Read(func(yield func(string) bool) {
		hugeLog(8<<20, tracked)(yield)
		grown = live() - before
	}, tracked)
	if grown > 1<<20 || len(got.Files) != maxNames {
		t.Errorf("8 MiB of output left %d bytes and %d files", grown, len(got.Files))
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range recordings(f, "*.txt") {
		f.Add(recorded(f, path), "my docs/old (1).txt", uint8(9))
	}
	f.Fuzz(func(t *testing.T, output, file string, times uint8) {
		tracked := shop
		if filepath.IsLocal(file) && filepath.Clean(file) == file && file != "." {
			tracked = append([]string{file}, shop...)
		}
		got := read(strings.Repeat(output, int(times%16)), tracked...)
		if text := got.Headline + got.Excerpt; !utf8.ValidString(text) || model.Printable(text) != text {
			t.Errorf("%q is not printable", text)
		}
		if len(got.Excerpt) > model.MaxEvidenceBytes || strings.Contains(got.Headline, "\n") {
			t.Errorf("an excerpt of %d bytes under %q", len(got.Excerpt), got.Headline)
		}
		for _, file := range got.Files {
			if !slices.Contains(tracked, file) {
				t.Errorf("%q is not a tracked file", file)
			}
		}
		for _, folder := range got.Folders {
			if !slices.ContainsFunc(tracked, func(file string) bool { return strings.HasPrefix(file, folder+"/") }) {
				t.Errorf("%q is not a tracked folder", folder)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct{ mib, files int }{{1, 1000}, {8, 1000}, {64, 1000}, {1, 300_000}, {64, 300_000}} {
		b.Run(fmt.Sprintf("%dMiB/%dfiles", c.mib, c.files), func(b *testing.B) {
			tracked := manyFiles(c.files)
			lines := slices.Collect(hugeLog(c.mib<<20, tracked))
			b.SetBytes(int64(c.mib << 20))
			for b.Loop() {
				Read(slices.Values(lines), tracked)
			}
		})
	}
}

func TestTheShellsOwnErrorHeadsAFailure(t *testing.T) {
	for _, want := range []string{"web/main.sh: 2: welcom: not found", "bash: x: command not found", "cat: a: No such file or directory"} {
		if got := read("ok api\n" + want + "\nok cli\n").Headline; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
