package packs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"rouse/internal/fleet/hub"
	"rouse/internal/worker"
)

// pieceBytes fits in one message, and lets a slow link carry others in between.
const pieceBytes = 512 << 10

// Parcel is a pack in the object store, in pieces. They are sealed with a key
// that only calls carry, so the hub's disk has nothing of a repository to read.
type Parcel struct {
	Name string
	Key  []byte
	// Pieces has the id that the store gave each.
	Pieces []string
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
	link         *hub.Link
	worker, name string
	store        jetstream.ObjectStore
	stream       jetstream.Stream
}

// orphanAge is how long the hub keeps a parcel whose sender was killed.
const orphanAge = 2 * time.Hour

// Open returns a worker's bucket. A host makes it if there is none.
func Open(ctx context.Context, link *hub.Link, workerName string) (Bucket, error) {
	return do(ctx, link, func(ctx context.Context) (b Bucket, err error) {
		b = Bucket{link: link, worker: workerName, name: hub.PacksPrefix + workerName}
		if b.store, err = link.JS.ObjectStore(ctx, b.name); errors.Is(err, jetstream.ErrBucketNotFound) && link.Key.Worker == "" {
			b.store, err = link.JS.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: b.name, TTL: orphanAge, Replicas: len(link.Key.Addresses)})
		}
		if err == nil {
			b.stream, err = link.JS.Stream(ctx, "OBJ_"+b.name)
		}
		return b, err
	})
}

// ErrFull holds work until the hub has room.
const ErrFull = worker.PassingError("the hub has no room for commits; free some of its disk, or raise max_file_store in hub.conf")

// ErrStuck is a bucket that answers, but takes nothing. One that has met a full
// disk stays so, and must be made anew.
const ErrStuck = worker.PassingError("the hub does not store commits in time; see whether its disk is full")

// errTimedOut is the hub's silence on a connection that still stands.
var errTimedOut = fmt.Errorf("%w in time", worker.ErrUnreachable)

// excuse turns an error of the hub's into one that says to try again.
func excuse(err error) error {
	const insufficientResources, storageExceeded, notCreated, storeFailed, accountExceeded = 10023, 10047, 10049, 10077, 10002
	if refusal, refused := errors.AsType[*jetstream.APIError](err); refused {
		switch refusal.ErrorCode {
		case insufficientResources, storageExceeded, notCreated, storeFailed, accountExceeded:
			return ErrFull
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %v", worker.ErrUnreachable, err) //nolint:errorlint // a timeout of the hub's is not the caller's
	}
	return nil
}

// do bounds a use of the store, which by itself does not notice that the connection has gone.
func do[Result any](ctx context.Context, link *hub.Link, use func(context.Context) (Result, error)) (Result, error) {
	connected, done := link.Within(ctx)
	defer done()
	bounded, cancel := context.WithTimeout(connected, hub.Patience)
	defer cancel()
	result, err := use(bounded)
	if err != nil && bounded.Err() != nil && connected.Err() == nil {
		return result, errTimedOut
	}
	return result, cmp.Or(ctx.Err(), excuse(err))
}

// carry is [do] for a piece, which waits its turn before its time counts.
func carry[Result any](ctx context.Context, link *hub.Link, use func(context.Context) (Result, error)) (none Result, _ error) {
	if err := link.Bulk.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer link.Bulk.Release(1)
	return do(ctx, link, use)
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
	if err = from.pack(ctx, selection, pieces); err == nil {
		err = pieces.Flush()
	}
	if err != nil {
		if !errors.Is(s.failure, ErrStuck) {
			b.Delete(s.parcel)
		}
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
	name := s.parcel.piece(len(s.parcel.Pieces))
	sealed := s.cipher.Seal(nil, nil, piece, []byte(name))
	put := func(ctx context.Context) (*jetstream.ObjectInfo, error) {
		meta := jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(len(sealed))}}
		return s.bucket.store.Put(ctx, meta, bytes.NewReader(sealed))
	}
	var stored *jetstream.ObjectInfo
	if stored, s.failure = carry(s.ctx, s.bucket.link, put); errors.Is(s.failure, errTimedOut) {
		// The piece may have gone to a node that was lost. A bucket is stuck only if it answers, and then takes none.
		if _, err := Open(s.ctx, s.bucket.link, s.bucket.worker); err == nil {
			if stored, s.failure = carry(s.ctx, s.bucket.link, put); errors.Is(s.failure, errTimedOut) {
				s.failure = ErrStuck
			}
		}
	}
	if s.failure != nil {
		return 0, s.failure
	}
	s.parcel.Pieces = append(s.parcel.Pieces, stored.NUID)
	return len(piece), nil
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
		if r.fetched >= len(r.parcel.Pieces) {
			return 0, io.EOF
		}
		name := r.parcel.piece(r.fetched)
		r.unread, r.failure = carry(r.ctx, r.bucket.link, func(ctx context.Context) ([]byte, error) {
			// The store's own Get makes a consumer, which a hub of three may put on the node that it has just lost.
			chunk, err := r.bucket.stream.GetLastMsgForSubject(ctx, "$O."+r.bucket.name+".C."+r.parcel.Pieces[r.fetched])
			if err != nil {
				return nil, err
			}
			return r.cipher.Open(nil, nil, chunk.Data, []byte(name))
		})
		r.fetched++
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, r.failure
}

// Renew replaces the bucket with an empty one. Transfers that are under way are repeated.
func (b Bucket) Renew(ctx context.Context) {
	_, _ = do(ctx, b.link, func(ctx context.Context) (bool, error) { return true, b.link.JS.DeleteObjectStore(ctx, b.name) }) // the next failure leads here again
	_, _ = Open(ctx, b.link, b.worker)
}

// Delete removes a parcel. What it cannot reach expires by itself.
func (b Bucket) Delete(parcel Parcel) {
	for n := range parcel.Pieces {
		_, err := do(context.Background(), b.link, func(ctx context.Context) (bool, error) { return true, b.store.Delete(ctx, parcel.piece(n)) })
		if err != nil {
			return
		}
	}
}
