package tui

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"rouse/model"
	"rouse/model/queue"
)

const sampleCheck = `--- FAIL: TestRefund (0.02s)
    refund_test.go:41: got 1200, want 1250
FAIL	shop/billing	0.031s
`

const sampleReview = "Line 3 of login.go has a password."

const samplePatch = `diff --git a/client/client.go b/client/client.go
index 3f1c2aa..9be0d41 100644
--- a/client/client.go
+++ b/client/client.go
@@ -41,6 +41,5 @@ type Client struct {
-// Do sends a request.
-func (c *Client) Do(r *Request) (*Response, error) {
--- an underline in a comment
+// Send sends a request.
+func (c *Client) Send(r *Request) (*Response, error) {
 	if err := r.validate(); err != nil {
 		return nil, err
 	}
`

const sampleTranscript = `I'll find the callers first.
→ Grep \.Do\( in search/
There are 14 calls in 5 files. Two are http.Client.Do and must stay as they are.
→ Edit search/index.go
→ Edit search/query.go
→ Bash go test ./search/...
`

func ago(d time.Duration) model.Time { return model.At(time.Now().Add(-d)) }

func newGraph(id string) *model.Snapshot {
	return &model.Snapshot{
		Overview: model.Overview{
			GraphID: id, Status: model.GraphActive, Base: "4be19c07d2aa", BaseBranch: "main", Jobs: 6, CreatedAt: ago(48 * time.Minute),
			Result: model.Result{Branch: model.ResultBranch(id), Commit: "a81f03c9e577", Check: model.CheckPassed},
		},
		Agents: []string{"claude", "codex"},
	}
}

// addWork adds an item and, unless it has yet to start, its claim.
func addWork(g *model.Snapshot, id string, status model.WorkStatus, needs ...string) *model.WorkView {
	n := len(g.Work)
	w := model.WorkView{Index: n, WorkID: id, OperatorID: id, Status: status, Needs: needs, Agent: "claude", Title: "Update the callers in " + strings.TrimPrefix(id, "callers-") + "/."}
	if status == model.Waiting || status == model.Blocked {
		w.Why = model.Reason{Code: model.AwaitsJob, Number: 6}
		g.Work = append(g.Work, w)
		return &g.Work[n]
	}
	w.Attempts, w.Worktree, w.StartedAt = 1, os.TempDir(), ago(time.Duration(2870-n%16*171)*time.Second)
	w.Usage = model.Usage{USD: 0.21 + float64(n*37%90)/100}
	claim := model.ClaimView{
		Index: len(g.Claims), WorkID: id, RunID: model.NewID("graph_run_", id), Admission: model.Executing,
		Attempt: 1, Purpose: model.FirstRun, ClaimedAt: w.StartedAt,
	}
	if status == model.Running {
		w.Activity, w.ActivityAt, g.Live = "Edit "+strings.TrimPrefix(id, "callers-")+"/handler.go", ago(0), true
	} else {
		w.EndedAt = w.StartedAt.Add(time.Duration(160+n*97%400) * time.Second)
		claim.EndedAt, claim.Outcome = w.EndedAt, model.Outcome(status)
	}
	if status == model.Succeeded {
		w.Summary, w.Commit, w.Merged = fmt.Sprintf("Renamed %d calls; the tests pass.", 3+n*7%20), "c0ffee1234567", true
		w.Branch = model.WorkBranch(g.GraphID, id)
	}
	g.Usage = g.Usage.Plus(w.Usage)
	g.Work, g.Claims = append(g.Work, w), append(g.Claims, claim)
	return &g.Work[n]
}

var packages = strings.Fields("api auth billing cart catalog cli email export feeds gateway images search jobs ledger mobile orders reports shipping users web")

