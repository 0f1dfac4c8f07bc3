package api

import (
	"encoding/json"

	"rouse/model"
)

// A call is one connection. The server greets, the client sends a request, and
// the server replies, each as one JSON value. Closing the connection cancels
// the call. A client sends nothing until it is greeted, so it knows whether a
// lost request can have arrived.

// protocol goes up when a method or a type that crosses the socket changes.
// The greeting and the Shutdown call stay the same in every version.
const protocol = 1

// MaxRequestBytes bounds one request. It allows each item of the largest plan
// over 2 KiB.
const MaxRequestBytes = 256 << 20

// The calls that the server answers itself.
const (
	methodPing     = "Ping"
	methodAttach   = "Attach"
	methodStandBy  = "StandBy"
	methodShutdown = "Shutdown"
)

type greeting struct {
	Protocol int `json:"protocol"`
	PID      int `json:"pid"`
}

type request struct {
	Method string `json:"method"`
	// Repeatable calls do no harm when sent twice, so a leaving host drops them.
	Repeatable bool            `json:"repeatable,omitempty"`
	Args       json.RawMessage `json:"args,omitempty"`
}

type reply[T any] struct {
	Result T            `json:"result"`
	Error  *model.Error `json:"error,omitempty"`
}

// none stands for a missing argument or result.
type none = struct{}

// rawOutput carries its text as bytes: a JSON string would mend invalid UTF-8.
type rawOutput struct {
	model.Output
	Text []byte `json:"text"`
}

func errTooLarge() error {
	return model.Errorf(model.InvalidInput, "the request is over the limit of %d MiB; split the plan into several graphs", MaxRequestBytes>>20)
}
