package claude

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"rouse/harness"
	"rouse/harness/caches"
)

// settings are added to the person's for one process.
type settings struct {
	Sandbox struct {
		Enabled    bool `json:"enabled"`
		AutoAllow  bool `json:"autoAllowBashIfSandboxed"`
		Filesystem struct {
			AllowWrite []string `json:"allowWrite,omitempty"`
			DenyWrite  []string `json:"denyWrite,omitempty"`
		} `json:"filesystem"`
	} `json:"sandbox"`
}

// sandboxSettings let an operator run any command in the sandbox. They are nil
// if that cannot work here, or if the answer to get_settings does not show that
// the person has left the sandbox unconfigured.
func sandboxSettings(ctx context.Context, answer []byte) *settings {
	own := harness.Parse[struct {
		Effective *struct{ Sandbox json.RawMessage }
	}](answer).Effective
	if own == nil || own.Sandbox != nil || !sandboxWorks(ctx) {
		return nil
	}
	var added settings
	box := &added.Sandbox
	box.Enabled, box.AutoAllow, box.Filesystem.AllowWrite = true, true, caches.Folders()
	// The sandbox would open the repository, and with it the person's branches.
	if out, err := exec.CommandContext(ctx, "git", "rev-parse", "--path-format=absolute", "--git-common-dir").Output(); err == nil {
		box.Filesystem.DenyWrite = []string{strings.TrimSuffix(string(out), "\n")}
	}
	return &added
}

// sandboxWorks tries it, since a container or a security policy may forbid
// namespaces. Every command would then fail.
func sandboxWorks(ctx context.Context) bool {
	return exec.CommandContext(ctx, "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-user", "--unshare-net",
		"--unshare-pid", "--proc", "/proc", "socat", "-V").Run() == nil
}

// placeholders are the empty files on which the sandbox mounts its guards. The
// program leaves them in the tree if it is killed during a command.
var placeholders = []string{
	".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc", ".vscode", ".zprofile", ".zshrc",
}

func removePlaceholders() {
	inSettings, _ := filepath.Glob(".claude/*")
	for _, name := range append(inSettings, placeholders...) {
		// git never checks out a file as read-only.
		if file, err := os.Lstat(name); err == nil && file.Mode() == 0o444 && file.Size() == 0 {
			_ = os.Remove(name) // at worst it shows in the diff
		}
	}
}
