package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rouse/harness"
	"rouse/harness/proc"
)

// Identify implements [harness.Supervisor].
func (Sessions) Identify(ctx context.Context, c harness.Call) (harness.Caller, bool) {
	// A subagent has a thread of its own within its root's session.
	var meta struct{ ThreadID, SessionID string }
	if !strings.HasPrefix(c.Client, "codex") || json.Unmarshal(c.Meta, &meta) != nil || meta.ThreadID == "" {
		return harness.Caller{}, false
	}
	home := harness.Home(c.Env, "CODEX_HOME", ".codex")
	link := callerLink(home)
	link.Thread = cmp.Or(meta.SessionID, meta.ThreadID)
	caller := harness.Caller{Session: harness.Linked(programName, link.findLog(ctx, home), link)}
	caller.Session.ID = programName + "-" + link.Thread
	if meta.ThreadID != link.Thread {
		caller.Subagent = meta.ThreadID
	}
	return caller, true
}

// callerLink learns from the command line of the Codex above this process
// whether it is a server.
func callerLink(home string) sessionLink {
	for process := range proc.Ancestors() {
		argv := process.Argv()
		if len(argv) == 0 || !strings.HasPrefix(filepath.Base(argv[0]), "codex") {
			continue
		}
		if socket, ok := strings.CutPrefix(proc.FlagValue(argv, "--listen"), "unix://"); ok && slices.Contains(argv, "app-server") {
			return sessionLink{Socket: cmp.Or(socket, daemonSocket(home))}
		}
		return sessionLink{Process: process}
	}
	return sessionLink{}
}

func (l sessionLink) findLog(ctx context.Context, home string) string {
	if client := l.dial(ctx); client != nil {
		defer client.Close()
		result, _ := call(ctx, client, "thread/read", callParams{ThreadID: l.Thread})
		return result.Thread.Path
	}
	if found, _ := fs.Glob(os.DirFS(home), "sessions/*/*/*/rollout-*-"+l.Thread+".jsonl"); len(found) > 0 {
		return filepath.Join(home, found[0])
	}
	return ""
}