// night is 20 agents partway through a refactor, with a failure and a question.
func night() *memoryHost {
	g := newGraph("rename-api")
	g.Root, g.Supervisor, g.Goal = "supervisor-1", model.SessionIdle, "Rename Client.Do to Client.Send everywhere."
	addWork(g, "core", model.Succeeded).Title = "Rename Client.Do to Client.Send."
	var callers []string
	for i, name := range packages {
		status := model.Waiting
		switch {
		case name == "billing":
			status = model.Failed
		case i < 9:
			status = model.Succeeded
		case i < 15:
			status = model.Running
		}
		callers = append(callers, "callers-"+name)
		addWork(g, "callers-"+name, status, "core").Agent = []string{"claude", "claude", "codex"}[i%3]
	}
	format := addWork(g, "format", model.Blocked, callers...)
	format.Agent, format.Title, format.Why = "", "gofmt -w .", needsBroken("callers-billing", model.Failed)
	addWork(g, "changelog", model.Blocked, "format").Why = needsBroken("format", model.Blocked)
	g.Wakes = nightWakes()

	earlier := morning().graphs[0]
	earlier.GraphID, earlier.Landed = "split-config", "77aa01bc9d"
	h := newMemoryHost(g, earlier)
	item := func(id string) *model.WorkView { return h.find(model.WorkRef{WorkID: "callers-" + id}) }
	item("billing").Why = model.Reason{Code: model.FailsCheck, Text: "TestRefund"}
	item("gateway").Why, item("gateway").Activity = model.Reason{Code: model.PreparingTree}, ""
	item("images").Ask = &model.Ask{ID: "ask-1", Title: "Run go get golang.org/x/image", Until: ago(-4 * time.Minute)}
	item("images").Why = model.Reason{Code: model.AsksPermission, Text: item("images").Ask.Title}
	item("jobs").ActivityAt, item("jobs").Activity = ago(3*time.Minute), "Bash go test ./jobs/..."
	item("auth").Usage = model.Usage{}
	g.Needs = model.Reason{Code: model.ItemAsks, Names: []string{"callers-images"}, Cause: &model.Reason{Code: model.AsksPermission, Text: "Run go get"}}
	h.outputs["callers-search"] = sampleTranscript
	return h
}

func needsBroken(id string, status model.WorkStatus) model.Reason {
	return model.Reason{Code: model.NeedsBroken, Names: []string{id}, Text: string(status)}
}

func nightWakes() []model.WakeView {
	attempt := func(seq int, status model.WakeStatus, why string) model.Attempt {
		return model.Attempt{Status: status, FailureReason: why, StartedAt: ago(time.Duration(4-seq) * time.Minute)}
	}
	return []model.WakeView{
		{Index: 0, WakeID: model.NewID("graph_wake_", "1"), Status: model.WakeDelivered, AttemptCount: 1, Note: "core succeeded",
			Attempts: []model.Attempt{attempt(1, model.WakeDelivered, "")}},
		{Index: 1, WakeID: "hourly", Status: model.WakePending, DueAt: ago(-12 * time.Minute), RecurMs: 3_600_000, Note: "look for stalls"},
		{Index: 2, WakeID: model.NewID("graph_wake_", "2"), Status: model.WakeRetryableFailed, AttemptCount: 2, DueAt: ago(-42 * time.Second),
			Note: "callers-billing failed",
			Attempts: []model.Attempt{
				attempt(1, model.WakeRetryableFailed, "the session's queue refused the message"),
				attempt(2, model.WakeRetryableFailed, "the provider is overloaded"),
			}},
	}
}

// morning is a finished graph that waits for review.
func morning() *memoryHost {
	g := newGraph("rename-api")
	addWork(g, "core", model.Succeeded)
	for _, name := range packages[:4] {
		addWork(g, "callers-"+name, model.Succeeded, "core")
	}
	addWork(g, "format", model.Succeeded, "callers-api", "callers-auth", "callers-billing", "callers-cart").Agent = ""
	g.Status, g.ClosedAt = model.GraphFinished, ago(time.Minute)
	return newMemoryHost(g)
}

// leftovers has finished without one item that succeeded and one that failed.
func leftovers() *memoryHost {
	h := morning()
	work := h.graphs[0].Work
	work[1].Merged, work[2].Merged, work[2].Status = false, false, model.Failed
	return h
}

