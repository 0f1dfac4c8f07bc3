package acp

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"rouse/harness"
	"rouse/harness/jsonrpc"
	"rouse/model"
)

var openCode = harness.Program{
	Name: "opencode", Agent: model.Agent{Harness: "acp", Command: []string{"opencode", "acp"}},
	Tested: "1.19.5", SessionVariables: []string{"OPENCODE", "OPENCODE_PID", "OPENCODE_CLIENT", serverUser, serverPassword},
	Steers: true, Attach: attachWith("--session"),
}

// Gemini CLI cannot be steered: a second prompt aborts the first.
var gemini = harness.Program{
	// Every tree is a new folder, in which Gemini CLI would silently drop rouse's tools.
	Name: "gemini", Agent: model.Agent{Harness: "acp", Command: []string{"gemini", "--acp", "--skip-trust"}},
	Tested: "0.72.0", SessionVariables: []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL"},
	ReportsNoCost: true, Attach: attachWith("--resume"),
}

// traits are what the protocol cannot say about a program.
type traits struct {
	program harness.Program
	// compact is the prompt that compacts a conversation.
	compact string
	// titlesCommands means that a command's title is the command, and not the model's words for it.
	titlesCommands bool
	// countsRequests means that one usage update follows each whole reply, with that request's tokens.
	countsRequests bool
}

// known holds the programs that were tested, by the name that each gives itself.
var known = map[string]traits{
	"OpenCode":   {program: openCode, compact: "/compact"},
	"gemini-cli": {program: gemini, titlesCommands: true, countsRequests: true},
}

// attachWith starts a program without the word that makes it speak ACP.
func attachWith(resumeFlag string) func(model.Turn) ([]string, error) {
	return func(turn model.Turn) ([]string, error) {
		argv := slices.DeleteFunc(slices.Concat(turn.Agent.Command, turn.Agent.Args), func(word string) bool {
			return word == "acp" || word == "--acp" || word == "--experimental-acp"
		})
		if turn.Conversation != "" {
			argv = append(argv, resumeFlag+"="+turn.Conversation)
		}
		if turn.Agent.Model != "" {
			argv = append(argv, "--model="+turn.Agent.Model)
		}
		return argv, nil
	}
}

// Programs describes the protocol, and the known programs that speak it.
func Programs() []harness.Program {
	all := []harness.Program{{Name: "acp", RunTurn: runTurn, Probe: probe}}
	for _, agent := range known {
		all = append(all, agent.program)
	}
	return all
}

const openCodeRules = "OPENCODE_PERMISSION"

// environment holds settings for one launch, which other agents ignore.
func environment(supervisor bool) []string {
	// Gemini CLI would start a second copy that outlives a signal to the first.
	env := []string{"GEMINI_CLI_NO_RELAUNCH=true"}
	if supervisor {
		// OpenCode edits files and runs commands without asking.
		env = append(env, openCodeRules+`={"edit":"deny","bash":"deny"}`)
	}
	return env
}

// toolsEnvironment undoes a supervisor's rules, which would otherwise pass to
// the operators of a host that its tool call restarts. Keys are left to what
// the agent passes on by itself: ACP takes a variable only by its value.
func toolsEnvironment() []sdk.EnvVariable {
	return []sdk.EnvVariable{{Name: openCodeRules, Value: os.Getenv(openCodeRules)}}
}

const authRequired = -32000

// OpenCode passes on a provider's error without its status, in the provider's words.
var (
	loginWords = regexp.MustCompile(`(?i)api.key|unauthorized|authentication|token (has |is )?expired`)
	limitWords = regexp.MustCompile(`(?i)(rate|usage).limit|too many requests|quota|overloaded|insufficient (balance|credit)`)
)

// classify tells apart the errors that an agent answers a call with. The
// provider's status, if it is known from elsewhere, stands in for the error's code.
func classify(err error, status int) error {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || errors.Is(err, harness.ErrCannotResume) {
		return err
	}
	data := harness.Parse[struct{ ErrorName, Details string }](refusal.Data)
	status = cmp.Or(status, refusal.Code)
	failure := &harness.TurnError{End: harness.EndOfStatus(status), Fault: harness.FaultOfStatus(status), Message: refusal.Message + " " + data.Details}
	switch fromProvider := data.ErrorName == "APIError"; {
	case data.ErrorName == "ContextOverflowError":
		failure.End = model.TurnOverflowed
	case fromProvider && limitWords.MatchString(refusal.Message), harness.IsSpendCap(status, refusal.Message):
		failure.End = model.TurnLimited
	case refusal.Code == authRequired, data.ErrorName == "ProviderAuthError", fromProvider && loginWords.MatchString(refusal.Message):
		failure.End = model.TurnLoggedOut
	}
	return failure
}
