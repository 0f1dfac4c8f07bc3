package words

import (
	"testing"
	"time"

	"rouse/model"
)

func TestFiguresAndSummariesReadShort(t *testing.T) {
	for _, pair := range [][2]string{
		{Duration(-time.Second), "0s"},
		{Duration(187 * time.Second), "3m07s"},
		{Duration(125 * time.Minute), "2h05m"},
		{Cost(model.Usage{}), ""},
		{Cost(model.Usage{USD: 0.004, Tokens: 9}), "<$0.01"},
		{Cost(model.Usage{Tokens: 2_500_000}), "2.5M tok"},
		{Cost(model.Usage{Tokens: 500, USD: 2}.Plus(model.Usage{Tokens: 3000})), "$2.00 + 3k tok"},
		{(&model.WorkView{Agent: "claude", Summary: "\nRenamed it\neverywhere.\n\nDetails."}).Gist(), "Renamed it everywhere."},
		{(&model.WorkView{Summary: "building\nok\n"}).Gist(), "ok"},
	} {
		if got, want := pair[0], pair[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
