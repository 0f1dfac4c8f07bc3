package hub

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"golang.org/x/sync/semaphore"

	"rouse/internal/sys"
	"rouse/model"
)

// Patience bounds the wait for an answer that is due at once.
const Patience = 10 * time.Second

// Link is a connection to a hub, which is made again whenever it is lost.
type Link struct {
	*nats.Conn
	JS  jetstream.JetStream
	Key Key
	// Bulk is held for each large message, so that a slow line is never too far behind.
	Bulk *semaphore.Weighted

	changed sys.Signal
	mu      sync.Mutex
	state   State
	hangUp  context.CancelFunc
	// refusedAt is when the hub first turned the link away, since the last connection.
	refusedAt time.Time
}

// State is how a link stands.
type State struct {
	// Session lasts as long as the connection. It is nil while there is none,
	// and Fault then says why, once there has been a try.
	Session context.Context
	// ID is random, and differs for each connection.
	ID string
	// Fault has the code [model.Refused] if trying again will not mend it.
	Fault error

	// failures counts the tries since the last connection.
	failures int
}

var errStranger = errors.New("its certificate is not the one in the key")

// Dial returns at once, and connects in the background.
func Dial(key Key) (*Link, error) {
	pair, err := nkeys.FromSeed([]byte(key.Seed))
	if err != nil {
		return nil, err
	}
	public, err := pair.PublicKey()
	if err != nil {
		return nil, err
	}
	l := &Link{Key: key, Bulk: semaphore.NewWeighted(3)}
	pinned := &tls.Config{
		MinVersion: tls.VersionTLS13, InsecureSkipVerify: true, // the pin stands in for a chain and a name
		VerifyConnection: func(state tls.ConnectionState) error {
			if hash := sha256.Sum256(state.PeerCertificates[0].Raw); !bytes.Equal(hash[:], key.Certificate) {
				return errStranger
			}
			return nil
		},
	}
	up := func(*nats.Conn) { l.connected() }
	down := func(_ *nats.Conn, err error) { l.failed(err) }
	dialer := &lateDialer{}
	options := []nats.Option{
		nats.Name("rouse " + key.Worker), nats.Nkey(public, pair.Sign), nats.Secure(pinned), nats.TLSHandshakeFirst(),
		nats.SetCustomDialer(dialer), nats.SkipHostLookup(), nats.Timeout(Patience / 2), nats.FlusherTimeout(Patience), nats.PingInterval(Patience / 2),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.CustomReconnectDelay(backOff),
		nats.ReconnectBufSize(-1), // a call that was given up must not arrive later
		nats.ConnectHandler(up), nats.ReconnectHandler(up), nats.DisconnectErrHandler(down), nats.ReconnectErrHandler(down),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), "Subscription") {
				l.failed(err)
			}
		}),
	}
	if key.Worker != "" {
		options = append(options, nats.CustomInboxPrefix(Inbox(key.Worker)))
	}
	if l.Conn, err = nats.Connect("tls://"+strings.Join(key.Addresses, ",tls://"), options...); err != nil {
		return nil, err
	}
	dialer.begun.Store(true)
	l.JS, err = jetstream.New(l.Conn)
	return l, err
}

// lateDialer fails the first try, which is the one that nats.Connect waits for.
type lateDialer struct{ begun atomic.Bool }

var errNotYet = errors.New("not tried yet")

func (d *lateDialer) Dial(network, address string) (net.Conn, error) {
	if !d.begun.Load() {
		return nil, errNotYet
	}
	return net.DialTimeout(network, address, Patience/2)
}

func backOff(tries int) time.Duration {
	pause := min(time.Duration(tries*tries)*10*time.Millisecond, 2*time.Second)
	return pause/2 + rand.N(pause/2+1)
}

// Reach waits for the connection, and gives up once each node has failed.
func (l *Link) Reach(ctx context.Context) error {
	for {
		state, changed := l.State()
		if state.Session != nil || state.failures >= len(l.Key.Addresses) {
			return state.Fault
		}
		if err := sys.Await(ctx, changed); err != nil {
			return err
		}
	}
}

// Connect is [Dial] and [Link.Reach].
func Connect(ctx context.Context, key Key) (*Link, error) {
	l, err := Dial(key)
	if err != nil {
		return nil, err
	}
	if err := l.Reach(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// State also returns what is closed at its next change.
func (l *Link) State() (State, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state, l.changed.Next()
}

// Within returns a context that also ends with the present connection, and at once if there is none.
func (l *Link) Within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	state, _ := l.State()
	if state.Session == nil {
		cancel()
		return ctx, cancel
	}
	stop := context.AfterFunc(state.Session, cancel)
	return ctx, func() { stop(); cancel() }
}

func (l *Link) connected() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endSession()
	l.state, l.refusedAt = State{ID: strconv.FormatUint(rand.Uint64(), 36)}, time.Time{}
	l.state.Session, l.hangUp = context.WithCancel(context.Background())
	l.changed.Raise()
}

func (l *Link) failed(err error) {
	if errors.Is(err, errNotYet) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// A hub that reads its keys again turns away whoever is just coming in.
	if dial, _ := errors.AsType[*net.OpError](err); l.state.Session == nil && (dial == nil || dial.Op != "dial") {
		if l.refusedAt = cmp.Or(l.refusedAt, time.Now()); time.Since(l.refusedAt) < time.Second {
			return
		}
	}
	l.endSession()
	if l.state.Session == nil {
		l.state.failures++
	}
	l.state.Session, l.state.Fault = nil, l.Key.explain(err)
	l.changed.Raise()
}

func (l *Link) endSession() {
	if l.hangUp != nil {
		l.hangUp()
	}
}

func (k Key) explain(err error) error {
	hub, whose, cure := "the hub at "+strings.Join(k.Addresses, ", "), "the host's key", "copy the key that `rouse hub init` wrote for it"
	if k.Worker != "" {
		whose, cure = "the key of "+k.Worker, "join with a new token from `rouse hub invite`"
	}
	switch {
	case errors.Is(err, errStranger):
		return model.Errorf(model.Refused, "%s is not the one that %s was made for; %s", hub, whose, cure)
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthRevoked):
		return model.Errorf(model.Refused, "%s refuses %s, which was revoked or is unknown there; %s, or if the key is new, send nats-server SIGHUP", hub, whose, cure)
	case errors.Is(err, nats.ErrPermissionViolation):
		return model.Errorf(model.Refused, "%s knows %s as another's; %s", hub, whose, cure)
	}
	why := "the connection was lost"
	if call, failed := errors.AsType[*os.SyscallError](err); failed {
		why = call.Err.Error()
	} else if dial, failed := errors.AsType[*net.OpError](err); failed {
		why = dial.Err.Error()
	}
	return model.Errorf(model.Unavailable, "%s cannot be reached (%s); see that nats-server runs there", hub, why)
}
