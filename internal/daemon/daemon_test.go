package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"rouse/internal/api"
	"rouse/model"
)

const forever = time.Hour

func TestReadingStartsAndCreatesNothing(t *testing.T) {
	s := newDaemon(t, forever)
	read := func() model.Snapshot {
		snapshot, err := Read(t.Context(), s, func(r api.Reader) (model.Snapshot, error) { return r.Status(t.Context(), model.WorkRef{}) })
		must(t, err)
		return snapshot
	}
	equal(t, "with no host", read().Goal, "from the store")
	_, err := os.Stat(s.Dir)
	equal(t, "the folder is missing", errors.Is(err, fs.ErrNotExist), true)

	do(t, s.OnDemand(), model.DoResume, "from the host")
	equal(t, "with a host", read().Goal, "from the host")
	crash(t, s)
	equal(t, "with a stale socket", read().Goal, "from the store")
	equal(t, "hosts opened", openings(t, s), 1)
}

func TestRacingCommandsEndWithOneHost(t *testing.T) {
	s := newDaemon(t, forever)
	var racers []process
	for range 10 {
		racers = append(racers, start(t, s, "command"))
	}
	pid := racers[0].line()
	for _, racer := range racers[1:] {
		equal(t, "the host", racer.line(), pid)
	}
	equal(t, "the host", fmt.Sprint(status(t, s.Present()).HostPID), pid)
	equal(t, "hosts opened", openings(t, s), 1)
}

func TestOnlyTheUserCanReachTheHost(t *testing.T) {
	s := newDaemon(t, forever)
	must(t, os.MkdirAll(s.Dir, 0o755))
	status(t, s.OnDemand())
	for _, name := range []string{".", "host.sock", "host.lock", "host.log"} {
		info, err := os.Stat(filepath.Join(s.Dir, name))
		must(t, err)
		equal(t, "others' rights to "+name, info.Mode().Perm()&0o077, 0)
	}
}

func TestLiveWorkIsHandedOverWithItsMemoryAndNoCallFails(t *testing.T) {
	const secret = "hunter2"
	s := newDaemon(t, forever)
	m := join(t, s.Embed)
	equal(t, "the host", status(t, m).HostPID, os.Getpid())
	do(t, m, model.DoResume, secret)

	left := make(chan error)
	go func() { left <- m.Leave() }()
	for status(t, s.Present()).HostPID == os.Getpid() {
		do(t, s.Present(), model.DoResume, secret)
	}
	must(t, <-left)
	equal(t, "the memory", status(t, s.Present()).Goal, secret)
	files, _ := filepath.Glob(filepath.Join(s.Dir, "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		equal(t, "the secret is in "+file, strings.Contains(string(content), secret), false)
	}
}

func TestAnAttachedClientIsHandedOver(t *testing.T) {
	s := newDaemon(t, forever)
	first, second := join(t, s.Embed), join(t, s.Embed)
	must(t, first.Leave())
	equal(t, "this process is the host", status(t, second).HostPID == os.Getpid(), false)
}

func TestAHostThatNobodyNeedsLeavesNoSuccessor(t *testing.T) {
	s := newDaemon(t, forever)
	must(t, join(t, s.Embed).Leave())
	wantVacant(t, s)
}

func TestABackgroundHostStaysOnlyWhileItIsNeeded(t *testing.T) {
	s := newDaemon(t, 50*time.Millisecond)
	stays := func(pid int) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 5*s.Linger)
		defer cancel()
		gone, err := s.Present().StandBy(ctx)
		must(t, err)
		<-gone
		equal(t, "the host", status(t, s.Present()).HostPID, pid)
	}
	m := join(t, s.Attach)
	pid := status(t, m).HostPID
	stays(pid)
	do(t, m, model.DoResume, "")
	must(t, m.Leave())
	stays(pid)

	shutDown, err := s.Present().StandBy(t.Context())
	must(t, err)
	do(t, s.Present(), model.DoPause, "")
	equal(t, "it was shut down", <-shutDown, false)
	wantVacant(t, s)
}

func TestAMemberReplacesACrashedHostWhoseRunsLiveOn(t *testing.T) {
	s := newDaemon(t, forever)
	m := join(t, s.Attach)
	run, err := m.Collect(t.Context(), api.CollectRequest{})
	must(t, err)
	defer func() { must(t, syscall.Kill(run.Trees, syscall.SIGKILL)) }()
	crash(t, s)
	status(t, m)
	equal(t, "hosts opened", openings(t, s), 2)
}

