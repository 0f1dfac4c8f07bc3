package tail

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// awaitText reads path at each signal, and only then, until it holds want.
func awaitText(t *testing.T, changed <-chan struct{}, path, want string) {
	t.Helper()
	for {
		select {
		case <-changed:
			if text, _ := os.ReadFile(path); string(text) == want {
				return
			}
		case <-time.After(10 * time.Second):
			t.Fatalf("no signal after %q was written", want)
		}
	}
}

func eventsOnly() *hub { return &hub{open: fsnotify.NewWatcher, statEvery: time.Hour} }

func statsOnly() *hub {
	refuse := func() (*fsnotify.Watcher, error) { return nil, errors.New("too many open files") }
	return &hub{open: refuse, statEvery: 5 * time.Millisecond}
}

func TestChangesFollowsAPathThroughItsWholeLife(t *testing.T) {
	t.Parallel()
	for name, h := range map[string]*hub{"events": eventsOnly(), "no events": statsOnly()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			path := filepath.Join(root, "a", "b", "log")
			file, folder := h.changes(t.Context(), path), h.changes(t.Context(), filepath.Dir(path))
			seen := func(text string) {
				t.Helper()
				awaitText(t, file, path, text)
				awaitText(t, folder, path, text)
			}
			put(t, path, "made")
			seen("made")
			put(t, path, "rewritten")
			seen("rewritten")
			put(t, filepath.Join(root, "new"), "replaced")
			must(t, os.Rename(filepath.Join(root, "new"), path))
			seen("replaced")
			must(t, os.RemoveAll(filepath.Join(root, "a")))
			put(t, path, "made once more")
			seen("made once more")
			put(t, path, "last")
			seen("last")
		})
	}
}

func TestOneFolderUnderTwoNamesSignalsBoth(t *testing.T) {
	t.Parallel()
	h, dir, link := eventsOnly(), t.TempDir(), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir, link))
	path := filepath.Join(dir, "log")
	direct, linked := h.changes(t.Context(), path), h.changes(t.Context(), filepath.Join(link, "log"))
	put(t, path, "x")
	awaitText(t, direct, path, "x")
	awaitText(t, linked, path, "x")
}

func TestAWatchIsSharedAndOutlivesAllButItsLastUser(t *testing.T) {
	t.Parallel()
	h, dir := eventsOnly(), t.TempDir()
	others, leave := context.WithCancel(t.Context())
	for i := range 50 {
		h.changes(others, filepath.Join(dir, fmt.Sprint(i)))
	}
	path := filepath.Join(dir, "log")
	changed := h.changes(t.Context(), path)
	if watches := h.watcher.WatchList(); len(watches) != 1 {
		t.Errorf("watches = %q, want one", watches)
	}
	leave()
	put(t, path, "x")
	awaitText(t, changed, path, "x")
}

func TestAnUnchangedPathIsSignalledOnlyWhenEventsWereLost(t *testing.T) {
	t.Parallel()
	h, path := eventsOnly(), filepath.Join(t.TempDir(), "log")
	put(t, path, "x")
	changed := h.changes(t.Context(), path)
	if h.rescan(false); len(changed) > 0 {
		t.Error("signalled with no change")
	}
	h.watcher.Errors <- fsnotify.ErrEventOverflow
	awaitText(t, changed, path, "x")
}

// BenchmarkIdle reports the share of a core that 100 quiet logs cost.
func BenchmarkIdle(b *testing.B) {
	h := eventsOnly()
	for range 100 {
		path := filepath.Join(b.TempDir(), "log")
		put(b, path, "x")
		h.changes(b.Context(), path)
	}
	for b.Loop() {
		h.rescan(false)
	}
	b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N)/statEvery.Seconds(), "%core")
}

func (h *hub) changes(ctx context.Context, path string) <-chan struct{} {
	changed := make(chan struct{}, 1)
	h.watch(ctx, path, changed)
	return changed
}

func TestOneChannelHearsOfSeveralPaths(t *testing.T) {
	t.Parallel()
	first, second := filepath.Join(t.TempDir(), "log"), filepath.Join(t.TempDir(), "log")
	changed := Changes(t.Context(), first, "", second)
	for _, path := range []string{first, second} {
		put(t, path, "news")
		awaitText(t, changed, path, "news")
	}
}
