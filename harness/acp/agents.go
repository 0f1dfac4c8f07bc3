package acp

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"rouse/harness"
	"rouse/model"
)

// known holds what the protocol cannot say about the agents that were tested,
// by the name that each gives itself.
var known = map[string]struct{ tested, compact string }{
	"OpenCode":   {tested: "1.19.5", compact: "/compact"},
	"gemini-cli": {tested: "0.72.0"},
}

// environment adds settings for one launch, which other agents ignore.
func environment(env []string, supervisor bool) []string {
	// Gemini CLI would start a second copy that outlives a signal to the first.
	env = append(slices.Clip(env), "GEMINI_CLI_NO_RELAUNCH=true")
	if supervisor {
		// OpenCode edits files and runs commands without asking.
		env = append(env, `OPENCODE_PERMISSION={"edit":"deny","bash":"deny"}`)
	}
	return env
}

const authRequired = -32000

// OpenCode passes on a provider's error without its status, in the provider's words.
var (
	loginWords = regexp.MustCompile(`(?i)api.key|unauthorized|authentication|token (has |is )?expired`)
	limitWords = regexp.MustCompile(`(?i)(rate|usage).limit|too many requests|quota|overloaded|insufficient (balance|credit)`)
)

// classify tells apart the errors that an agent answers a call with.
func classify(err error) error {
	refusal, ok := errors.AsType[*harness.PeerError](err)
	if !ok || errors.Is(err, harness.ErrCannotResume) {
		return err
	}
	var data struct{ ErrorName, Details string }
	_ = json.Unmarshal(refusal.Data, &data) // its shape is the agent's own
	failure := &harness.TurnError{End: harness.EndOfStatus(refusal.Code), Message: refusal.Message + " " + data.Details}
	switch fromProvider := data.ErrorName == "APIError"; {
	case data.ErrorName == "ContextOverflowError":
		failure.End = model.TurnOverflowed
	case fromProvider && limitWords.MatchString(refusal.Message):
		failure.End = model.TurnLimited
	case refusal.Code == authRequired, data.ErrorName == "ProviderAuthError", fromProvider && loginWords.MatchString(refusal.Message):
		failure.End = model.TurnLoggedOut
	}
	return failure
}
