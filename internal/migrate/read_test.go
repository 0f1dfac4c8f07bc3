package migrate_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"rouse/model"
)

// differences turn an old status into the one that is due now, by fixture and graph.
var differences = map[string]func(old *model.Snapshot, now model.Snapshot){
	"open.g": func(old *model.Snapshot, now model.Snapshot) {
		// A step succeeds only once it has merged, so the graph is no longer quiet.
		nowQueued(old, now, "step")
		old.Tally.Succeeded, old.Tally.Running, old.Reason = 7, 1, ""
		restated(old, now, "join")
		// A host was watching the session when this was recorded.
		old.Wakes[3].Reason = now.Wakes[3].Reason
	},
	"killed.g": func(old *model.Snapshot, now model.Snapshot) {
		nowQueued(old, now, "waiting")
		// A run ends before its own check, which is a row.
		was, is := item(*old, "checked"), item(now, "checked")
		was.Reason, was.Summary, was.RecordID, was.Commit, was.EndedAt = is.Reason, "Did checked.", is.RecordID, is.Commit, is.EndedAt
		old.Claims[2].Outcome, old.Claims[2].EndedAt, old.Checks = model.RunSucceeded, is.EndedAt, now.Checks[:1]
	},
	"half-merged.g": func(old *model.Snapshot, now model.Snapshot) { nowQueued(old, now, "notes") },
	"tangled.g":     func(old *model.Snapshot, now model.Snapshot) { restated(old, now, "join") },
	"line-open.g-2": func(old *model.Snapshot, now model.Snapshot) {
		old.Work[0].Title = now.Work[0].Title // its prompt now names its earlier work
	},
	"clashed.g": func(old *model.Snapshot, now model.Snapshot) {
		// The queue is to find the conflict again, which it does in a paused graph too.
		nowQueued(old, now, "loser")
		old.Tally.Waiting, old.Tally.Running, old.Stuck, old.Live = 0, 1, false, true
		old.Claims[0].Outcome, old.Claims[0].Reason = model.RunSucceeded, ""
	},
}

// nowQueued is for an item whose row says that it is in the merge queue.
func nowQueued(old *model.Snapshot, now model.Snapshot, id string) {
	was := item(*old, id)
	was.Status, was.Queued, was.Reason = model.Running, true, item(now, id).Reason
	old.Queued++
}

// restated is for an item that made conflicting steps fit, whose change has another commit.
func restated(old *model.Snapshot, now model.Snapshot, id string) {
	item(*old, id).Commit = item(now, id).Commit
}

// linesOf gives each row as a line, less what depends on a host being there and what is only now given as data.
func linesOf(s model.Snapshot) []string {
	s.HostPID, s.Supervisor, s.Rows, s.Why, s.Needs = 0, "", 0, model.Reason{}, model.Reason{}
	for i := range s.Work {
		s.Work[i].Why, s.Work[i].Flag, s.Work[i].Flagged = model.Reason{}, model.Reason{}, 0 // format 1 showed flags only in an item's detail
	}
	for i := range s.Claims {
		s.Claims[i].Why = model.Reason{}
	}
	for i := range s.Wakes {
		s.Wakes[i].Why = model.Reason{}
	}
	rows := []any{s.Overview, s.Agents}
	rows = slices.Concat(rows, asAny(s.Work), asAny(s.Claims), asAny(s.Checks), asAny(s.Wakes))
	lines := make([]string, len(rows))
	for i, row := range rows {
		line, _ := json.Marshal(row)
		lines[i] = string(line)
	}
	return lines
}

func asAny[T any](rows []T) (all []any) {
	for _, row := range rows {
		all = append(all, row)
	}
	return all
}

func TestEveryGraphReadsAsItDid(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob("testdata/*.tar.gz")
	for _, archive := range archives {
		name := strings.TrimSuffix(filepath.Base(archive), ".tar.gz")
		t.Run(name, func(t *testing.T) {
			f := unpack(t, name)
			const theirs = "git for-each-ref refs/heads; git status --porcelain; git symbolic-ref HEAD; cksum .git/index .git/config; ls .."
			f.sh("git status")
			before, stored := f.sh(theirs), f.read(f.store)
			f.says("rouse status", "kept as "+f.store+".format1")
			f.says("rouse store check", "is sound: format 2")
			if !bytes.Equal(f.read(f.store+".format1"), stored) {
				t.Error("the backup differs from the store as it was")
			}
			f.prints(theirs, before)
			f.sh("git gc --quiet --prune=now")
			statuses, _ := filepath.Glob("testdata/" + name + ".*.json")
			for _, file := range statuses {
				f.compare(strings.Split(filepath.Base(file), ".")[1])
			}
		})
	}
}

