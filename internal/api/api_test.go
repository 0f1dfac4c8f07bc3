package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"rouse/model"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	goleak.VerifyTestMain(m)
}

// scripted is a host whose other methods panic.
type scripted struct {
	Host
	text  string
	do    func(context.Context, model.Command) (model.Receipt, error)
	watch func(context.Context) (model.Frame, error)
}

func (h scripted) Diff(context.Context, model.WorkRef) (string, error) { return h.text, nil }

func (h scripted) Output(_ context.Context, req model.OutputRequest) (model.Output, error) {
	return model.Output{RunID: req.RunID, Text: h.text, Offset: req.Offset + int64(len(h.text)), Done: true}, nil
}

func (h scripted) Run(_ context.Context, req RunRequest) (model.Receipt, error) {
	return model.Receipt{GraphID: req.Plan.Work[len(req.Plan.Work)-1].ID}, nil
}

func (h scripted) Do(ctx context.Context, c model.Command) (model.Receipt, error) {
	return h.do(ctx, c)
}

func (h scripted) Watch(ctx context.Context, _ model.WatchRequest) (model.Frame, error) {
	return h.watch(ctx)
}

// socket outlives the servers that take turns on it, as in a hand-over.
type socket struct {
	*Client
	file *os.File
}

func newSocket(t *testing.T) socket {
	t.Parallel()
	dir, err := os.MkdirTemp("", "api") //nolint:usetesting // A test's own folder can be too long for a socket.
	must(t, err)
	path := filepath.Join(dir, "s")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	must(t, err)
	file, err := listener.File()
	must(t, err)
	t.Cleanup(func() { file.Close(); listener.Close(); os.RemoveAll(dir) })
	return socket{&Client{Dial: func(context.Context) (net.Conn, error) { return net.Dial("unix", path) }}, file}
}

func (s socket) listen(t *testing.T) net.Listener {
	listener, err := net.FileListener(s.file)
	must(t, err)
	return listener
}

func (s socket) serve(t *testing.T, h Host) {
	server := Serve(s.listen(t), struct{ Host }{h})
	t.Cleanup(func() { server.Drain(0); server.Close(true) })
}

// imitate answers each connection with a script.
func (s socket) imitate(t *testing.T, script func(net.Conn)) {
	listener := s.listen(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			script(conn)
			conn.Close()
		}
	}()
}

func greet(conn net.Conn, version int) (req request) {
	fmt.Fprintf(conn, `{"protocol":%d,"pid":77}`, version)
	decoder := json.NewDecoder(conn)
	_, _ = decoder.Decode(&req), decoder.Decode(new(none))
	return req
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func async(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return done
}

func TestEveryMethodReachesTheHostAndAPanicDoesNotEndIt(t *testing.T) {
	s := newSocket(t)
	s.serve(t, nil)
	for method := range reflect.TypeFor[Host]().Methods() {
		args := []reflect.Value{reflect.ValueOf(t.Context())}
		for i := 1; i < method.Type.NumIn(); i++ {
			args = append(args, reflect.Zero(method.Type.In(i)))
		}
		results := reflect.ValueOf(s.Client).MethodByName(method.Name).Call(args)
		err, _ := reflect.TypeAssert[error](results[len(results)-1])
		wantError(t, err, "the host failed in "+method.Name+":")
	}
	must(t, s.Ping(t.Context()))
}

func TestErrorsKeepTheirCodeAndMessage(t *testing.T) {
	s := newSocket(t)
	s.serve(t, scripted{do: func(_ context.Context, c model.Command) (model.Receipt, error) {
		if c.Verb == model.DoStop {
			return model.Receipt{}, fmt.Errorf("stopping: %w", model.Errorf(model.GraphClosed, "g has finished"))
		}
		return model.Receipt{}, errors.New("disk full")
	}})
	for verb, want := range map[model.Verb]model.Error{
		model.DoStop: {Code: model.GraphClosed, Message: "stopping: g has finished"},
		model.DoLand: {Message: "disk full"},
	} {
		if _, err := s.Do(t.Context(), model.Command{Verb: verb}); !reflect.DeepEqual(err, &want) {
			t.Errorf("%s: got %#v, want %#v", verb, err, want)
		}
	}
}

func TestPatchesAndOutputCrossByteForByte(t *testing.T) {
	const text = "caf\xe9 \x00\x1b[31m \xff\xfe 世\xe7"
	s := newSocket(t)
	s.serve(t, scripted{text: text})
	patch, err := s.Diff(t.Context(), model.WorkRef{})
	must(t, err)
	output, err := s.Output(t.Context(), model.OutputRequest{RunID: "r", Offset: 5})
	must(t, err)
	if want := (model.Output{RunID: "r", Text: text, Offset: int64(5 + len(text)), Done: true}); patch != text || output != want {
		t.Errorf("got patch %q and output %#v", patch, output)
	}
}

func TestTheLargestPlanFits(t *testing.T) {
	s := newSocket(t)
	s.serve(t, scripted{})
	work := make([]model.Work, model.MaxWorkPerGraph)
	for i := range work {
		work[i] = model.Work{ID: fmt.Sprint(i + 1), Run: "true"}
	}
	receipt, err := s.Run(t.Context(), RunRequest{Plan: model.Plan{Work: work}})
	if err != nil || receipt.GraphID != fmt.Sprint(model.MaxWorkPerGraph) {
		t.Errorf("got %+v, %v", receipt, err)
	}
}

// It is not parallel, since it counts what the process allocates.
func TestAnOversizedRequestIsRefusedBeforeItIsBuilt(t *testing.T) {
	client := &Client{Dial: func(context.Context) (net.Conn, error) { return nil, ErrNoHost }}
	for name, item := range map[string]model.Work{
		"prompts": {Prompt: strings.Repeat("x", 60_000)},
		"escapes": {Prompt: strings.Repeat("\"", 30_000)},
		"needs":   {Needs: slices.Repeat([]string{strings.Repeat("x", 200)}, 300)},
	} {
		req := RunRequest{Plan: model.Plan{Work: slices.Repeat([]model.Work{item}, 5000)}}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := client.Run(t.Context(), req)
		runtime.ReadMemStats(&after)
		wantError(t, err, "over the limit of 256 MiB")
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("%s: the refusal took %d bytes", name, used)
		}
	}
}

