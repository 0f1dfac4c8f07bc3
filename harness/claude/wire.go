package claude

import (
	"encoding/json"
	"time"

	"rouse/harness"
	"rouse/model"
)

// userMessage is a line for the standard input of `claude -p`, or for a
// session's inbox.
type userMessage struct {
	Type    string `json:"type"`
	UUID    string `json:"uuid,omitempty"`
	Message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"message"`
	// Priority "later" keeps the message out of a running turn.
	Priority string `json:"priority,omitempty"`
	// Verbatim keeps a leading slash from being a command, and @path from
	// attaching a file.
	Verbatim bool `json:"client_composed,omitempty"`
}

func (m userMessage) line(text string) []byte {
	m.Type, m.Message.Role, m.Message.Content = "user", "user", text
	line, _ := json.Marshal(m)
	return append(line, '\n')
}

// toolFlags register rouse's tools for one launch, and approve them. With "=",
// they do not take the person's prompt for one more value.
func toolFlags(command []string) []string {
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	config, _ := json.Marshal(map[string]map[string]server{"mcpServers": {harness.ToolServer: {command[0], command[1:]}}})
	return []string{"--mcp-config=" + string(config), "--allowedTools=mcp__" + harness.ToolServer}
}

// apiError is what the stream and the log both say of a request that failed.
type apiError struct {
	name, cause string
	status      int
	// words are the provider's own.
	words string
}

func (e apiError) end() model.TurnEnd {
	switch e.name {
	case "authentication_failed", "cloud_credential_error", "oauth_org_not_allowed", "account_on_hold":
		return model.TurnLoggedOut
	case "rate_limit", "billing_error", "overloaded":
		return model.TurnLimited
	}
	if e.cause == "connection_failed" || harness.IsSpendCap(e.status, e.words) {
		return model.TurnLimited
	}
	return harness.EndOfStatus(e.status)
}

func (e apiError) fault() string {
	if e.cause == "unexpected_response" || e.name == "server_error" && e.status == 0 {
		return harness.FaultDropped
	}
	return harness.FaultOfStatus(e.status)
}

// usageLimit is the state of a subscription's limit.
type usageLimit struct {
	Status   string
	ResetsAt int64
}

func (l usageLimit) blocksUntil() model.Time {
	if l.Status != "rejected" {
		return 0
	}
	return model.At(time.Unix(l.ResetsAt, 0))
}
