package plan

import (
	"fmt"
	"strings"
	"testing"

	"rouse/model"
)

func repeat(n int, piece func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(piece(i))
	}
	return text.String()
}

func values(n int) string {
	return "[" + repeat(n, func(i int) string { return fmt.Sprint(i, ",") }) + "]"
}

// chain makes each item need the next, which is the deepest order to search.
func chain(n int, lastNeeds string) string {
	return "work:\n" + repeat(n-1, func(i int) string { return fmt.Sprintf("- id: i%d\n  run: true\n  needs: [i%d]\n", i, i+1) }) +
		fmt.Sprintf("- id: i%d\n  run: true\n  needs: [%s]\n", n-1, lastNeeds)
}

// This and the next are not parallel, since the limit on memory counts the whole process.
func TestPlansPastALimitAreRefused(t *testing.T) {
	long := strings.Repeat("x", model.MaxInstructionChars)
	bomb := "a0: &a0 [x]\n" + repeat(12, func(i int) string {
		return fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	})
	for name, c := range map[string]struct{ text, want string }{
		"file size":     {strings.Repeat("#", maxFileBytes+1), " the file is larger than the limit of 16 MiB"},
		"long list":     {"work:\n- [" + strings.Repeat("a,", 2_000_000) + "]", " reading the file takes more than the limit of 512 MiB"},
		"no commas":     {"work:\n- " + strings.Repeat("*a ", 5_000_000), " reading the file takes more than the limit of 512 MiB"},
		"empty items":   {"work:\n" + strings.Repeat("-\n", model.MaxWorkPerGraph+1), "100002: …limit of 100000 items"},
		"flow nesting":  {"work: " + strings.Repeat("[", 100_000), "1: …depth of 32"},
		"block nesting": {strings.Repeat("- ", 100_000), "1: …depth of 32"},
		"alias bomb":    {bomb, "…with its aliases written out"},
		"aliased text":  {"a: &a " + long + "\nb: [" + strings.Repeat("*a,", 2000) + "]", "2: with its aliases written out"},
		"items":         {item + "  run: x\n  each: " + values(model.MaxWorkPerGraph+1), "2: …limit of 100000 items"},
		"needs":         {item + "  run: x\n  each: " + values(1001) + "\n- {id: b, run: x, needs: a, each: " + values(1000) + "}", "5: …limit of 1000000 needs"},
		"expanded text": {item + "  run: " + long + "\n  each: " + values(2000), "4: …limit of 64 MiB"},
		"prompt":        {item + "  prompt: x" + long, "3: prompt has 60001 characters"},
		"filled prompt": {item + "  agent: writer\n  each: longer-value\n  prompt: " + long[8:] + "{{item}}", "4: with this value, the prompt has 60004 characters"},
		"long cycle":    {chain(1000, "i0"), "4: …i9 -> (980 more) -> i990…i999 -> i0;"},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, t.TempDir(), "plan.yaml", c.text)
			_, err := Load(path, twoAgents())
			wantMistake(t, err, model.InvalidInput, path, c.want)
		})
	}
}

func TestTheLongestChainLoads(t *testing.T) {
	detailed := strings.ReplaceAll(chain(model.MaxWorkPerGraph, ""), "run: true", "prompt: Rename Do, then tidy up.\n  agent: writer\n  check: make\n  timeout: 10m\n  retries: 1")
	work := mustLoad(t, detailed, twoAgents()).Work
	equal(t, len(work), model.MaxWorkPerGraph)
	equal(t, work[99_998].Needs, []string{"i99999"})
}

func BenchmarkLoadChain(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			path := write(b, b.TempDir(), "plan.yaml", chain(n, ""))
			for b.Loop() {
				if _, err := Load(path, twoAgents()); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/item")
		})
	}
}
