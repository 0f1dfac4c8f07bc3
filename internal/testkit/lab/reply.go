package lab

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Every reply that is not a failure reports this usage.
const (
	inputTokens  = 100
	outputTokens = 10
	ReplyTokens  = inputTokens + outputTokens
)

// Reply is the model's answer to one request, whichever program sent it.
type Reply struct {
	text string
	// tools are the ways that programs spell the call; the first on offer is used.
	tools    []toolCall
	status   int
	resetAt  time.Time
	overflow bool
	message  string
	cut      bool
	gate     *Gate
	// more is input beyond the usual.
	more int
}

type toolCall struct {
	name  string
	input json.RawMessage
}

func call(name string, input object) toolCall { return toolCall{name, []byte(encode(input))} }

// Say answers with text, which ends the turn.
func Say(text string) Reply { return Reply{text: text} }

// Write calls the program's tool for making a file. A relative path is in the
// program's working directory.
func Write(path, content string) Reply {
	file := object{"file_path": path, "filePath": path, "content": content}
	plain := object{"file_path": path, "content": content}
	added := "+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	patch := "*** Begin Patch\n*** Add File: " + path + "\n" + added + "\n*** End Patch"
	return Reply{tools: []toolCall{
		call("Write", plain), call("write", file), call("write_file", plain), {"apply_patch", []byte(encode(patch))},
	}}
}

// Run calls the program's tool for shell commands.
func Run(command string) Reply {
	input := object{"command": command, "description": "Run a command"}
	return Reply{tools: []toolCall{
		call("Bash", input), call("bash", input), call("run_shell_command", input), call("exec_command", object{"cmd": command}),
	}}
}

// Call calls a tool of the MCP server named rouse, with input in JSON.
func Call(tool, input string) Reply {
	var reply Reply
	for _, prefix := range []string{"mcp__rouse__", "mcp_rouse_", "rouse_"} {
		reply.tools = append(reply.tools, toolCall{prefix + tool, []byte(input)})
	}
	return reply
}

// Own calls a tool of the program's own, with input in JSON.
func Own(tool, input string) Reply { return Reply{tools: []toolCall{{tool, []byte(input)}}} }

// Delegate has Codex or dsh start a subagent, and go on without waiting for it.
func Delegate(task string) Reply {
	return Reply{tools: []toolCall{
		call("collaboration/spawn_agent", object{"task_name": "part", "message": task, "fork_turns": "none"}),
		call("subagent", object{"description": "A part", "prompt": task}),
	}}
}

// Background has Codex or dsh start a command, and go on without waiting for it.
func Background(command string) Reply {
	return Reply{tools: []toolCall{
		call("bash", object{"command": command, "description": "Run a command", "run_in_background": true}),
		call("exec_command", object{"cmd": command, "yield_time_ms": 250}),
	}}
}

// HangUp drops the connection, as a network that has gone would.
func HangUp() Reply { return Reply{status: noAnswer} }

const noAnswer = -1

// Fail answers with an HTTP error, such as 500, 401 or 429.
func Fail(status int) Reply { return Reply{status: status} }

// SpendCap answers as Anthropic does once an account has spent what it may.
func SpendCap() Reply {
	const message = "You have reached your specified API usage limits. You will regain access on 2099-02-01 at 00:00 UTC."
	return Reply{status: http.StatusBadRequest, message: message}
}

// Cut begins an answer, and ends the stream in the middle of it.
func Cut() Reply { return Reply{text: "Half of", cut: true} }

// Limit answers that the account's usage limit is reached until resetAt.
func Limit(resetAt time.Time) Reply {
	return Reply{status: http.StatusTooManyRequests, resetAt: resetAt}
}

// Overflow answers that the conversation is too long for the model.
func Overflow() Reply { return Reply{status: http.StatusBadRequest, overflow: true} }

// Using has the reply report so many tokens in place of [ReplyTokens].
func (r Reply) Using(tokens int) Reply {
	r.more = tokens - ReplyTokens
	return r
}

// After holds the reply until the gate opens. The script moves on even if the
// program goes away meanwhile.
func (r Reply) After(gate *Gate) Reply {
	r.gate = gate
	return r
}

// tool picks the call for a program that offers these tools. With none on
// offer it picks the first, as a model that invents a tool would.
func (r Reply) tool(offered []string) toolCall {
	return r.tools[max(0, slices.IndexFunc(r.tools, func(c toolCall) bool { return slices.Contains(offered, c.name) }))]
}

// Gate keeps a program in the middle of its turn.
type Gate struct {
	// Reached is closed once a request waits at the gate.
	Reached <-chan struct{}
	// Open lets that request, and any later one, through.
	Open func()

	reach  func()
	opened chan struct{}
}

// NewGate returns a closed gate.
func NewGate() *Gate {
	reached, opened := make(chan struct{}), make(chan struct{})
	return &Gate{
		Reached: reached, reach: sync.OnceFunc(func() { close(reached) }),
		opened: opened, Open: sync.OnceFunc(func() { close(opened) }),
	}
}

// IsReached reports whether a request has come to the gate.
func (g *Gate) IsReached() bool {
	select {
	case <-g.Reached:
		return true
	default:
		return false
	}
}

func (g *Gate) wait(ctx context.Context) {
	g.reach()
	select {
	case <-g.opened:
	case <-ctx.Done():
	}
}
