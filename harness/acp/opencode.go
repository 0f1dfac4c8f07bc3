package acp

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/harness"
	"rouse/harness/proc"
	"rouse/model"
)

// Over ACP, OpenCode states its cost only when a turn ends, and without its
// subagents'. Nor does it pass on their permission requests, so they would wait for
// ever. The HTTP server that it always runs beside ACP tells of both.

const (
	serverUser     = "OPENCODE_SERVER_USERNAME"
	serverPassword = "OPENCODE_SERVER_PASSWORD" //nolint:gosec // the name of a variable
	// eventLag bounds the wait for events that the answer to a prompt has overtaken.
	eventLag = 2 * time.Second
)

type openCodeServer struct{ address, password string }

// serveOpenCode makes spec say where the server listens. There is none if the
// agent is another program, or chooses its own port.
func serveOpenCode(agent model.Agent, spec *proc.Spec) (*openCodeServer, error) {
	if !openCode.Starts(agent) || slices.ContainsFunc(spec.Argv, func(word string) bool { return strings.HasPrefix(word, "--port") }) {
		return nil, nil
	}
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("cannot find a port for OpenCode: %w", err)
	}
	defer free.Close()
	server := &openCodeServer{free.Addr().String(), rand.Text()}
	spec.Argv = append(spec.Argv, "--port="+strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
	spec.Set = append(spec.Set, serverUser+"=rouse", serverPassword+"="+server.password)
	return server, nil
}

func (s *openCodeServer) call(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth("rouse", s.password)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("OpenCode answered %s with %s", path, response.Status)
	}
	return response.Body, nil
}

// watch follows the turn until its end is called. It is nil if it cannot.
func (s *openCodeServer) watch(turn *stream) *openCodeWatch {
	if s == nil {
		return nil
	}
	ctx, stop := context.WithCancel(turn.running)
	body, err := s.call(ctx, http.MethodGet, "/event", nil)
	if err != nil {
		stop()
		turn.record.Note("the cost will be known only at the end: " + err.Error())
		return nil
	}
	w := &openCodeWatch{
		server: s, session: turn.saved.Session, price: turn.turn.Agent.Price, record: turn.record, allows: turn.allows,
		running: ctx, stop: stop, idle: make(chan struct{}, 1), done: make(chan struct{}),
	}
	events := make(chan openCodeEvent)
	go func() {
		defer close(events)
		defer body.Close()
		for line := range proc.Lines(body) {
			events <- harness.Parse[openCodeEvent](bytes.TrimPrefix(line, []byte("data:")))
		}
	}()
	go w.run(events)
	return w
}
