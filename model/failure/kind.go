package failure

import (
	"slices"
	"strings"
)

// kind is what one line reports. Failures come last, the most telling at the end.
type kind int

const (
	plain     kind = iota
	passed         // success or progress
	acquitted      // the test that printed the lines above has passed
	echo           // a command shown before it runs
	warning
	goPackage // "# example.com/shop/sum", above the compiler's messages
	goTestLog // "    sum_test.go:9: got 3"
	summary   // only that something failed, or how much
	complaint // of no known form, but with a word such as "broken"
	failedSuite
	diagnostic
	failedTest
)

func (k kind) isFailure() bool { return k >= summary }

// starts are tried in order, on a line without its indent.
var starts = []struct {
	kind     kind
	prefixes []string
}{
	{acquitted, []string{"--- PASS", "--- SKIP"}},
	{passed, []string{
		"ok ", "ok\t", "ok:", "OK ", "OK:", "?   \t", "=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "PASS ", "PASS:", "PASSED", "SKIP ", "SKIP:", "XFAIL ",
		"✓", "✔", "√", "○", "▶", "ℹ", "# Subtest", "# tests ", "# suites ", "# pass ", "# fail ", "test result: ok",
		"[       OK ]", "[ RUN      ]", "[  PASSED  ]", "go: downloading", "rootdir: ", "configfile: ",
	}},
	{summary, []string{
		"make: *** [", "exit status ", "npm ERR!", "npm error", "error: could not compile", "error: aborting due to",
		"error: test failed", "test result: ", "FAILED (", "Tests: ", "Test Suites: ", "✖ failing tests", "failures:",
		"For more information about", "Some errors have detailed", "collect2: ",
	}},
	{failedTest, []string{"--- FAIL", "FAIL: ", "FAILED ", "not ok ", "✖ ", "✕ ", "✗ ", "× ", "● ", "[  FAILED  ]"}},
	{failedSuite, []string{"FAIL\t", "FAIL "}},
	{diagnostic, []string{"error:", "error[", "ERROR: ", "ERROR ", "panic: ", "fatal: ", "fatal error: ", "E   ", "vet: ", "WARNING: DATA RACE"}},
	{warning, []string{"warning:", "warning[", "Warning:", "WARNING", "WARN ", "npm warn", "npm WARN"}},
	{echo, []string{"+ ", "$ ", "cc ", "gcc ", "g++ ", "c++ ", "clang ", "clang++ ", "ar ", "go test ", "go vet ", "go build ", "gofmt -"}},
}

var (
	complaints = []string{
		"error", "errors", "fail", "fails", "failed", "failure", "failing", "broken", "fatal", "panicked", "traceback",
		"undefined", "missing", "mismatch", "cannot", "invalid", "unexpected",
	}
	progress  = []string{"compiling", "checking", "building", "running", "testing", "linting", "downloading", "downloaded", "installing", "finished", "fresh", "doc-tests"}
	successes = []string{"ok", "pass", "passed", "good", "skipped", "ignored"}
)

func classify(line string) kind {
	text := strings.TrimSpace(line)
	switch text {
	case "":
		return plain
	case "FAIL":
		return summary
	}
	for _, start := range starts {
		for _, prefix := range start.prefixes {
			if text[0] == prefix[0] && strings.HasPrefix(text, prefix) {
				return start.kind
			}
		}
	}
	if kind := classifyKnownForm(line, text); kind != plain {
		return kind
	}
	return classifyWords(text)
}

func classifyKnownForm(line, text string) kind {
	has := func(part string) bool { return strings.Contains(text, part) }
	first, rest, _ := strings.Cut(text, " ")
	switch {
	case has(" ... ok"), has(" ... ignored"), has(" ... skipped"), has("::") && (has(" PASSED") || has(" SKIPPED") || has(" XFAIL")),
		has(": Entering directory "), has(": Leaving directory "), has("\tcoverage: "):
		return passed
	case has(" ... FAIL"), has(" ... ERROR"), has("::") && has(" FAILED"):
		return failedTest
	case strings.HasSuffix(first, ".py") && strings.HasSuffix(rest, "%]"):
		// A file's progress in pytest: the failures are told in full further down.
		return passed
	case strings.HasPrefix(first, "make[") && strings.HasPrefix(rest, "*** ["), first[0] == '=' && has(" in ") && (has(" failed") || has(" error")):
		return summary
	case first == "#" && rest != "" && (!strings.Contains(rest, " ") || strings.HasSuffix(rest, ".test]")):
		return goPackage
	case has(": warning:"), has("Warning: "):
		return warning
	case has(": error"), has(": fatal error"), has(" - error TS"), has("' panicked at "), has(") panicked at "), has(": undefined reference"),
		strings.HasSuffix(first, "Error:"), strings.HasSuffix(first, "Exception:"):
		if isIndented(line) && strings.Contains(first, ".go:") {
			return goTestLog
		}
		return diagnostic
	case strings.HasSuffix(first, ":") && hasPosition(first) && !strings.HasPrefix(rest, "note:"):
		if !isIndented(line) {
			return diagnostic
		} else if strings.Contains(first, ".go:") {
			return goTestLog
		}
	}
	return plain
}

// classifyWords judges a line of no known form.
func classifyWords(text string) kind {
	for _, ending := range []string{": not found", ": command not found", ": No such file or directory", ": Permission denied"} {
		if strings.HasSuffix(text, ending) {
			return complaint // the shell's or a tool's own
		}
	}
	var first, previous string
	for field := range strings.FieldsSeq(text) {
		word := strings.Trim(field, ":,.!()[]")
		if isOneOf(word, complaints) && previous != "0" && !strings.EqualFold(previous, "no") {
			return complaint
		}
		if first == "" {
			first = word
		}
		previous = word
	}
	if !strings.Contains(text, "not ") && (isOneOf(first, progress) || isOneOf(first, successes) || isOneOf(previous, successes)) && !hasPosition(text) {
		return passed
	}
	return plain
}

func isOneOf(word string, words []string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return len(w) == len(word) && strings.EqualFold(w, word) })
}

func isIndented(line string) bool { return line[0] == ' ' || line[0] == '\t' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// hasPosition finds a place in code: x.go:9, x.ts(9,1) or "x.py", line 9.
func hasPosition(text string) bool {
	hasExtension := false
	for i := 0; i+1 < len(text); i++ {
		switch text[i] {
		case '.':
			hasExtension = isLetter(text[i+1])
		case ' ', '/':
			hasExtension = false
		case ':', '(':
			if hasExtension && isDigit(text[i+1]) {
				return true
			}
		}
	}
	return strings.Contains(text, `", line `)
}
