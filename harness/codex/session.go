package codex

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"rouse/harness"
	"rouse/harness/jsonrpc"
	"rouse/harness/sessionlog"
	"rouse/harness/tail"
	"rouse/internal/sys"
	"rouse/model"
)

// standaloneLag is well above the ten seconds that a Codex with no server takes
// to look at its queue.
const standaloneLag = 20 * time.Second

// Sessions watches and wakes interactive Codex sessions.
type Sessions struct{}

// sessionLink finds a thread again. It has a socket if an app server holds the
// thread, a process if a standalone Codex does, and neither if that is not known.
type sessionLink struct {
	Thread  string        `json:"thread,omitempty"`
	Socket  string        `json:"socket,omitempty"`
	Process sys.ProcessID `json:"process,omitzero"`
	// home is Codex's own folder.
	home string
}

func sessionLinkOf(s model.Session) sessionLink {
	link := harness.LinkOf[sessionLink](s)
	if link.Thread == "" {
		link.Thread = harness.Parse[logRecord](tail.First(s.Log)).Payload.ID
	}
	if at := strings.LastIndex(s.Log, "/sessions/"); at > 0 {
		link.home = s.Log[:at]
	}
	return link
}

func daemonSocket(home string) string {
	return filepath.Join(home, "app-server-control", "app-server-control.sock")
}

// socket is where the thread's server would be, if it can have one.
func (l sessionLink) socket() string {
	if l.Socket != "" || l.home == "" || l.Process.Alive() {
		return l.Socket
	}
	return daemonSocket(l.home)
}

// dial connects to the server that holds the thread, or returns nil.
func (l sessionLink) dial(ctx context.Context) *jsonrpc.Peer {
	client, err := dialSocket(ctx, l.socket(), nil)
	if err != nil {
		return nil
	}
	if !statusOf(ctx, client, l.Thread).loaded() {
		client.Close()
		return nil
	}
	return client
}

func statusOf(ctx context.Context, server *jsonrpc.Peer, thread string) threadStatus {
	result, _ := call(ctx, server, "thread/read", callParams{ThreadID: thread})
	return result.Thread.Status
}

func (s threadStatus) loaded() bool { return s.Type != "" && s.Type != "notLoaded" }

// correct puts what the server says in place of what the log suggests.
func (s threadStatus) correct(observation *harness.Observation) {
	switch {
	case observation.State == model.SessionUnknown: // a wake could not be confirmed
	case s.Type == "idle" || s.Type == "systemError": // the latter is idle after a failed turn
		observation.Set(model.SessionIdle, "")
	case s.Type != "active":
		observation.Set(model.SessionUnknown, "Codex gives the status "+s.Type)
	case len(s.ActiveFlags) > 0:
		observation.Set(model.SessionWaiting, "Codex is asking a question")
	default:
		observation.Set(model.SessionBusy, "")
	}
}

// Observe implements [harness.Observer].
func (Sessions) Observe(ctx context.Context, s model.Session, wake harness.Sought, see func(harness.Observation)) {
	// Only the server that holds a thread can restart its queue after Esc.
	newFormat := func() sessionlog.Format { return newLogFormat(s.Deliver == "") }
	link := sessionLinkOf(s)
	o := sessionObserver{session: s, log: sessionlog.New(s.Log, wake, newFormat), changed: tail.Changes(ctx, s.Log, link.socket())}
	defer o.hangUp()
	go link.Process.AfterExit(ctx, func() { tail.Signal(o.changed) })
	tail.Follow(ctx, o.changed, func() { see(o.look(ctx)) })
}

type sessionObserver struct {
	session model.Session
	link    sessionLink
	log     *sessionlog.Log
	server  *jsonrpc.Peer
	changed chan struct{}
	// unwatchedSince is when the thread was first seen idle with its window closed.
	unwatchedSince time.Time
}

// mayBeUnwatched holds until the daemon would have unloaded the thread, after
// which another window must be showing it.
func (o *sessionObserver) mayBeUnwatched(ctx context.Context, state model.SessionState) bool {
	if state != model.SessionIdle || o.link.socket() != daemonSocket(o.link.home) || !windowClosed(ctx, o.server, o.link.Thread) {
		o.unwatchedSince = time.Time{}
		return false
	}
	if o.unwatchedSince.IsZero() {
		o.unwatchedSince = time.Now()
		time.AfterFunc(unloadTime, func() { tail.Signal(o.changed) })
	}
	return time.Since(o.unwatchedSince) < unloadTime
}

func (o *sessionObserver) look(ctx context.Context) harness.Observation {
	if o.link.Thread == "" {
		o.link = sessionLinkOf(o.session)
	}
	status, observation := o.status(ctx), o.log.Look()
	switch standalone := o.link.Process.Alive(); {
	case status.loaded():
		status.correct(&observation)
		if o.mayBeUnwatched(ctx, observation.State) {
			observation.Set(model.SessionWaiting, "its window has closed; open it again with `codex resume`")
		}
	case o.link.Socket != "" || o.link.Process.PID != 0 && !standalone:
		observation.Set(model.SessionGone, "no running Codex has this thread")
	case o.session.Log == "":
		observation.Set(model.SessionUnknown, "Codex has not called rouse's tools yet")
	default:
		observation.Lag = standaloneLag
	}
	return observation
}

// status asks the thread's server, if there is one. It stays connected, to hear
// of changes that the log does not show.
func (o *sessionObserver) status(ctx context.Context) (status threadStatus) {
	if o.server != nil {
		if status = statusOf(ctx, o.server, o.link.Thread); o.server.Running.Err() == nil {
			return status
		}
		o.hangUp()
	}
	if o.server, _ = dialSocket(ctx, o.link.socket(), o.changed); o.server != nil {
		status = statusOf(ctx, o.server, o.link.Thread)
	}
	return status
}

func (o *sessionObserver) hangUp() {
	if o.server != nil {
		o.server.Close()
	}
}
