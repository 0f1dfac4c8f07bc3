package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"rouse/model"
)

func TestTenCommandsRacingOverAStaleSocketMakeOneHost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	plan := r.plan(crashPlan)
	r.crashing("scheduled", "run", plan, "--graph", "earlier", "-j", "1")
	r.sh("test -S .git/rouse/host.sock")
	var racers []*process
	for range 10 {
		racers = append(racers, r.start("run", plan))
	}
	for _, racer := range racers {
		if ended := racer.wait(); ended.Code != 0 {
			t.Errorf("exit %d:\n%s", ended.Code, ended)
		}
	}
	r.rouse("wait", "earlier")
	equal(t, "starts in the two graphs", r.sh("sort $T/started | xargs"), "a a b b c c")
}

func TestARepositoryMovedMidRunLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gate, old := r.gate("a"), r.Repo
	r.rouse("run", "-d", r.plan(gatedPair))
	open := gate.reached()
	r.Repo = r.T + "/moved"
	r.must(os.Rename(old, r.Repo))
	open()
	r.until("g", func(s status) bool { return strings.Contains(s.item("a").Reason, "rouse shutdown") })
	r.rouse("shutdown")

	r.rouse("wait", "g")
	r.rouse("land", "g")
	r.rouse("gc")
	equal(t, "landed", r.sh("ls | xargs; test ! -e "+old), "README a b")
	equal(t, "starts", r.scratch("started"), "a\nb\n")
}

func TestACopyOfTheRepositoryLeavesTheOriginalsTreesAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("setup: touch generated")
	r.contains(r.rouse("run", r.plan("work: [{id: a, run: touch a}]")), "setup changes generated")
	tree := r.status("g").item("a").Worktree
	r.sh("cp -R . $T/copy")
	r.contains(r.rouse("-C", r.T+"/copy", "gc"), "of which this is a copy")
	r.rouse("-C", r.T+"/copy", "shutdown")
	equal(t, "the tree's repository", r.sh("git -C "+tree+" rev-parse --git-common-dir"), r.Repo+"/.git")
}

func TestAHostOutlivesItsBinary(t *testing.T) {
	if t.Parallel(); runtime.GOOS != "linux" {
		t.Skip("only Linux can run a program whose file has gone")
	}
	r := newRig(t)
	gate := r.gate("a")
	r.sh("mkdir $T/bin; cp -L " + binDir + "/rouse $T/bin; $T/bin/rouse run -d " + r.plan(gatedPair))
	open := gate.reached()
	r.sh("rm $T/bin/rouse; echo 'exit 9' >$T/bin/rouse")
	open()
	r.until("g", func(s status) bool { return s.Status == model.GraphFinished })
	equal(t, "result", r.filesOf("rouse/g/result"), "README a b")
}

func TestADamagedStoreIsLeftAloneAndALiveBackupTakesItsPlace(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	gate, plan := r.gate("a"), r.plan(gatedPair)
	r.rouse("run", "-d", plan)
	open := gate.reached()
	r.rouse("store", "check")
	r.rouse("store", "backup", r.T+"/backup")
	r.rouse("shutdown")
	open()

	store := filepath.Join(r.Repo, ".git/rouse/control.db")
	sound, err := os.ReadFile(store)
	r.must(err)
	for name, damaged := range map[string][]byte{
		"truncated": sound[:3*os.Getpagesize()],
		"flipped":   bytes.ReplaceAll(sound, []byte("touch a"), []byte("touch c")),
	} {
		r.must(os.WriteFile(store, damaged, 0o600))
		for _, command := range [][]string{{"store", "check"}, {"status", "g"}, {"run", plan}, {"run", "-d", plan}} {
			r.contains(r.exits(1, command...), "is damaged", "backup")
		}
		after, _ := os.ReadFile(store)
		equal(t, name+" store is untouched", bytes.Equal(after, damaged), true)
	}
	r.must(os.Rename(r.T+"/backup", store))
	r.rouse("wait", "g")
	equal(t, "starts", r.scratch("started"), "a\nb\n")
}

func TestTheEnvironmentArrivesWholeAndStateIsPrivate(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("setup: 'true'\ncheck: test -n \"$API_KEY\"\nnotify: 'true'")
	r.part("agent", `printf %s "$API_KEY" | cksum >agent`)
	r.Env = append(r.Env, "API_KEY=dummy-secret-\xff")
	r.sh("umask 0; rouse run -d " + r.plan(`work: [{id: agent, prompt: Go.}, {id: scratch, worktree: false, run: 'test -n "$API_KEY"'}]`))
	r.rouse("wait", "g")
	r.rouse("land", "g")

	equal(t, "what the agent saw", r.sh("cat agent"), r.sh(`printf %s "$API_KEY" | cksum`))
	equal(t, "files with the secret", r.sh("grep -rlD skip dummy-secret $T || :"), "")
	equal(t, "open to others", r.sh(`state=$HOME/.local/state/rouse
ls -ld .git/rouse .git/rouse/* $state $state/* $state/*/runs/* $state/*/runs/*/* | grep -v '^....------' || :`), "")
}

func TestAwkwardNamesAndPromptsStayText(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure("")
	r.write("../operator", `#!/bin/sh
cat >"$ROUSE_RUN"; printf '\033]0;title\007\033[2Jdone\n'`)
	const graphID = "-g/../$(touch $T.pwned)"
	ids := []string{"--force", "../../escape", "`touch $T/pwned`", `it's "quoted"; x`, "HEAD@{1}.lock", "名前", "改名"}
	const prompt = "--help $(touch $T/pwned) <b>"
	type item struct {
		ID     string `json:"id"`
		Prompt string `json:"prompt"`
	}
	var work []item
	for _, id := range ids {
		work = append(work, item{id, prompt})
	}
	plan, err := json.Marshal(map[string][]item{"work": work})
	r.must(err)

	r.contains(r.exits(2, "run", r.plan(`work: [{id: a, prompt: "\e[2J"}]`)), "control character")
	shown := r.rouse("run", "--graph="+graphID, r.plan(string(plan)))
	shown += r.rouse("status", "--", graphID) + r.rouse("status", "--", graphID, ids[0]) + r.rouse("report", "--", graphID)
	shown += r.rouse("drop", "--", graphID, ids[1]) + r.rouse("land", "--", graphID) + r.rouse("events") + r.sh("git log")
	equal(t, "an escape sequence was shown", strings.ContainsAny(shown, "\x1b\a"), false)
	r.contains(shown, ids...)
	r.contains(r.sh("cat graph_run_*"), prompt)
	equal(t, "files landed", r.sh("ls graph_run_* | grep -c ."), "6")
	equal(t, "made by a name", r.sh("find $T/.. -name '*pwned' -o -name escape | grep -v rouse/ || :"), "")
}
