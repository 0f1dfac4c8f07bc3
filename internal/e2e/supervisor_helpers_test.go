package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/internal/api"
	"rouse/model"
	"rouse/model/prompt"
)

// `rouse __tool NAME INPUT` is a script's call to a supervisor's tool.
func init() {
	if len(os.Args) != 4 || os.Args[1] != "__tool" {
		return
	}
	argv := []string{"rouse", "mcp", "--session", "s"}
	_ = json.Unmarshal([]byte(os.Getenv("ROUSE_TOOLS")), &argv) // only a managed supervisor has it
	server := exec.Command(argv[0], argv[1:]...)
	// Like a real agent, it keeps keys from its MCP servers.
	server.Env = append(os.Environ(), "KEY=")
	session, err := dialTools(server)
	var text string
	if err == nil {
		text, err = callTool(session, os.Args[2], os.Args[3])
	}
	if fmt.Println(text); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	session.Close()
	os.Exit(0)
}

func dialTools(server *exec.Cmd) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(context.Background(), &mcp.CommandTransport{Command: server}, nil)
}

func callTool(session *mcp.ClientSession, name, input string) (string, error) {
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: name + "_agent_graph", Arguments: json.RawMessage(input)})
	if err != nil {
		return "", err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "", errors.New(text)
	}
	return text, nil
}

// caller is a supervisor that the test plays itself, through `rouse mcp`.
type caller struct {
	*rig
	session *mcp.ClientSession
}

func (r *rig) callerOf(args ...string) caller {
	r.Helper()
	session, err := dialTools(r.command("rouse", args...))
	r.must(err)
	r.Cleanup(func() { session.Close() })
	return caller{r, session}
}

func (r *rig) caller(sessionID string) caller { return r.callerOf("mcp", "--session", sessionID) }

func answerOf[Out any](c caller, tool, input string) (out Out) {
	c.Helper()
	text, err := callTool(c.session, tool, input)
	c.must(err)
	c.must(json.Unmarshal([]byte(text), &out))
	return out
}

func (c caller) view(input string) prompt.Page {
	c.Helper()
	return answerOf[prompt.Page](c, "view", input)
}

func (c caller) update(input string) api.Scheduled {
	c.Helper()
	return answerOf[api.Scheduled](c, "update", input)
}

func (c caller) yield(input string) model.Yielded {
	c.Helper()
	return answerOf[model.Yielded](c, "yield", input)
}

func (c caller) refused(tool, input string, parts ...string) {
	c.Helper()
	text, err := callTool(c.session, tool, input)
	if err == nil {
		c.Fatalf("%s %s was not refused: %s", tool, input, text)
	}
	c.contains(err.Error(), parts...)
}

// supervisorScript keeps its input, and does what the test has put in $T/turns/$N.
const supervisorScript = `#!/bin/sh
echo >>"$T/turns/count"
N=$(($(wc -l <"$T/turns/count")))
cat >"$T/turns/input.$N"
report() { echo "$1" >>"$ROUSE_REPORT"; }
[ -z "$ROUSE_REPORT" ] || report "{\"conversation\":\"${ROUSE_CONVERSATION:-talk-$N}\"}"
tool() { rouse __tool "$@" >>"$T/turns/answers" || exit; }
wave() {
	tool update "{\"idempotencyKey\":\"$1\",\"addWork\":[{\"workId\":\"$1\",\"instruction\":\"do\"},{\"workId\":\"$1+\",\"instruction\":\"do\"}]}"
	tool yield {}
}
finish() { tool update '{"finish":{}}'; }
[ ! -e "$T/turns/$N" ] || . "$T/turns/$N"
`

// newSupervisedRig has the agents operator, which is the default, and
// supervisor, whose turns are the given scripts.
func newSupervisedRig(r *rig, settings string, turns ...string) *rig {
	r.configure("")
	r.write("../supervisor", supervisorScript)
	r.write("rouse.yaml", fmt.Sprintf("%s\nagent: operator\nagents:\n  operator: {harness: command, command: [%q]}\n  supervisor: {harness: command, command: [%q]}\n",
		settings, r.T+"/operator", r.T+"/supervisor"))
	r.write("../turns/count", "")
	for i, turn := range turns {
		r.write(fmt.Sprint("../turns/", i+1), turn+"\n")
	}
	return r
}

// addSession makes the scripted supervisor the session s, with an events log.
func (r *rig) addSession(state model.SessionState, more ...string) {
	r.Helper()
	r.logs(state)
	r.rouse(append([]string{"session", "add", "s", "--log", r.T + "/log", "--deliver", `"$T/supervisor"`}, more...)...)
}

func (r *rig) logs(state model.SessionState) {
	r.Helper()
	log, err := os.OpenFile(r.T+"/log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	r.must(err)
	defer log.Close()
	_, err = fmt.Fprintf(log, "{\"status\":%q}\n", state)
	r.must(err)
}

func (r *rig) turnsTaken() int { return strings.Count(r.scratch("turns/count"), "\n") }

func (r *rig) turnInput(n int) string { return r.scratch(fmt.Sprint("turns/input.", n)) }

func (r *rig) delivery(n int) (delivery model.Delivery) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.turnInput(n)), &delivery))
	return delivery
}

// wakeStates reads like "delivered/1 pending/0", with each wake's attempts.
func (s status) wakeStates() string {
	var states []string
	for _, wake := range s.Wakes {
		states = append(states, fmt.Sprint(wake.Status, "/", wake.AttemptCount))
	}
	return strings.Join(states, " ")
}

func (r *rig) untilWakes(states string) {
	r.Helper()
	r.until("g", func(s status) bool { return s.wakeStates() == states })
}

// untilStuck waits for the graph g to need the person, and checks what it tells them.
func (r *rig) untilStuck(attention ...string) {
	r.Helper()
	r.contains(r.until("g", func(s status) bool { return s.Stuck }).Attention, attention...)
}
