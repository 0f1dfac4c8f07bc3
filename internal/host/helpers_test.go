package host

import (
	"context"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"rouse/internal/api"
	"rouse/internal/testkit/sandbox"
	"rouse/model"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// rig is a host on a real repository, whose graph is g.
type rig struct {
	*testing.T
	sandbox.Repo
	host *Host
	// ctx ends if the test hangs.
	ctx   context.Context
	close func()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r := &rig{T: t, Repo: sandbox.NewRepo(t), ctx: ctx}
	r.open()
	t.Cleanup(func() { r.close() })
	return r
}

func (r *rig) open() {
	h, err := Open(Options{Repo: r.Repo.Repo})
	must(r.T, err)
	h.envs.SetGraph("g", r.Env())
	r.host, r.close = h, sync.OnceFunc(func() { _, err := h.Close(); must(r.T, err) })
}

// addSession adds the supervisor s, which stays in one state.
func (r *rig) addSession(state model.SessionState) {
	r.Sh(`echo '{"status":"` + string(state) + `"}' >"$ASIDE/log"`)
	session := model.Session{ID: "s", Format: "events", Log: filepath.Join(r.Aside, "log"), Deliver: "cat >/dev/null", Dir: r.Root}
	must(r.T, r.host.AddSession(r.ctx, api.SessionRequest{Session: session, Env: r.Env()}))
}

func (r *rig) run(sessionID string, settings model.Settings, work ...model.Work) error {
	_, err := r.host.Run(r.ctx, api.RunRequest{
		Plan: model.Plan{GraphID: "g", Settings: settings, Work: work}, Dir: r.Root, SessionID: sessionID, Env: r.Env(),
	})
	return err
}

func (r *rig) do(verb model.Verb) error {
	_, err := r.host.Do(r.ctx, model.Command{Verb: verb, GraphID: "g"})
	return err
}

func (r *rig) status() model.Snapshot {
	r.Helper()
	snapshot, err := r.host.Status(r.ctx, model.WorkRef{GraphID: "g"})
	must(r.T, err)
	return snapshot
}

func (r *rig) await(reached func(model.Snapshot) bool) model.Snapshot {
	r.Helper()
	if err := r.host.until(r.ctx, "g", func(g *model.Graph) bool { return reached(g.Snapshot()) }); err != nil {
		r.Fatalf("%v: %+v", err, r.status())
	}
	return r.status()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}
