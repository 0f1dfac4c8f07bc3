package git

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// linger is how long a resident waits for its next query.
	linger = time.Second / 2
	// maxResidentInput fits any pipe, so that writing it never waits for the answer to be read.
	maxResidentInput = 4096
)

// Residents keeps the gits that have just answered a query, since starting one
// costs many times what the next answer does.
type Residents struct {
	// Era changes whenever what a git has read so far may be out of date.
	Era func() string

	mu   sync.Mutex
	idle []*resident
}

// A resident has no goroutine, and ends by itself if this process does.
type resident struct {
	key     string
	cmd     *exec.Cmd
	queries io.WriteCloser
	answers *bufio.Reader
	dismiss *time.Timer
}

// Among lets residents answer the queries of g.
func (g Runner) Among(residents *Residents) Runner {
	g.residents = residents
	return g
}

// Query runs a command that changes nothing, and answers each part of its input
// as that arrives. read takes just the whole answer, and may be called twice.
func (g Runner) Query(ctx context.Context, read func(*bufio.Reader) error, args ...string) error {
	if g.residents != nil && len(g.input) <= maxResidentInput && ctx.Err() == nil && g.residents.ask(ctx, g, args, read) {
		return nil
	}
	// Only a git of its own can tell what went wrong.
	out, err := g.Output(ctx, args...)
	if err != nil {
		return err
	}
	return read(bufio.NewReader(strings.NewReader(out)))
}

func (rs *Residents) ask(ctx context.Context, g Runner, args []string, read func(*bufio.Reader) error) (answered bool) {
	key := strings.Join(slices.Concat([]string{rs.Era(), g.dir}, g.options, args, g.env), "\x00")
	r := rs.take(func(r *resident) bool { return r.key == key })
	if r == nil {
		if r = startResident(g, key, args); r == nil {
			return false
		}
	} else {
		r.dismiss.Stop()
	}
	spare := context.AfterFunc(ctx, r.terminate)
	_, err := io.WriteString(r.queries, g.input)
	if answered = err == nil && read(r.answers) == nil; !spare() || !answered {
		r.terminate()
		r.close()
		return answered
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.idle = append(rs.idle, r)
	r.dismiss = time.AfterFunc(linger, func() {
		if rs.take(func(other *resident) bool { return other == r }) != nil {
			r.close()
		}
	})
	return true
}

// take prefers the one that was used last, so that the others can go.
func (rs *Residents) take(wanted func(*resident) bool) *resident {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for i, r := range slices.Backward(rs.idle) {
		if wanted(r) {
			rs.idle = slices.Delete(rs.idle, i, i+1)
			return r
		}
	}
	return nil
}

func startResident(g Runner, key string, args []string) *resident {
	g.held = nil
	cmd := g.Env("GIT_FLUSH=1").command(context.Background(), args)
	queries, err := cmd.StdinPipe()
	if err != nil {
		return nil
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		queries.Close()
		return nil
	}
	if cmd.Start() != nil {
		return nil
	}
	return &resident{key: key, cmd: cmd, queries: queries, answers: bufio.NewReader(answers)}
}

func (r *resident) terminate() { _ = r.cmd.Cancel() } // it may have ended

func (r *resident) close() {
	r.queries.Close()
	_ = r.cmd.Wait() // a failure has shown as a missing answer
}
