package harness

import "time"

// BackgroundGrace is how long a command that outlives the model's answer has to
// end by itself. Only the model knows whether it is a server or unfinished
// work, so it is then told [StillRunning], once for each command.
const BackgroundGrace = 10 * time.Second

// What a model is told when it answered before its work had ended.
const (
	// StillRunning is followed by the commands, one a line.
	StillRunning = "These commands are still running, and will be stopped when you next answer. " +
		"Wait for any that your work needs. " + answerAgain + "\n"
	WorkEnded = "What you left running has ended. See that the task is done. " + answerAgain

	answerAgain = "Then give your whole final answer again."
)
