package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"time"

	"rouse/model"
)

// operatorScript is an agent whose run number $N of an item does what the test
// has put in $T/parts, or else writes a file named after the item.
const operatorScript = `#!/bin/sh
echo "$ROUSE_WORK" >>"$T/started"
N=$(grep -cFx -- "$ROUSE_WORK" "$T/started")
PROMPT=$T/prompt.$ROUSE_WORK.$N
cat >"$PROMPT"
report() { echo "$1" >>"$ROUSE_REPORT"; }
report "{\"conversation\":\"${ROUSE_CONVERSATION:-talk-$$}\"}"
if [ -e "$T/parts/$ROUSE_WORK" ]; then . "$T/parts/$ROUSE_WORK"; else echo "$ROUSE_WORK" >"./$ROUSE_WORK"; fi
`

// configure writes a rouse.yaml that git ignores, with the scripted operator as its one agent.
func (r *rig) configure(settings string) {
	r.write("../operator", operatorScript)
	r.write(".git/info/exclude", "/rouse.yaml\n")
	r.write("rouse.yaml", fmt.Sprintf("%s\nagents: {operator: {harness: command, command: [%q]}}\n", settings, r.T+"/operator"))
}

// part is what the scripted operator does for an item.
func (r *rig) part(workID, script string) { r.write("../parts/"+workID, script+"\n") }

// timesStarted counts the lines that an item has added to $T/started.
func (r *rig) timesStarted(workID string) (n int) {
	for line := range strings.Lines(r.scratch("started")) {
		if line == workID+"\n" {
			n++
		}
	}
	return n
}

// filesOf lists the files of a revision on one line.
func (r *rig) filesOf(revision string) string {
	r.Helper()
	return strings.Join(strings.Fields(r.sh("git ls-tree -r --name-only "+revision)), " ")
}

// checkoutState is all that rouse must leave alone: branch, index, stash and files.
func (r *rig) checkoutState() string {
	return r.sh("git rev-parse HEAD; git status -sb; git ls-files -s; git stash list; git diff")
}

// expect holds items to their statuses, given as "a:succeeded b:failed".
func (r *rig) expect(s status, statuses string) {
	r.Helper()
	for pair := range strings.FieldsSeq(statuses) {
		id, want, _ := strings.Cut(pair, ":")
		if item := s.item(id); string(item.Status) != want {
			r.Errorf("%s is %s (%s), want %s", id, item.Status, item.Reason, want)
		}
	}
}

// flagsOf gives what a reviewer is told of an item of the graph g.
func (r *rig) flagsOf(workID string) string {
	r.Helper()
	var view struct{ Detail model.Detail }
	r.must(json.Unmarshal([]byte(r.rouse("status", "g", workID, "--json")), &view))
	return strings.Join(view.Detail.Flags, "\n")
}

// killHost sends SIGKILL to the host that this rig's commands started.
func (r *rig) killHost() {
	r.Helper()
	pid := r.status("g").HostPID
	if pid == 0 {
		r.Fatal("there is no host to kill")
	}
	r.must(syscall.Kill(pid, syscall.SIGKILL))
	r.poll("the host to die", func() bool { return !r.isRunning(pid) })
}

// isRunning is false for a zombie too.
func (r *rig) isRunning(pid int) bool {
	state, _ := r.command("ps", "-o", "stat=", "-p", fmt.Sprint(pid)).Output() // ps fails when there is none
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

// poll waits for something outside rouse that gives no event.
func (r *rig) poll(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("gave up waiting for %s", what)
		}
	}
}

// pidIn reads a process id that a script of the test wrote in $T.
func (r *rig) pidIn(name string) (pid int) {
	r.Helper()
	if _, err := fmt.Sscan(r.scratch(name), &pid); err != nil || pid <= 1 {
		r.Fatalf("no process id in %s: %v", name, err)
	}
	return pid
}
