package lab

import (
	"fmt"
	"testing"
)

func TestTheNewestCueDecidesAndALastFailureRepeats(t *testing.T) {
	m := NewModel(t)
	m.On("build", Say("one"), Fail(500))
	m.On("test", Say("two"))
	ask := func(prompts ...string) string {
		reply := m.replyTo(Request{Prompts: prompts})
		return fmt.Sprint(reply.text, reply.status)
	}
	got := []string{ask("build it"), ask("build it", "test it"), ask("build it", "go on"), ask("build it"), ask("test it")}
	m.On("build", Say("three"))
	got = append(got, ask("build it"))
	if want := "[one0 two0 500 500 Done.0 three0]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
