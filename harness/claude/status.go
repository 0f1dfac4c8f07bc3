package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"rouse/harness"
	"rouse/internal/sys"
	"rouse/model"
)

// sessionLink finds a session again. /clear gives it a new id and log, but the
// same process; --resume gives it a new process, but the same id.
type sessionLink struct {
	// Home is Claude Code's own folder.
	Home    string        `json:"home"`
	Process sys.ProcessID `json:"process,omitzero"`
	id      string
}

func sessionLinkOf(s model.Session) sessionLink {
	link := harness.LinkOf[sessionLink](s)
	link.id = strings.TrimSuffix(filepath.Base(s.Log), ".jsonl")
	if projects := filepath.Dir(filepath.Dir(s.Log)); link.Home == "" && filepath.Base(projects) == "projects" {
		link.Home = filepath.Dir(projects)
	}
	link.Home = cmp.Or(link.Home, configHome(os.Environ()))
	return link
}

func configHome(env []string) string { return harness.Home(env, "CLAUDE_CONFIG_DIR", ".claude") }

// statusFile is what a running Claude Code says of itself.
type statusFile struct {
	PID                 int
	ProcStart, Version  string
	SessionID, Cwd      string
	Status, WaitingFor  string
	MessagingSocketPath string

	// process is zero if it has ended: a killed one leaves its file behind.
	process sys.ProcessID
}

func (l sessionLink) statusDir() string { return filepath.Join(l.Home, "sessions") }

func (l sessionLink) statusPath(process sys.ProcessID) string {
	return filepath.Join(l.statusDir(), fmt.Sprint(process.PID, ".json"))
}

// halfWritten reports whether a running process is rewriting its status file.
func (l sessionLink) halfWritten(process sys.ProcessID) bool {
	data, err := os.ReadFile(l.statusPath(process))
	return err == nil && !json.Valid(data) && process.Alive()
}

func readStatusFile(path string) (status statusFile, ok bool) {
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &status) != nil {
		return status, false
	}
	// Only on Linux does the file give the start time as the kernel does.
	if found := sys.Lookup(status.PID).ID; runtime.GOOS != "linux" || status.ProcStart == "" || status.ProcStart == fmt.Sprint(found.Start) {
		status.process = found
	}
	return status, true
}

// status finds the session's status file, preferring one whose process runs.
func (l sessionLink) status() (status statusFile, ok bool) {
	if l.Process.Alive() {
		return readStatusFile(l.statusPath(l.Process))
	}
	entries, _ := os.ReadDir(l.statusDir())
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		if found, read := readStatusFile(filepath.Join(l.statusDir(), entry.Name())); read && found.SessionID == l.id && status.process.PID == 0 {
			status, ok = found, true
		}
	}
	return status, ok
}

var notInFolderName = regexp.MustCompile(`[^a-zA-Z0-9]`)

// logPath is where the session's log is, or is most likely to appear.
func (s statusFile) logPath(home string) string {
	projects, name := filepath.Join(home, "projects"), s.SessionID+".jsonl"
	usual := filepath.Join(projects, notInFolderName.ReplaceAllString(s.Cwd, "-"), name)
	if exists(usual) {
		return usual
	}
	// A long path is hashed, and a session can change its folder.
	if found, _ := fs.Glob(os.DirFS(projects), "*/"+name); len(found) > 0 {
		return filepath.Join(projects, found[0])
	}
	return usual
}

// correct puts what the status file says in place of what the log suggests.
func (s statusFile) correct(observation *harness.Observation) {
	switch {
	case s.process.PID == 0:
		observation.Set(model.SessionGone, "Claude Code has ended")
	case s.Version != "" && foreignVersion(s.Version) != "":
		observation.Set(model.SessionUnknown, "rouse does not know "+foreignVersion(s.Version))
	case s.Status == "busy":
		observation.Set(model.SessionBusy, "")
	case s.Status == "waiting":
		observation.Set(model.SessionWaiting, s.WaitingFor)
	case s.Status != "idle" && s.Status != "shell": // at the prompt, with a command in the background
		observation.Set(model.SessionUnknown, fmt.Sprintf("Claude Code %s gives the status %q", s.Version, s.Status))
	case observation.State != model.SessionWaiting:
		observation.Set(model.SessionIdle, "")
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
