package harness

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"rouse/model"
)

// ToolServer is the name under which a turn's MCP server is attached.
const ToolServer = "rouse"

// Errors of [Program.RunTurn].
var (
	// ErrCannotResume means that the turn must start a new conversation. The
	// model has not been called.
	ErrCannotResume = errors.New("the conversation cannot be continued")
	// ErrNoOutcome means that the program never said how the turn ended, in a
	// form that the driver knows.
	ErrNoOutcome = errors.New("the program reported no outcome that rouse recognises")
	// ErrCannotCompact means that the program has no way to compact on request.
	ErrCannotCompact = errors.New("this agent cannot compact a conversation on request")
)

// TurnError is a failure that the program itself classified.
type TurnError struct {
	End     model.TurnEnd
	Message string
	ResetAt model.Time
	// Fault is as in [model.TurnReport].
	Fault string
}

func (e *TurnError) Error() string { return e.Message }

// EndOfStatus classifies a provider's HTTP status. An outage is waited out like
// a limit, or it would fail every item in the queue. A plain 500 is not: one
// conversation can meet it for ever.
func EndOfStatus(status int) model.TurnEnd {
	switch status {
	case http.StatusUnauthorized:
		return model.TurnLoggedOut
	case http.StatusPaymentRequired, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, statusOverloaded:
		return model.TurnLimited
	}
	return model.TurnFailed
}

const statusOverloaded = 529

// FaultDropped is the [TurnError.Fault] of a reply that broke off.
const FaultDropped = "dropped stream"

// FaultOfStatus is the [TurnError.Fault] of a provider's HTTP status: empty
// unless the provider blames itself.
func FaultOfStatus(status int) string {
	if status/100 != 5 {
		return ""
	}
	return fmt.Sprint("HTTP ", status)
}

var spendCapWords = regexp.MustCompile(`(?i)(usage|spend|spending|billing hard) (limit|cap)|credit balance|budget has been exceeded`)

// IsSpendCap reports whether a provider's error says that the account may spend
// no more. Only its words tell that from any other bad request.
func IsSpendCap(status int, providerMessage string) bool {
	return status == http.StatusBadRequest && spendCapWords.MatchString(providerMessage)
}

// TurnPrompt is the text to send: the follow-up, if the turn continues a conversation.
func TurnPrompt(turn model.Turn) string {
	if turn.Conversation != "" && turn.FollowUp != "" {
		return turn.FollowUp
	}
	return turn.Prompt
}

// TurnCommand is the agent's own command, or else program, followed by args.
func TurnCommand(agent model.Agent, program string, args ...string) []string {
	if len(agent.Command) == 0 {
		return append([]string{program}, args...)
	}
	return slices.Concat(agent.Command, args)
}
