package tui

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// tone is what a piece of text means. A theme says how that looks.
type tone uint8

const (
	plain tone = iota
	strong
	muted
	border
	accent
	active
	merging
	good
	warn
	bad
	badge
	alarm
	toneCount
)

// theme holds the escape sequence of each tone, on and off the selected row.
type theme struct{ normal, selected [toneCount]string }

// palette has a colour for each tone; nil is the terminal's own foreground.
type palette [toneCount]color.Color

func hexPalette(mutedHex, borderHex, accentHex, activeHex, goodHex, warnHex, badHex string) palette {
	hex := lipgloss.Color
	return palette{
		muted: hex(mutedHex), border: hex(borderHex), accent: hex(accentHex), badge: hex(accentHex), merging: hex(accentHex),
		active: hex(activeHex), good: hex(goodHex), warn: hex(warnHex), bad: hex(badHex), alarm: hex(badHex),
	}
}

// The greys are close to neutral, so that they stay grey in 256 colours, as under tmux.

func darkTheme() theme {
	colours := hexPalette("#9d9ea1", "#5e5f63", "#b7a1f7", "#6cb6ff", "#7ccf8a", "#eec06a", "#ff7f7f")
	return newTheme(colours, lipgloss.Color("#303644"))
}

func lightTheme() theme {
	colours := hexPalette("#66676a", "#b0b1b4", "#6b42c9", "#0b62c4", "#19772f", "#946000", "#c4232d")
	return newTheme(colours, lipgloss.Color("#e9e9eb"))
}

// basicTheme suits any background, and still works with its colours removed.
func basicTheme() theme {
	return newTheme(palette{
		accent: ansi.Magenta, badge: ansi.Magenta, merging: ansi.Magenta, active: ansi.Cyan,
		good: ansi.Green, warn: ansi.Yellow, bad: ansi.Red, alarm: ansi.Red,
	}, nil)
}

func newTheme(colours palette, selection color.Color) (t theme) {
	for k := range toneCount {
		style := ansi.Style{}.Reset()
		if colours[k] != nil {
			style = style.ForegroundColor(colours[k])
		} else if k == muted || k == border {
			style = style.Faint()
		}
		switch k {
		case strong, accent:
			style = style.Bold()
		case badge, alarm:
			style = style.Bold().Reverse(true)
		}
		t.normal[k] = style.String()
		t.selected[k] = ansi.Style{}.Reset().Reverse(true).String()
		if selection != nil {
			t.selected[k] = style.BackgroundColor(selection).String()
		}
	}
	return t
}
