package words

import (
	"testing"
	"time"
)

func TestFiguresAndSummariesReadShort(t *testing.T) {
	for _, pair := range [][2]string{
		{Duration(-time.Second), "0s"},
		{Duration(187 * time.Second), "3m07s"},
		{Duration(125 * time.Minute), "2h05m"},
		{Usage{}.Cost(), ""},
		{Usage{USD: 0.004, Tokens: 9}.Cost(), "<$0.01"},
		{Usage{Tokens: 2_500_000}.Cost(), "2.5M tok"},
		{(&WorkView{Agent: "claude", Summary: "\nRenamed it\neverywhere.\n\nDetails."}).Gist(), "Renamed it everywhere."},
		{(&WorkView{Summary: "building\nok\n"}).Gist(), "ok"},
	} {
		if got, want := pair[0], pair[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
