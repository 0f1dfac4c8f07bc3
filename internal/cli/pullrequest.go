package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rouse/internal/api"
	"rouse/model"
	"rouse/model/words"
)

// GitHub takes 65,536 characters. These leave room for escapes.
const (
	maxListed       = 40
	maxAccountBytes = 12 << 10
	maxTaskBytes    = 1200
	maxEntryBytes   = 160
)

// pullRequest is a report for a reviewer who knows nothing of rouse.
type pullRequest struct {
	report
	outline      model.Outline
	items        map[string]model.Detail
	withoutPaths func(string) string
}

func (a *app) printPullRequest(ctx context.Context, r report) error {
	outline, err := ask(ctx, a, api.Reader.Outline, r.GraphID)
	if err != nil {
		return err
	}
	if len(outline.Commits) == 0 {
		return model.Errorf(model.Refused, "the result of graph %s has no commit to describe; %s shows how it stands", r.GraphID, model.Typed("status", r.GraphID))
	}
	newPullRequest(r, outline, a.repo.Root).print(a.out)
	if r.Behind > 0 {
		a.errOut.linef("%s; %s moves the work onto its tip and checks it there.", words.Behind(r.Overview), model.Typed("sync", r.GraphID))
	}
	return nil
}

func newPullRequest(r report, outline model.Outline, root string) pullRequest {
	pr := pullRequest{r, outline, map[string]model.Detail{}, withoutPaths(filepath.Dir(outline.Dir), outline.Checkout, root)}
	for _, d := range r.Work {
		pr.items[d.WorkID] = d
	}
	return pr
}

// withoutPaths makes a path in a worktree or a checkout relative, and leaves only
// the last name of one in a home or temporary folder. Any other may be part of the work, as /api/users is.
func withoutPaths(state string, checkouts ...string) func(string) string {
	const start, name = `(^|file://|[^\w./-])`, "[^/\\s`'\"():,]+"
	anyOf := func(folders ...string) string {
		folders = slices.DeleteFunc(folders, func(folder string) bool { return len(folder) <= 1 })
		for i, folder := range folders {
			folders[i] = regexp.QuoteMeta(filepath.Clean(folder))
		}
		return strings.Join(folders, "|")
	}
	root := start + "(?:" + regexp.QuoteMeta(state) + "/" + name + "/" + name + "|" + anyOf(checkouts...) + ")"
	inside, itself := regexp.MustCompile(root+"/"), regexp.MustCompile(root+`($|[^\w-])`)
	private := regexp.MustCompile(start + "(?:" + anyOf(state, os.Getenv("HOME"), os.TempDir(), "/home", "/Users", "/tmp", "/var/tmp", "/private") + ")(/" + name + ")+")
	return func(text string) string {
		return private.ReplaceAllString(itself.ReplaceAllString(inside.ReplaceAllString(text, "$1"), "$1.$2"), "$1…$2")
	}
}

// local is the start of a text, with none of this machine's paths.
func (pr pullRequest) local(text string, maxBytes int) string {
	return model.Head(pr.withoutPaths(model.Head(text, 3*maxBytes)), maxBytes)
}

// entry is foreign text on one short line.
func (pr pullRequest) entry(text string) string {
	return markdown(pr.local(text, maxEntryBytes))
}

func (pr pullRequest) print(p *printer) {
	pr.printChanges(p)
	pr.printChecks(p)
	printList(p, "What deserves a look", pr.concerns())
	printList(p, "What is left out", pr.omissions())
}

func printList(p *printer, title string, entries []string) {
	if len(entries) > 0 {
		p.linef("\n## %s\n", title)
	}
	for _, entry := range entries[:min(len(entries), maxListed)] {
		p.linef("- %s", entry)
	}
	if len(entries) > maxListed {
		p.linef("- and %d more", len(entries)-maxListed)
	}
}

func (pr pullRequest) printChanges(p *printer) {
	commits := pr.outline.Commits
	var files, agents []string
	for _, c := range commits {
		for _, id := range c.WorkIDs {
			if d := pr.items[id]; d.Agent != "" {
				agents = append(agents, d.Agent)
			}
			files = append(files, pr.items[id].Files...)
		}
	}
	p.linef("## What changed and why\n")
	if pr.Goal != "" {
		p.linef("%s\n", markdown(pr.local(pr.Goal, maxTaskBytes)))
	}
	p.linef("%s%s.%s", model.Count(len(commits), "commit"), when(len(files) > 0, " in "+model.Count(len(distinct(files)), "file")),
		when(len(agents) > 0, " Coding agents ("+markdown(model.List(distinct(agents)))+") did the tasks below, and what is quoted is their own account."))
	listed := commits[:min(len(commits), maxListed)]
	tasks, mostTasks := 0, max(maxListed/len(listed), 2)
	for _, c := range listed {
		tasks += min(len(c.WorkIDs), mostTasks)
	}
	for i, c := range listed {
		p.linef("\n### %d. %s", i+1, pr.subject(c))
		for _, id := range c.WorkIDs[:min(len(c.WorkIDs), mostTasks)] {
			pr.printTask(p, pr.items[id], min(maxAccountBytes/tasks, maxTaskBytes))
		}
		if len(c.WorkIDs) > mostTasks {
			p.linef("\nIt holds %s.", model.Count(len(c.WorkIDs)-mostTasks, "more task"))
		}
	}
	if len(commits) > maxListed {
		p.linef("\nThe log has %s.", model.Count(len(commits)-maxListed, "more commit"))
	}
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (pr pullRequest) subject(c model.CommitView) string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return pr.entry(subject)
}

