package model

import (
	"strings"
	"time"
)

// Agent says how to start one configured agent program.
type Agent struct {
	Harness string `json:"harness"`
	// Command replaces the harness's own program, where it has one.
	Command []string `json:"command,omitempty"`
	Model   string   `json:"model,omitempty"`
	Args    []string `json:"args,omitempty"`
	// AskWait is how long a permission request waits for the person before it
	// is denied. Zero is the harness's default.
	AskWait time.Duration `json:"askWait,omitempty"`
	// Price turns tokens into money, for a program that reports no cost.
	Price Price `json:"price,omitzero"`
}

// Price is in dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Cached float64 `json:"cached"`
	Output float64 `json:"output"`
	// Free tells a price of nothing from no price.
	Free bool `json:"free,omitempty"`
}

// Of prices some tokens. The cached ones are not among input.
func (p Price) Of(input, cached, output int64) float64 {
	return (float64(input)*p.Input + float64(cached)*p.Cached + float64(output)*p.Output) / 1e6
}

// Provider names the account that the agent spends from. A limit met by one
// agent holds back all that share its provider.
func (a Agent) Provider() string {
	return strings.Join(append([]string{a.Harness}, a.Command...), " ")
}

// Turn is one headless turn of an agent: an operator's run, or a managed
// supervisor's answer to a wake.
type Turn struct {
	Agent Agent `json:"agent"`
	// Prompt is complete by itself, and starts a new conversation.
	Prompt string `json:"prompt"`
	// Conversation, if set, is continued with FollowUp in place of Prompt.
	// Where the program cannot continue it, Prompt is used.
	Conversation string `json:"conversation,omitempty"`
	FollowUp     string `json:"followUp,omitempty"`
	// Home is a private folder that lasts as long as the conversation.
	Home string `json:"home"`
	// Tools is the command of the MCP server to attach. A turn that has one is
	// a supervisor's, and may not edit files.
	Tools []string `json:"tools,omitempty"`
	// Compact asks for Conversation to be compacted, with no prompt.
	Compact bool `json:"compact,omitempty"`
	// Checks are the scripts that rouse will run on an operator's work, so the
	// operator may run them too.
	Checks []string `json:"checks,omitempty"`
}

// NoChangeLine is the last line of an answer that leaves every file as it was
// on purpose.
const NoChangeLine = "NO_CHANGE_NEEDED"

// TurnEnd classifies how a turn ended, from the program's structured events.
type TurnEnd string

// The ways a turn can end.
const (
	TurnCompleted  TurnEnd = "completed"
	TurnFailed     TurnEnd = "failed"
	TurnOverflowed TurnEnd = "overflow"
	TurnLimited    TurnEnd = "limit"
	TurnLoggedOut  TurnEnd = "login"
)

// TurnReport is what is known of a turn so far. End is empty until it is over.
type TurnReport struct {
	Conversation string `json:"conversation,omitempty"`
	// Usage covers this turn alone.
	Usage Usage `json:"usage,omitzero"`
	// Ask is a permission request that waits for the person.
	Ask *Ask `json:"ask,omitempty"`
	// Denied lists the tool calls that were refused.
	Denied []string `json:"denied,omitempty"`
	// Heard counts what the person said to the running turn and the model got.
	Heard int `json:"heard,omitempty"`

	End    TurnEnd `json:"end,omitempty"`
	Answer string  `json:"answer,omitempty"`
	Error  string  `json:"error,omitempty"`
	// Fault is set if the provider caused a failure. It is the same text for the
	// same kind, such as "HTTP 500", so that a run of them can be told.
	Fault string `json:"fault,omitempty"`
	// ResetAt is when a limit lifts, if the provider said.
	ResetAt Time `json:"resetAt,omitempty"`
	// NoChange means the agent vouches for leaving the files as they were.
	NoChange bool `json:"noChange,omitempty"`
}

// Ask is an operator's request for permission.
type Ask struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Until is when it is denied for want of an answer.
	Until Time `json:"until"`
}

// Usage is what agents spent. Zero means unknown, and is never shown as free.
type Usage struct {
	Tokens int64   `json:"tokens,omitempty"`
	USD    float64 `json:"usd,omitempty"`
	// Unpriced are those of Tokens that USD does not cover, when it covers some.
	Unpriced int64 `json:"unpricedTokens,omitempty"`
}

func (u Usage) unpriced() int64 {
	if u.USD == 0 {
		return u.Tokens
	}
	return u.Unpriced
}

// Plus adds two amounts.
func (u Usage) Plus(more Usage) Usage {
	sum := Usage{Tokens: u.Tokens + more.Tokens, USD: u.USD + more.USD}
	if sum.USD > 0 {
		sum.Unpriced = u.unpriced() + more.unpriced()
	}
	return sum
}
