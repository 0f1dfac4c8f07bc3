package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rouse/model"
)

// sketch draws a graph written as "a b:a c:a,b".
func sketch(graph string) string {
	var work []model.WorkView
	for item := range strings.FieldsSeq(graph) {
		id, needs, _ := strings.Cut(item, ":")
		work = append(work, model.WorkView{WorkID: id, Needs: strings.Split(needs, ",")})
	}
	drawn := make([]string, len(work))
	for i, row := range drawLanes(work) {
		drawn[row.place] = fmt.Sprintf("%-12s%s", row.before+"o"+row.after, work[i].WorkID)
	}
	return "\n" + strings.Join(drawn, "\n")
}

func TestLanes(t *testing.T) {
	for _, tc := range []struct{ name, graph, want string }{
		{"a fan-out and a join", "core a:core b:core c:core fmt:a,b,c", `
o           core
├─o─╮       a
├─o─┤       b
╰─o─┤       c
o◂──╯       fmt`},
		{"a need that comes later, and one that is implied", "c:b,a b:a a", `
o           a
╰─o         b
  ╰─o       c`},
		{"a review under each item", "core a:core b:core ra:a rb:b all:ra,rb", `
o           core
├─o         a
│ ╰─o─╮     ra
╰─o   │     b
  ╰─o─┤     rb
o◂────╯     all`},
		{"a stage that needs the whole of the last", "a b x:a,b y:a,b", `
o─╮         a
o─┤         b
  ├─o       x
  ╰─o       y`},
	} {
		if got := sketch(tc.graph); got != tc.want {
			t.Errorf("%s:%s\nwant:%s", tc.name, got, tc.want)
		}
	}
}

func TestAFanOutOfAThousandTakesThreeColumns(t *testing.T) {
	drive(t, scenes["fan"], func(d *driver) {
		d.press("G")
		d.see("├─✓─┤ part-00998 succeeded", "╰─✓─┤ part-00999", "○◂──╯ join waiting")
		d.press("enter")
		d.see("995 more")
	})
}

func TestAnyGraphIsDrawnInOrderWithUnbrokenLanes(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.Permutation(strings.Split("abcdefghijklmnopqrstuvwx", "")).Draw(t, "ids")
		var work []model.WorkView
		for i, id := range ids {
			w := model.WorkView{WorkID: id}
			if i > 0 {
				w.Needs = rapid.SliceOfN(rapid.SampledFrom(ids[:i]), 0, 3).Draw(t, "needs")
			}
			work = append(work, w)
		}
		slices.SortFunc(work, func(a, b model.WorkView) int { return strings.Compare(a.WorkID, b.WorkID) })
		rows := drawLanes(work)
		picture := make([][]rune, len(work)+1)
		picture[len(work)] = []rune(strings.Repeat(" ", 2*maxColumns))
		for i, row := range rows {
			picture[row.place] = []rune(fmt.Sprintf("%-*s", 2*maxColumns, row.before+"o"+row.after))
			for _, need := range work[i].Needs {
				if rows[need[0]-'a'].place >= row.place {
					t.Fatalf("%s is drawn before %s, which it needs", work[i].WorkID, need)
				}
			}
		}
		for y, row := range picture[1:] {
			for x, glyph := range row {
				above := picture[y][x]
				if fromAbove := strings.ContainsRune("│├┤┼┴╰╯", glyph); above != 'o' && fromAbove != strings.ContainsRune("│├┤┼┬╭╮", above) {
					t.Fatalf("a lane breaks:\n%s\n%s", string(picture[y]), string(row))
				}
			}
		}
	})
}
