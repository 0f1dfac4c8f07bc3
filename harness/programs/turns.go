package programs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"rouse/harness"
	"rouse/model"
)

// TurnArg is the hidden subcommand that runs [TurnMain].
const TurnArg = "__turn"

// ReportFile is the turn's report in the run's folder. Its modification time is
// the program's last sign of life.
const ReportFile = harness.ReportFile

// TurnMain is the process `rouse __turn RUNDIR`; args holds RUNDIR alone. It
// reads a [model.Turn] on standard input, drives the program in the current
// directory, writes a transcript to standard output and keeps [ReportFile]
// current. A signal to stop leaves the report's End empty, unless the turn had
// completed. It returns 0 only for a completed turn.
func TurnMain(args []string) int {
	if len(args) != 1 {
		fmt.Fprintf(os.Stderr, "usage: rouse %s RUNDIR\n", TurnArg)
		return 2
	}
	if err := recordTurn(args[0]); err != nil {
		fmt.Fprintln(os.Stderr, model.OneLine(err.Error(), model.MaxEvidenceBytes))
		return 1
	}
	return 0
}

func recordTurn(runDir string) error {
	runDir, err := filepath.Abs(runDir)
	if err != nil {
		return err
	}
	stops := []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}
	stopped := make(chan os.Signal, 1)
	signal.Notify(stopped, stops...)
	ctx, release := signal.NotifyContext(context.Background(), stops...)
	defer release()

	record := &harness.TurnRecord{Dir: runDir, Transcript: os.Stdout, Stderr: os.Stderr}
	answer, failure := driveTurn(ctx, os.Stdin, record)
	// A signal to the group can end the program before it ends ctx. Stop waits
	// for a signal that is on its way.
	if signal.Stop(stopped); len(stopped) > 0 && (failure != nil || !record.Concluded()) {
		return errors.New("the turn was interrupted")
	}
	return errors.Join(record.Finish(answer, failure), failure)
}

func driveTurn(ctx context.Context, input io.Reader, record *harness.TurnRecord) (string, error) {
	var turn model.Turn
	if err := json.NewDecoder(input).Decode(&turn); err != nil {
		return "", fmt.Errorf("cannot read the turn: %w", err)
	}
	if err := Check(turn.Agent); err != nil {
		return "", err
	}
	if turn.Compact && turn.Conversation == "" {
		return "", errors.New("there is no conversation to compact")
	}
	program := named(turn.Agent.Harness)
	record.Began(turn.Conversation)
	answer, err := program.RunTurn(ctx, turn, record)
	if errors.Is(err, harness.ErrCannotResume) && !turn.Compact {
		record.Note(err.Error() + "; starting a new one")
		turn.Conversation = ""
		record.Began("")
		answer, err = program.RunTurn(ctx, turn, record)
	}
	if errors.Is(err, harness.ErrNoOutcome) {
		version, _ := Probe(ctx, turn.Agent, "", nil) // without it the error still names the program
		err = fmt.Errorf("%s %s: %w", harness.TurnCommand(turn.Agent, turn.Agent.Harness)[0], cmp.Or(version, "of unknown version"), err)
	}
	return answer, err
}

// ReadReport returns the report of the turn in runDir: a zero one if there is none yet.
func ReadReport(runDir string) (model.TurnReport, error) { return harness.ReadReport(runDir) }

// Answer gives the person's answer to the report's Ask. It refuses one that no
// longer waits.
func Answer(runDir, askID string, allow bool) error { return harness.AnswerAsk(runDir, askID, allow) }

// ReportsNoCost says whether the agent's program is known to state no cost, so
// that only [model.Agent.Price] can turn its tokens into money.
func ReportsNoCost(agent model.Agent) bool { return startedBy(agent).ReportsNoCost }

// Steers says whether the agent's running turn passes on what [Steer] gives it.
func Steers(agent model.Agent) bool { return startedBy(agent).Steers }

// Steer gives the turn in runDir all that the person has said to it so far. Its
// report's Heard counts how many of the words the model got.
func Steer(runDir string, words []string) error { return harness.Steer(runDir, words) }

// Attach gives the command that opens the turn's conversation in its program's
// own interface. It must run in the turn's tree.
func Attach(turn model.Turn) ([]string, error) {
	program := startedBy(turn.Agent)
	if program.Attach == nil {
		return nil, model.Errorf(model.Refused, "rouse knows no way to open a conversation in %s", harness.TurnCommand(turn.Agent, program.Name)[0])
	}
	return program.Attach(turn)
}

// startedBy is the agent's harness, or the known program of that protocol that it starts.
func startedBy(agent model.Agent) harness.Program {
	for _, program := range all {
		if program.Starts(agent) {
			return program
		}
	}
	return named(agent.Harness)
}
