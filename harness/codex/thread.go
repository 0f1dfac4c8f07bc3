package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"rouse/harness"
	"rouse/harness/caches"
	"rouse/harness/jsonrpc"
	"rouse/model"
)

const invalidRequest = -32600

// threadParams starts, resumes or forks a thread.
type threadParams struct {
	ThreadID     string          `json:"threadId,omitempty"`
	ExcludeTurns bool            `json:"excludeTurns,omitempty"`
	Dir          string          `json:"cwd,omitempty"`
	Model        string          `json:"model,omitempty"`
	Sandbox      json.RawMessage `json:"sandbox,omitempty"`
	Approval     json.RawMessage `json:"approvalPolicy,omitempty"`
	Reviewer     json.RawMessage `json:"approvalsReviewer,omitempty"`
	Config       threadConfig    `json:"config,omitzero"`
}

type threadConfig struct {
	LoginShell json.RawMessage `json:"allow_login_shell"`
	// Goals stay off: one puts work off to turns that would never come.
	Goals bool `json:"features.goals"`
	// Interrupts stay off: steering would throw away the request under way, uncounted.
	Interrupts bool        `json:"features.instant_interrupt"`
	Writable   []string    `json:"sandbox_workspace_write.writable_roots,omitempty"`
	Tools      *toolServer `json:"mcp_servers.rouse,omitempty"`
}

type toolServer struct {
	Command  string   `json:"command"`
	Args     []string `json:"args"`
	Env      []string `json:"env_vars"`
	Approval string   `json:"default_tools_approval_mode"`
	Required bool     `json:"required"`
}

// settings are Codex's own, with where each came from.
type settings struct {
	Config  map[string]json.RawMessage
	Origins map[string]struct{ Name struct{ Type string } }
}

// readSettings greets a new server, and asks for the settings that hold in dir.
func readSettings(server *jsonrpc.Peer, dir string) (s settings, err error) {
	if err := initialize(server, nil); err != nil {
		return s, err
	}
	err = server.Call("config/read", threadParams{Dir: dir}, &s)
	return s, err
}

// fromArgs is the value that the agent's args give a key, or else ours, in JSON.
func (s settings) fromArgs(key, ours string) json.RawMessage {
	for path, origin := range s.Origins {
		if first, _, _ := strings.Cut(path, "."); first == key && origin.Name.Type == "sessionFlags" {
			return s.Config[key]
		}
	}
	return json.RawMessage(ours)
}

func (s settings) threadFor(turn model.Turn) threadParams {
	thread := threadParams{
		Model: turn.Agent.Model,
		// With a ChatGPT login, a second model would answer in rouse's place and may approve.
		Reviewer: s.fromArgs("approvals_reviewer", `"user"`),
		// A login shell would replace the PATH that the check is run with.
		Config: threadConfig{LoginShell: s.fromArgs("allow_login_shell", "false")},
	}
	if len(turn.Tools) > 0 {
		thread.Sandbox, thread.Approval = json.RawMessage(`"read-only"`), json.RawMessage(`"never"`)
		thread.Config.Tools = &toolServer{turn.Tools[0], turn.Tools[1:], harness.EnvNames(os.Environ()), "approve", true}
		return thread
	}
	// Under "never", a refused edit leaves no trace. This way it is asked, and declined.
	thread.Sandbox, thread.Approval = s.fromArgs("sandbox_mode", `"workspace-write"`), s.fromArgs("approval_policy", `"on-request"`)
	own := harness.Parse[struct {
		Roots []string `json:"writable_roots"`
	}](s.Config["sandbox_workspace_write"])
	thread.Config.Writable = slices.Concat(own.Roots, caches.Folders())
	return thread
}

type openedThread struct{ ID, Path string }

func openThread(server *jsonrpc.Peer, turn model.Turn, record *harness.TurnRecord) (openedThread, error) {
	dir, err := os.Getwd()
	if err != nil {
		return openedThread{}, err
	}
	settings, err := readSettings(server, dir)
	if err != nil {
		return openedThread{}, err
	}
	params := settings.threadFor(turn)
	if turn.Conversation == "" {
		return callThread(server, "thread/start", params)
	}
	// A resumed thread goes back to its old directory unless it is given one. A
	// new thread must not be: Codex would save it as trusted in the user's settings.
	params.ThreadID, params.ExcludeTurns, params.Dir = turn.Conversation, true, dir
	thread, refusal := callThread(server, "thread/resume", params)
	if !isInvalid(refusal) {
		return thread, refusal
	}
	// A thread that another process holds is refused as a missing one is, but can be copied.
	if thread, err = callThread(server, "thread/fork", params); isInvalid(err) {
		return thread, fmt.Errorf("%w: %w", harness.ErrCannotResume, refusal)
	}
	record.Note(refusal.Error() + "; going on in a copy of the conversation")
	return thread, err
}

func callThread(server *jsonrpc.Peer, method string, params threadParams) (openedThread, error) {
	var result struct{ Thread openedThread }
	err := server.Call(method, params, &result)
	if err == nil && result.Thread.ID == "" {
		err = harness.ErrNoOutcome
	}
	return result.Thread, err
}

func isInvalid(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && refusal.Code == invalidRequest
}
