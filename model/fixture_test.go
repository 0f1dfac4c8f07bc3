package model_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	. "rouse/model" //nolint:revive // these tests read as the model's own
)

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// bench is a graph together with the rows that it has saved. Every step checks
// that those rows fold to the same graph, so each test is also one of recovery.
type bench struct {
	tester
	*Graph
	now  Time
	rows Rows
}

func newBench(t tester, adjust ...func(*Settings)) *bench {
	settings := DefaultSettings()
	settings.Agent, settings.Agents = "coder", map[string]Agent{"coder": {Harness: "one"}, "other": {Harness: "two"}}
	for _, change := range adjust {
		change(&settings)
	}
	return &bench{tester: t, now: 1000, Graph: NewGraph(Header{ID: "g", Dir: "/state/g", Checkout: "/src/app", Base: "base", Settings: settings})}
}

func (b *bench) try(change func() error) error {
	b.Helper()
	b.now++
	rows, err := b.Step(b.now, func(*Graph) error { return change() })
	if err != nil && b.rows.Header != nil && !rows.Empty() {
		b.Fatalf("a refused step left rows: %v", err)
	}
	if rows.Header != nil {
		b.rows.Header = clone(rows.Header)
	}
	upsert(&b.rows.Updates, rows.Updates, func(r *Update) int { return r.Revision })
	upsert(&b.rows.Claims, rows.Claims, func(r *Claim) int { return r.Seq })
	upsert(&b.rows.Provisions, rows.Provisions, func(r *Provision) int { return r.Seq })
	upsert(&b.rows.Bindings, rows.Bindings, func(r *Binding) int { return r.Seq })
	upsert(&b.rows.Records, rows.Records, func(r *Record) int { return r.Seq })
	upsert(&b.rows.Wakes, rows.Wakes, func(r *Wake) int { return r.Seq })
	upsert(&b.rows.Attempts, rows.Attempts, func(r *Attempt) int { return r.Seq })
	upsert(&b.rows.Events, rows.Events, func(r *Event) int { return r.Seq })
	b.rows.LastEvent = len(b.rows.Events)
	if live, restored := b.Snapshot(), b.restored().Snapshot(); !reflect.DeepEqual(live, restored) {
		b.Fatalf("the rows fold to another graph:\nlive     %s\nrestored %s", asJSON(live), asJSON(restored))
	}
	return err
}

func (b *bench) restored() *Graph {
	b.Helper()
	g, err := Restore(*clone(&b.rows))
	if err != nil {
		b.Fatalf("restoring: %v", err)
	}
	return g
}

func (b *bench) restart() { b.Graph = b.restored() }

func asJSON[T any](value T) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func clone[T any](row *T) *T {
	copied := new(T)
	_ = json.Unmarshal([]byte(asJSON(row)), copied)
	return copied
}

func upsert[Row any](table *[]*Row, rows []*Row, seq func(*Row) int) {
	for _, row := range rows {
		if i := seq(row) - 1; i < len(*table) {
			(*table)[i] = clone(row)
		} else {
			*table = append(*table, clone(row))
		}
	}
}

func (b *bench) must(change func() error) {
	b.Helper()
	if err := b.try(change); err != nil {
		b.Fatalf("refused: %v", err)
	}
}

func (b *bench) do(change func()) {
	b.Helper()
	b.must(func() error { change(); return nil })
}

func (b *bench) request(request Request) error {
	b.Helper()
	return b.try(func() error { _, _, err := b.Commit(request, Fingerprint(request)); return err })
}

func (b *bench) commit(request Request) {
	b.Helper()
	if err := b.request(request); err != nil {
		b.Fatalf("refused: %v", err)
	}
}

func (b *bench) add(work ...Work) { b.Helper(); b.commit(Request{Add: work}) }

func (b *bench) stop(id string) {
	b.Helper()
	b.commit(Request{Stop: []Stop{{WorkID: id, Reason: "no"}}})
}

func (b *bench) retry(id string) { b.Helper(); b.commit(Request{Retry: []Redo{{WorkID: id}}}) }

func agent(id string, needs ...string) Work {
	return Work{ID: id, Prompt: "do " + id, Agent: "coder", Needs: needs}
}

func script(id string, needs ...string) Work { return Work{ID: id, Run: "make " + id, Needs: needs} }

func with(work Work, change func(*Work)) Work { change(&work); return work }

// claim admits what may run, and returns the job of the item's live claim.
func (b *bench) claim(id string) Job {
	b.Helper()
	b.do(b.Admit)
	claims := b.LiveClaims()
	i := slices.IndexFunc(claims, func(c Claim) bool { return c.WorkID == id })
	if i < 0 {
		b.Fatalf("%s has no live claim: %s", id, asJSON(b.item(id)))
	}
	job, err := b.Job(claims[i].ID)
	if err != nil {
		b.Fatalf("reading the job: %v", err)
	}
	return job
}

func (b *bench) begin(id string) Job {
	b.Helper()
	job := b.claim(id)
	b.must(func() (err error) {
		job.Claim, err = b.Begin(job, strings.Join(slices.Concat(job.From, job.Bring), "+"), nil)
		return err
	})
	return job
}

// end takes an item through one run.
func (b *bench) end(id string, record Record) Job {
	b.Helper()
	job := b.begin(id)
	if job.Tree != "" {
		record.Commit = id + strings.Repeat("'", job.Attempt-1)
	}
	b.must(func() error { return b.End(job.ID, record) })
	return job
}

func (b *bench) merge() {
	b.Helper()
	for _, piece := range b.ToMerge() {
		b.do(func() { b.Advance(Tip{Commit: "tip-" + piece.Commit, Check: CheckNone}, []string{piece.RecordID}) })
	}
}

func (b *bench) succeed(ids ...string) {
	b.Helper()
	for _, id := range ids {
		b.end(id, Record{Outcome: RunSucceeded, Summary: id + " is done"})
		b.merge()
	}
}

func (b *bench) fail(id string) { b.Helper(); b.end(id, Record{Outcome: RunFailed, Reason: "exit 1"}) }

func (b *bench) finish(ids ...string) Selection {
	b.Helper()
	selection, err := b.Select(ids)
	b.must(func() error {
		if err == nil {
			_, err = b.Finish(Request{Finish: &Finish{WorkIDs: selection.WorkIDs}}, "", Tip{Commit: "final", Check: CheckNone})
		}
		return err
	})
	return selection
}

func (b *bench) item(id string) WorkView {
	b.Helper()
	detail, err := b.Detail(id)
	if err != nil {
		b.Fatalf("%v", err)
	}
	return detail.WorkView
}

// stands compares every item's status with text such as "a:failed b:blocked".
func (b *bench) stands(want string) {
	b.Helper()
	var got []string
	for _, work := range b.Snapshot().Work {
		got = append(got, work.WorkID+":"+string(work.Status))
	}
	same(b, strings.Join(got, " "), want)
}

func same[T any](t tester, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func holds(t tester, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("missing %q in:\n%s", part, text)
		}
	}
}

func refused(t tester, err error, code Code, parts ...string) {
	t.Helper()
	if CodeOf(err) != code {
		t.Fatalf("got %v (%s), want the code %s", err, CodeOf(err), code)
	}
	holds(t, err.Error(), parts...)
}

func commits(pieces []Piece) (list []string) {
	for _, piece := range pieces {
		list = append(list, piece.Commit)
	}
	return list
}