func TestTheHostRefusesABadRequestWithoutWaitingForTheRest(t *testing.T) {
	s := newSocket(t)
	s.serve(t, scripted{})
	for head, want := range map[string]string{
		fmt.Sprintf(`{"method":"Run","size":%d}`, MaxRequestBytes+1): "over the limit of 256 MiB",
		`{"method":"` + strings.Repeat("x", 2000):                    "cannot read the request",
	} {
		conn, err := s.Dial(t.Context())
		must(t, err)
		defer conn.Close()
		decoder := json.NewDecoder(conn)
		must(t, decoder.Decode(new(greeting)))
		fmt.Fprint(conn, head)
		_, err = result[none](decoder.Decode)
		wantError(t, err, want)
	}
}

func TestGivingUpCancelsTheCall(t *testing.T) {
	s := newSocket(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	s.serve(t, scripted{watch: func(hostCtx context.Context) (model.Frame, error) {
		cancel()
		<-hostCtx.Done()
		close(ended)
		return model.Frame{}, hostCtx.Err()
	}})
	if _, err := s.Watch(ctx, model.WatchRequest{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-ended
}

func TestALongPollMovesToTheNextHostAndAWriteEndsOnTheFirst(t *testing.T) {
	s := newSocket(t)
	began, dropped := make(chan struct{}), make(chan struct{})
	first := Serve(s.listen(t), scripted{
		watch: func(ctx context.Context) (model.Frame, error) {
			began <- struct{}{}
			<-ctx.Done()
			close(dropped)
			return model.Frame{}, ctx.Err()
		},
		do: func(ctx context.Context, _ model.Command) (model.Receipt, error) {
			began <- struct{}{}
			<-dropped
			return model.Receipt{}, ctx.Err()
		},
	})
	var frame model.Frame
	polled := async(func() (err error) { frame, err = s.Watch(t.Context(), model.WatchRequest{}); return err })
	written := async(func() error { _, err := s.Do(t.Context(), model.Command{}); return err })
	<-began
	<-began
	if first.Idle() != 0 {
		t.Error("the host is idle during a write")
	}
	first.Drain(time.Minute)
	first.Close(false)
	must(t, <-written)

	s.serve(t, scripted{watch: func(context.Context) (model.Frame, error) { return model.Frame{HostPID: 2}, nil }})
	if err := <-polled; err != nil || frame.HostPID != 2 {
		t.Errorf("got %+v, %v", frame, err)
	}
}

func TestAWriteThatOutlastsTheGraceIsCancelled(t *testing.T) {
	s := newSocket(t)
	began := make(chan struct{})
	server := Serve(s.listen(t), scripted{do: func(ctx context.Context, _ model.Command) (model.Receipt, error) {
		close(began)
		<-ctx.Done()
		return model.Receipt{}, ctx.Err()
	}})
	written := async(func() error { _, err := s.Do(t.Context(), model.Command{}); return err })
	<-began
	server.Drain(time.Millisecond)
	server.Close(false)
	wantError(t, <-written, "check `rouse status`")
}

func TestAWriteIsRepeatedOnlyIfItCannotHaveArrived(t *testing.T) {
	s := newSocket(t)
	var connections, arrivals atomic.Int32
	s.imitate(t, func(conn net.Conn) {
		if connections.Add(1) > 2 && greet(conn, protocol).Method == "Do" {
			arrivals.Add(1)
		}
	})
	_, err := s.Do(t.Context(), model.Command{})
	wantError(t, err, "went away before it answered")
	if connections.Load() != 3 || arrivals.Load() != 1 {
		t.Errorf("%d connections and %d arrivals, want 3 and 1", connections.Load(), arrivals.Load())
	}
}

func TestAReadGivesUpOnHostsThatAlwaysDie(t *testing.T) {
	s := newSocket(t)
	s.imitate(t, func(conn net.Conn) { greet(conn, protocol) })
	_, err := s.Graphs(t.Context())
	wantError(t, err, "went away")
}

func TestAHostOfAnotherVersionCanOnlyBeShutDown(t *testing.T) {
	s := newSocket(t)
	s.imitate(t, func(conn net.Conn) {
		if greet(conn, protocol+1).Method == methodShutdown {
			answer(conn, true, nil)
		}
	})
	_, err := s.Graphs(t.Context())
	wantError(t, err, "(pid 77) is another version of rouse; run `rouse shutdown`")
	must(t, s.Shutdown(t.Context()))
}

func TestWaitersHearOnlyWhenTheHostHasGone(t *testing.T) {
	s := newSocket(t)
	server := Serve(s.listen(t), scripted{})
	gone, err := s.Attach(t.Context())
	must(t, err)
	shutDown := async(func() error { return s.Shutdown(t.Context()) })
	<-server.ShutdownAsked()
	server.Drain(time.Minute)
	select {
	case <-gone:
		t.Error("the attached client was let go early")
	case err := <-shutDown:
		t.Fatalf("shutdown returned early, with %v", err)
	default:
	}
	if !server.Attached() {
		t.Error("the attached client was not counted")
	}
	server.Close(true)
	must(t, <-shutDown)
	<-gone
}
