package model

import (
	"errors"
	"fmt"
)

// Code classifies a refusal. The supervisor's tools print it in brackets.
type Code string

// Codes that a person or a supervisor can meet.
const (
	InvalidInput   Code = "invalid_input"
	Configuration  Code = "configuration"
	UnknownGraph   Code = "unknown_graph"
	GraphClosed    Code = "graph_closed"
	NotRootSession Code = "not_root_session"
	NothingToYield Code = "nothing_to_yield"
	// Refused is a well-formed request that the present state rules out.
	Refused     Code = "refused"
	Unavailable Code = "agent-graph-unavailable"
	// Unsigned is a landing that may succeed once a passphrase can be typed.
	Unsigned Code = "unsigned"
)

// Codes of a failed condition on the stored rows.
const (
	RevisionConflict  Code = "schedule-revision-conflict"
	UpdateConflict    Code = "schedule-update-conflict"
	ClaimConflict     Code = "intent-claim-conflict"
	ProvisionConflict Code = "provision-conflict"
	BindingConflict   Code = "binding-conflict"
	WakeConflict      Code = "wake-conflict"
	MalformedState    Code = "malformed-state"
)

// Error is a refusal with a code. It crosses the host's socket unchanged.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// SSHKey is the file of the key that an [Unsigned] landing could not use, if it is one for ssh.
	SSHKey string `json:"sshKey,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an [Error].
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of err, or "" if it has none.
func CodeOf(err error) Code {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return ""
}
