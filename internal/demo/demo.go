// Package demo is the throwaway project, agent and supervisor of `rouse demo`.
// They use only what any user's would.
package demo

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"rouse/executor"
	"rouse/internal/api"
	"rouse/model"
	"rouse/model/prompt"
)

//go:embed project
var project embed.FS

// SessionID is the scripted supervisor's session.
const SessionID = "scripted"

// Demo is the folder that holds everything the demo makes.
type Demo struct{ Dir string }

// Repo is the project's checkout.
func (d Demo) Repo() string { return filepath.Join(d.Dir, "greeter") }

// Plan is the plan file.
func (d Demo) Plan() string { return filepath.Join(d.Repo(), "plan.yaml") }

func (d Demo) log() string { return filepath.Join(d.Dir, "supervisor.jsonl") }

// Create makes the repository, and a supervisor that is busy with something else.
func (d Demo) Create() error {
	files, err := fs.Sub(project, "project")
	if err = errors.Join(err, os.CopyFS(d.Repo(), files), d.say(model.SessionBusy)); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"init", "-q", "-b", "main"},
		{"add", "."},
		{"-c", "user.name=rouse", "-c", "user.email=rouse@localhost", "commit", "-q", "-m", "Greet from three places"},
	} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = d.Repo(), append(executor.Unbind(os.Environ()), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
		if output, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("making the demo's repository: %w %s", err, output)
		}
	}
	return nil
}

// Session is the supervisor, whose turns are taken by the command deliver.
func (d Demo) Session(deliver string) model.Session {
	return model.Session{ID: SessionID, Format: "events", Log: d.log(), Deliver: deliver, Dir: d.Repo()}
}

func (d Demo) say(state model.SessionState) error {
	log, err := os.OpenFile(d.log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(log, "{\"status\":%q}\n", state)
	return errors.Join(err, log.Close())
}

// KeepBusy ends the supervisor's first turn a while after a wake is raised, so
// that the wake can be seen to wait.
func (d Demo) KeepBusy(ctx context.Context, host api.Host) error {
	for request := (model.WatchRequest{}); ; {
		frame, err := host.Watch(ctx, request)
		if err != nil {
			return err
		}
		if frame.Graph != nil && len(frame.Graph.Wakes) > 0 {
			break
		}
		request.Since = frame.Cursor
	}
	select {
	case <-time.After(3 * time.Second):
		return d.say(model.SessionIdle)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// TakeTurn is the supervisor's answer to the wake on input: it looks at the
// graph, and finishes it if all went well.
func (d Demo) TakeTurn(ctx context.Context, host api.Host, input io.Reader) (err error) {
	var wake model.Delivery
	if err := errors.Join(json.NewDecoder(input).Decode(&wake), d.say(model.SessionBusy)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.say(model.SessionIdle)) }()
	time.Sleep(1500 * time.Millisecond)
	caller := api.Caller{SessionID: SessionID, GraphID: wake.GraphID, Dir: d.Repo()}
	page, err := host.View(ctx, api.ViewRequest{Caller: caller})
	if err != nil || slices.ContainsFunc(page.Work, func(w prompt.PageWork) bool { return w.Status != model.Succeeded }) {
		return err
	}
	finish := &model.Finish{Reason: model.Said("the scripted supervisor saw that every item succeeded")}
	_, err = host.Schedule(ctx, api.ScheduleRequest{Caller: caller, Key: "finish", Change: api.Change{Finish: finish}})
	return err
}
