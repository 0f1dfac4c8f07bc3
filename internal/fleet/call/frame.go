// Package call carries calls of any size and any length over plain messages,
// which the hub never stores.
//
// The caller sends its request in parts, each of which is acknowledged. It then
// polls for the answer, a stream of bytes that may take hours to end. So each side
// notices that the other has gone, and neither sends more than is being read.
package call

import (
	"encoding/binary"
	"time"
)

const (
	// partBytes is well under the hub's limit for a message.
	partBytes = 256 << 10
	// pollWait is how long a poll is held while there is nothing to say.
	pollWait = 4 * time.Second
	// probeEvery paces the asking whether a callee that is silent still knows of the call.
	probeEvery = 1500 * time.Millisecond
	// abandonAfter ends a call that nobody polls.
	abandonAfter = 30 * time.Second
)

type kind uint8

// What a caller sends.
const (
	part     kind = iota + 1 // of the request, at Offset
	lastPart                 // starts the call, and is also its first poll
	poll                     // for the answer from Offset
	probe                    // is answered only by unknown
	cancel                   // is answered once the call has returned
	drop                     // says that the caller has lost touch
)

// What a callee answers.
const (
	more kind = iota + 16
	end
	unknown
)

// A header begins each message.
type header struct {
	Kind   kind
	Call   [16]byte
	Offset int64
}

func (h header) with(payload []byte) []byte {
	message, _ := binary.Append(nil, binary.BigEndian, h) // its size is fixed
	return append(message, payload...)
}

func parse(message []byte) (h header, payload []byte, err error) {
	n, err := binary.Decode(message, binary.BigEndian, &h)
	return h, message[n:], err
}
