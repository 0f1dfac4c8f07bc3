package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"rouse/model"
)

// console is the one Bubble Tea model. Each message changes the state, the
// detail pane follows the selection, and the frame is drawn.
type console struct {
	host     host
	options  Options
	bindings []binding

	watcher watcher
	board   board
	panes   panes
	detail  detail
	// zoomed gives the detail pane the screen and the keys.
	zoomed     bool
	zoomedFrom paneID
	// touched is set by the first key or click. Until then the banner shows, and
	// the selection follows the work.
	touched bool
	// search is the filter, while it is being typed.
	search   *field
	dialog   dialog
	outbox   outbox
	notice   notice
	comments comments
	drift    drift

	terminal terminal
	canvas   canvas
	layout   []box
	frame    string
	clock    request
	// tickAt is when the clock will next ask for a frame.
	tickAt      time.Time
	interrupted bool
}

// terminal is what the terminal has said of itself.
type terminal struct {
	width, height int
	profile       colorprofile.Profile
	background    *tea.BackgroundColorMsg
}

func (t terminal) theme() theme {
	switch {
	case t.background == nil || t.profile < colorprofile.ANSI256:
		return basicTheme()
	case t.background.IsDark():
		return darkTheme()
	}
	return lightTheme()
}

type tick struct{}

func newConsole(ctx context.Context, backend Backend, options Options) *console {
	c := &console{host: host{backend, ctx}, options: options, bindings: bindings(), panes: newPanes()}
	c.watcher.GraphID = options.GraphID
	c.detail.body = newDocument()
	c.canvas = canvas{theme: basicTheme(), method: ansi.WcWidth}
	return c
}

func (c *console) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, c.watcher.next(c.host, 0))
}

func (c *console) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	handled := c.handle(msg)
	asked := c.drift.follow(c.host, &c.board.Overview, fromPerson(msg) && !c.stale())
	c.board.Behind = c.drift.commits
	followed := c.followSelection()
	return c, tea.Batch(handled, asked, followed, c.redraw())
}

func (c *console) View() tea.View {
	return tea.View{Content: c.frame, AltScreen: true, ReportFocus: true, MouseMode: tea.MouseModeCellMotion}
}

func (c *console) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case watched:
		return c.onWatched(msg)
	case fetched:
		return c.detail.receive(c.host, msg)
	case drifted:
		c.drift.receive(msg)
	case attemptRead:
		c.onAttemptRead(msg)
	case answered:
		return c.onAnswered(msg)
	case notice:
		c.notice = msg
	case tick:
		c.tickAt = time.Time{}
	case tea.KeyPressMsg, tea.PasteMsg:
		return c.onInput(msg)
	case tea.MouseWheelMsg:
		return c.onWheel(msg)
	case tea.MouseClickMsg:
		return c.onClick(msg)
	case tea.WindowSizeMsg:
		c.terminal.width, c.terminal.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		c.terminal.profile = msg.Profile
		c.canvas.theme = c.terminal.theme()
	case tea.BackgroundColorMsg:
		c.terminal.background = &msg
		c.canvas.theme = c.terminal.theme()
	case tea.ModeReportMsg:
		// The renderer changes how it measures on the same report.
		if msg.Mode == ansi.ModeUnicodeCore && (msg.Value.IsSet() || msg.Value == ansi.ModeReset) {
			c.canvas.method = ansi.GraphemeWidth
		}
	}
	return nil
}

func (c *console) stale() bool { return c.watcher.lost != nil }

func (c *console) work() *model.WorkView { return c.panes.work(&c.board) }

func (c *console) wake() *model.WakeView { return c.panes.wake(&c.board) }

func (c *console) followSelection() tea.Cmd {
	switch work, wake, check := c.work(), c.wake(), c.panes.check(&c.board); {
	case work != nil:
		fetch := c.detail.showWork(c.host, c.board.GraphID, work, c.stale())
		c.followReview(work)
		return fetch
	case check != nil:
		return c.detail.showCheck(c.host, c.board.GraphID, check, c.stale())
	case wake != nil:
		c.detail.showText(wakeName(wake), page{wakeID: wake.WakeID}, wakeInfo(wake))
	case c.board.GraphID != "":
		return c.detail.showGraph(c.host, &c.board.Snapshot, c.stale())
	}
	return nil
}

// redraw makes the frame, and sets the clock only if the frame shows one moving.
func (c *console) redraw() tea.Cmd {
	now, cv := time.Now(), &c.canvas
	cv.now, cv.redrawIn = model.At(now), 0
	if c.stale() {
		cv.now = c.watcher.lostAt
	}
	c.frame = cv.render(c.drawScreen())
	due := now.Add(cv.redrawIn).Truncate(time.Second)
	if cv.redrawIn == 0 || c.stale() || !c.tickAt.IsZero() && !due.Before(c.tickAt) {
		return nil
	}
	c.tickAt = due
	return c.clock.start(c.host.ctx, due.Sub(now), func(context.Context, int) tea.Msg { return tick{} })
}
