// Package screentest runs a program on a pseudo-terminal, inside a terminal
// emulator, so that a test can press keys and read the screen as a person would.
package screentest

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Options describe the terminal.
type Options struct {
	// Width and Height default to 80 by 24.
	Width, Height int
	// Background is what the program is told when it asks; the default is black.
	Background color.Color
	// Timeout bounds each wait; the default is 30 seconds.
	Timeout time.Duration
}

// Terminal is a running program and its screen.
type Terminal struct {
	cmd     *exec.Cmd
	pty     *os.File
	timeout time.Duration
	pumps   sync.WaitGroup
	// exited is closed once the program has ended.
	exited chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	written  int
	// drawn is closed, and replaced, whenever the program writes.
	drawn chan struct{}
}

// Start runs cmd, with the environment and folder it has been given, as the
// leader of a new session. Call [Terminal.Close] when done.
func Start(cmd *exec.Cmd, o Options) (*Terminal, error) {
	width, height := cmp.Or(o.Width, 80), cmp.Or(o.Height, 24)
	blocking, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	if err != nil {
		return nil, fmt.Errorf("start %s on a terminal: %w", cmd.Path, err)
	}
	master, err := pollable(blocking)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, err
	}
	t := &Terminal{
		cmd: cmd, pty: master, timeout: cmp.Or(o.Timeout, 30*time.Second),
		emulator: vt.NewEmulator(width, height), exited: make(chan struct{}), drawn: make(chan struct{}),
	}
	if o.Background != nil {
		t.emulator.SetDefaultBackgroundColor(o.Background)
	}
	announceClusters(t.emulator)
	t.pumps.Go(func() { _, _ = io.Copy(screenWriter{t}, master) })
	t.pumps.Go(func() {
		// The emulator blocks unless its replies are read, even after a hang-up.
		_, _ = io.Copy(master, t.emulator)
		_, _ = io.Copy(io.Discard, t.emulator)
	})
	go func() {
		_ = cmd.Wait()
		close(t.exited)
	}()
	return t, nil
}

// announceClusters has the emulator say, when asked, that it gives a joined
// emoji one place. It always does, but would otherwise deny it.
func announceClusters(e *vt.Emulator) {
	e.RegisterCsiHandler(ansi.Command('?', '$', 'p'), func(params ansi.Params) bool {
		mode, _, _ := params.Param(0, 0)
		asked := ansi.DECMode(mode) == ansi.ModeUnicodeCore
		if asked {
			e.SendText(ansi.ReportMode(ansi.ModeUnicodeCore, ansi.ModePermanentlySet))
		}
		return asked
	})
}

// pollable swaps a file for one whose Close interrupts a read, which hanging up needs.
func pollable(f *os.File) (*os.File, error) {
	defer f.Close()
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = syscall.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, fmt.Errorf("prepare the terminal: %w", err)
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

type screenWriter struct{ *Terminal }

func (w screenWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.written += len(p)
	close(w.drawn)
	w.drawn = make(chan struct{})
	return w.emulator.Write(p)
}

var namedKeys = map[string]string{
	"enter": "\r", "tab": "\t", "shift+tab": "\x1b[Z", "space": " ", "backspace": "\x7f",
	"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
	"home": "\x1b[H", "end": "\x1b[F", "pgup": "\x1b[5~", "pgdown": "\x1b[6~",
	"ctrl+c": "\x03", "ctrl+d": "\x04", "ctrl+u": "\x15",
	// A bare escape byte would read as Alt with whichever key came next.
	"esc": "\x1b[27u",
}

// Press sends keys. Each is a name (enter, esc, tab, shift+tab, space,
// backspace, up, down, left, right, home, end, pgup, pgdown, ctrl+c, ctrl+d,
// ctrl+u), or else text to type.
func (t *Terminal) Press(keys ...string) error {
	for _, key := range keys {
		if _, err := t.pty.WriteString(cmp.Or(namedKeys[key], key)); err != nil {
			return fmt.Errorf("press %q: %w", key, err)
		}
	}
	return nil
}

// Screen is the text on the screen, a line a row.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String()
}

// Cells is the screen with its styles, by row. A wide character is followed by
// a cell of no width.
func (t *Terminal) Cells() [][]uv.Cell {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := make([][]uv.Cell, t.emulator.Height())
	for y := range rows {
		for x := range t.emulator.Width() {
			rows[y] = append(rows[y], *t.emulator.CellAt(x, y))
		}
	}
	return rows
}

// Written counts the bytes that the program has written.
func (t *Terminal) Written() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.written
}

// WaitFor waits until the screen shows all the texts at once.
func (t *Terminal) WaitFor(texts ...string) error {
	return t.WaitUntil(fmt.Sprintf("%q", texts), func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

// WaitUntil waits for a screen that passes a test. Its error says what was
// awaited, and holds the screen.
func (t *Terminal) WaitUntil(what string, passes func(screen string) bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), t.timeout)
	defer cancel()
	for {
		t.mu.Lock()
		screen, drawn := t.emulator.String(), t.drawn
		t.mu.Unlock()
		if passes(screen) {
			return nil
		}
		if ctx.Err() != nil {
			return fmt.Errorf("waited %v for %s; the screen is:\n%s", t.timeout, what, screen)
		}
		select {
		case <-drawn:
		case <-ctx.Done():
		}
	}
}

// Resize changes the terminal's size, which signals the program.
func (t *Terminal) Resize(width, height int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, height)
	conn, err := t.pty.SyscallConn()
	if err != nil {
		return err
	}
	size := &unix.Winsize{Col: uint16(width), Row: uint16(height)}
	closed := conn.Control(func(fd uintptr) { err = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, size) })
	return cmp.Or(closed, err)
}

// HangUp closes the terminal under the program, as closing its window would.
func (t *Terminal) HangUp() { _ = t.pty.Close() }

// Wait waits for the program to end, and gives its exit code: -1 if a signal ended it.
func (t *Terminal) Wait() (int, error) {
	select {
	case <-t.exited:
		return t.cmd.ProcessState.ExitCode(), nil
	case <-time.After(t.timeout):
		return 0, fmt.Errorf("waited %v for the program to end; the screen is:\n%s", t.timeout, t.Screen())
	}
}

// Close hangs up, and kills the program if that does not end it.
func (t *Terminal) Close() {
	t.HangUp()
	if _, err := t.Wait(); err != nil {
		_ = t.cmd.Process.Kill()
		<-t.exited
	}
	_ = t.emulator.Close()
	t.pumps.Wait()
}