func (pr pullRequest) printTask(p *printer, d model.Detail, room int) {
	if d.Agent == "" {
		p.linef("\nMade by running:\n\n%s", fenced(pr.local(d.Instruction, room)))
	} else {
		p.linef("\n**Task:** %s", markdown(pr.local(d.Instruction, min(room, 400))))
	}
	if account := markdownLines(pr.local(d.Summary, room)); len(account) > 0 && d.Agent != "" {
		p.line()
		for _, line := range account {
			p.linef("> %s", line)
		}
	}
	if judged := pr.judged(d); judged != "" {
		p.linef("\n%s", markdown(judged))
	}
}

// judged says who, besides its author, has vouched for a task's result.
func (pr pullRequest) judged(d model.Detail) string {
	contest := pr.items[d.AttemptAt]
	chooser := map[model.ReasonCode]string{model.ChosenByJudge: "An agent (" + contest.Agent + ")", model.ChosenByHand: "The author"}[contest.Why.Code]
	return when(chooser != "", fmt.Sprintf("%s chose this from %d attempts. ", chooser, contest.BestOf)) +
		when(d.Verdict == model.Approved, "A reviewing agent ("+d.Reviewer+") approved it.")
}

func (pr pullRequest) printChecks(p *printer) {
	p.linef("\n## What was checked\n")
	if pr.outline.Check == "" {
		p.linef("No check was run on these commits together.")
		return
	}
	verdict := map[model.CheckStatus]string{model.CheckPassed: "passed", model.CheckFailed: "**fails**", model.CheckNone: "has not been run"}[pr.Result.Check]
	p.linef("This command %s with all of the commits applied to %s%s:\n\n%s", verdict, model.ShortCommit(pr.Base),
		when(pr.BaseBranch != "", " of "+markdown(pr.BaseBranch)), fenced(pr.local(pr.outline.Check, maxTaskBytes)))
	if pr.Behind > 0 {
		p.linef("\n%s since, which that did not cover.", markdown(words.Behind(pr.Overview)))
	}
}

func (pr pullRequest) concerns() (entries []string) {
	for i, c := range pr.outline.Commits {
		for _, id := range c.WorkIDs {
			for _, note := range pr.items[id].Notes {
				if text := concern(note); text != "" {
					entries = append(entries, fmt.Sprintf("Commit %d: %s", i+1, pr.entry(text)))
				}
			}
		}
	}
	for _, c := range pr.Checks {
		if c.Flake {
			entries = append(entries, "The check failed once and then passed, so this may be flaky: "+pr.entry(c.Headline))
		}
	}
	return slices.Compact(entries)
}

// concern words a note for someone who was not there, and is empty for one about the run and not the code.
func concern(note model.Reason) string {
	var v words.Voice
	switch note.Code {
	case model.DoubtAllowed, model.InDoubt:
		var parts []string
		for _, part := range note.Parts {
			parts = append(parts, strings.ReplaceAll(v.Cause(part), "your secrets", "the author's secrets"))
		}
		return when(note.Code == model.DoubtAllowed, strings.Join(parts, "; ")+"; the author allowed that")
	case model.HasHandEdits:
		return "the author edited it by hand"
	case model.Overruled:
		if why := *note.Cause; why.Code == model.WasRejected {
			return "the author took it though it was " + v.Cause(why)
		}
		return "the author took it without the review that was asked for"
	case model.SentBack:
		return repairConcern(*cmp.Or(note.Cause, &model.Reason{}))
	}
	text := v.Cause(note)
	return when(!aboutTheRun.MatchString(text), text)
}

// aboutTheRun matches flags that speak to the person who ran the graph.
var aboutTheRun = regexp.MustCompile(`\b(rouse|your|worktree|stash)\b|^the run left|^review how|processes outlived|checked out elsewhere`)

func repairConcern(cause model.Reason) string {
	switch cause.Code {
	case model.Conflicts, model.NeedsConflict:
		return "an agent resolved a conflict in " + model.List(cause.Names)
	case model.WasRejected:
		return "an earlier version was " + words.Voice{}.Cause(cause)
	case model.FailsCheck, model.FailsOwnCheck, model.GroupFails, model.CommandFails:
		return "an earlier version failed a check" + when(cause.Text != "", " ("+cause.Text+")") + ", and an agent revised it"
	}
	return ""
}

// omissions are the tasks that were planned and are not done. An alternative or an attempt that lost is none.
func (pr pullRequest) omissions() (entries []string) {
	for _, d := range pr.Work {
		var why string
		switch {
		case d.Optional || d.Merged && !d.Dropped, d.StandsIn() || d.Rival():
		case d.Status == model.Succeeded:
			why = when(len(d.Files) > 0, "Taken out")
		case d.Status == model.Failed:
			why = "Tried without success"
		default:
			why = "Not finished"
		}
		if why != "" {
			entries = append(entries, why+": "+pr.entry(d.Title))
		}
	}
	return entries
}