// redBase has one item, which waits because the check fails without it too.
func redBase() *memoryHost {
	g := newGraph("rename-api")
	w := enqueue(g, "core", model.Reason{Code: model.BlockedByTip, Text: "TestRefund"})
	w.Status, g.Result.Commit, g.Result.Check = model.Blocked, g.Base, model.CheckFailed
	g.Trouble = model.Reason{Code: model.RedBase, Text: "TestRefund", Number: 2, Help: []model.Action{{Verb: model.DoRetry}, {Verb: model.DoSync}}}
	g.Needs = g.Trouble
	return newMemoryHost(g)
}

var wideNames = []string{"重构用户认证模块并更新所有调用方的测试", "🚀-launch-🎉", "cafe\u0301-re\u0301sume\u0301", "데이터베이스-마이그레이션", "👨‍👩‍👧‍👦-family-🇯🇵-❤️"}

func wide() *memoryHost {
	g := newGraph("国际化-🌍")
	for i, name := range wideNames {
		w := addWork(g, name, model.Running, wideNames[:min(i, 1)]...)
		w.Activity = strings.Repeat(name+" ", 9)
	}
	h := newMemoryHost(g)
	h.outputs[wideNames[0]] = strings.Repeat(strings.Join(wideNames, ""), 4)
	return h
}

// fan is one item, count that need it, and one that joins them. Twenty are running.
func fan(count int) *memoryHost {
	g := newGraph("fan")
	addWork(g, "core", model.Succeeded)
	var parts []string
	for i := range count {
		status := model.Succeeded
		if i < 20 {
			status = model.Running
		}
		parts = append(parts, addWork(g, fmt.Sprintf("part-%05d", i), status, "core").WorkID)
	}
	addWork(g, "join", model.Waiting, parts...)
	return newMemoryHost(g)
}

// scenes can be shown on a terminal: see TestMain.
var scenes = map[string]func() *memoryHost{
	"night": night, "morning": morning, "wide": wide, "queue": queueing,
	"empty": func() *memoryHost { return newMemoryHost() },
	"fan":   func() *memoryHost { return fan(1000) },
	"lost": func() *memoryHost {
		h := night()
		time.AfterFunc(300*time.Millisecond, func() { h.edit(func() { h.lost = errors.New("the host's socket closed") }) })
		return h
	},
}

// enqueue adds an item whose run has ended, and whose change waits to merge.
func enqueue(g *model.Snapshot, id string, why model.Reason) *model.WorkView {
	w := addWork(g, id, model.Succeeded)
	w.Status, w.Merged, w.Queued, w.Why = model.Running, false, true, why
	return w
}

func addCheck(g *model.Snapshot, purpose model.CheckPurpose, outcome model.CheckOutcome, workIDs ...string) *model.CheckView {
	n := len(g.Checks) + 1
	c := model.CheckView{
		Number: n, CheckID: fmt.Sprint("check-", n), Commit: "5eed0c0de1234", WorkIDs: workIDs, Purpose: purpose, Outcome: outcome, BeganAt: ago(time.Minute),
	}
	if outcome != "" {
		c.EndedAt = c.BeganAt.Add(7 * time.Second)
	}
	g.Checks = append(g.Checks, c)
	return &g.Checks[n-1]
}

// queueing has one agent at work, a batch in its check, an item behind that, and a flake.
func queueing() *memoryHost {
	g := newGraph("rename-api")
	enqueue(g, "api", model.Reason{Code: model.InCheck, Number: 3})
	enqueue(g, "auth", model.Reason{Code: model.InCheck, Number: 3})
	enqueue(g, "cart", model.Reason{Code: model.AwaitsCheck, Number: 1})
	addWork(g, "web", model.Running)
	flake := addCheck(g, model.ForBase, model.Fail)
	flake.Flake, flake.Headline = true, "TestRefund"
	addCheck(g, model.ForBase, model.Pass)
	addCheck(g, queue.ForBatch, "", "api", "auth")
	h := newMemoryHost(g)
	h.outputs["check-1"], h.outputs["check-3"] = sampleCheck, "ok shop/api\n"
	return h
}
