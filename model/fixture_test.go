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
	// fails is the check, and clashes is git's word on a patch. By default all is well.
	fails   func(commit string) *Failure
	clashes func(onto string, patch Patch) bool
}

func newBench(t tester, adjust ...func(*Settings)) *bench {
	settings := DefaultSettings()
	settings.Agent, settings.Agents = "coder", map[string]Agent{"coder": {Harness: "one"}, "other": {Harness: "two"}}
	for _, change := range adjust {
		change(&settings)
	}
	return &bench{
		tester: t, now: 1000, Graph: NewGraph(Header{ID: "g", Dir: "dir", Checkout: "/src/app", Base: "base", Branch: "base", Settings: settings}),
		fails: func(string) *Failure { return nil }, clashes: func(string, Patch) bool { return false },
	}
}

func checked(s *Settings) { s.Check = "test" }

func (b *bench) try(change func() error) error {
	b.Helper()
	b.now++
	before := asJSON(b.Snapshot())
	rows, err := b.Step(b.now, func(*Graph) error { return change() })
	if err != nil && b.rows.Header != nil && (!rows.Empty() || asJSON(b.Snapshot()) != before) {
		b.Fatalf("a refused step changed the graph: %v\nrows %s", err, asJSON(rows))
	}
	if rows.Header != nil {
		b.rows.Header = clone(rows.Header)
	}
	upsert(&b.rows.Updates, rows.Updates, func(r *Update) int { return r.Revision })
	upsert(&b.rows.Claims, rows.Claims, func(r *Claim) int { return r.Seq })
	upsert(&b.rows.Provisions, rows.Provisions, func(r *Provision) int { return r.Seq })
	upsert(&b.rows.Changes, rows.Changes, func(r *Change) int { return r.Seq })
	upsert(&b.rows.Checks, rows.Checks, func(r *Check) int { return r.Seq })
	upsert(&b.rows.Repairs, rows.Repairs, func(r *Repair) int { return r.Seq })
	upsert(&b.rows.Records, rows.Records, func(r *Record) int { return r.Seq })
	upsert(&b.rows.Wakes, rows.Wakes, func(r *Wake) int { return r.Seq })
	upsert(&b.rows.Attempts, rows.Attempts, func(r *Attempt) int { return r.Seq })
	upsert(&b.rows.Events, rows.Events, func(r *Event) int { return r.Seq })
	b.rows.LastEvent = len(b.rows.Events)
	b.checkFold()
	return err
}

func (b *bench) checkFold() {
	b.Helper()
	again := b.restored()
	live, restored := b.Snapshot(), again.Snapshot()
	if again.HasMerges() || slices.ContainsFunc(b.rows.Repairs, func(r *Repair) bool { return r.Kind == ConflictRepair && !r.Done }) {
		live, restored = lessWhatGitTells(live), lessWhatGitTells(restored)
	}
	if live, restored := asJSON(live), asJSON(restored); live != restored {
		b.Fatalf("the rows fold to another graph:\n%s", difference(live, restored))
	}
}

// lessWhatGitTells leaves out what hangs on whether the waiting changes build.
// No row holds that, so a new host asks git again.
func lessWhatGitTells(s Snapshot) Snapshot {
	s.Live, s.Stuck, s.Why, s.Needs = false, false, Reason{}, Reason{}
	for i, work := range s.Work {
		if work.Queued {
			s.Work[i].Why = Reason{}
		}
	}
	return s
}

// difference shows two texts around the first byte in which they differ.
func difference(a, b string) string {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return Head(a[max(0, at-200):], 500) + "\n" + Head(b[max(0, at-200):], 500)
}

