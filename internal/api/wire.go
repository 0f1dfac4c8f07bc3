package api

import (
	"reflect"

	"rouse/model"
)

// A call is one connection. The server greets, the client sends a request and
// then its argument, and the server replies, each as one JSON value. Closing the
// connection cancels the call. A client sends nothing until it is greeted, so it
// knows whether a lost request can have arrived.

// protocol goes up when a method or a type that crosses the socket changes.
// The greeting and the Shutdown call stay the same in every version.
const protocol = 2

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
	Repeatable bool `json:"repeatable,omitempty"`
	// Size is the length of the argument that follows.
	Size int `json:"size,omitempty"`
}

type reply[T any] struct {
	Result T `json:"result"`
	// Text is the result's [rawText], as bytes: a JSON string would mend invalid UTF-8.
	Text  []byte       `json:"text,omitempty"`
	Error *model.Error `json:"error,omitempty"`
}

// none stands for a missing argument or result.
type none = struct{}

// rawText finds, in what result points to, the text that must cross byte for byte.
func rawText(result any) *string {
	switch result := result.(type) {
	case *string:
		return result
	case *model.Output:
		return &result.Text
	}
	return new(string)
}

var errTooLarge = model.Errorf(model.InvalidInput, "the request is over the limit of %d MiB; split the plan into several graphs", MaxRequestBytes>>20)

// textBytes is about the room that a value's strings take as JSON. They can share
// their memory, so a small plan may stand for a huge request.
func textBytes(value reflect.Value) (total int) {
	switch value.Kind() {
	case reflect.String:
		for _, char := range []byte(value.String()) {
			if total++; char < ' ' || char == '"' || char == '\\' {
				total++
			}
		}
	case reflect.Pointer:
		return textBytes(value.Elem())
	case reflect.Slice:
		for i := 0; i < value.Len() && total <= MaxRequestBytes; i++ {
			total += len(`"",`) + textBytes(value.Index(i))
		}
	case reflect.Struct:
		for i := range value.NumField() { //nolint:modernize // Fields also builds a description of each.
			total += textBytes(value.Field(i))
		}
	}
	return total
}
