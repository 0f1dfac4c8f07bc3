package e2e

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

// hears runs a rouse command that is held at a gate until it has said some things on standard error.
func (r *rig) hears(at gate, parts []string, args ...string) {
	r.Helper()
	cmd := r.command("rouse", args...)
	stderr, err := cmd.StderrPipe()
	r.must(err)
	r.must(cmd.Start())
	open, lines := at.reached(), bufio.NewScanner(stderr)
	for len(parts) > 0 && lines.Scan() {
		if strings.Contains(lines.Text(), parts[0]) {
			parts = parts[1:]
		}
	}
	open()
	_, _ = io.Copy(io.Discard, stderr)
	r.must(cmd.Wait())
	equal(r, "what it did not say", strings.Join(parts, ", "), "")
}

func TestARunSaysThatATreeIsBeingSetUp(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.hears(r.gate("setup"), []string{"setting up 1 tree, for a"}, "run", r.plan("setup: read _ <$T/setup\nwork: [{id: a, run: 'echo >a'}]"))
}

func TestASlowLandingShowsItsCheck(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.rouse("run", r.plan("check: test ! -e newer || read _ <$T/check\nwork: [{id: a, run: 'echo >a'}]"))
	r.sh("echo >newer; git add newer; git commit -qm newer")
	r.hears(r.gate("check"), []string{"checking what is new", "checking"}, "land", "g")
	equal(t, "files", r.sh("ls | xargs"), "README a newer")
}
