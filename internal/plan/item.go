package plan

import (
	"cmp"
	"strings"
	"time"

	"rouse/model"
)

// itemFile is one entry of a plan's work.
type itemFile struct {
	origin
	ID       string      `json:"id" jsonschema:"The item's name, unique in the plan."`
	Prompt   prose       `json:"prompt,omitempty" jsonschema:"What an agent is to do. An item has a prompt or a run."`
	Run      shell       `json:"run,omitempty" jsonschema:"A command for sh -e. Exit 0 is success."`
	Each     *eachFile   `json:"each,omitempty" jsonschema:"Makes one item ID-VALUE for each value of a list, or each line that {run: COMMAND} prints. The value is {{item}} in a prompt and $ROUSE_ITEM in a command."`
	Needs    []string    `json:"needs,omitempty" jsonschema:"The items whose code and summaries this one starts from."`
	Agent    string      `json:"agent,omitempty" jsonschema:"The agent that takes the prompt."`
	Review   string      `json:"review,omitempty" jsonschema:"The agent that must approve the change. An empty text does without the plan's."`
	BestOf   *bestOfFile `json:"best_of,omitempty" jsonschema:"Makes attempts ID-1, ID-2 and so on, of which only the best merges: a number, or the agent of each."`
	Judge    string      `json:"judge,omitempty" jsonschema:"The agent that picks the best attempt. The default is the reviewer, or else the default agent."`
	When     when        `json:"when,omitempty" jsonschema:"Start when the needs have succeeded (the default), or have ended in any way."`
	RunsOn   runsOn      `json:"runs_on,omitempty" jsonschema:"Where the item runs: local, any worker, or the one named."`
	Timeout  duration    `json:"timeout,omitempty" jsonschema:"How long one run may take."`
	Retries  retryCount  `json:"retries,omitempty" jsonschema:"How many more runs may follow a failure."`
	Check    shell       `json:"check,omitempty" jsonschema:"A command that must pass in the item's own tree."`
	Merge    *toggle     `json:"merge,omitempty" jsonschema:"true merges the item at once; false keeps it off the result branch unless a merged item needs it."`
	Message  prose       `json:"message,omitempty" jsonschema:"The message of the item's commit. By default its agent writes one."`
	Worktree *toggle     `json:"worktree,omitempty" jsonschema:"false runs the item in an empty folder, with no commit."`
}

const placeholder = model.Placeholder

// template checks the item by itself, and returns the work that it describes
// before each and needs are expanded.
func (it *itemFile) template(settings model.Settings) (model.Work, error) {
	if it.ID == "" {
		return model.Work{}, it.at("id").errorf("this item has no id; name it, as in id: build")
	}
	work := model.Work{
		ID:      it.ID,
		Prompt:  it.withPlaceholders(string(it.Prompt)),
		Run:     string(it.Run),
		When:    model.When(it.When),
		RunsOn:  string(it.RunsOn),
		Timeout: time.Duration(it.Timeout),
		Retries: int(it.Retries),
		Check:   string(it.Check),
		Message: it.withPlaceholders(string(it.Message)),
		Scratch: it.Worktree != nil && !bool(*it.Worktree),
	}
	if it.Merge != nil {
		work.Merge = model.MergeNever
		if *it.Merge {
			work.Merge = model.MergeAlways
		}
	}
	if work.Prompt != "" {
		work.Agent = cmp.Or(it.Agent, settings.Agent)
	}
	if it.BestOf != nil && it.BestOf.agents != nil && work.Prompt != "" {
		work.Agent = cmp.Or(work.Agent, it.BestOf.agents[0])
	}
	if err := cmp.Or(it.checkKind(work), it.checkEach(), it.checkAgent(work, settings)); err != nil {
		return work, err
	}
	work, err := it.withReview(work, settings)
	if err != nil {
		return work, err
	}
	return it.withAttempts(work, settings)
}

func (it *itemFile) checkKind(work model.Work) error {
	switch {
	case work.Prompt == "" && work.Run == "":
		return it.at("id").errorf("%s has nothing to do; give it a prompt for an agent or a command to run", quote(it.ID))
	case work.Prompt != "" && work.Run != "":
		return it.at("run").errorf("%s has both prompt and run; make two items, or use check for a command that tests the agent's work", quote(it.ID))
	case len(work.Message) > model.MaxMessageBytes:
		return it.at("message").errorf("the message of %s is over %d bytes", quote(it.ID), model.MaxMessageBytes)
	case work.Scratch && work.Merge == model.MergeAlways:
		return it.at("merge").errorf("%s has merge: true, but worktree: false leaves no commit to merge; remove one of them", quote(it.ID))
	}
	return nil
}

func (it *itemFile) checkEach() error {
	const useVariable = `%s is replaced only in a prompt; in %s write "$ROUSE_ITEM", so that the value stays text`
	mentions := func(text string) bool { return strings.Contains(it.withPlaceholders(text), placeholder) }
	switch {
	case it.Each != nil && len(it.Each.values) == 0 && it.Each.Run == "":
		return it.at("each").errorf("each has no values; list some, give a command as in each: {run: ls}, or remove %s", quote(it.ID))
	case it.Each != nil && mentions(string(it.Each.Run)):
		return it.at("each").errorf("the command of each makes the values, so it cannot hold %s", placeholder)
	case mentions(it.ID):
		return it.at("id").errorf("leave %s out of the id; each adds -VALUE to it", placeholder)
	case mentions(string(it.Run)):
		return it.at("run").errorf(useVariable, placeholder, "run")
	case mentions(string(it.Check)):
		return it.at("check").errorf(useVariable, placeholder, "check")
	case it.Each == nil && mentions(string(it.Prompt)):
		return it.at("prompt").errorf("the prompt holds %s, but %s has no each; add one, as in each: [api, web]", placeholder, quote(it.ID))
	case it.Each == nil && mentions(string(it.Message)):
		return it.at("message").errorf("the message holds %s, but %s has no each", placeholder, quote(it.ID))
	}
	return nil
}

// withPlaceholders accepts {{ item }} too, but only under each: elsewhere it is
// more likely a piece of somebody's template.
func (it *itemFile) withPlaceholders(text string) string {
	if it.Each == nil {
		return text
	}
	return strings.ReplaceAll(text, "{{ item }}", placeholder)
}

func (it *itemFile) checkAgent(work model.Work, settings model.Settings) error {
	switch {
	case work.Run != "" && it.Agent != "":
		return it.at("agent").errorf("%s runs a command, so it takes no agent; remove agent, or change run to prompt", quote(it.ID))
	case work.Run != "":
		return nil
	case work.Agent == "":
		return it.at("prompt").errorf("%s has no agent; add agent: NAME to the item, the plan or %s (%s)", quote(it.ID), SettingsFile, agentsOnOffer(settings))
	}
	return it.at("agent").blame(checkAgentName(work.Agent, settings))
}
