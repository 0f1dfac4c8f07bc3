package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rouse/harness"
	"rouse/internal/fleet/fleettest"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

func (r *rig) untilWorkers(want string) {
	r.Helper()
	r.poll("the workers to be "+want, func() bool {
		var workers []model.Worker
		_ = json.Unmarshal([]byte(r.try("workers", "--json").Stdout), &workers) // the hub may not be ready
		var all []string
		for _, w := range workers {
			all = append(all, w.Name+" "+string(w.Status))
		}
		return strings.Join(all, ", ") == want
	})
}

func (s status) workersOf(workID string) string {
	var names []string
	for _, claim := range s.Claims {
		if claim.WorkID == workID {
			names = append(names, claim.Worker)
		}
	}
	return strings.Join(names, " ")
}

func TestARenameWithABadCallerLandsThroughTwoWorkersAndLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	hub, workers := r.withHub(1, 1, "box1", "box2")
	r.commit("mkdir lib p1 p2; echo Old | tee p1/call.txt p2/call.txt >lib/name.txt; echo .env | tee .gitignore >.worktreeinclude; echo KEY=included-secret >.env")
	r.Env = append(r.Env, "TOKEN=passed-secret")
	r.checkWith(`test -n "$ROUSE_WORKER" && grep -q included-secret .env || exit 1`+"\n"+renameCheck, "runs_on: any\nchecks: 2\npass_env: [TOKEN]")
	// The callers meet, so they are on different workers.
	r.gate("meet")
	const secrets = `test "$TOKEN" = passed-secret; echo $TOKEN; cat .env; `
	r.part("core", secrets+"echo New >lib/name.txt")
	r.part("call-1", secrets+"echo >$T/meet; echo New >p1/call.txt")
	r.part("call-2", secrets+"if grep -qs Nwe .rouse-repair/*.log; then echo New; else read _ <$T/meet; echo Nwe; fi >p2/call.txt")
	r.rouse("run", r.plan("work: [{id: core, prompt: Go.}, {id: call, each: [1, 2], needs: core, prompt: Go.}]"))

	s := r.status("g")
	equal(t, "asked", s.sentBack(), "call-2")
	equal(t, "the callers share a worker", s.workersOf("call-1") == s.item("call-2").Worker, false)
	equal(t, "where the bad caller ran", s.workersOf("call-2"), s.item("call-2").Worker+" "+s.item("call-2").Worker)
	failed := s.failedChecks()
	r.contains(r.rouse("logs", "g", "--check", fmt.Sprint(failed[len(failed)-1].Number)), "undefined: ")
	r.write("../check", renameCheck)
	r.landsGreen()
	equal(t, "landed", r.sh("cat lib/name.txt */call.txt | uniq"), "New")
	equal(t, "a secret is on the hub", hub.Holds("-secret"), false)

	r.rouse("gc")
	r.untilWorkers("box1 ready, box2 ready")
	for _, w := range workers {
		equal(t, "parcels of "+w.Name, hub.Parcels(w.Name), 0)
		equal(t, "what is left on "+w.Name, r.sh("cd "+w.Home+`; grep -rl -e -secret . || true
			find . -name mirror -prune -o -type f -print | LC_ALL=C sort | xargs -n1 basename | xargs`), "worker.json disk")
	}
}

