package packs

import (
	"bufio"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/nats-io/nats.go/jetstream"

	"rouse/internal/fleet/hub"
	"rouse/internal/worker"
)

// pieceBytes is small enough for a slow link to carry other messages in between.
const pieceBytes = 1 << 20

// Parcel is a pack in the object store, in pieces. They are sealed with a key
// that only calls carry, so the hub's disk has nothing of a repository to read.
type Parcel struct {
	Name   string
	Key    []byte
	Pieces int
}

func (p Parcel) piece(n int) string { return fmt.Sprint(p.Name, "-", n) }

func (p Parcel) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(p.Key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Bucket is one worker's part of the object store.
type Bucket struct {
	Link  *hub.Link
	Store jetstream.ObjectStore
}

// ErrFull holds work until the hub has room.
const ErrFull = worker.PassingError("the hub has no room for commits; free some of its disk, or raise max_file_store in hub.conf")

// Excuse turns an error of the hub's into one that says to try again.
func Excuse(err error) error {
	const insufficientResources, storageExceeded, storeFailed, accountExceeded = 10023, 10047, 10077, 10002
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused {
		switch refusal.ErrorCode {
		case insufficientResources, storageExceeded, storeFailed, accountExceeded:
			return ErrFull
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %v", worker.ErrUnreachable, err) //nolint:errorlint // a timeout of the hub's is not the caller's
	}
	return nil
}

// do bounds a use of the store. Not all of them notice that the connection has gone.
func do[Result any](ctx context.Context, link *hub.Link, use func(context.Context) (Result, error)) (none Result, _ error) {
	connected, done := link.Within(ctx)
	defer done()
	bounded, cancel := context.WithTimeout(connected, 2*hub.Patience)
	defer cancel()
	var result Result
	ended := make(chan error, 1)
	go func() {
		var err error
		result, err = use(bounded)
		ended <- err
	}()
	select {
	case err := <-ended:
		return result, cmp.Or(ctx.Err(), Excuse(err))
	case <-bounded.Done():
		return none, cmp.Or(ctx.Err(), worker.ErrUnreachable)
	}
}

// Send puts a selection of a repository's objects in the bucket.
func (b Bucket) Send(ctx context.Context, from Repo, selection Selection) (Parcel, error) {
	s := &sending{ctx: ctx, bucket: b, parcel: Parcel{Name: rand.Text(), Key: make([]byte, 32)}}
	rand.Read(s.parcel.Key)
	var err error
	if s.cipher, err = s.parcel.cipher(); err != nil {
		return Parcel{}, err
	}
	pieces := bufio.NewWriterSize(s, pieceBytes)
	// Without ReadFrom, the buffer is filled before each piece.
	err = from.pack(ctx, selection, struct{ io.Writer }{pieces})
	if err == nil {
		err = pieces.Flush()
	}
	if err != nil {
		b.Delete(s.parcel)
		return Parcel{}, cmp.Or(s.failure, err)
	}
	return s.parcel, nil
}

// sending stores each write as a piece.
type sending struct {
	ctx     context.Context
	bucket  Bucket
	parcel  Parcel
	cipher  cipher.AEAD
	failure error
}

func (s *sending) Write(piece []byte) (int, error) {
	name := s.parcel.piece(s.parcel.Pieces)
	sealed := s.cipher.Seal(nil, nil, piece, []byte(name))
	s.parcel.Pieces++
	_, s.failure = do(s.ctx, s.bucket.Link, func(ctx context.Context) (*jetstream.ObjectInfo, error) {
		return s.bucket.Store.PutBytes(ctx, name, sealed)
	})
	return len(piece), s.failure
}

// Receive adds a parcel's objects to a repository.
func (b Bucket) Receive(ctx context.Context, into Repo, parcel Parcel, trust Trust) (err error) {
	r := &receiving{ctx: ctx, bucket: b, parcel: parcel}
	if r.cipher, err = parcel.cipher(); err != nil {
		return err
	}
	if err = into.unpack(ctx, r, trust); err != nil {
		return cmp.Or(r.failure, err)
	}
	return nil
}

// receiving reads one piece after another.
type receiving struct {
	ctx     context.Context
	bucket  Bucket
	parcel  Parcel
	cipher  cipher.AEAD
	fetched int
	unread  []byte
	failure error
}

func (r *receiving) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.fetched >= r.parcel.Pieces {
			return 0, io.EOF
		}
		name := r.parcel.piece(r.fetched)
		r.unread, r.failure = do(r.ctx, r.bucket.Link, func(ctx context.Context) ([]byte, error) {
			sealed, err := r.bucket.Store.GetBytes(ctx, name)
			if err != nil {
				return nil, err
			}
			return r.cipher.Open(nil, nil, sealed, []byte(name))
		})
		r.fetched++
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, r.failure
}

// Delete removes a parcel. What it cannot reach expires by itself.
func (b Bucket) Delete(parcel Parcel) {
	for n := range parcel.Pieces {
		_, err := do(context.Background(), b.Link, func(ctx context.Context) (bool, error) { return true, b.Store.Delete(ctx, parcel.piece(n)) })
		if err != nil {
			return
		}
	}
}
