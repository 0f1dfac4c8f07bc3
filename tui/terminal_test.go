package tui

import (
	"image/color"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"

	"rouse/internal/testkit/screentest"
)

// onTerminal shows a scene through Run, on a pseudo-terminal.
func onTerminal(t *testing.T, scene string, options screentest.Options, env ...string) *screentest.Terminal {
	t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append([]string{
		sceneVariable + "=" + scene, "TERM=xterm-256color", "HOME=" + t.TempDir(), "PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0",
	}, env...)
	terminal, err := screentest.Start(cmd, options)
	must(t, err)
	t.Cleanup(terminal.Close)
	must(t, terminal.WaitFor("Schedule", "q quit"))
	return terminal
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCleanExit(t *testing.T, terminal *screentest.Terminal) {
	t.Helper()
	code, err := terminal.Wait()
	if must(t, err); code != 0 {
		t.Fatalf("exit code %d:\n%s", code, terminal.Screen())
	}
}

func TestStopFilterResizeAndQuitOnATerminal(t *testing.T) {
	t.Parallel()
	terminal := onTerminal(t, "night", screentest.Options{})
	must(t, terminal.Press("/", "jobs", "enter", "s", "esc", "s"))
	must(t, terminal.WaitFor("Stop callers-jobs?"))
	must(t, terminal.Press("y"))
	must(t, terminal.WaitFor("Did stop.", "stopped"))
	must(t, terminal.Resize(200, 50))
	must(t, terminal.WaitFor("─ Timeline ─", "look for stalls"))
	must(t, terminal.Press("q", "enter"))
	must(t, terminal.WaitFor("left {Interrupted:false GraphID:rename-api Unsent:}"))
	wantCleanExit(t, terminal)
}

func TestCtrlCInterrupts(t *testing.T) {
	t.Parallel()
	terminal := onTerminal(t, "night", screentest.Options{})
	must(t, terminal.Press("ctrl+c"))
	must(t, terminal.WaitFor("Interrupted:true"))
	wantCleanExit(t, terminal)
}

func TestAClosedTerminalEndsTheConsoleWithoutAnError(t *testing.T) {
	t.Parallel()
	terminal := onTerminal(t, "night", screentest.Options{})
	terminal.HangUp()
	wantCleanExit(t, terminal)
}

func TestAShellOpensInTheWorktree(t *testing.T) {
	t.Parallel()
	worktree := t.TempDir()
	must(t, os.WriteFile(worktree+"/only-here", nil, 0o600))
	terminal := onTerminal(t, "morning", screentest.Options{}, "TMPDIR="+worktree, "PS1=ready>")
	must(t, terminal.Press("!"))
	must(t, terminal.WaitFor("ready>"))
	must(t, terminal.Press("ls", "enter"))
	must(t, terminal.WaitFor("only-here"))
	must(t, terminal.Press("exit 3", "enter"))
	must(t, terminal.WaitFor("Schedule"))
	must(t, terminal.Press("j"))
	must(t, terminal.WaitFor("callers-api  Info"))
}

func TestColoursSuitTheTerminal(t *testing.T) {
	for name, tc := range map[string]struct {
		background color.Color
		env        string
		suits      func(ink color.Color) bool
	}{
		"dark":     {color.Black, "COLORTERM=truecolor", func(ink color.Color) bool { return brightness(ink) > 160 }},
		"light":    {color.White, "COLORTERM=truecolor", func(ink color.Color) bool { return brightness(ink) < 110 }},
		"NO_COLOR": {color.Black, "NO_COLOR=1", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			terminal := onTerminal(t, "morning", screentest.Options{Background: tc.background}, tc.env)
			must(t, terminal.Press("j"))
			must(t, terminal.WaitFor("▌├─✓─╮ callers-api"))
			must(t, terminal.WaitUntil("colours that suit", func(string) bool {
				cells := terminal.Cells()
				if tick := cells[2][1]; tc.suits != nil {
					return tick.Style.Fg != nil && cells[6][10].Style.Bg != nil && tc.suits(tick.Style.Fg)
				}
				return !slices.ContainsFunc(slices.Concat(cells...), func(c uv.Cell) bool { return c.Style.Fg != nil || c.Style.Bg != nil })
			}))
		})
	}
}

func brightness(c color.Color) uint8 { return color.GrayModel.Convert(c).(color.Gray).Y }

func TestWideCharactersLeaveTheBordersInPlace(t *testing.T) {
	for _, width := range []int{40, 80, 120} {
		t.Run(strconv.Itoa(width), func(t *testing.T) {
			t.Parallel()
			terminal := onTerminal(t, "wide", screentest.Options{Width: width})
			must(t, terminal.WaitFor("🚀-launch", "cafe\u0301", "👨‍👩‍👧‍👦"))
			must(t, terminal.WaitUntil("a straight right border", func(screen string) bool {
				return !strings.Contains(screen, "No output") && !slices.ContainsFunc(terminal.Cells()[2:23], func(row []uv.Cell) bool {
					return !strings.ContainsAny(row[width-1].Content, "╮│┤╯")
				})
			}))
		})
	}
}
