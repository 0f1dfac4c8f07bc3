package acp

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/harness"
	"rouse/model"
)

type toolCall struct {
	// Name is the tool's, which only some agents give.
	Name, Title        string
	RawInput           struct{ Command string }
	Kind               sdk.ToolKind
	Locations, Content []struct{ Path string }

	shown bool
}

func (c *toolCall) paths() (paths []string) {
	for _, place := range slices.Concat(c.Locations, c.Content) {
		if place.Path != "" && !slices.Contains(paths, place.Path) {
			paths = append(paths, place.Path)
		}
	}
	return paths
}

// title adds the files that the agent's own title leaves out.
func (c *toolCall) title() string {
	var unnamed []string
	for _, path := range c.paths() {
		if path = harness.LocalPath(path); c.Kind != sdk.ToolKindExecute && !strings.Contains(c.Title, path) {
			unnamed = append(unnamed, path)
		}
	}
	return strings.TrimSpace(cmp.Or(c.Title, c.Name) + " " + model.List(unnamed))
}

func (c *toolCall) edits() bool {
	return c.Kind == sdk.ToolKindEdit || c.Kind == sdk.ToolKindDelete || c.Kind == sdk.ToolKindMove
}

func (c *toolCall) reads() bool { return c.Kind == sdk.ToolKindRead || c.Kind == sdk.ToolKindSearch }

// ownTool matches the names, or else the titles, that agents give to rouse's tools.
var ownTool = regexp.MustCompile(`^((mcp[_.]+)?rouse[_./]+[a-z]+_agent_graph|[a-z]+_agent_graph \(rouse MCP Server\))$`)

func (c *toolCall) isOwnTool() bool {
	return (c.Kind == "" || c.Kind == sdk.ToolKindOther || c.reads()) && len(c.paths()) == 0 && ownTool.MatchString(cmp.Or(c.Name, c.Title))
}

// staysIn reports whether the call names files, and all are part of the tree.
func (c *toolCall) staysIn(dir string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	outside := func(path string) bool {
		path = strings.TrimPrefix(path, dir+"/")
		if path == dir {
			return false
		}
		steps := strings.Split(strings.ToLower(path), "/")
		_, err := root.Stat(path) // refuses an absolute path, and a link that leads out
		return err != nil && !errors.Is(err, fs.ErrNotExist) ||
			slices.Contains(steps, "..") || slices.Contains(steps, ".git") || strings.HasPrefix(path, "~")
	}
	return len(c.paths()) > 0 && !slices.ContainsFunc(c.paths(), outside)
}

// isGranted reports whether the call runs a check, or prints what was handed to the turn.
func (s *stream) isGranted(call *toolCall) bool {
	command := call.RawInput.Command
	if s.traits.titlesCommands {
		command = call.Title
	}
	return call.Kind == sdk.ToolKindExecute && (harness.IsCheck(s.turn, command) || harness.PrintsHandout(command))
}

// decide never picks "always", which an agent may write to its settings.
func (s *stream) decide(call *toolCall, options []sdk.PermissionOption) sdk.RequestPermissionResponse {
	s.show(call)
	s.remember()
	option := func(kind sdk.PermissionOptionKind) int {
		return slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.Kind == kind })
	}
	chosen := option(sdk.PermissionOptionKindAllowOnce)
	if s.lastDenied = ""; chosen < 0 || !s.allows(call) {
		chosen, s.lastDenied = option(sdk.PermissionOptionKindRejectOnce), call.title()
		s.record.Denied(call.title())
	}
	if chosen < 0 {
		return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(options[chosen].OptionId)}
}

func (s *stream) allows(call *toolCall) bool {
	s.asking.Lock()
	defer s.asking.Unlock()
	supervisor := len(s.turn.Tools) > 0
	switch {
	case supervisor && call.edits():
		return false
	case supervisor && call.isOwnTool(), (call.edits() || call.reads()) && call.staysIn(s.saved.Dir):
		return true
	case !supervisor && s.isGranted(call):
		return true
	}
	return s.record.Ask(s.running, call.title(), s.turn.Agent.AskWait)
}
