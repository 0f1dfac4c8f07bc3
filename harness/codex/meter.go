package codex

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"rouse/harness"
	"rouse/harness/tail"
	"rouse/model"
)

// tokens leaves out totalTokens, which after an overflow or a compaction is the
// size of the context. The cached ones are among the input.
type tokens struct{ InputTokens, CachedInputTokens, OutputTokens int64 }

func (t tokens) sum() int64 { return t.InputTokens + t.OutputTokens }

func (t tokens) plus(more tokens) tokens {
	return tokens{t.InputTokens + more.InputTokens, t.CachedInputTokens + more.CachedInputTokens, t.OutputTokens + more.OutputTokens}
}

type tokenUsage struct{ Total, Last tokens }

// meter keeps the turn's report of what it spent. The server tells of a request
// only once its tool calls have ended, which can take minutes or never happen.
// The thread's log has it at once, so whichever is ahead counts.
type meter struct {
	record *harness.TurnRecord
	price  model.Price
	began  time.Time

	following sync.WaitGroup
	mu        sync.Mutex
	threads   map[string]threadTokens
}

// threadTokens has the thread's whole total, and two accounts of this turn.
type threadTokens struct{ total, told, logged tokens }

// told takes the server's figures, and reports whether they are of a new request.
func (m *meter) told(thread string, usage tokenUsage, inTurn bool) (isNew bool) {
	m.update(thread, func(t *threadTokens) {
		if isNew = inTurn && usage.Total.sum() != t.total.sum(); isNew {
			t.told = t.told.plus(usage.Last)
		}
		t.total = usage.Total
	})
	return isNew
}

func (m *meter) update(thread string, change func(*threadTokens)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before, changed := m.sum(), m.threads[thread]
	change(&changed)
	m.threads[thread] = changed
	if all := m.sum(); all != before {
		m.record.Spent(model.Usage{Tokens: all.sum(), USD: m.price.Of(all.InputTokens-all.CachedInputTokens, all.CachedInputTokens, all.OutputTokens)})
	}
}

func (m *meter) sum() (all tokens) {
	for _, t := range m.threads {
		if t.logged.sum() > t.told.sum() {
			t.told = t.logged
		}
		all = all.plus(t.told)
	}
	return all
}

// follow reads a thread's log until ctx ends, and once more then.
func (m *meter) follow(ctx context.Context, thread, path string) {
	requests := &loggedRequests{thread: thread, since: m.began}
	log := tail.Log{Path: path, Reader: requests}
	look := func() {
		_, _ = log.CatchUp() // the server's figures will do
		m.update(thread, func(t *threadTokens) { t.logged = requests.spent })
	}
	m.following.Go(func() {
		tail.Follow(ctx, tail.Changes(ctx, path), look)
		look()
	})
}

// loggedRequests is the [tail.Reader] that adds up a thread's requests since some time.
type loggedRequests struct {
	thread string
	since  time.Time

	spent      tokens
	sawEarlier bool
}

func (l *loggedRequests) Restart()     { l.spent, l.sawEarlier = tokens{}, false }
func (l *loggedRequests) Enough() bool { return l.sawEarlier }

func (l *loggedRequests) Read(line []byte) {
	switch r := harness.Parse[usageRecord](line); {
	case r.Timestamp.Before(l.since):
		l.sawEarlier = true
	case r.Type == "token_usage_record" && r.Payload.ThreadID == l.thread: // a fork's log has its source's too
		l.spent = l.spent.plus(harness.Parse[tokens](camelCase(r.Payload.Usage)))
	}
}

type usageRecord struct {
	Timestamp time.Time
	Type      string
	Payload   struct {
		ThreadID string `json:"thread_id"`
		Usage    json.RawMessage
	}
}
