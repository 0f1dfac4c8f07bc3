package claude

import (
	"context"

	"rouse/harness"
	"rouse/harness/sessionlog"
	"rouse/harness/tail"
	"rouse/internal/sys"
	"rouse/model"
)

// Sessions watches and wakes interactive Claude Code sessions.
type Sessions struct{}

// Observe implements [harness.Observer].
func (Sessions) Observe(ctx context.Context, s model.Session, wake harness.Sought, see func(harness.Observation)) {
	o := sessionObserver{session: s, link: sessionLinkOf(s), log: sessionlog.New(s.Log, wake, newLogFormat)}
	o.at = sessionPlace{log: s.Log, process: o.link.Process}
	for ctx.Err() == nil {
		watched := o.at
		watching, moved := context.WithCancel(ctx)
		changed := tail.Changes(watching, o.link.statusDir(), watched.log)
		go watched.process.AfterExit(watching, func() { tail.Signal(changed) })
		tail.Follow(watching, changed, func() {
			if see(o.look()); o.at != watched {
				moved()
			}
		})
		moved()
	}
}

// sessionPlace is what has to be watched for a session at present.
type sessionPlace struct {
	log     string
	process sys.ProcessID
}

type sessionObserver struct {
	session model.Session
	link    sessionLink
	log     *sessionlog.Log
	at      sessionPlace
	status  statusFile
}

func (o *sessionObserver) look() harness.Observation {
	status, found := o.link.status()
	if !found && o.link.halfWritten(o.status.process) {
		status, found = o.status, true
	}
	if o.status = status; found {
		o.at.process = status.process
		if status.SessionID != o.link.id || !exists(o.at.log) {
			o.link.id, o.at.log = status.SessionID, status.logPath(o.link.Home)
		}
		if o.session.Deliver != "" {
			o.link.Process = status.process // its command can follow /clear, so this does
		}
		o.log.Move(o.at.log)
	}
	observation := o.log.Look()
	switch {
	case found:
		status.correct(&observation)
	case o.link.Process.Alive():
		observation.Set(model.SessionUnknown, "Claude Code has no status file: it is starting, ending or too old")
	case o.session.Deliver == "" || o.at.process.PID != 0:
		observation.Set(model.SessionGone, "no running Claude Code has this session")
	}
	return observation
}
