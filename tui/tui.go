// Package tui is the console. It draws the snapshots of a [Backend] and sends
// it the person's commands; it keeps no state of its own worth saving.
package tui

import (
	"context"
	"errors"
	"os"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"

	"rouse/model"
)

// Backend is the console's way to a host.
type Backend interface {
	// Watch waits until something has changed since the request's cursor. An
	// error means that the host is lost.
	Watch(context.Context, model.WatchRequest) (model.Frame, error)
	// Reconnect blocks until there is a host again.
	Reconnect(context.Context) error
	Detail(context.Context, model.WorkRef) (model.Detail, error)
	// Events gives all of a graph's events after a sequence number, without waiting.
	Events(ctx context.Context, graphID string, after int) ([]model.Event, error)
	// Diff gives a plain patch. It runs git, so it is asked for only when shown.
	Diff(context.Context, model.WorkRef) (string, error)
	// Behind counts the commits that a graph's branch has gained. It runs git too.
	Behind(ctx context.Context, graphID string) (int, error)
	// Attach has the terminal until the person leaves an item's agent.
	Attach(context.Context, model.WorkRef) error
	// Output gives a chunk of a run's output; an agent's is a readable transcript.
	Output(context.Context, model.OutputRequest) (model.Output, error)
	// Do may take as long as a check does. The backend puts its own environment before the command's Env.
	Do(context.Context, model.Command) (model.Receipt, error)
}

// Options say what the console shows.
type Options struct {
	// GraphID is the graph to open; empty is the newest.
	GraphID string
	// Repo names the repository in the header.
	Repo string
	// Banner is one optional line under the header, until the first key.
	Banner string
}

// Exit says how the console ended.
type Exit struct {
	// Interrupted means Ctrl-C.
	Interrupted bool
	// GraphID is the graph that was shown last.
	GraphID string
	// Unsent is the text of the review comments that no agent was told.
	Unsent string
}

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(f.Fd()) }

// Width is the number of columns of a terminal, and zero for any other file.
func Width(f *os.File) int {
	width, _, _ := term.GetSize(f.Fd())
	return width
}

// Run shows the console until the person quits or ctx ends. Signals are the
// caller's to handle.
func Run(ctx context.Context, backend Backend, options Options) (Exit, error) {
	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	c := newConsole(calls, backend, options)
	_, err := tea.NewProgram(c, tea.WithContext(ctx), tea.WithoutSignalHandler()).Run()
	// A closed terminal can fail a read before its hang-up has ended ctx.
	if ctx.Err() != nil || errors.Is(err, syscall.EIO) {
		err = nil
	}
	return Exit{Interrupted: c.interrupted, GraphID: c.board.GraphID, Unsent: c.comments.letters()}, err
}