func (f *fixture) compare(graphID string) {
	old, now := f.recorded(graphID), f.status(graphID)
	if f.tree(now.Result.Commit) != f.tree(old.Result.Commit) {
		f.Errorf("the result of %s has other files than it had", graphID)
	}
	f.prints("git rev-list --merges " + now.Base + ".." + now.Result.Commit)
	// The result is a stack, and a successor's begins where the first graph did.
	old.Result.Commit, old.Base = now.Result.Commit, f.recorded("g").Base
	if differ := differences[f.name+"."+graphID]; differ != nil {
		differ(&old, now)
	}
	want, got := linesOf(old), linesOf(now)
	for _, line := range want {
		if !slices.Contains(got, line) {
			f.Errorf("%s lacks %s", graphID, line)
		}
	}
	for _, line := range got {
		if !slices.Contains(want, line) {
			f.Errorf("%s   has %s", graphID, line)
		}
	}
}

func TestEventsAndSessionsAreKept(t *testing.T) {
	f := unpack(t, "open")
	var want []string
	f.editStore(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte("graphs")).Bucket([]byte("g")).Bucket([]byte("events")).ForEach(func(_, value []byte) error {
			want = append(want, string(value[4:]))
			return nil
		})
	})
	f.prints("rouse events g --json 2>/dev/null", want...)
	f.says("rouse session list", "mine")
}

func TestRacingCommandsUpgradeOnceAndSaySoOnce(t *testing.T) {
	f := unpack(t, "tangled")
	stored := f.read(f.store)
	said := f.sh(`for command in "status g" "status g" "report g" "store check" "gc --dry-run" "gc --dry-run"; do
		rouse $command >/dev/null || echo failed: $command &
	done; wait; rouse status >/dev/null`)
	if strings.Count(said, "upgraded the store") != 1 || strings.Contains(said, "\n") {
		t.Errorf("they said:\n%s", said)
	}
	if !bytes.Equal(f.read(f.store+".format1"), stored) {
		t.Error("the backup differs from the store as it was")
	}
	f.compare("g")
}

func TestAKilledUpgradeIsDoneAgain(t *testing.T) {
	f := unpack(t, "finished")
	stored := f.read(f.store)
	for _, point := range []string{"upgrade-backed-up", "upgrade-written"} {
		f.prints("ROUSE_CRASH_AT="+point+" rouse status 2>/dev/null || echo $?", "137")
		if !bytes.Equal(f.read(f.store), stored) {
			t.Fatalf("a kill at %s changed the store", point)
		}
	}
	f.compare("g")
}

func TestARestoredBackupIsUpgradedAlike(t *testing.T) {
	f := unpack(t, "finished")
	first := f.status("g").Result
	f.must(os.Rename(f.store+".format1", f.store))
	if second := f.status("g").Result; second != first {
		t.Errorf("the result was %v, and is %v", first, second)
	}
}

func TestAStoreInUseIsNotUpgraded(t *testing.T) {
	f := unpack(t, "landed")
	stored := f.read(f.store)
	db, err := bolt.Open(f.store, 0o600, &bolt.Options{ReadOnly: true})
	f.must(err)
	f.refuses("rouse status", "run `rouse shutdown`")
	if !bytes.Equal(f.read(f.store), stored) {
		t.Error("the store was changed")
	}
	f.must(db.Close())
	f.compare("g")
}

func TestADamagedStoreIsNotUpgraded(t *testing.T) {
	f := unpack(t, "landed")
	f.editStore(func(tx *bolt.Tx) error {
		cursor := tx.Bucket([]byte("graphs")).Bucket([]byte("g")).Bucket([]byte("records")).Cursor()
		cursor.Last()
		return cursor.Delete()
	})
	stored := f.read(f.store)
	f.refuses("rouse status", "has lost rows")
	if !bytes.Equal(f.read(f.store), stored) {
		t.Error("the store was changed")
	}
}

func TestGraphsWhoseCommitsWereDeletedStillOpen(t *testing.T) {
	f := unpack(t, "line-landed")
	f.sh(`rm -rf ../state/rouse .git/worktrees
		git for-each-ref --format='delete %(refname)' refs/rouse refs/heads/rouse | git update-ref --stdin
		git reflog expire --expire=now --all; git gc --quiet --prune=now`)
	for _, graphID := range []string{"g", "g-2"} {
		old, now := f.recorded(graphID), f.status(graphID)
		if now.Tally != old.Tally || now.Result != old.Result || now.Landed != old.Landed || !item(now, "notes").Merged {
			t.Errorf("%s was %+v, and is %+v", graphID, old.Overview, now.Overview)
		}
	}
	f.says("rouse store check", "is sound")
}
