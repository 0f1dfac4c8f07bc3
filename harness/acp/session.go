package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/harness"
	"rouse/harness/jsonrpc"
	"rouse/model"
)

type greeting struct {
	ProtocolVersion   int
	AgentInfo         sdk.Implementation
	AgentCapabilities sdk.AgentCapabilities
}

func greet(peer *jsonrpc.Peer) (hello greeting, err error) {
	request := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "rouse", Version: "1"}}
	if err := peer.Call(sdk.AgentMethodInitialize, request, &hello); err != nil {
		return hello, err
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return hello, fmt.Errorf("the agent speaks version %d of ACP, and rouse version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	return hello, nil
}

// memory is what a turn leaves for the next, once the agent has shown that it
// has the prompt.
type memory struct {
	Session sdk.SessionId `json:"session"`
	Dir     string        `json:"dir"`
	// USD is the session's cost, which agents state as a running total.
	USD float64 `json:"usd"`
}

func memoryPath(turn model.Turn) string { return filepath.Join(turn.Home, "acp.json") }

// recall refuses a session from another directory: an agent may accept the new
// one and still edit the old.
func recall(turn model.Turn) (saved memory, err error) {
	dir, err := os.Getwd()
	if err != nil || turn.Conversation == "" {
		return memory{Dir: dir}, err
	}
	data, err := os.ReadFile(memoryPath(turn))
	if err != nil || json.Unmarshal(data, &saved) != nil || string(saved.Session) != turn.Conversation || saved.Dir != dir {
		return memory{}, harness.ErrCannotResume
	}
	return saved, nil
}

type openedSession struct {
	SessionID     sdk.SessionId
	ConfigOptions []struct{ ID, Category string }
}

// open starts or continues the turn's session, with its tools and model.
func open(peer *jsonrpc.Peer, hello greeting, turn model.Turn, dir string) (sdk.SessionId, error) {
	servers := []sdk.McpServer{}
	if len(turn.Tools) > 0 {
		server := sdk.McpServerStdio{Name: harness.ToolServer, Command: turn.Tools[0], Args: turn.Tools[1:], Env: toolsEnvironment()}
		servers = append(servers, sdk.McpServer{Stdio: &server})
	}
	id := sdk.SessionId(turn.Conversation)
	var session openedSession
	var err error
	switch can := hello.AgentCapabilities; {
	case id == "":
		err = peer.Call(sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: servers}, &session)
	case can.SessionCapabilities.Resume != nil:
		err = peer.Call(sdk.AgentMethodSessionResume, sdk.ResumeSessionRequest{SessionId: id, Cwd: dir, McpServers: servers}, &session)
	case can.LoadSession:
		err = peer.Call(sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: servers}, &session)
	default:
		err = harness.ErrCannotResume
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && id != "" && refusal.Code != authRequired {
		return "", fmt.Errorf("%w: %w", harness.ErrCannotResume, err)
	}
	if err != nil {
		return "", err
	}
	session.SessionID = cmp.Or(id, session.SessionID)
	return session.SessionID, chooseModel(peer, session, turn.Agent.Model)
}

func chooseModel(peer *jsonrpc.Peer, session openedSession, name string) error {
	if name == "" {
		return nil
	}
	method, params := "session/set_model", map[string]string{"modelId": name}
	for _, option := range session.ConfigOptions {
		if option.Category == "model" {
			method, params = sdk.AgentMethodSessionSetConfigOption, map[string]string{"configId": option.ID, "value": name}
		}
	}
	params["sessionId"] = string(session.SessionID)
	if err := peer.Call(method, params, nil); err != nil {
		return fmt.Errorf("the agent did not take the model %q (try naming it in args): %w", name, err)
	}
	return nil
}
