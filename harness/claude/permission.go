package claude

import (
	"encoding/json"

	"rouse/harness"
	"rouse/model"
)

// Checks are allowed by answering the program's questions, not by permission
// rules: a rule is a pattern, which a script's own characters would widen or break.

// question is a control request of the program's.
type question struct {
	Subtype  string
	Callback string `json:"callback_id"`
	Tool     string `json:"tool_name"`
	// Reason is "rule" if the person's settings say to ask.
	Reason string `json:"decision_reason_type"`
	Input  json.RawMessage
}

type verdict struct {
	Behavior string     `json:"behavior,omitempty"`
	Message  string     `json:"message,omitempty"`
	Hook     hookOutput `json:"hookSpecificOutput,omitzero"`
}

type hookOutput struct {
	Event string                     `json:"hookEventName"`
	Input map[string]json.RawMessage `json:"updatedInput"`
}

type hookMatcher struct {
	Matcher   string   `json:"matcher,omitempty"`
	Callbacks []string `json:"hookCallbackIds"`
}

const (
	beforeTool = "PreToolUse"
	// A subagent's own definition can ask for a worktree, which no rule forbids.
	// It gets none from a hook that names none.
	newWorktree = "WorktreeCreate"
)

var operatorHooks = map[string][]hookMatcher{
	beforeTool:  {{Matcher: "Bash", Callbacks: []string{beforeTool}}},
	newWorktree: {{Callbacks: []string{newWorktree}}},
}

func decide(turn model.Turn, q question) verdict {
	switch {
	case q.Callback == beforeTool:
		return verdict{Hook: unboxCheck(turn, q.Input)}
	case q.Subtype != "can_use_tool":
		return verdict{}
	case q.Reason != "rule" && isGranted(turn, q):
		return verdict{Behavior: "allow"}
	}
	return verdict{Behavior: "deny", Message: refusal}
}

// unboxCheck takes a check out of the sandbox, so that it runs as it will for
// rouse. The person's rules are applied afterwards.
func unboxCheck(turn model.Turn, hookInput []byte) hookOutput {
	call := harness.Parse[struct {
		Input map[string]json.RawMessage `json:"tool_input"`
	}](hookInput)
	if !harness.IsCheck(turn, harness.Parse[string](call.Input["command"])) {
		return hookOutput{}
	}
	call.Input["dangerouslyDisableSandbox"] = []byte("true")
	return hookOutput{Event: beforeTool, Input: call.Input}
}

func isGranted(turn model.Turn, q question) bool {
	command := harness.Parse[struct{ Command string }](q.Input).Command
	return q.Tool == "Bash" && (harness.IsCheck(turn, command) || harness.PrintsHandout(command))
}

const refusal = "This needs an approval, and nobody is there to give one. Go on without it. " +
	"Any check that you were given is approved, but only as a whole command with nothing added."
