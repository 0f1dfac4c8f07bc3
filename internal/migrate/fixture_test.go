package migrate_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"rouse/internal/cli"
	"rouse/model"
)

// patience bounds each command. It is never a measure of speed.
const patience = 90 * time.Second

// binDir holds a link named rouse to this binary.
var binDir string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		syscall.Exit(cli.Main(os.Args[1:]))
	}
	self, err := os.Executable()
	if err == nil {
		binDir, err = os.MkdirTemp("", "rouse-bin-")
	}
	if err == nil {
		err = os.Symlink(self, filepath.Join(binDir, "rouse"))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// fixture is a repository as format 1 left it. See testdata/record.sh.
type fixture struct {
	*testing.T
	name, dir, store string
}

func unpack(t *testing.T, name string) *fixture {
	t.Helper()
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{T: t, name: name, dir: dir, store: filepath.Join(dir, "repo/.git/rouse/control.db")}
	f.must(err)
	f.must(exec.Command("tar", "-C", dir, "--no-same-owner", "-xzf", "testdata/"+name+".tar.gz").Run())
	for _, pattern := range []string{"repo/.git/worktrees/*/gitdir", "state/rouse/*/*/.git"} {
		files, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, file := range files {
			f.must(os.WriteFile(file, f.relocate(f.read(file)), 0o600))
		}
	}
	f.editStore(func(tx *bolt.Tx) error { return f.relocateRows(tx.Bucket([]byte("graphs"))) })
	f.editStore(func(tx *bolt.Tx) error { return f.relocateRows(tx.Bucket([]byte("sessions"))) })
	t.Cleanup(func() { _, _ = f.try("rouse shutdown") })
	return f
}

func (f *fixture) relocate(content []byte) []byte {
	return bytes.ReplaceAll(content, []byte("/tmp/rouse-format1/"+f.name), []byte(f.dir))
}

func (f *fixture) relocateRows(bucket *bolt.Bucket) error {
	rows := map[string][]byte{}
	f.must(bucket.ForEach(func(key, value []byte) error {
		rows[string(key)] = bytes.Clone(value)
		return nil
	}))
	for key, value := range rows {
		if value == nil {
			f.must(f.relocateRows(bucket.Bucket([]byte(key))))
			continue
		}
		body := f.relocate(value[4:])
		sum := crc32.Checksum(append([]byte(key), body...), crc32.MakeTable(crc32.Castagnoli))
		f.must(bucket.Put([]byte(key), append(binary.BigEndian.AppendUint32(nil, sum), body...)))
	}
	return nil
}

func (f *fixture) editStore(edit func(*bolt.Tx) error) {
	f.Helper()
	db, err := bolt.Open(f.store, 0o600, &bolt.Options{NoSync: true})
	f.must(err)
	f.must(db.Update(edit))
	f.must(db.Close())
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) read(path string) []byte {
	f.Helper()
	content, err := os.ReadFile(path)
	f.must(err)
	return content
}

// command prepares a script to run in the repository.
func (f *fixture) command(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	f.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.WaitDelay = filepath.Join(f.dir, "repo"), time.Second
	cmd.Env = []string{
		"HOME=" + f.dir, "XDG_STATE_HOME=" + filepath.Join(f.dir, "state"), "PATH=" + binDir + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
	}
	return cmd
}

// try runs a script, and returns its trimmed output.
func (f *fixture) try(script string) (string, error) {
	output, err := f.command(script).CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (f *fixture) sh(script string) string {
	f.Helper()
	output, err := f.try(script)
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// prints fails unless a script prints just these lines.
func (f *fixture) prints(script string, lines ...string) {
	f.Helper()
	if got, want := f.sh(script), strings.Join(lines, "\n"); got != want {
		f.Fatalf("%s printed:\n%s\nwant:\n%s", script, got, want)
	}
}

func (f *fixture) says(script, want string) {
	f.Helper()
	if got := f.sh(script); !strings.Contains(got, want) {
		f.Fatalf("%s printed:\n%s\nwant in it: %s", script, got, want)
	}
}

func (f *fixture) refuses(script, want string) {
	f.Helper()
	if got, err := f.try(script); err == nil || !strings.Contains(got, want) {
		f.Fatalf("%s: %v\n%s\nwant a refusal with: %s", script, err, got, want)
	}
}

func (f *fixture) tree(revision string) string {
	f.Helper()
	return f.sh("git rev-parse " + revision + "^{tree}")
}

// landed lists the commits that main has gained since it was at ORIG_HEAD, oldest first.
const landed = "git log --reverse --format=%s ORIG_HEAD..main"

// passes runs the check on each of those commits.
func (f *fixture) passes() {
	f.Helper()
	f.sh(`for commit in $(git rev-list ORIG_HEAD..main); do
		mkdir ../$commit; git archive $commit | tar -C ../$commit -xf -; (cd ../$commit; sh check.sh)
	done`)
}

func (f *fixture) status(graphID string) (s model.Snapshot) {
	f.Helper()
	f.must(json.Unmarshal([]byte(f.sh("rouse status "+graphID+" --json 2>/dev/null")), &s))
	return s
}

// recorded is the status that the old binary gave.
func (f *fixture) recorded(graphID string) (s model.Snapshot) {
	f.Helper()
	f.must(json.Unmarshal(f.relocate(f.read("testdata/"+f.name+"."+graphID+".json")), &s))
	return s
}

func item(s model.Snapshot, id string) *model.WorkView {
	return &s.Work[slices.IndexFunc(s.Work, func(w model.WorkView) bool { return w.WorkID == id })]
}

// until follows a graph to the first status that is wanted.
func (f *fixture) until(graphID string, wanted func(model.Snapshot) bool) model.Snapshot {
	f.Helper()
	cmd := f.command("exec rouse status " + graphID + " --json --follow")
	stdout, err := cmd.StdoutPipe()
	f.must(err)
	f.must(cmd.Start())
	defer cmd.Wait()         //nolint:errcheck // it is killed
	defer cmd.Process.Kill() //nolint:errcheck // it may have ended
	for lines := json.NewDecoder(stdout); ; {
		var s model.Snapshot
		if err := lines.Decode(&s); err != nil {
			f.Fatalf("graph %s never came to the state wanted: %v\n%s", graphID, err, f.sh("rouse status "+graphID))
		}
		if wanted(s) {
			return s
		}
	}
}