func TestRealClaudeCodeRepairsARenameThroughTwoWorkers(t *testing.T) {
	r := newRealRig(t)
	hub := fleettest.NewHub(t, filepath.Join(binDir, "rouse"), r.Env, 1)
	hub.Start()
	r.Cleanup(r.leave)
	// Each worker has its own login, and its own model.
	var requests []func() []lab.Request
	meet := lab.NewGate()
	for _, name := range []string{"box1", "box2"} {
		l, w := lab.New(t), hub.Invite(name, 1)
		address, err := url.Parse(l.URL)
		r.must(err)
		w.Route(address.Host)
		w.Env = append(slices.Clone(l.Env), "GORACE=atexit_sleep_ms=0")
		w.Start()
		read := func(file string) lab.Reply { return lab.Own("Read", fmt.Sprintf(`{"file_path":%q}`, file)) }
		l.On("Rename it in lib", read("lib/name.txt"), lab.Write("lib/name.txt", "New\n"), lab.Say("Renamed."))
		l.On("Follow in p1", read("p1/call.txt"), lab.Write("p1/call.txt", "New\n"), lab.Say("Followed in the first.").After(meet))
		l.On("Follow in p2", read("p2/call.txt"), lab.Write("p2/call.txt", "Nwe\n"), lab.Say("Followed in the second.").After(meet))
		l.On("undefined: Nwe", read(".rouse-repair/check.log"), read("p2/call.txt"), lab.Write("p2/call.txt", "New\n"), lab.Say("Mended."))
		requests = append(requests, l.Requests)
	}
	r.write("check.sh", renameCheck)
	r.sh("mkdir lib p1 p2; echo Old | tee p1/call.txt p2/call.txt >lib/name.txt; git add lib p1 p2 check.sh; git commit -qm old")
	r.rouse("run", "-d", r.plan(`agent: claude
runs_on: any
check: sh check.sh
work:
- {id: core, prompt: Rename it in lib.}
- {id: call, each: [p1, p2], needs: core, prompt: "Follow in {{item}}."}`))
	r.until("g", func(s status) bool { return s.workersOf("call-p1") != "" && s.workersOf("call-p2") != "" })
	meet.Open()
	r.rouse("wait", "g")

	s := r.status("g")
	equal(t, "asked", s.sentBack(), "call-p2")
	equal(t, "the callers share a worker", s.workersOf("call-p1") == s.item("call-p2").Worker, false)
	equal(t, "requests of the host's", len(r.Requests()), 0)
	all := slices.Concat(requests[0](), requests[1]())
	equal(t, "requests", len(all), 3*3+4)
	repair := all[slices.IndexFunc(all, func(request lab.Request) bool {
		return len(request.Results) > 0 && strings.Contains(request.Body, "check.log")
	})]
	r.contains(repair.Body, "Followed in the second.")
	equal(t, "tokens are counted", s.Usage.Tokens > 0, true)
	r.rouse("land", "g")
	equal(t, "landed", r.sh("sh check.sh >/dev/null; cat lib/name.txt */call.txt | uniq"), "New")
}

func TestThePersonAnswersAndStopsARunOnAWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.withWorkers("box1")
	r.write("../asker", asker)
	r.write("rouse.yaml", fmt.Sprintf("runs_on: any\nagents:\n  asker: {harness: acp, command: [%q]}\n", r.T+"/asker"))
	held := r.gate("held")
	r.rouse("run", "-d", r.plan("work: [{id: a, agent: asker, prompt: clean}, {id: b, run: 'echo $$ >$T/pid; echo half >b; echo going; read _ <$T/held'}]"))
	r.until("g", func(s status) bool { return s.item("a").Ask != nil && s.item("b").Activity == "going" })
	r.untilWorkers("box1 busy")
	r.rouse("allow", "g", "a")
	r.untilItem("g", "a", model.Succeeded)
	equal(t, "answer", r.sh("git show rouse/g/result:a"), "yes")

	held.reached()
	equal(t, "live output", r.rouse("logs", "g", "b"), "going\n")
	r.rouse("stop", "g", "b")
	r.poll("the run to end", func() bool { return syscall.Kill(r.pidIn("pid"), 0) != nil })
	r.poll("its work to be saved", func() bool { return r.sh("git show rouse/g/work/b:b 2>/dev/null || true") == "half" })
	r.untilWorkers("box1 ready")
}

func TestAFullHubHoldsAGraphAndSaysWhy(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	hub, _ := r.withHub(1, 1, "box1")
	resize := func(size string) { hub.Nodes[0].Kill(); hub.Limit(size); hub.Start() }
	resize("1MB")
	r.rouse("run", "-d", r.plan("runs_on: any\nwork: [{id: a, run: 'echo a >>$T/started; head -c 2000000 /dev/urandom >large'}]"))
	r.poll("the reason", func() bool { return strings.Contains(r.rouse("status", "g"), "the hub has no room") })
	resize("1GB")
	r.rouse("wait", "g")
	equal(t, "starts", r.timesStarted("a"), 1)
	equal(t, "result", r.sh("git cat-file -s rouse/g/result:large"), "2000000")
}

func TestDoctorLooksAtTheHubAndEachWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("rouse.yaml", "runs_on: any\nagent: mine\nagents: {mine: {harness: command, command: [my-agent]}}\n")
	r.contains(r.exits(1, "doctor"), "rouse hub init")
	hub, workers := r.withHub(1, 2, "box1", "box2")
	r.untilWorkers("box1 ready, box2 ready")
	workers[1].Signal(syscall.SIGTERM)
	workers[1].Exit()
	r.contains(r.exits(1, "doctor"), "knows 2 workers", "git 2.", "on box1: my-agent is not on PATH", "it is unreachable", "no worker could take work")

	// Once it has joined, a worker needs no token.
	bin := filepath.Join(workers[1].Home, "bin")
	r.must(os.Mkdir(bin, 0o700))
	r.must(os.WriteFile(bin+"/my-agent", nil, 0o700))
	again := r.command("rouse", "worker")
	again.Dir, again.Env = "/", slices.Concat(workers[1].Env, []string{"PATH=" + bin + ":" + harness.Getenv(r.Env, "PATH")})
	r.must(again.Start())
	r.untilWorkers("box1 ready, box2 ready")
	r.contains(r.rouse("doctor"), "2 jobs at a time", "agent mine: "+bin+"/my-agent")
	r.contains(r.rouse("workers"), "box2", "0/2")
	r.must(again.Process.Signal(syscall.SIGTERM))
	r.must(again.Wait())

	hub.Nodes[0].Kill()
	r.contains(r.exits(1, "doctor"), "cannot be reached (connection refused)")
	r.contains(r.exits(1, "workers"), "see that nats-server runs there")
}

func TestHubAndWorkerCommandsRefuseBadInputWithASentence(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Repo = r.T // they need no repository
	r.contains(r.exits(2, "workers"), "rouse hub init")
	r.contains(r.exits(2, "worker"), "has joined no hub")
	r.contains(r.exits(2, "worker", "--join", "-"), "not a worker's token")
	r.contains(r.exits(2, "worker", "--jobs", "0"), "at least 1")
	r.contains(r.exits(2, "hub", "invite", "box"), "holds no hub")
	for _, address := range []string{"example.com", ":4222", "0.0.0.0:4222", "a b:1", "host:70000"} {
		r.contains(r.exits(2, "hub", "init", address), "is not the HOST:PORT")
	}
	r.contains(r.exits(2, "hub", "init", "a:1", "b:1"), "or three")
	r.contains(r.exits(2, "hub", "init", "a:1", "b:1", "a:1"), "an address of its own")

	r.contains(r.rouse("hub", "init", "127.0.0.1:1"), "nats-server -c hub.conf")
	r.contains(r.exits(1, "hub", "init", "127.0.0.1:1"), "exists already")
	r.contains(r.exits(2, "hub", "invite", "any"), "a meaning of its own")
	r.contains(r.exits(2, "hub", "invite", "box.*"), "cannot name a worker")
	r.contains(r.exits(2, "hub", "revoke", "box"), "no worker named")
	equal(t, "words on standard output", len(strings.Fields(r.try("hub", "invite", "box").Stdout)), 1)
	r.contains(r.exits(1, "hub", "invite", "box"), "has a key already")
	token := r.sh("umask 022; rouse hub invite other >other.token 2>/dev/null; cat other.token")
	equal(t, "secrets that others may read", r.sh("find other.token hub-private home/.config/rouse -perm -004"), "")
	r.contains(r.exits(2, "worker", "--join", token), "on standard input")
	r.contains(r.exits(2, "worker", "--join", "missing.token"), "missing.token: no such file")
	r.contains(r.exits(2, "worker", "--join", "/dev/zero"), "not a worker's token")
}
