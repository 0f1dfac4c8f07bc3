package dsh

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/harness/sessionlog"
	"rouse/harness/tail"
	"rouse/internal/sys"
	"rouse/model"
)

const (
	defaultWebPort = 3080
	// callAge is how lately the log of a session that calls a tool has been written.
	callAge = time.Minute
	// callDepth is how many records from the end of a log its latest calls can be.
	callDepth = 64
)

// Sessions watches and wakes the sessions of dsh's web profile.
type Sessions struct{}

// sessionLink finds the server that holds a session. It has no host, so that
// nothing but loopback can be reached.
type sessionLink struct {
	Process sys.ProcessID `json:"process"`
	// Port is zero if the server does not listen, or does not say where.
	Port int `json:"port,omitempty"`
}

// Observe implements [harness.Observer].
func (Sessions) Observe(ctx context.Context, s model.Session, wake harness.Sought, see func(harness.Observation)) {
	format := newLogFormat()
	log := sessionlog.New(s.Log, wake, func() sessionlog.Format {
		format = newLogFormat()
		return format
	})
	process, changed := harness.LinkOf[sessionLink](s).Process, tail.Changes(ctx, s.Log)
	go process.AfterExit(ctx, func() { tail.Signal(changed) })
	tail.Follow(ctx, changed, func() {
		ended := process.PID != 0 && !process.Alive()
		observation := log.Look()
		switch {
		case ended:
			observation.Set(model.SessionGone, "dsh has ended")
		case s.Log == "":
			observation.Set(model.SessionUnknown, "dsh has not called rouse's tools yet")
		case observation.State == model.SessionBusy && format.mayHaveStopped():
			if running, err := webSessionOf(s).running(ctx); err == nil && running {
				time.AfterFunc(time.Second, func() { tail.Signal(changed) })
			} else if err == nil {
				observation.Set(model.SessionIdle, "")
			}
		}
		see(observation)
	})
}

// Identify implements [harness.Supervisor]. dsh tells a server nothing of its
// caller, but logs each call before it makes it.
func (Sessions) Identify(_ context.Context, c harness.Call) (harness.Caller, bool) {
	if c.Client != "dsh-mcp-client" {
		return harness.Caller{}, false
	}
	log := callerLog(harness.Home(c.Env, "DSH_HOME", ".dsh"), c)
	if log == "" {
		return harness.Caller{}, false
	}
	header := harness.Parse[logRecord](tail.First(log))
	caller := harness.Caller{Session: harness.Linked(programName, log, callerLink())}
	caller.Session.ID = programName + "-" + header.ID
	if header.Origin == "subagent" {
		caller.Session.ID, caller.Subagent = programName+"-"+header.ParentSession, header.ID
	}
	return caller, true
}

// callerLog finds the log with the newest open call that matches c.
func callerLog(home string, c harness.Call) (newest string) {
	var newestAt int64
	logs, _ := fs.Glob(os.DirFS(home), "sessions/*/*/session*.jsonl*")
	for _, name := range logs {
		log := filepath.Join(home, name)
		if info, err := os.Stat(log); err != nil || time.Since(info.ModTime()) > callAge {
			continue
		}
		if at := openCallTime(log, c); at > newestAt {
			newest, newestAt = log, at
		}
	}
	return newest
}

// openCallTime returns when a log's unanswered call like c was made, or zero.
func openCallTime(log string, c harness.Call) int64 {
	var call logRecord
	tail.Recent(log, callDepth, func(line []byte) {
		switch r := harness.Parse[logRecord](line); {
		case r.Type == "tool/call" && strings.HasSuffix(r.Data.Name, "__"+c.Tool) && sameArguments(r.Data.Arguments, string(c.Arguments)):
			call = r
		case r.Type == "turn/end", r.Type == "tool/result" && r.Data.Message.Source.CallID == call.Data.CallID:
			call = logRecord{}
		}
	})
	return call.Time
}

func sameArguments(a, b string) bool {
	first, second := harness.Parse[map[string]any]([]byte(a)), harness.Parse[map[string]any]([]byte(b))
	return len(first) == 0 && len(second) == 0 || reflect.DeepEqual(first, second)
}

// callerLink reads the port from the command line of the dsh above this process.
func callerLink() sessionLink {
	for process := range proc.Ancestors() {
		argv := process.Argv()
		profile := proc.FlagValue(argv, "--profile")
		switch {
		case profile == "web" || profile == "" && slices.Contains(argv, "web"):
			port, _ := strconv.Atoi(cmp.Or(proc.FlagValue(argv, "--port"), strconv.Itoa(defaultWebPort)))
			return sessionLink{Process: process, Port: port}
		case profile != "":
			return sessionLink{Process: process}
		}
	}
	return sessionLink{}
}
