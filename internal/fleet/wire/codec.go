package wire

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"io"
	"sync"
)

// Calls are in gob, which unlike JSON leaves alone a file name or a variable
// that is not UTF-8. A request is a [Header] and a value. An answer is any number
// of frames with an event, one with none, and then the result unless there was a fault.

type frame struct {
	Event *Event
	Fault *Fault
}

// Encode makes a request.
func (m Method[Request, Result]) Encode(header Header, request Request) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := gob.NewEncoder(&encoded)
	header.Protocol, header.Method = Protocol, string(m)
	err := cmp.Or(encoder.Encode(header), encoder.Encode(request))
	return encoded.Bytes(), err
}

// Decode reads an answer, and passes on its events.
func (Method[Request, Result]) Decode(answer io.Reader, report func(Event) error) (result Result, _ *Fault, err error) {
	for decoder := gob.NewDecoder(answer); err == nil; {
		var next frame
		switch err = decoder.Decode(&next); {
		case err != nil:
		case next.Fault != nil:
			return result, next.Fault, nil
		case next.Event == nil:
			err = decoder.Decode(&result)
			return result, nil, err
		case report != nil:
			err = report(*next.Event)
		}
	}
	return result, nil, err
}

// Exchange is a worker's side of one call.
type Exchange struct {
	Header
	request *gob.Decoder

	mu      sync.Mutex
	answer  io.Writer
	encoded bytes.Buffer
	encoder *gob.Encoder
}

// Receive reads the header of a request. Even after an error, the exchange can be ended.
func Receive(request []byte, answer io.Writer) (*Exchange, error) {
	e := &Exchange{request: gob.NewDecoder(bytes.NewReader(request)), answer: answer}
	e.encoder = gob.NewEncoder(&e.encoded)
	return e, e.request.Decode(&e.Header)
}

// Request reads the rest.
func (Method[Request, Result]) Request(e *Exchange) (request Request, err error) {
	err = e.request.Decode(&request)
	return request, err
}

// Report sends an event. It fails only once the call is over.
func (e *Exchange) Report(event Event) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.encoder.Encode(frame{Event: &event}); err != nil {
		return err
	}
	_, err := e.encoded.WriteTo(e.answer)
	return err
}

// End returns the last bytes of the answer.
func (e *Exchange) End(result any, err error) []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	_ = e.encoder.Encode(frame{Fault: FaultOf(err)}) // these types always encode
	if err == nil {
		_ = e.encoder.Encode(result)
	}
	return e.encoded.Bytes()
}
