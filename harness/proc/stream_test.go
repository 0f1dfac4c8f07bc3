package proc_test

import (
	"io"
	"slices"
	"strings"
	"testing"

	"rouse/harness/proc"
)

func TestEventsSurviveNoiseAndALineOfAnyLength(t *testing.T) {
	huge := strings.Repeat("x", 1<<20)
	parts := []io.Reader{strings.NewReader("A banner\n\n{\"n\":1}\r\n{\"n\":2,\"text\":\"" + huge + "\"}\n{\"n\":3,\"text\":\"")}
	for range 2 * proc.MaxEventBytes / len(huge) {
		parts = append(parts, strings.NewReader(huge))
	}
	parts = append(parts, strings.NewReader("\"}\n{\"text\":[],\"n\":4}"))

	type event struct {
		N    int
		Text string
	}
	var got []int
	for e := range proc.Events[event](io.MultiReader(parts...)) {
		got = append(got, e.N)
	}
	if want := []int{1, 2, 4}; !slices.Equal(got, want) {
		t.Errorf("got the events %v, want %v", got, want)
	}
}