func (b *bench) restored() *Graph {
	b.Helper()
	g, err := Restore(*clone(&b.rows))
	if err != nil {
		b.Fatalf("restoring: %v", err)
	}
	g.KeepSeen(b.Graph)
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

// begin starts an item's run. A commit is named for its patches, as in "base+a+b".
func (b *bench) begin(id string) Job {
	b.Helper()
	job := b.claim(id)
	b.must(func() (err error) {
		job.Claim, err = b.Begin(job, startOf(job), "/state/"+job.Folder)
		return err
	})
	return job
}

func startOf(job Job) Start {
	if job.Prior != nil {
		return *job.Prior
	}
	if len(job.Recipes) == 0 {
		return Start{}
	}
	base := applied(job.Recipes[0].Onto, job.Recipes[0].Patches)
	return Start{Base: base, Commit: base}
}

func applied(onto string, patches []Patch) string {
	for _, patch := range patches {
		onto += "+" + patch.Commit[strings.LastIndex(patch.Commit, "+")+1:]
	}
	return onto
}

// end takes an item through one run, which changes the file of the item's name.
// Its patch is named for it too, with a prime for each run before.
func (b *bench) end(id string, record Record) Job {
	b.Helper()
	return b.endWith(id, record, id)
}

func (b *bench) endWith(id string, record Record, files ...string) Job {
	b.Helper()
	job, ending := b.begin(id), Ending{Record: record}
	if job.Tree != "" && !job.Advises() {
		ending.Commit, ending.Files, ending.Changed = job.Base+"+"+id+strings.Repeat("'", job.Attempt-1), files, len(files) > 0
	}
	if job.Work.AttemptAt != "" {
		ending.Tree = ending.Commit
	}
	b.must(func() error { return b.End(job.ID, ending) })
	return job
}

// build stands in for git. Every conflict is in the file "shared".
func (b *bench) build(onto string, layers []Layer) (built Built) {
	for i, layer := range layers {
		for j, patch := range layer.Patches {
			if b.clashes(onto, patch) {
				built.Conflict = &Conflict{Layer: i, Patch: j, Below: onto, Commit: onto + "+markers", Files: []ConflictFile{{Path: "shared"}}}
				return built
			}
			onto = applied(onto, []Patch{patch})
		}
		built.Commits = append(built.Commits, onto)
	}
	built.Tree = onto
	return built
}

// has reports whether a commit holds all the patches named.
func has(commit string, patches ...string) bool {
	return !slices.ContainsFunc(patches, func(patch string) bool { return !slices.Contains(strings.Split(commit, "+"), patch) })
}

// failsWith makes the check fail on each commit that holds all the patches.
func (b *bench) failsWith(patches ...string) {
	b.fails = func(commit string) *Failure {
		if has(commit, patches...) {
			return &Failure{Headline: "FAIL TestX", Excerpt: "want 1, got 2", Digest: "x"}
		}
		return nil
	}
}

func (b *bench) answerMerge(step MergeStep) {
	b.Helper()
	if step.MoveTo != "" {
		b.do(func() { b.Moved(step) })
	} else {
		built := b.build(step.Onto, step.Layers)
		b.do(func() { b.Built(step, built) })
	}
}

func (b *bench) endCheck(check Check, failure *Failure) {
	b.Helper()
	b.do(func() { b.BeginCheck(check.Seq); b.EndCheck(check.Seq, failure == nil && !check.Cancelled, failure) })
}

// merge does git's part and runs the checks, until the queue wants no more.
func (b *bench) merge() {
	b.Helper()
	for range 200 {
		if step, wanted := b.NextMerge(); wanted {
			b.answerMerge(step)
		} else if live := b.LiveChecks(); len(live) > 0 {
			b.endCheck(live[0], b.fails(live[0].Commit))
		} else {
			return
		}
	}
	b.Fatalf("the queue never comes to rest: %s", asJSON(b.Snapshot().Work))
}

func (b *bench) succeed(ids ...string) {
	b.Helper()
	for _, id := range ids {
		b.end(id, Record{Outcome: RunSucceeded, Summary: id + " is done"})
		b.merge()
	}
}

func (b *bench) fail(id string) {
	b.Helper()
	b.end(id, Record{Outcome: RunFailed, Reason: Said("exit 1")})
}

// restack carries out a finish, or with no request a drop, on which the check passes.
func (b *bench) restack(selection Selection, request Request) error {
	b.Helper()
	built := b.build(selection.Onto, selection.Layers)
	return b.try(func() (err error) {
		switch {
		case built.Conflict != nil:
			if err = b.CheckResolvable(selection, *built.Conflict); err == nil {
				_, err = b.Requeue(selection, request, "")
			}
		case request.Finish == nil:
			err = b.Restack(selection, built)
		default:
			_, err = b.Finish(request, "", selection, built)
		}
		return err
	})
}

func (b *bench) finish(ids ...string) {
	b.Helper()
	selection, err := b.Select(ids)
	same(b, err, nil)
	same(b, b.restack(selection, Request{Finish: &Finish{WorkIDs: selection.WorkIDs}}), nil)
}

func (b *bench) drop(ids ...string) (dropped []string) {
	b.Helper()
	selection, err := b.SelectDrop(ids, nil)
	same(b, err, nil)
	same(b, b.restack(selection, Request{}), nil)
	return selection.WorkIDs
}

func (b *bench) tell(id, text string) {
	b.Helper()
	request, err := b.Tell(id, text)
	same(b, err, nil)
	b.commit(request)
}

// result compares the graph's status and the top of its stack.
func (b *bench) result(status GraphStatus, commit string) {
	b.Helper()
	same(b, []string{string(b.Overview().Status), b.Header().Result.Commit}, []string{string(status), commit})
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

// says compares a reason's code, and the actions that it offers.
func says(t tester, why Reason, code ReasonCode, help ...Action) {
	t.Helper()
	same(t, []any{why.Code, why.Help}, []any{code, help})
}

func retrying(id string) Action { return Action{Verb: DoRetry, Target: id} }
