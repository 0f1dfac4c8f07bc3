package codex

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"rouse/harness"
	"rouse/model"
)

// failure is why a turn failed, in the server's spelling.
type failure struct {
	Message string
	// Info is a name, or an object with one member that may hold an HTTP status.
	Info json.RawMessage `json:"codexErrorInfo"`
}

func (f failure) classify(limits resets) *harness.TurnError {
	end, fault := f.kind()
	return &harness.TurnError{End: end, Fault: fault, Message: f.Message, ResetAt: limits.last()}
}

func (f failure) kind() (end model.TurnEnd, fault string) {
	detailed := harness.Parse[map[string]struct{ HTTPStatusCode int }](f.Info) // a plain name has no detail
	for name, detail := range detailed {
		if detail.HTTPStatusCode == 0 && (strings.HasSuffix(name, "ConnectionFailed") || name == "responseStreamDisconnected") {
			return model.TurnLimited, ""
		}
		return harness.EndOfStatus(detail.HTTPStatusCode), harness.FaultOfStatus(detail.HTTPStatusCode)
	}
	switch strings.Trim(string(f.Info), `"`) {
	case "contextWindowExceeded":
		return model.TurnOverflowed, ""
	case "unauthorized":
		return model.TurnLoggedOut, ""
	case "usageLimitExceeded", "rateLimitExceeded", "serverOverloaded", "flexUnavailable", "policyCapacityUnavailable",
		"apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded":
		return model.TurnLimited, ""
	case "internalServerError":
		return model.TurnFailed, harness.FaultOfStatus(http.StatusInternalServerError)
	}
	return f.unnamedKind()
}

// unnamedKind sorts what Codex calls "other". The message is then the body of
// an HTTP 400, or has Codex's own prefix for a stream that broke.
func (f failure) unnamedKind() (end model.TurnEnd, fault string) {
	const disconnected = "stream disconnected before completion: "
	refusal := harness.Parse[struct {
		Error struct{ Type, Code, Message string }
	}]([]byte(f.Message)).Error
	switch {
	case refusal.Code == "billing_hard_limit_reached", refusal.Type == "insufficient_quota", harness.IsSpendCap(http.StatusBadRequest, refusal.Message):
		return model.TurnLimited, ""
	case strings.HasPrefix(f.Message, disconnected+"error sending request"):
		return model.TurnLimited, ""
	case strings.HasPrefix(f.Message, disconnected):
		return model.TurnFailed, harness.FaultDropped
	}
	return model.TurnFailed, ""
}

// rateLimits is news of one of an account's limits.
type rateLimits struct {
	LimitID            string
	Primary, Secondary limitWindow
}

type limitWindow struct {
	UsedPercent float64
	ResetsAt    int64
}

// resets holds when each limit that is used up lifts. An account has several,
// and news of one says nothing of the rest.
type resets map[string]model.Time

func (r resets) note(limit rateLimits) {
	r[limit.LimitID] = 0
	for _, window := range []limitWindow{limit.Primary, limit.Secondary} {
		if window.UsedPercent >= 100 {
			r[limit.LimitID] = max(r[limit.LimitID], model.At(time.Unix(window.ResetsAt, 0)))
		}
	}
}

// last is when all will have lifted.
func (r resets) last() (at model.Time) {
	for _, reset := range r {
		at = max(at, reset)
	}
	return at
}
