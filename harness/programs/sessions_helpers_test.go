package programs_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/harness/programs"
	"rouse/internal/testkit/lab"
	"rouse/model"
)

// The test binary stands in for `rouse supervise` and `rouse mcp`. Both leave
// the sessions that they learn of in a file, one a line.
func init() {
	if len(os.Args) < 3 {
		return
	}
	switch role, file := os.Args[1], os.Args[2]; role {
	case "session-supervise":
		code, err := programs.Supervise(context.Background(), programs.Interactive{
			Program: os.Args[3], Args: os.Args[4:], Env: os.Environ(), Tools: []string{os.Args[0], "session-tools", file},
			Bind: func(s model.Session) error { return noteSession(file, s) },
		})
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(code)
	case "session-tools":
		serveSessionTools(file)
		os.Exit(0)
	}
}

func noteSession(file string, s model.Session) error {
	out, err := os.OpenFile(file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	return json.NewEncoder(out).Encode(s)
}

func serveSessionTools(file string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "rouse", Version: "1"}, nil)
	view := &mcp.Tool{Name: "view", InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(view, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		meta, _ := json.Marshal(request.Params.Meta)
		s, _ := programs.Identify(ctx, programs.Call{
			Env: os.Environ(), Client: request.Session.InitializeParams().ClientInfo.Name,
			Tool: request.Params.Name, Arguments: request.Params.Arguments, Meta: meta,
		})
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ok"}}}, noteSession(file, s)
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

// desk is a person at a real program, which runs in a terminal of its own.
type desk struct {
	*lab.Lab
	lab.Terminal
	t       *testing.T
	program string
	dir     string
	session model.Session
	cues    int

	mu     sync.Mutex
	status *programs.SessionStatus
}

func newDesk(t *testing.T, program string) *desk {
	d := &desk{Lab: lab.New(t), t: t, program: program, status: new(programs.SessionStatus)}
	d.dir = d.Repo("project")
	d.Terminal = d.Lab.Terminal(program, d.dir)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the last status: %+v", d.seen())
		}
	})
	return d
}

func (d *desk) file(name string) string { return filepath.Join(d.Home, name) }

func (d *desk) supervise(args ...string) {
	d.Open(append([]string{os.Args[0], "session-supervise", d.file("sessions"), d.program}, args...)...)
}

// dialog is a reply that makes the program ask the person.
func (d *desk) dialog() lab.Reply {
	if d.program == "dsh" {
		return lab.Own("bash", `{"command":"true","description":"Try","sandbox_permissions":"danger-full-access","justification":"a test"}`)
	}
	return lab.Write(d.file(fmt.Sprint("outside", d.cues)), "x\n")
}

// script returns a fresh cue for the replies.
func (d *desk) script(replies ...lab.Reply) string {
	d.cues++
	cue := fmt.Sprintf("cue%03d", d.cues)
	d.On(cue, replies...)
	return cue
}

// caller has the agent call the tools with replies, and returns who they took it for.
func (d *desk) caller(replies ...lab.Reply) model.Session {
	d.t.Helper()
	known := func() []string {
		text, _ := os.ReadFile(d.file("sessions"))
		return slices.Collect(strings.Lines(string(text)))
	}
	before := len(known())
	d.Say(d.script(replies...))
	d.Until("a tool call", func() bool { return len(known()) > before })
	var s model.Session
	must(d.t, json.Unmarshal([]byte(known()[before]), &s))
	return s
}

// attach has the agent call the tools, and watches the session that they find.
func (d *desk) attach() {
	d.t.Helper()
	d.session = d.caller(lab.Call("view", "{}"))
	equal(d.t, "format", d.session.Format, d.program)
	d.watch()
	d.reaches(model.SessionIdle)
}

// watch follows the session, in place of any earlier one: that of a program which was killed reads the same log.
func (d *desk) watch() {
	d.mu.Lock()
	defer d.mu.Unlock()
	current := new(programs.SessionStatus)
	d.status = current
	go programs.WatchSession(d.t.Context(), d.session, func(status programs.SessionStatus) {
		d.mu.Lock()
		defer d.mu.Unlock()
		*current = status
	})
}

func (d *desk) seen() programs.SessionStatus {
	d.mu.Lock()
	defer d.mu.Unlock()
	return *d.status
}

func (d *desk) reaches(state model.SessionState) {
	d.t.Helper()
	d.Until("the session is "+string(state), func() bool { return d.seen().State == state })
}

func (d *desk) wake(replies ...lab.Reply) model.Delivery {
	token := d.script(replies...)
	return model.Delivery{WakeID: fmt.Sprint("wake", d.cues), AttemptID: token, Message: "The graph went quiet.\n\n[" + token + "]"}
}

// begin starts an attempt, and returns a way to wait for its result.
func (d *desk) begin(attempt func(context.Context) (model.DeliveryResult, error)) func() model.DeliveryResult {
	results := make(chan model.DeliveryResult, 1)
	go func() {
		result, _ := attempt(d.t.Context())
		results <- result
	}()
	return func() model.DeliveryResult {
		d.t.Helper()
		d.Until("the attempt ends", func() bool { return len(results) > 0 })
		return <-results
	}
}

func (d *desk) deliver(wake model.Delivery) func() model.DeliveryResult {
	return d.begin(func(ctx context.Context) (model.DeliveryResult, error) {
		return programs.Deliver(ctx, d.session, wake, d.Env)
	})
}

func (d *desk) settle(token string) func() model.DeliveryResult {
	return d.begin(func(ctx context.Context) (model.DeliveryResult, error) {
		return programs.Settle(ctx, d.session, token, d.Env)
	})
}

func (d *desk) wants(kind model.WakeStatus, result model.DeliveryResult) {
	d.t.Helper()
	if result.Kind != kind {
		d.t.Fatalf("the attempt ended as %+v, want %s", result, kind)
	}
}

// heard is the most copies of a wake that any request to the model held.
func (d *desk) heard(wake model.Delivery) (most int) {
	for _, request := range d.Requests() {
		most = max(most, strings.Count(strings.Join(request.Prompts, "\n"), wake.AttemptID))
	}
	return most
}

func (d *desk) passes(gate *lab.Gate) {
	d.t.Helper()
	d.Until("the model is asked", gate.IsReached)
}
