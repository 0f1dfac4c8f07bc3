package lab

import (
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const patience = 90 * time.Second

// Terminal is a person at an interactive program, in a tmux server of its own.
type Terminal struct {
	lab          *Lab
	program, dir string
}

// Terminal returns one that is not open yet, for a program in a trusted dir.
func (l *Lab) Terminal(program, dir string) Terminal {
	l.Trust(dir)
	return Terminal{l, program, dir}
}

// Tmux runs a tmux command, and returns what it printed even if it failed.
func (m Terminal) Tmux(args ...string) string {
	cmd := exec.Command("tmux", append([]string{"-S", filepath.Join(m.lab.Home, "tmux")}, args...)...)
	cmd.Env, cmd.Dir = m.lab.Env, m.dir
	out, _ := cmd.CombinedOutput()
	return string(out)
}

// Screen returns what the terminal shows.
func (m Terminal) Screen() string { return m.Tmux("capture-pane", "-p") }

// Open runs a command that starts the program, and waits for that to be ready.
func (m Terminal) Open(argv ...string) {
	m.lab.t.Helper()
	// A server that was just killed may take the request with it.
	m.Until("tmux starts", func() bool {
		m.Tmux(append([]string{"new-session", "-d", "-x", "150", "-y", "50", "sh", "-c", `"$@"; echo "exit $?"; exec cat`, "sh"}, argv...)...)
		return m.Tmux("has-session") == ""
	})
	m.lab.t.Cleanup(func() {
		if m.lab.t.Failed() {
			m.lab.t.Log(strings.TrimSpace(m.Screen()))
		}
		m.Tmux("kill-server")
	})
	m.Sees(map[string]string{"claude": "❯", "codex": "~/" + filepath.Base(m.dir), "dsh": "dsh web: http"}[m.program])
	if m.program == "dsh" {
		m.web("session.create", object{"cwd": m.dir})
	}
}

// Until polls for something that gives no event.
func (m Terminal) Until(what string, happened func() bool) {
	m.lab.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.lab.t.Fatal("never happened:", what)
		}
	}
}

// Sees waits for text to be on the screen.
func (m Terminal) Sees(text string) {
	m.lab.t.Helper()
	m.Until("the screen shows "+text, func() bool { return strings.Contains(m.Screen(), text) })
}

// Say sends the program a message.
func (m Terminal) Say(text string) {
	m.lab.t.Helper()
	if m.program == "dsh" {
		m.web("session.prompt", object{"mode": "queue", "content": []object{{"type": "text", "text": text}}})
		return
	}
	m.Tmux("set-buffer", text, ";", "paste-buffer", "-p")
	if m.Sees(text); m.program == "gemini" {
		time.Sleep(time.Second) // it takes an Enter that closely follows a paste for a part of it
	}
	m.Tmux("send-keys", "Enter")
}

// Escape interrupts the turn, or closes a dialog.
func (m Terminal) Escape() {
	m.lab.t.Helper()
	if m.program == "dsh" {
		m.web("session.cancel", object{})
		return
	}
	m.Tmux("send-keys", "Escape")
}

// web does what dsh's page would, in the terminal's one session.
func (m Terminal) web(method string, payload object) {
	t := m.lab.t
	t.Helper()
	payload["sessionId"] = "desk"
	_, address, _ := strings.Cut(m.Screen(), "dsh web: ")
	body := encode(object{"type": "client-request", "rpcId": "person", "method": method, "payload": payload})
	response, err := http.Post(strings.Fields(address)[0]+"/api/"+method, "application/json", strings.NewReader(body))
	must(t, err)
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); !strings.Contains(string(answer), `"ok":true`) {
		t.Fatalf("dsh answered %s with %s", method, answer)
	}
}
