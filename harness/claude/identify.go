package claude

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/harness/tail"
)

const (
	// flushWait is how long a tool call may take to reach its log.
	flushWait = 2 * time.Second
	// callDepth is how many records from the end of a log its latest calls can be.
	callDepth = 64
)

// Identify implements [harness.Supervisor].
func (Sessions) Identify(ctx context.Context, c harness.Call) (harness.Caller, bool) {
	if c.Client != "claude-code" {
		return harness.Caller{}, false
	}
	for process := range proc.Ancestors() {
		link := sessionLink{Home: configHome(c.Env), Process: process}
		status, ok := link.status()
		if !ok || status.process != process {
			continue
		}
		session := harness.Linked(programName, status.logPath(link.Home), link)
		// The variable keeps its value through /clear, and the status file does not.
		session.ID = programName + "-" + cmp.Or(harness.Getenv(c.Env, "CLAUDE_CODE_SESSION_ID"), status.SessionID)
		return harness.Caller{Session: session, Subagent: callingSubagent(ctx, session.Log, c.Meta)}, true
	}
	return harness.Caller{}, false
}

// callingSubagent waits for a call to be logged, and names the subagent whose
// log has it. Nothing else tells a subagent from its parent.
func callingSubagent(ctx context.Context, log string, meta json.RawMessage) string {
	callID := harness.Parse[map[string]string](meta)["claudecode/toolUseId"]
	if callID == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, flushWait)
	defer cancel()
	subagents := filepath.Join(strings.TrimSuffix(log, ".jsonl"), "subagents")
	var caller string
	tail.Follow(ctx, tail.Changes(ctx, log, subagents), func() {
		if logsCall(log, callID) {
			cancel()
			return
		}
		entries, _ := os.ReadDir(subagents)
		for _, entry := range entries {
			if logsCall(filepath.Join(subagents, entry.Name()), callID) {
				caller = strings.TrimSuffix(entry.Name(), ".jsonl")
				cancel()
			}
		}
	})
	return caller
}

func logsCall(log, id string) (found bool) {
	tail.Recent(log, callDepth, func(line []byte) {
		found = found || bytes.Contains(line, []byte(`"`+id+`"`)) && harness.Parse[logRecord](line).Type == "assistant"
	})
	return found
}
