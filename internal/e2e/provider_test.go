package e2e

import (
	"testing"

	"rouse/internal/testkit/lab"
	"rouse/model"
)

// waitsOutAnOutage runs three items whose provider is down until mend is called.
func (r *rig) waitsOutAnOutage(agent string, mend func()) {
	r.Helper()
	r.rouse("run", "--detach", r.plan("jobs: 1\nagent: "+agent+"\nwork: [{id: a, each: [x, y, z], prompt: 'Please make {{item}}.'}]"))
	held := r.until("g", func(s status) bool { return s.Why.At != 0 && s.Tally.Running == 0 || s.Stuck })
	r.expect(held, "a-x:waiting a-y:waiting a-z:waiting")
	r.contains(held.item("a-z").Reason, "an outage")
	r.killHost()
	mend()
	r.rouse("resume", "g")
	r.rouse("wait", "g")
}

func TestOneProviderFaultDoesNotFailTheQueue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	for _, id := range []string{"a-x", "a-y", "a-z"} {
		r.part(id, `if [ -e $T/up ]; then touch $ROUSE_WORK; else report '{"end":"failed","error":"The server is down","fault":"HTTP 500"}'; fi`)
	}
	r.waitsOutAnOutage("operator", func() { r.write("../up", "") })
	equal(t, "result", r.filesOf("rouse/g/result"), "README a-x a-y a-z")
}

func TestRealProviderFaultDoesNotFailTheQueue(t *testing.T) {
	for _, agent := range []string{"claude", "codex"} {
		t.Run(agent, func(t *testing.T) {
			r := newRealRig(t)
			r.On("Please make", lab.Fail(500))
			r.waitsOutAnOutage(agent, func() {
				done := lab.Say("It is there.\n" + model.NoChangeLine)
				r.On("Please make", done, done, done)
			})
		})
	}
}
