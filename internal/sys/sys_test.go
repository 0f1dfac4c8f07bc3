package sys

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAProcessIsSeenRunningSuspendedAndEnded(t *testing.T) {
	child := exec.CommandContext(t.Context(), "sleep", "60")
	must(t, child.Start())
	pid := child.Process.Pid
	seen := Lookup(pid)
	if !seen.ID.Alive() || seen.Parent != os.Getpid() || seen.Suspended {
		t.Errorf("a running child is %+v", seen)
	}
	if (ProcessID{pid, seen.ID.Start - 1}).Alive() {
		t.Error("an earlier process with the same PID is taken for it")
	}
	must(t, child.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(pid, nil, syscall.WUNTRACED, nil)
	must(t, err)
	if argv := seen.ID.Argv(); !Lookup(pid).Suspended || !slices.Equal(argv, child.Args) {
		t.Errorf("a suspended child is %+v, with %q", Lookup(pid), argv)
	}
	must(t, child.Process.Kill())
	_ = child.Wait()
	if seen.ID.Alive() {
		t.Error("an ended child is alive")
	}
}

func TestATailIsTheEndWhateverTheSizeOfTheWrites(t *testing.T) {
	tail, all := Tail{Keep: 10}, []byte{}
	for size := range 50 {
		piece := bytes.Repeat([]byte{byte(size)}, size*7%25)
		all = append(all, piece...)
		_, _ = tail.Write(piece)
		if want := all[max(0, len(all)-10):]; !bytes.Equal(tail.Bytes(), want) || len(tail.data) > 20 {
			t.Fatalf("it holds %v, and the end is %v", tail.data, want)
		}
	}
}

func TestAFailedReplacementLeavesTheOldFileAndNoDraft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	replace := func(content string, failure error) error {
		return ReplaceFileDurably(path, func(draft *os.File) error {
			_, err := draft.WriteString(content)
			must(t, err)
			return failure
		})
	}
	must(t, replace("old", nil))
	err := replace("new", syscall.ENOSPC)
	content, _ := os.ReadFile(path)
	files, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, syscall.ENOSPC) || string(content) != "old" || len(files) != 1 {
		t.Errorf("got %v, with %q among %v", err, content, files)
	}
}
