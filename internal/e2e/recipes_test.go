package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"rouse/internal/testkit/screentest"
	"rouse/model"
)

// recipe returns the blocks of code under a heading of the manual's page.
func (r *rig) recipe(heading string) (blocks []string) {
	r.Helper()
	page, err := os.ReadFile("../../docs/recipes.md")
	r.must(err)
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, block[1])
	}
	if len(blocks) == 0 {
		r.Fatalf("there is no recipe for %q", heading)
	}
	return blocks
}

// standIn puts a script ahead of any real program of that name.
func (r *rig) standIn(name, script string) {
	r.write("../stand-ins/"+name, "#!/bin/sh\n"+script+"\n")
	r.Env = append(r.Env, "PATH="+r.T+"/stand-ins:"+binDir+":"+os.Getenv("PATH"))
}

func TestRecipeForAPullRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.standIn("gh", `echo "$*" >$T/gh; cat >$T/body`)
	r.sh("git clone -q --bare . $T/origin; git remote add origin $T/origin")
	r.rouse("run", r.plan("work: [{id: a, run: touch a}]"), "--graph", "rename")
	r.commit("touch theirs")
	before := r.checkoutState()
	r.sh(r.recipe("A pull request")[0])
	equal(t, "pushed", r.filesOf("origin/rename-api"), "README a theirs")
	equal(t, "checkout", r.checkoutState(), before)
	r.contains(r.scratch("gh"), "pr create --head rename-api", "--body-file -")
	r.contains(r.scratch("body"), "## What changed and why", "1 commit in 1 file", "touch a")
}

func TestRecipesForAPhone(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"jq", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	posts := make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		posts <- string(body)
	}))
	defer server.Close()
	postedBy := func(block int) string {
		r := newRig(t)
		r.write("../home/.config/rouse-notify-url", server.URL+"\n")
		r.configure(r.recipe("A message on your phone")[block])
		r.exits(1, "run", r.plan(`{check: 'echo "error: <!channel> & co"; exit 1', work: [{id: a, run: touch a}]}`))
		r.until("g", func(s status) bool { return !s.Live })
		if len(posts) == 0 {
			t.Fatalf("nothing was posted:\n%s", r.rouse("events", "g"))
		}
		first := <-posts
		for len(posts) > 0 {
			<-posts
		}
		return first
	}
	r := &rig{TB: t}
	r.contains(postedBy(0), "repo/g: attention: the check fails before any work", "<!channel> & co")
	var slack struct{ Text string }
	r.must(json.Unmarshal([]byte(postedBy(1)), &slack))
	r.contains(slack.Text, "repo/g: attention: ", "&lt;!channel&gt; &amp; co")
}

func TestRecipeForCI(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("nightly.yaml", `work: [{id: a, run: 'test $GITHUB_RUN_ID = 2 && touch a'}]`)
	r.commit("rm $T/home/.gitconfig; git config user.name user; git config user.email user@example.com")
	job := func(id string) error {
		r.sh("git clone -q --depth 1 file://$PWD $T/job" + id + "; git -C $T/job" + id + " checkout -q --detach")
		step := r.command("sh", "-ec", r.recipe("A run in CI")[0])
		step.Dir, step.Env = r.T+"/job"+id, append([]string{"GITHUB_RUN_ID=" + id, "GITHUB_STEP_SUMMARY=" + r.T + "/summary" + id}, r.Env...)
		output, err := step.CombinedOutput()
		t.Logf("job %s:\n%s", id, output)
		return err
	}
	equal(t, "a job whose graph is stuck fails", job("1") != nil, true)
	r.contains(r.scratch("summary1"), "## Failed")
	r.must(job("2"))
	r.contains(r.scratch("summary2"), "## Merged")
	equal(t, "branches", r.sh("git branch --list 'nightly*' --format '%(refname:short) %(authorname)'"), "nightly-2 Nightly")
	equal(t, "pushed", r.filesOf("nightly-2"), "README a nightly.yaml")
}

func TestRecipeForAServer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.standIn("ssh", `if [ "$1" = -t ]; then shift; else exec </dev/null; fi; shift; cd; exec sh -c "exec $*"`)
	r.write("plan.yaml", heldPlan)
	r.sh("ln -s $PWD $HOME/shop")
	gate := r.gate("go")
	start, open, _ := strings.Cut(r.recipe("A host on a server")[0], "\n")
	r.sh(start)
	connect := func() screen {
		terminal, err := screentest.Start(r.command("sh", "-c", "exec "+open), screentest.Options{Timeout: patience})
		r.must(err)
		t.Cleanup(terminal.Close)
		return screen{Terminal: terminal, rig: r}
	}
	s := connect()
	s.see("held running", "listening")
	s.HangUp()
	_, err := s.Wait()
	r.must(err)
	gate.open()
	r.untilItem("plan", "held", model.Succeeded)
	connect().see("rouse/plan/result is ready")
	equal(t, "runs", r.timesStarted("held"), 1)
}
