package environ

import (
	"encoding/json"
	"slices"
	"testing"

	"rouse/model"
)

var supervised = model.Header{ID: "g", Supervisor: model.Supervisor{SessionID: "s"}}

func equal(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestWhatBelongsToAnotherRunOrRepositoryIsLeftOut(t *testing.T) {
	e := New(Saved{})
	e.SetGraph("g", []string{"KEY=1", "GIT_DIR=/elsewhere", "ROUSE_GRAPH=outer", "ROUSE_SLOT=3", "PWD=/elsewhere"})
	equal(t, e.Of(supervised, "ROUSE_WORK=a"), "KEY=1", "ROUSE_GRAPH=g", "ROUSE_WORK=a")
}

func TestAGraphHasItsSessionsEnvironmentUntilItIsGivenOne(t *testing.T) {
	e := New(Saved{})
	e.SetSession("s", []string{"FROM=session"}, false)
	e.SetSession("s", []string{"FROM=tool call"}, false)
	e.Offer(model.Overview{GraphID: "g", Root: "s"}, []string{"FROM=command"})
	equal(t, e.Of(supervised), "FROM=session", "ROUSE_GRAPH=g")

	e.SetGraph("g", []string{"FROM=run"})
	e.SetGraph("g", nil)
	equal(t, e.Of(supervised), "FROM=run", "ROUSE_GRAPH=g")
	equal(t, e.OfSession(supervised), "FROM=session", "ROUSE_GRAPH=g")
}

func TestTheNextHostGetsEveryByte(t *testing.T) {
	e := New(Saved{})
	e.Offer(model.Overview{GraphID: "g"}, []string{"NAME=caf\xe9"})
	encoded, _ := json.Marshal(e.Save())
	var saved Saved
	if err := json.Unmarshal(encoded, &saved); err != nil {
		t.Fatal(err)
	}
	equal(t, New(saved).Of(supervised), "NAME=caf\xe9", "ROUSE_GRAPH=g")
}
