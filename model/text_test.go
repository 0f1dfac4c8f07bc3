package model_test

import (
	"os/exec"
	"slices"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	. "rouse/model" //nolint:revive // see fixture_test.go
)

func TestIdentitiesSortByUTF16CodeUnit(t *testing.T) {
	same(t, slices.SortedFunc(slices.Values([]string{"\uff5e", "b", "😀", "B"}), CompareIDs), []string{"B", "b", "😀", "\uff5e"})
}

func TestAnIDDependsOnWhereItsPartsDivide(t *testing.T) {
	same(t, len(NewID("graph_claim_", "a")), len("graph_claim_")+32)
	same(t, NewID("", "ab", "c") == NewID("", "a", "bc"), false)
}

func TestEveryNameMakesItsOwnValidBranchAndStaysOneShellWord(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"core", "重命名接口", "更新调用方", "a b", "a-b", "a/b", "..", "a...b", "-rf", "x.lock", "@{1}", "$(id)", "it's", ".x", "😀", "😁"} {
		branch := WorkBranch(name, name)
		same(t, exec.Command("git", "check-ref-format", "refs/heads/"+branch).Run(), nil)
		same(t, seen[branch], false)
		seen[branch] = true
		echoed, _ := exec.Command("sh", "-c", "printf %s "+Quote(name)).Output()
		same(t, string(echoed), name)
	}
	same(t, WorkBranch("g", "重命名接口"), "rouse/g/work/重命名接口")
}

func TestNoEscapeSequenceSurvives(t *testing.T) {
	same(t, Printable("a\x1b[31mb\x1b]52;c;ZXZpbA==\ac\x1b\x1b[2Jd\u009b1m\r\u202ee\tf\n"), "abcd1me\tf\n")
}

func TestCutsFallBetweenCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(3, 20).Draw(t, "limit")
		for _, cut := range []string{Head(text, limit), Tail(text, limit)} {
			same(t, []bool{len(cut) <= limit, utf8.ValidString(cut), cut == text}, []bool{true, true, len(text) <= limit})
		}
	})
}