func TestAMemberThatMakesNoCallReplacesEachCrashedHostAndRejoinsIt(t *testing.T) {
	s := newDaemon(t, forever)
	hosts := make(chan int, 1)
	s.Rejoined = func(ctx context.Context, h api.Host) {
		snapshot, _ := h.Status(ctx, model.WorkRef{})
		hosts <- snapshot.HostPID
	}
	pid := status(t, join(t, s.Attach)).HostPID
	for crashes := 1; crashes <= 2; crashes++ {
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		pid = <-hosts
		equal(t, "the host", status(t, s.Present()).HostPID, pid)
		equal(t, "hosts opened", openings(t, s), 1+crashes)
	}
}

func TestBesideASuspendedHostEveryCallSaysWhatHelps(t *testing.T) {
	s := newDaemon(t, forever)
	host := start(t, s, "serve")
	host.line()
	pid := host.Process.Pid
	must(t, host.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(pid, nil, syscall.WUNTRACED, nil)
	must(t, err)
	_, read := Read(t.Context(), s, func(r api.Reader) ([]model.Overview, error) { return r.Graphs(t.Context()) })
	_, embed := s.Embed(t.Context())
	for _, err := range []error{read, embed, s.OnDemand().Ping(t.Context()), s.Present().Shutdown(t.Context())} {
		equal(t, fmt.Sprint(err), strings.Contains(fmt.Sprint(err), fmt.Sprintf("`kill -CONT %d`", pid)), true)
	}
	must(t, host.Process.Signal(syscall.SIGCONT))
	equal(t, "the host", status(t, s.Present()).HostPID, pid)
}

func TestAfterAShutdownMembersWaitAndNobodyTakesOver(t *testing.T) {
	s := newDaemon(t, forever)
	host, attached := join(t, s.Embed), join(t, s.Attach)
	do(t, host, model.DoResume, "")
	must(t, s.Present().Shutdown(t.Context()))
	wantVacant(t, s)
	reconnected := make(chan error)
	for _, m := range []*Member{host, attached} {
		equal(t, "a member's call", m.Ping(t.Context()), api.ErrNoHost)
	}
	for _, m := range []*Member{host, attached} {
		go func() { reconnected <- m.Reconnect(t.Context()) }()
	}
	serve := start(t, s, "serve")
	must(t, errors.Join(<-reconnected, <-reconnected))
	equal(t, "the host", status(t, host).HostPID, serve.Process.Pid)
}

func TestServeStandsByAndTakesOverAfterACrash(t *testing.T) {
	s := newDaemon(t, forever)
	first := start(t, s, "serve")
	equal(t, "the first", first.line(), "hosting: true")
	second := start(t, s, "serve")
	equal(t, "the second", second.line(), "hosting: false")
	must(t, first.Process.Kill())
	equal(t, "the second", second.line(), "hosting: true")
	equal(t, "the host", status(t, s.Present()).HostPID, second.Process.Pid)
}

func TestAShutdownAlsoEndsAServeThatStandsBy(t *testing.T) {
	s := newDaemon(t, forever)
	ctx, cancel := context.WithCancelCause(t.Context())
	roles, ended := make(chan bool), make(chan error)
	report := func(hosting bool) { roles <- hosting }
	go func() { ended <- s.Serve(ctx, report) }()
	equal(t, "the first hosts", <-roles, true)
	do(t, s.Present(), model.DoResume, "")
	go func() { ended <- s.Serve(t.Context(), report) }()
	equal(t, "the second hosts", <-roles, false)
	cancel(ErrShutDown)
	must(t, errors.Join(<-ended, <-ended))
	wantVacant(t, s)
}

func TestAStoreThatCannotBeOpenedIsReportedToTheStarter(t *testing.T) {
	s := newDaemon(t, forever)
	must(t, os.MkdirAll(filepath.Join(s.Dir, "damaged"), 0o700))
	for _, how := range []func(context.Context) (*Member, error){s.Embed, s.Attach} {
		_, err := how(t.Context())
		equal(t, "the code", model.CodeOf(err), model.MalformedState)
		equal(t, "the message", err.Error(), "the store is damaged")
		wantVacant(t, s)
	}
}

func TestABackgroundHostThatDiesAtOncePointsToItsLog(t *testing.T) {
	s := newDaemon(t, forever)
	s.Background = []string{"sh", "-c", "echo out of memory >&2"}
	err, path := s.OnDemand().Ping(t.Context()), filepath.Join(s.Dir, "host.log")
	equal(t, "the error names the log", err != nil && strings.Contains(err.Error(), path), true)
	log, _ := os.ReadFile(path)
	equal(t, "the log", string(log), "out of memory\n")
}
