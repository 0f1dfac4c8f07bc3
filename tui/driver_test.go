package tui

import (
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"rouse/model"
)

// driver is Bubble Tea's loop on a fake clock, so that a test sees the console
// only once it has come to rest.
type driver struct {
	*testing.T
	*console
	host     *memoryHost
	messages chan tea.Msg
	updates  int
	hasQuit  bool
}

// drive runs a test against an 80 by 24 console.
func drive(t *testing.T, scene func() *memoryHost, test func(*driver)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(open(t, scene(), Options{Repo: "shop"})) })
}

func open(t *testing.T, h *memoryHost, options Options) *driver {
	d := &driver{T: t, host: h, console: newConsole(t.Context(), h, options), messages: make(chan tea.Msg)}
	d.run(d.Init())
	d.resize(80, 24)
	return d
}

func (d *driver) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	ctx := d.Context()
	go func() {
		select {
		case d.messages <- cmd():
		case <-ctx.Done():
		}
	}()
}

func (d *driver) deliver(msg tea.Msg) {
	switch msg := msg.(type) {
	case nil:
	case tea.QuitMsg:
		d.hasQuit = true
	case tea.BatchMsg:
		for _, cmd := range msg {
			d.run(cmd)
		}
	default:
		d.updates++
		_, cmd := d.Update(msg)
		d.run(cmd)
	}
}

func (d *driver) pass(duration time.Duration) {
	for end := time.After(duration); ; {
		select {
		case msg := <-d.messages:
			d.deliver(msg)
		case <-end:
			return
		}
	}
}

func (d *driver) settle() {
	d.pass(211 * time.Millisecond)
	synctest.Wait()
}

func (d *driver) resize(width, height int) {
	d.deliver(tea.WindowSizeMsg{Width: width, Height: height})
	d.settle()
}

func keyPress(name string) tea.KeyPressMsg {
	named := map[string]tea.KeyPressMsg{
		"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "tab": {Code: tea.KeyTab}, "space": {Code: ' ', Text: " "},
		"left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight}, "ctrl+c": {Code: 'c', Mod: tea.ModCtrl},
	}
	if key, ok := named[name]; ok {
		return key
	}
	return tea.KeyPressMsg{Code: []rune(name)[0], Text: name}
}

// press takes key names with spaces between.
func (d *driver) press(names string) {
	for _, name := range keys(names) {
		d.deliver(keyPress(name))
		d.pass(time.Millisecond)
	}
	d.settle()
}

func (d *driver) paste(s string) { d.deliver(tea.PasteMsg{Content: s}) }

// goTo selects an item as a person might, by filtering.
func (d *driver) goTo(id string) {
	d.press("/")
	d.paste(id)
	d.press("esc")
}

func (d *driver) screen() string { return ansi.Strip(d.View().Content) }

// see wants each text on the screen, where any run of spaces counts as one.
func (d *driver) see(texts ...string) {
	d.Helper()
	for _, want := range texts {
		if !d.shows(want) {
			d.Fatalf("no %q on the screen:\n%s", want, d.screen())
		}
	}
}

func (d *driver) seeNo(texts ...string) {
	d.Helper()
	for _, unwanted := range texts {
		if d.shows(unwanted) {
			d.Fatalf("%q is on the screen:\n%s", unwanted, d.screen())
		}
	}
}

func (d *driver) shows(s string) bool {
	return strings.Contains(strings.Join(strings.Fields(d.screen()), " "), s)
}

// sent wants exactly these commands since it was last called.
func (d *driver) sent(want ...model.Command) {
	d.Helper()
	var got []model.Command
	d.host.edit(func() { got, d.host.commands = d.host.commands, nil })
	if !reflect.DeepEqual(got, want) {
		d.Fatalf("sent %+v\nwant %+v\n%s", got, want, d.screen())
	}
}

func (d *driver) wantIdleHour() {
	d.Helper()
	synctest.Wait()
	updates, calls := d.updates, d.host.calls
	d.pass(time.Hour)
	synctest.Wait()
	if d.updates != updates || d.host.calls != calls {
		d.Errorf("%d updates and %d calls in an idle hour", d.updates-updates, d.host.calls-calls)
	}
}

func command(verb model.Verb, workIDs ...string) model.Command {
	return model.Command{Verb: verb, GraphID: "rename-api", WorkIDs: workIDs}
}
