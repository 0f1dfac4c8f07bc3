package tui

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rouse/model"
)

func (c *console) tellItemForm() dialog {
	return c.tellForm(c.work().WorkID, "it goes on in the same conversation and branch", c.itemOrder(model.DoTell, "Telling", c.work()))
}

func (c *console) steerForm() dialog {
	o := c.itemOrder(model.DoTell, "Steering", c.work())
	o.Now = true
	return c.tellForm(c.work().WorkID+" now", "it reads this at its next tool call", o)
}

func (c *console) tellSupervisorForm() dialog {
	return c.tellForm("the supervisor", "it hears this as soon as it is idle", c.graphOrder(model.DoTell, "Telling the supervisor of"))
}

func (c *console) tellForm(whom, placeholder string, o order) dialog {
	return c.newForm("Tell "+whom, "send"+c.andReopen(), func(values []string) (order, error) {
		o.Text = values[0]
		return o, model.CheckText("the message", o.Text, model.MaxInstructionChars)
	}, textField("Message", placeholder))
}

func (c *console) andReopen() string {
	return onlyIf(c.board.Status == model.GraphFinished, ", and reopen "+c.board.GraphID)
}

func (c *console) addItemForm() dialog {
	const shellCommand = "a shell command"
	o := c.graphOrder(model.DoAdd, "Adding to")
	runner := &field{label: "Run by", options: slices.Concat(c.board.Agents, []string{shellCommand})}
	return c.newForm("Add an item to "+c.board.GraphID, "add"+c.andReopen(), func(values []string) (order, error) {
		task, agent, name, needs := values[0], values[1], values[2], values[3]
		o.Work = &model.Work{ID: name, Prompt: task, Agent: agent}
		if agent == shellCommand {
			o.Work = &model.Work{ID: name, Run: task}
		}
		for need := range strings.SplitSeq(needs, ",") {
			if need = strings.TrimSpace(need); need != "" {
				o.Work.Needs = append(o.Work.Needs, need)
			}
		}
		return o, model.CheckText("the task", task, model.MaxInstructionChars)
	}, textField("Task", "a prompt, or a command"), runner, textField("Name", "optional"), textField("Needs", "item names, with commas between"))
}

func (c *console) addWakeForm() dialog {
	o := c.graphOrder(model.DoAddWake, "Adding a wake to")
	return c.newForm("Wake the supervisor of "+c.board.GraphID, "add", func(values []string) (order, error) {
		var inErr, everyErr error
		o.In, inErr = parseDelay(values[0])
		o.Every, everyErr = parseDelay(values[1])
		o.Text, o.ID = values[2], cmp.Or(values[3], time.Now().Format("wake-0102-150405"))
		return o, errors.Join(inErr, everyErr)
	}, textField("In", "such as 30m; empty is at once"), textField("Every", "such as 1h; empty is once only"),
		textField("Note", "what the supervisor should look at"), textField("Name", "optional"))
}

func parseDelay(typed string) (time.Duration, error) {
	d, err := time.ParseDuration(cmp.Or(typed, "0"))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a delay; write it as 90s, 30m or 1h30m", typed)
	}
	return d, nil
}
