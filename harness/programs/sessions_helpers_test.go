package programs_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rouse/harness/lab"
	"rouse/harness/programs"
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
		code, err := programs.Supervise(context.Background(), programs.Launch{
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
	t       *testing.T
	program string
	dir     string
	session model.Session
	cues    int

	mu     sync.Mutex
	status programs.SessionStatus
}

func newDesk(t *testing.T, program string) *desk {
	d := &desk{Lab: lab.New(t), t: t, program: program}
	d.dir = d.Repo("project")
	d.Trust(d.dir)
	proxy := ownToolsProxy(t, d.URL)
	d.Env = append(d.Env, "ANTHROPIC_BASE_URL="+proxy, "DEEPSEEK_BASE_URL="+proxy)
	return d
}

// ownTool calls one of the program's own tools, by way of ownToolsProxy.
func ownTool(name, input string) lab.Reply { return lab.Call("own:"+name, input) }

func ownToolsProxy(t *testing.T, modelURL string) string {
	target, _ := url.Parse(modelURL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy.ModifyResponse = func(response *http.Response) error {
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		response.Header.Del("Content-Length")
		response.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("mcp__rouse__own:"), nil)))
		return err
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func (d *desk) file(name string) string { return filepath.Join(d.Home, name) }

func (d *desk) tmux(args ...string) string {
	cmd := exec.Command("tmux", append([]string{"-S", d.file("tmux")}, args...)...)
	cmd.Env, cmd.Dir = d.Env, d.dir
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func (d *desk) screen() string { return d.tmux("capture-pane", "-p") }

// open runs a command in the terminal, and waits for the program to be ready.
func (d *desk) open(argv ...string) {
	d.tmux(append([]string{"new-session", "-d", "-x", "150", "-y", "50", "sh", "-c", `"$@"; echo "exit $?"; exec cat`, "sh"}, argv...)...)
	d.t.Cleanup(func() { d.tmux("kill-server") })
	d.sees(map[string]string{"claude": "❯", "codex": "~/project", "dsh": "dsh web: http"}[d.program])
	if d.program == "dsh" {
		d.web("session.create", fmt.Sprintf(`{"sessionId":"desk","cwd":%q}`, d.dir))
	}
}

func (d *desk) supervise(args ...string) {
	d.open(append([]string{os.Args[0], "session-supervise", d.file("sessions"), d.program}, args...)...)
}

func (d *desk) until(what string, happened func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(turnPatience); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("never happened: %s\nstatus: %+v\n%s", what, d.seen(), d.screen())
		}
	}
}

func (d *desk) sees(text string) {
	d.t.Helper()
	d.until("the screen shows "+text, func() bool { return strings.Contains(d.screen(), text) })
}

func (d *desk) web(method, payload string) {
	d.t.Helper()
	_, address, _ := strings.Cut(d.screen(), "dsh web: ")
	body := fmt.Sprintf(`{"type":"client-request","rpcId":"person","method":%q,"payload":%s}`, method, payload)
	response, err := http.Post(strings.Fields(address)[0]+"/api/"+method, "application/json", strings.NewReader(body))
	turnMust(d.t, err)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	turnContains(d.t, method, string(answer), `"ok":true`)
}

func (d *desk) say(text string) {
	d.t.Helper()
	if d.program == "dsh" {
		d.web("session.prompt", fmt.Sprintf(`{"sessionId":"desk","mode":"queue","content":[{"type":"text","text":%q}]}`, text))
		return
	}
	d.tmux("set-buffer", text, ";", "paste-buffer", "-p")
	d.sees(text)
	d.tmux("send-keys", "Enter")
}

func (d *desk) escape() {
	if d.program == "dsh" {
		d.web("session.cancel", `{"sessionId":"desk"}`)
		return
	}
	d.tmux("send-keys", "Escape")
}

// dialog is a reply that makes the program ask the person.
func (d *desk) dialog() lab.Reply {
	if d.program == "dsh" {
		return ownTool("bash", `{"command":"true","description":"Try","sandbox_permissions":"danger-full-access","justification":"a test"}`)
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
	d.say(d.script(replies...))
	d.until("a tool call", func() bool { return len(known()) > before })
	var s model.Session
	turnMust(d.t, json.Unmarshal([]byte(known()[before]), &s))
	return s
}

// attach has the agent call the tools, and watches the session that they find.
func (d *desk) attach() {
	d.t.Helper()
	d.session = d.caller(lab.Call("view", "{}"))
	turnEqual(d.t, "format", d.session.Format, d.program)
	go programs.WatchSession(d.t.Context(), d.session, func(status programs.SessionStatus) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.status = status
	})
	d.reaches(model.SessionIdle)
}

func (d *desk) seen() programs.SessionStatus {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.status
}

func (d *desk) reaches(state model.SessionState) {
	d.t.Helper()
	d.until("the session is "+string(state), func() bool { return d.seen().State == state })
}

func (d *desk) wake(replies ...lab.Reply) model.Delivery {
	token := d.script(replies...)
	return model.Delivery{AttemptID: token, Message: "The graph went quiet.\n\n[" + token + "]"}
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
		d.until("the attempt ends", func() bool { return len(results) > 0 })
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
		d.t.Fatalf("the attempt ended as %+v, want %s\n%s", result, kind, d.screen())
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
	d.until("the model is asked", func() bool {
		select {
		case <-gate.Reached:
			return true
		default:
			return false
		}
	})
}
