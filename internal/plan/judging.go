package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"rouse/model"
)

// eachFile is a list of values, or the command that prints them.
type eachFile struct {
	values []string
	listingFile
}

type listingFile struct {
	origin
	Run shell `json:"run" jsonschema:"A command for sh -e, run once in a tree with the item's needs. Each line that it prints is a value."`
}

func (e *eachFile) decode(d decoder, node *yaml.Node, what string) error {
	if node.Kind == yaml.MappingNode {
		return d.decode(node, what, reflect.ValueOf(&e.listingFile).Elem())
	}
	if strings.HasPrefix(node.Value, "$(") {
		return line(node.Line).errorf("%s runs no command in that form; write each: {run: COMMAND}", what)
	}
	return d.decode(node, what, reflect.ValueOf(&e.values).Elem())
}

// bestOfFile is a number of attempts, or the agent of each.
type bestOfFile struct {
	count  attemptCount
	agents []string
}

type attemptCount int

func (attemptCount) bounds() (least, most int64) { return 2, model.MaxAttempts }

func (b *bestOfFile) decode(d decoder, node *yaml.Node, what string) error {
	if _, err := strconv.ParseFloat(node.Value, 64); node.Kind == yaml.ScalarNode && err == nil {
		return d.decode(node, what, reflect.ValueOf(&b.count).Elem())
	}
	if err := d.decode(node, what, reflect.ValueOf(&b.agents).Elem()); err != nil {
		return err
	}
	if n := len(b.agents); n < 2 || n > model.MaxAttempts {
		return line(node.Line).errorf("%s takes a number from 2 to %d, or a list of that many agents, as in [claude, codex]", what, model.MaxAttempts)
	}
	return nil
}

// withReview gives work the item's own reviewer, or with review: "" none.
func (it *itemFile) withReview(work model.Work, settings model.Settings) (model.Work, error) {
	if work.Review, work.Unreviewed = it.Review, it.sets("review") && it.Review == ""; it.Review == "" {
		return work, nil
	}
	if work.Scratch {
		return work, it.at("review").errorf("%s has worktree: false, which leaves no change to review; remove one of them", quote(it.ID))
	}
	return work, it.at("review").blame(checkReviewer(it.Review, settings))
}

func checkReviewer(name string, settings model.Settings) error {
	err := checkAgentName(name, settings)
	if err != nil && slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "none"}, strings.ToLower(name)) {
		return fmt.Errorf(`review takes the name of an agent (%s), or "" for none`, agentsOnOffer(settings))
	}
	return err
}

// withAttempts makes work a contest, if the item has best_of.
func (it *itemFile) withAttempts(work model.Work, settings model.Settings) (model.Work, error) {
	at := it.at("best_of")
	switch {
	case it.BestOf == nil && it.Judge != "":
		return work, it.at("judge").errorf("%s has a judge but no attempts to judge; add best_of, or use review", quote(it.ID))
	case it.BestOf == nil:
		return work, nil
	case work.Run != "":
		return work, at.errorf("%s runs a command, and best_of is for agents; use retries to try it again", quote(it.ID))
	case work.Scratch:
		return work, at.errorf("%s has worktree: false, which leaves no changes to judge; remove one of them", quote(it.ID))
	case it.BestOf.agents != nil && it.Agent != "":
		return work, it.at("agent").errorf("best_of already names the agents of %s; remove agent, or give best_of a number", quote(it.ID))
	}
	agents := append(slices.Repeat([]string{work.Agent}, int(it.BestOf.count)), it.BestOf.agents...)
	for n, name := range it.BestOf.agents {
		if err := checkAgentName(name, settings); err != nil {
			return work, it.atEntry("best_of", n).blame(err)
		}
	}
	work = settings.Contest(work, agents, it.Judge)
	return work, it.at("judge").blame(checkAgentName(work.Agent, settings))
}

// listing is the command that makes items of a template.
func listing(template model.Work, run shell) model.Work {
	return model.Work{ID: template.ID, Run: string(run), Each: &template, When: template.When, RunsOn: template.RunsOn, Timeout: template.Timeout, Merge: template.Merge}
}

// Task is the one item of a job with no plan file. With attempts, the default agent makes that many.
func Task(id, text string, attempts int, settings model.Settings) (model.Work, error) {
	work := model.Work{ID: id, Prompt: text, Agent: settings.Agent}
	if attempts < 0 || attempts > model.MaxAttempts {
		return work, fmt.Errorf("the number of attempts must be from 1 to %d, not %d", model.MaxAttempts, attempts)
	}
	if attempts > 1 {
		work = settings.Contest(work, slices.Repeat([]string{work.Agent}, attempts), "")
	}
	return work, checkAgentName(cmp.Or(settings.Review, work.Agent), settings)
}
